"""Array steps that several modules share."""

from collections.abc import Callable, Sequence

import numpy as np

_BLOCK_ROWS = 24_000


def expand_ranges(starts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every member of each range, with the index of its range: (owner, member), (counts.sum(),)."""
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


def group_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each distinct key, in the keys' order, and the group of each row.

    Keys are whole numbers from 0 to 2**38. Sorting each with its row in the low bits is several
    times faster than the `argsort` of `np.unique`.
    """
    shift = len(keys).bit_length()
    packed = np.sort(keys.astype(np.int64) << shift | np.arange(len(keys)))
    rows, first = packed & (1 << shift) - 1, run_starts(packed >> shift)
    groups = np.empty(len(keys), np.intp)
    groups[rows] = np.cumsum(first) - 1
    return rows[first], groups


def distinct_values(values: np.ndarray) -> np.ndarray:
    """`np.unique`, whose first call costs 8 ms to import masked arrays."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def among(values: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """`np.isin`, for a second array that is in order."""
    return np.append(ordered, -1)[ordered.searchsorted(values)] == values


def in_blocks(
    function: Callable[..., Sequence[np.ndarray]], *arrays: np.ndarray
) -> list[np.ndarray]:
    """What a function of each row gives. Its steps run twice as fast on rows that fit the cache."""
    starts = range(0, max(len(arrays[0]), 1), _BLOCK_ROWS)
    parts = [function(*(array[at : at + _BLOCK_ROWS] for array in arrays)) for at in starts]
    return [np.concatenate(pieces) for pieces in zip(*parts, strict=True)]
