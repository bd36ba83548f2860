"""Array steps that several modules share."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

_BLOCK_ROWS = 24_000
# On fewer, a step's time is mostly NumPy's own overhead.
_FEWEST_CELLS = 2000
_LARGEST_KEY = 1 << 62


def objects(items: Sequence[Any] | np.ndarray) -> np.ndarray:
    return items if isinstance(items, np.ndarray) else np.fromiter(items, object, len(items))


def expand_ranges(starts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every member of each range, with the index of its range: (owner, member), (counts.sum(),)."""
    if (counts == 1).all():
        return np.arange(len(counts)), starts.astype(np.intp)
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (starts - offsets_of(counts)[:-1])[owner]


def offsets_of(counts: np.ndarray) -> np.ndarray:
    """Where each of several runs laid end to end starts, and where the last ends: (runs + 1,)."""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def run_starts(values: np.ndarray) -> np.ndarray:
    """Whether each value differs from the one before it."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def _by_table(keys: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """`group_keys`, for keys below a small `size`."""
    table = np.full(size, len(keys))
    np.minimum.at(table, keys, np.arange(len(keys)))
    first = table[used := np.flatnonzero(table < len(keys))]
    table[used] = np.arange(len(used))
    return first, table.take(keys)


def group_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each distinct key, in the keys' order, and the group of each row.

    Keys are whole numbers from 0. Sorting each with its row in the low bits is several
    times faster than the `argsort` of `np.unique`, and few keys or long runs need less still.
    """
    if (size := int(keys.max(initial=0)) + 1) <= 2 * len(keys):
        return _by_table(keys, size)
    if 3 * np.count_nonzero(changes := run_starts(keys)) < len(keys):
        first, groups = group_keys(keys[starts := np.flatnonzero(changes)])
        return starts[first], groups.repeat(np.diff(starts, append=len(keys)))
    if size > _LARGEST_KEY >> (shift := len(keys).bit_length()):
        return np.unique(keys, return_index=True, return_inverse=True)[1:]
    packed = np.sort(keys.astype(np.int64) << shift | np.arange(len(keys)))
    rows, first = packed & (1 << shift) - 1, run_starts(packed >> shift)
    groups = np.empty(len(keys), np.intp)
    groups[rows] = np.cumsum(first) - 1
    return rows[first], groups


def combined_keys(*columns: np.ndarray) -> np.ndarray:
    """A number for each row that sorts as its values do, the first column's before all."""
    keys, size = np.zeros(len(columns[0]), np.int64), 1
    for column in columns if len(keys) else ():
        low, high = int(column.min()), int(column.max())
        if size * (high - low + 1) > _LARGEST_KEY:
            keys, column = (np.unique(one, return_inverse=True)[1] for one in (keys, column))
            size, low, high = len(keys), 0, len(keys)
        if high > low:
            keys *= high - low + 1
            keys += column
            keys -= low
            size *= high - low + 1
    return keys


def sort_order(*columns: np.ndarray) -> np.ndarray:
    """`np.lexsort`, with the leading column first. It is far faster where that is nearly sorted."""
    return np.argsort(combined_keys(*columns), kind="stable")


def ranks(ordered: np.ndarray, values: np.ndarray, side: Literal["left", "right"]) -> np.ndarray:
    """`np.searchsorted`, several times faster for values that lie close together or in order."""
    if len(values) < _FEWEST_CELLS:
        return ordered.searchsorted(values, side)
    ends = np.array([values.min(), values.max()])
    low, high = ordered.searchsorted(ends, side).tolist()
    if 4 * (high - low) < len(values) and (values[1:] >= values[:-1]).all():
        starts = values.searchsorted(ordered[low:high], "right" if side == "left" else "left")
        return np.arange(low, high + 1).repeat(np.diff(starts, prepend=0, append=len(values)))
    return ordered[low:high].searchsorted(values, side) + low


def by_key(keys: np.ndarray, function: Callable[[int], Any], dtype: type) -> np.ndarray:
    """A function of each of some keys, called once for each distinct one."""
    first, groups = group_keys(keys)
    return np.array(list(map(function, keys[first].tolist())), dtype).take(groups, axis=0)


def count_while(
    holds: Callable[[np.ndarray, np.ndarray], np.ndarray],
    count: int,
    rows: np.ndarray | None = None,
) -> np.ndarray:
    """For each of `count` rows, or for some, for how many steps from 0 `holds(rows, steps)`. That
    gets ever more steps at once, (steps, 1), and gives (steps, rows)."""
    counts, rows = np.zeros(count, np.intp), np.arange(count) if rows is None else rows
    done = 0
    while len(rows):
        steps = np.arange(done, done := done + max(done, 1, min(_FEWEST_CELLS // len(rows), 32)))
        held = np.logical_and.accumulate(holds(rows, steps[:, None]))
        counts[rows] += held.sum(0)
        rows = rows[held[-1]]
    return counts


def distinct_values(values: np.ndarray) -> np.ndarray:
    """`np.unique`, whose first call costs 8 ms to import masked arrays."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def among(values: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """`np.isin`, for a second array that is in order."""
    return np.append(ordered, -1)[ranks(ordered, values, "left")] == values


def in_blocks(
    function: Callable[..., Sequence[np.ndarray]], *arrays: np.ndarray
) -> list[np.ndarray]:
    """What a function of each row gives. Its steps run twice as fast on rows that fit the cache."""
    if len(arrays[0]) <= _BLOCK_ROWS:
        return list(function(*arrays))
    whole: list[np.ndarray] = []
    for at in range(0, len(arrays[0]), _BLOCK_ROWS):
        parts = function(*(array[at : at + _BLOCK_ROWS] for array in arrays))
        whole = whole or [np.empty(len(arrays[0]), part.dtype) for part in parts]
        for column, part in zip(whole, parts, strict=True):
            column[at : at + _BLOCK_ROWS] = part
    return whole
