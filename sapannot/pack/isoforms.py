"""Isoforms, which stand after the other proteins of a pack and share most of their residues.

Tracks hold a shared residue only once. Their values lie in two parts: one for each residue of the
other proteins, and then one for each residue that an isoform has alone.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from sapannot.arrays import ranks, run_starts


class Sharing(NamedTuple):
    """Runs of residues, from the isoforms' first to the end. A run's values lie from `source` on,
    counted through both parts of a track."""

    start: np.ndarray
    source: np.ndarray

    @classmethod
    def of(cls, first: int, twins: np.ndarray) -> "Sharing":
        """`twins` has, for each residue from `first` on, the one that it shares, or -1."""
        stored = np.where(twins < 0, first + np.cumsum(twins < 0) - 1, twins)
        runs = np.flatnonzero(run_starts(stored - np.arange(len(stored))))
        return cls(first + runs, stored[runs])

    def stored_at(self, residue: np.ndarray) -> np.ndarray:
        """Where the values of some of the isoforms' residues lie."""
        run = ranks(self.start, residue, "right") - 1
        return self.source[run] + residue - self.start[run]


class Stitched(NDArrayOperatorsMixin):
    """The two parts of a track as one array. Indexes read them in place; all else copies them."""

    def __init__(self, first: np.ndarray, own: np.ndarray, sharing: Sharing, length: int) -> None:
        self._first, self._own, self._sharing, self._length = first, own, sharing, length

    def __len__(self) -> int:
        return self._length

    def _of_isoforms(self, residue: np.ndarray) -> np.ndarray:
        source, count = self._sharing.stored_at(residue), len(self._first)
        own = self._own.take(source - count, mode="clip")
        return np.where(source < count, self._first.take(source, mode="clip"), own)

    def __getitem__(self, index: Any) -> Any:
        count = len(self._first)
        if isinstance(index, slice):
            low, high, step = index.indices(self._length)
            return self._first[low:high] if step == 1 and high <= count else self._whole[index]
        if not (isinstance(index, np.ndarray) and index.dtype.kind == "i" and index.ndim):
            return self._whole[index]
        if index.min(initial=0) < 0:
            return self._whole[index]
        values = self._first.take(index, mode="clip")
        if index.max(initial=0) >= count:
            values[index >= count] = self._of_isoforms(index[index >= count])
        return values

    @cached_property
    def _whole(self) -> np.ndarray:
        rest = self._of_isoforms(np.arange(len(self._first), self._length))
        return np.concatenate([self._first, rest])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._whole, dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        whole = (one._whole if isinstance(one, Stitched) else one for one in inputs)
        return getattr(ufunc, method)(*whole, **options)

    def __reduce__(self) -> Any:
        return self._whole.__reduce__()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._whole, name)
