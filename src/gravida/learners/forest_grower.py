"""Random forests grown on binned values. For 0 and 1, least squares is Gini's index."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gravida.models.trees import LEAF, Trees
from gravida.stats.arrays import Codes, Floats

BINS = 64
Bins = NDArray[np.uint8]
# For each node: its column, last bin on the left and left child; then its value and weight.
_Nodes = tuple[Codes, Floats]


def bin_edges(matrix: Floats) -> Floats:
    """For each column, points half-way between values. Unused ones are infinite."""
    edges = np.full((matrix.shape[1], BINS - 1), np.inf)
    for own, values in zip(edges, np.sort(matrix.T), strict=True):
        steps = np.flatnonzero(np.diff(values))
        if len(steps) >= BINS:
            even = steps.searchsorted(np.arange(1, BINS) * len(values) / BINS)
            steps = np.unique(steps[even.clip(max=len(steps) - 1)])
        own[: len(steps)] = values[steps] / 2 + values[steps + 1] / 2
    return edges


def binned(matrix: Floats, edges: Floats) -> Bins:
    return np.array([e.searchsorted(v) for e, v in zip(edges, matrix.T, strict=True)], np.uint8)


def grow(
    bins: Bins,
    edges: Floats,
    target: Floats,
    columns: Codes,
    *,
    trees: int,
    tried: int,
    leaf: int,
    depth: int,
    seed: int,
) -> tuple[Trees, Floats]:
    """The forest, and each row's mean over the trees that did not draw it (NaN if all did)."""
    seeds = np.random.default_rng(seed).integers(2**31, size=trees)
    unseen = np.zeros((2, len(target)))
    grown = [_tree(bins, target, columns.copy(), tried, leaf, depth, s, unseen) for s in seeds]
    sizes = [len(links) for links, _ in grown]
    roots = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
    (column, last_bin, left), (value, weight) = (
        np.concatenate(part).T for part in zip(*grown, strict=True)
    )
    left = left + roots.repeat(sizes)
    forest = Trees(
        scale="risk",
        precision="float64",
        roots=roots,
        column=column,
        threshold=np.where(column == LEAF, 0, edges[column, last_bin]),
        left=left,
        right=left + 1,
        missing_goes_left=np.zeros(len(left), bool),
        value=np.where(column == LEAF, value / trees, 0),
        weight=weight,
    )
    return forest, unseen[0] / np.where(unseen[1] > 0, unseen[1], np.nan)


def totals(forest: Trees, matrix: Floats) -> Floats:
    """As the step itself gives, for a forest from `grow`, but compiled."""
    rows = np.require(matrix, float, ["C", "W"])
    return _totals(rows, forest.roots, forest.column, forest.threshold, forest.left, forest.value)


@njit(cache=True)
def _totals(
    matrix: Floats, roots: Codes, column: Codes, threshold: Floats, left: Codes, value: Floats
) -> Floats:
    sums = np.zeros(len(matrix))
    for root in roots:
        for row in range(len(matrix)):
            node = root
            while column[node] != LEAF:
                node = left[node] + (matrix[row, column[node]] > threshold[node])
            sums[row] += value[node]
    return sums


@njit(cache=True)
def _tree(
    bins: Bins,
    target: Floats,
    columns: Codes,
    tried: int,
    leaf: int,
    depth: int,
    seed: int,
    unseen: Floats,
) -> _Nodes:
    np.random.seed(seed)
    drawn = np.bincount(np.random.randint(0, len(target), len(target)), minlength=len(target))
    rows = np.flatnonzero(drawn).astype(np.uint32)
    most = 2 * (len(rows) // leaf) + 1
    links, figures = np.full((most, 3), LEAF, np.int32), np.empty((most, 2))
    spans, count = np.empty((most, 3), np.int64), 1
    spans[0] = 0, len(rows), 0
    gathered, tallies = np.empty((len(rows), 2)), np.zeros((BINS, 3))
    for node in range(most):
        if node == count:
            break
        start, stop, level = spans[node]
        own, weight, total = rows[start:stop], 0.0, 0.0
        for i, row in enumerate(own):
            gathered[i, 0], gathered[i, 1] = drawn[row], drawn[row] * target[row]
            weight, total = weight + gathered[i, 0], total + gathered[i, 1]
        figures[node] = total / weight, weight
        if level == depth or len(own) < 2 * leaf or total == 0:
            continue
        column, last_bin = _best_split(
            bins, own, gathered, weight, total, columns, tried, leaf, tallies
        )
        if column != LEAF:
            middle = start + _partition(own, bins[column], last_bin)
            links[node] = column, last_bin, count
            spans[count], spans[count + 1] = (start, middle, level + 1), (middle, stop, level + 1)
            count += 2
    for row in np.flatnonzero(drawn == 0):
        node = 0
        while links[node, 0] != LEAF:
            node = links[node, 2] + (bins[links[node, 0], row] > links[node, 1])
        unseen[0, row] += figures[node, 0]
        unseen[1, row] += 1
    return links[:count].copy(), figures[:count].copy()


@njit(cache=True, fastmath=True)
def _best_split(
    bins: Bins,
    rows: Codes,
    gathered: Floats,
    weight: float,
    total: float,
    columns: Codes,
    tried: int,
    leaf: int,
    tallies: Floats,
) -> tuple[int, int]:
    """Among `tried` columns drawn at random. A leaf needs `leaf` different rows."""
    best, best_column, best_bin = total * total / weight * (1 + 1e-10), LEAF, 0
    for turn in range(min(tried, len(columns))):
        other = np.random.randint(turn, len(columns))
        columns[turn], columns[other] = columns[other], columns[turn]
        values, top = bins[columns[turn]], 0
        for i in range(len(rows)):
            at = values[rows[i]]
            tallies[at, 0] += 1
            tallies[at, 1] += gathered[i, 0]
            tallies[at, 2] += gathered[i, 1]
            top = max(top, at)
        count = left_weight = left_total = 0.0
        for at in range(top):
            count += tallies[at, 0]
            left_weight += tallies[at, 1]
            left_total += tallies[at, 2]
            if tallies[at, 0] > 0 and leaf <= count <= len(rows) - leaf:
                merit = left_total**2 / left_weight + (total - left_total) ** 2 / (
                    weight - left_weight
                )
                if merit > best:
                    best, best_column, best_bin = merit, columns[turn], at
        tallies[: top + 1] = 0
    return best_column, best_bin


@njit(cache=True)
def _partition(rows: Codes, values: Bins, last_bin: int) -> int:
    kept = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[i], rows[kept] = rows[kept], row
        kept += values[row] <= last_bin
    return kept
