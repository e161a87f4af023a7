"""Exact Shapley values of trees, as the shap library's path-dependent ones.

A leaf's share of a row's values depends only on which of its path's columns the row satisfies. So
each such pattern is worked out once for each leaf, and looked up for every row.
"""

import numpy as np
from numba import njit

from gravida.models.trees import LEAF, Trees
from gravida.stats.arrays import Codes, Flags, Floats

_WIDEST_TABLE = 12
_ROWS_AT_A_TIME = 4_096


def tree_contributions(trees: Trees, matrix: Floats) -> tuple[float, Floats]:
    """The baseline, and each column's contribution for each row, on the trees' own scale."""
    splits = np.flatnonzero(trees.column != LEAF)
    parent = np.full(len(trees.column), -1)
    parent[trees.left[splits]] = parent[trees.right[splits]] = splits
    nodes = parent, trees.column, trees.threshold, trees.left, trees.missing_goes_left, trees.weight
    # Shapley's weights are integrals of polynomials, which this many points make exact.
    points, weights = np.polynomial.legendre.leggauss(min(matrix.shape[1], 64) // 2 + 1)
    baseline, parts = 0.0, []
    for part in np.array_split(trees.rounded(matrix), 1 + len(matrix) // _ROWS_AT_A_TIME):
        by_column = np.ascontiguousarray(part.T)
        shares = np.zeros_like(by_column)
        baseline = _add_leaves(nodes, trees.value, by_column, (points + 1) / 2, weights / 2, shares)
        parts.append(shares.T)
    return trees.intercept + baseline, np.concatenate(parts)


_Nodes = tuple[Codes, Codes, Floats, Codes, Codes, Floats]


@njit(cache=True)
def _add_leaves(
    nodes: _Nodes, value: Floats, by_column: Floats, points: Floats, weights: Floats, shares: Floats
) -> float:
    rows, baseline = by_column.shape[1], 0.0
    patterns = np.empty(rows, np.uint64)
    table, done = np.empty((64, 1 << _WIDEST_TABLE)), np.empty(1 << _WIDEST_TABLE, np.bool_)
    for leaf in np.flatnonzero(nodes[1] == LEAF):
        columns, passing, lows, highs, takes_missing = _path(nodes, int(leaf))
        baseline += value[leaf] * passing.prod()
        patterns[:] = 0
        for i, column in enumerate(columns):
            _mark(
                patterns, by_column[column], lows[i], highs[i], takes_missing[i], np.uint64(1 << i)
            )
        if len(columns) > _WIDEST_TABLE:
            for row in range(rows):
                _work_out(patterns[row], passing, value[leaf], points, weights, table[:, 0])
                for i, column in enumerate(columns):
                    shares[column, row] += table[i, 0]
            continue
        done[: 1 << len(columns)] = False
        for pattern in patterns:
            if not done[pattern]:
                done[pattern] = True
                _work_out(pattern, passing, value[leaf], points, weights, table[:, pattern])
        for i, column in enumerate(columns):
            into, by_pattern = shares[column], table[i]
            for row in range(rows):
                into[row] += by_pattern[patterns[row]]
    return baseline


@njit(cache=True)
def _path(nodes: _Nodes, node: int) -> tuple[Codes, Floats, Floats, Floats, Flags]:
    """For each column above a leaf: the share of training rows let through, and their range."""
    parent, column, threshold, left, missing_goes_left, weight = nodes
    columns, passing, takes_missing = np.empty(64, np.int64), np.ones(64), np.ones(64, np.bool_)
    lows, highs, count = np.full(64, -np.inf), np.full(64, np.inf), 0
    while parent[node] >= 0:
        above, i = parent[node], 0
        while i < count and columns[i] != column[above]:
            i += 1
        if i == 63:
            raise ValueError("A tree is too deep to explain.")
        columns[i], count = column[above], max(count, i + 1)
        passing[i] *= weight[node] / weight[above]
        went_left = left[above] == node
        takes_missing[i] &= bool(missing_goes_left[above]) == went_left
        if went_left:
            highs[i] = min(highs[i], threshold[above])
        else:
            lows[i] = max(lows[i], threshold[above])
        node = above
    return columns[:count], passing[:count], lows, highs, takes_missing


@njit(cache=True)
def _mark(
    patterns: Codes, values: Floats, low: float, high: float, takes_missing: bool, bit: np.uint64
) -> None:
    for row in range(len(values)):
        x = values[row]
        patterns[row] |= bit * np.uint64(((x > low) & (x <= high)) | (takes_missing & (x != x)))


@njit(cache=True)
def _work_out(
    pattern: np.uint64, passing: Floats, value: float, points: Floats, weights: Floats, into: Floats
) -> None:
    bits = np.int64(pattern)
    into[: len(passing)] = 0
    for k, t in enumerate(points):
        product = value * weights[k]
        for i, share in enumerate(passing):
            product *= share * (1 - t) + (bits >> i & 1) * t
        for i, share in enumerate(passing):
            satisfied = bits >> i & 1
            into[i] += product * (satisfied - share) / (share * (1 - t) + satisfied * t)
