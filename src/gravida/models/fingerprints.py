"""A record of the rows that a model was fitted to, which can recognise a cohort but no one woman.

Each row sets two bits of a Bloom filter: one for its values, and one for its id with its values.
The filter is half full, so a stranger matches each by the toss of a coin. Only many rows together
can match more often than chance.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from gravida.clinical.definitions import Definition
from gravida.models.arrays import WholeNumbers
from gravida.stats.arrays import Codes, Flags, Floats

# Few enough that a spreadsheet's rounding leaves a value the same.
_SIGNIFICANT_DIGITS = 5
# Each of her rows that matches is more evidence that she was there.
_MOST_ROWS_OF_A_WOMAN = 3
# Too few checksums to work back to a table of counts.
_CHECKSUMS = 2**16
_FALSE_ALARMS = 1e-4
_NEIGHBOURS = (-4, -3, -2, -1, 1, 2, 3, 4)
# Another site's women may crowd into the commonest values more than the model's own did.
_CROWDING = 2

Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class Rows:
    """Rows as a fingerprint sees them: each one's id, inputs as text, and outcome."""

    ids: list[str]
    values: list[str]
    outcomes: list[float]

    @classmethod
    def of(cls, ids: Sequence[str], values: Floats, outcome: Floats, chosen: Flags) -> Self:
        """Take the chosen rows, in a form that saving the table again does not change."""
        return cls(
            [ids[row].casefold().lstrip("0") for row in np.flatnonzero(chosen).tolist()],
            [
                ",".join(f"{value:.{_SIGNIFICANT_DIGITS}g}" for value in row)
                for row in (values[chosen] + 0.0).tolist()  # Adding zero turns -0 into 0.
            ],
            outcome[chosen].tolist(),
        )

    @property
    def checksum(self) -> int:
        """A short hash of the values and outcomes, whatever their order and ids."""
        pairs = zip(self.values, self.outcomes, strict=True)
        lines = sorted(f"{values} {had:g}" for values, had in pairs if not math.isnan(had))
        return _hash("\n".join(lines)) % _CHECKSUMS


class Fingerprint(Definition):
    """The filter's `bits`, with what is needed to read them.

    `recorded` is the share of the rows that set bits. `alike` is the chance that a stranger has
    the very values of one of them.
    """

    bits: WholeNumbers
    recorded: Annotated[Share, Field(gt=0)]
    alike: Share
    checksum: int

    @model_validator(mode="after")
    def _is_a_filter(self) -> Self:
        if self.bits.ndim != 1 or not np.isin(self.bits, (0, 1)).all() or not self.bits.any():
            raise ValueError("a fingerprint is a row of bits")
        return self

    @classmethod
    def of(cls, rows: Rows, women: Codes) -> Self:
        """Record the rows. `women` says whose each is."""
        rows_seen: Counter[int] = Counter()
        kept = []
        for woman, id_, values in zip(women.tolist(), rows.ids, rows.values, strict=True):
            rows_seen[woman] += 1
            if rows_seen[woman] <= _MOST_ROWS_OF_A_WOMAN:
                kept.append((id_, values))
        pairs = set(kept)
        sharing = Counter(values for _, values in pairs)
        keys = [*sharing, *(_with_id(*pair) for pair in pairs)]
        bits = np.zeros(math.ceil(len(keys) / math.log(2)), np.int32)
        bits[_positions(keys, len(bits))] = 1
        # As if one more pair were alike, since a small cohort may have none by luck.
        alike = (sum(count for count in sharing.values() if count > 1) + 2) / (len(pairs) + 2)
        return cls(bits=bits, recorded=len(kept) / len(women), alike=alike, checksum=rows.checksum)

    def share_of(self, rows: Rows) -> float:
        """Estimate the share of these rows that were recorded. It is 0 if chance explains them."""
        if not rows.ids:
            return 0
        if rows.checksum == self.checksum:
            return 1
        return min(max(self._share_by_id(rows), self._share_by_values(rows)) / self.recorded, 1)

    def _share_by_id(self, rows: Rows) -> float:
        """Compare each id's match on its own values with its matches on its neighbours' values.

        Two sites may both number from 1 and have few distinct values. An id then matches as well
        with the next woman's values as with her own, even if both files were sorted alike.
        """
        pairs = sorted(set(zip(rows.ids, rows.values, strict=True)), key=lambda p: (len(p[0]), p))
        decoys = self._matches(
            _with_id(id_, pairs[(row + step) % len(pairs)][1])
            for row, (id_, _) in enumerate(pairs)
            for step in _NEIGHBOURS
        )
        chance = max(float(decoys.mean()), self._chance(0))
        return _excess(self._matches(_with_id(*pair) for pair in pairs), chance, chance)

    def _share_by_values(self, rows: Rows) -> float:
        at_most = self._chance(min(_CROWDING * self.alike, 1))
        return _excess(self._matches(set(rows.values)), self._chance(self.alike), at_most)

    def _chance(self, alike: float) -> float:
        """Return the chance that a stranger matches, by being alike or by landing on a set bit."""
        return alike + (1 - alike) * float(self.bits.mean())

    def _matches(self, keys: Iterable[str]) -> Flags:
        return np.asarray(self.bits[_positions(keys, len(self.bits))] == 1)


def _excess(matches: Flags, chance: float, at_most: float) -> float:
    """Return the share that match for a reason, or 0 if a chance of `at_most` explains them."""
    # Imported here, so that scoring needs only NumPy.
    from scipy.special import bdtrc

    if bdtrc(int(matches.sum()) - 1, len(matches), at_most) > _FALSE_ALARMS:
        return 0
    return (float(matches.mean()) - chance) / (1 - chance)


def _with_id(id_: str, values: str) -> str:
    return f"{id_}\n{values}"


def _positions(keys: Iterable[str], size: int) -> list[int]:
    return [_hash(key) % size for key in keys]


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())
