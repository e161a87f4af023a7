"""How often a phone may send, and how often anyone may try to join.

The counts are in the server's memory, so a flood never takes the database's lock.
"""

import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass, field

_MOST_KEYS = 20_000


@dataclass
class RateLimit:
    """A token bucket for each key: `burst` at once, and then one in every `seconds`."""

    burst: int
    seconds: float
    _full_at: dict[Hashable, float] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def allows(self, key: Hashable) -> bool:
        """Take a turn for this key, if it has one."""
        with self._lock:
            now = time.monotonic()
            full_at = max(self._full_at.pop(key, now), now)
            is_allowed = full_at - now <= (self.burst - 1) * self.seconds
            self._full_at[key] = full_at + self.seconds * is_allowed
            if len(self._full_at) > _MOST_KEYS:
                del self._full_at[next(iter(self._full_at))]
            return is_allowed


# A fortnight with no signal fits in one burst.
ENTRIES = RateLimit(burst=120, seconds=30)
REQUESTS = RateLimit(burst=240, seconds=1)
UPLOADS = RateLimit(burst=5, seconds=600)
# A class of women may join together on one hospital's wi-fi.
JOINING = RateLimit(burst=60, seconds=5)
