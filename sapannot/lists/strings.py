"""Many short strings as ranges of one buffer, so that a list is read without an object for each."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from sapannot.arrays import expand_ranges
from sapannot.vcf.byte_scan import NEWLINE, integers, words

# A buffer has this many bytes to spare, so that a word can be read at any of its strings' ends.
_WORD = 8
_LOW_BYTES = np.array([(1 << 8 * size) - 1 for size in range(_WORD + 1)], np.uint64)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_LONGEST_HASHED = 64
_GROUP_DIGITS = 4


def _windows(data: np.ndarray, size: int) -> np.ndarray:
    """The `size` bytes from each offset, as one item."""
    return np.ndarray(len(data) - size + 1, f"V{size}", data, strides=(1,))


@cache
def _digit_groups() -> np.ndarray:
    digits = np.indices([10] * _GROUP_DIGITS, np.uint8).reshape(_GROUP_DIGITS, -1) + ord("0")
    return np.ascontiguousarray(digits.T).view(np.uint32).ravel()


class Strings(Sequence[str]):
    """String `i` is the UTF-8 in `data[start[i]:end[i]]`. None has a newline or a NUL."""

    def __init__(self, data: np.ndarray, start: np.ndarray, end: np.ndarray) -> None:
        self.data, self.start, self.end = data, start, end

    @classmethod
    def lines(cls, text: bytes) -> "Strings":
        """Those of a text that ends in a newline, or is empty."""
        data = np.frombuffer(text + bytes(_WORD), np.uint8)
        end = np.flatnonzero(data == NEWLINE)
        return cls(data, np.append(0, end + 1)[:-1], end)

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Strings":
        """A newline or a NUL in one of them becomes a space."""
        text = "\n".join(listed := [*texts, ""])
        if text.count("\n") >= len(listed):
            text = "\n".join([one.replace("\n", " ") for one in listed])
        return cls.lines(text.replace("\0", " ").encode(errors="replace"))

    @classmethod
    def numerals(cls, values: np.ndarray) -> "Strings":
        """The digits of whole numbers from 0."""
        most = len(str(values.max(initial=0)))
        groups = np.zeros((len(values) + _WORD, -(-most // _GROUP_DIGITS)), np.uint32)
        size, rest = 1 + (10 ** np.arange(1, most)).searchsorted(values, "right"), values
        for group in groups.T[::-1]:
            rest, low = np.divmod(rest, 10**_GROUP_DIGITS)
            group[: len(values)] = _digit_groups().take(low)
        end = np.arange(1, len(values) + 1) * groups.strides[0]
        return cls(groups.view(np.uint8).ravel(), end - size, end)

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: Any) -> Any:
        """One string, or some of them as `Strings`."""
        if isinstance(rows, slice | np.ndarray):
            return Strings(self.data, self.start[rows], self.end[rows])
        return self.data[self.start[rows] : self.end[rows]].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        return iter(str(self.text, "utf-8").split("\n")[:-1])

    @cached_property
    def size(self) -> np.ndarray:
        """In bytes."""
        return self.end - self.start

    @property
    def text(self) -> memoryview:
        """Each of them with a newline."""
        if not len(self):
            return memoryview(b"")
        adjacent = (self.start[1:] == self.end[:-1] + 1).all()
        lines = self if adjacent and (self.data.take(self.end) == NEWLINE).all() else joined(self)
        return lines.data[lines.start[0] : lines.end[-1] + 1].data

    def between(self, start: np.ndarray, end: np.ndarray) -> "Strings":
        """Other ranges of the same buffer."""
        return Strings(self.data, start, end)

    def only(self, kept: np.ndarray) -> "Strings":
        """The same, but empty where not `kept`."""
        return self.between(self.start, np.where(kept, self.end, self.start))

    def first_bytes(self) -> np.ndarray:
        """0 for an empty string."""
        return self.data.take(self.start) * (self.size > 0)

    def last_bytes(self) -> np.ndarray:
        return self.data.take(self.end - 1) * (self.size > 0)

    def _word(self, offset: int) -> np.ndarray:
        """Eight bytes of each as a number, with zeros past its end."""
        at = np.minimum(self.start + offset, self.end) if offset else self.start
        return words(self.data)[at] & _LOW_BYTES.take(self.size - offset, mode="clip")

    def among(self, texts: Iterable[str]) -> np.ndarray:
        """Whether each is one of a few texts, of under eight bytes."""
        word, found = self._word(0), np.zeros(len(self), bool)
        for text in texts:
            found |= word == int.from_bytes(text.encode(), "little")
        return found

    def equal(self, other: "Strings") -> np.ndarray:
        same = (self.size == other.size) & (self._word(0) == other._word(0))
        rows = np.flatnonzero(same & (self.size > _WORD))
        same[rows] = list(map(str.__eq__, self[rows], other[rows]))
        return same

    def before_any(self, characters: bytes) -> "Strings":
        """Each up to the first of some bytes. It suits many of those better than `cut`."""
        table = bytes(byte in characters for byte in range(256))
        found = np.frombuffer(self.data.tobytes().translate(table), bool)
        marks = np.append(np.flatnonzero(found), len(found))
        return self.between(self.start, np.minimum(marks[marks.searchsorted(self.start)], self.end))

    def holding(self, characters: bytes) -> np.ndarray:
        """Whether each has any of some bytes."""
        return self.before_any(characters).end < self.end

    def without_suffix(self, suffix: str) -> "Strings":
        ending = self.between(np.maximum(self.end - len(suffix), self.start), self.end)
        return self.between(self.start, self.end - len(suffix) * ending.among([suffix]))

    def stripped(self) -> "Strings":
        edges = np.concatenate([self.first_bytes(), self.last_bytes()])
        padded = ((edges > 0) & (edges <= ord(" "))) | (edges > ord("~"))
        return Strings.of(map(str.strip, self)) if padded.any() else self

    def numbers(self) -> tuple[np.ndarray, np.ndarray]:
        """The whole number that each is, and whether it is none."""
        return integers(self.data, self.end, self.size)

    def distinct(self) -> tuple[list[str], np.ndarray]:
        """Some strings, and the index of each of these among them. Only long ones are repeated."""
        leaders, index = self.leaders()
        return list(self[leaders]), index

    def leaders(self) -> tuple[np.ndarray, np.ndarray]:
        """The same, with their rows in place of the strings."""
        longest = min(self.size.max(initial=0), _LONGEST_HASHED)
        columns = [self._word(offset) for offset in range(0, max(longest, 1), _WORD)]
        leader, left = np.arange(len(self)), np.flatnonzero(self.size <= longest)
        key, bits = np.zeros(len(left), np.uint64), len(self).bit_length() + 1
        table = np.empty(1 << bits, np.int32)
        # One string holds each slot of a hash table. Those that differ from it try again.
        while len(left):
            own = [column.take(left) for column in columns]
            for word in own:
                key = ((key ^ key >> np.uint64(29)) + word) * _GOLDEN_RATIO
            slot = (key >> np.uint64(64 - bits)).view(np.int64)
            table[slot] = left
            leader[left] = holder = table.take(slot)
            pairs = zip(own, columns, strict=True)
            differ = np.logical_or.reduce([word != column.take(holder) for word, column in pairs])
            left, key = left[differ], key[differ]
        leaders = np.flatnonzero(leader == np.arange(len(self)))
        table[leaders] = np.arange(len(leaders))
        return leaders, table.take(leader).astype(np.intp)

    def cut(self, separators: bytes) -> "Cells":
        found = np.logical_or.reduce([self.data == separator for separator in separators])
        return Cells(self, np.flatnonzero(found))


class Cells:
    """Strings, cut at some offsets of their buffer. `count` tells how many cells each has."""

    def __init__(self, strings: Strings, marks: np.ndarray) -> None:
        self._strings, self._first = strings, marks.searchsorted(strings.start)
        self.count = marks.searchsorted(strings.end) - self._first + 1
        self._marks = np.concatenate([[-1], marks, [len(strings.data)]])

    def _cells(self, strings: Strings, at: np.ndarray) -> Strings:
        before, after = (self._marks.take(one, mode="clip") for one in (at, at + 1))
        start = np.minimum(np.maximum(before + 1, strings.start), strings.end)
        return strings.between(start, np.minimum(after, strings.end))

    def __getitem__(self, column: int) -> Strings:
        """One cell of each, which is empty where it has fewer. Column -1 is the last."""
        offset = column if column >= 0 else self.count - 1
        return self._cells(self._strings, self._first + offset)

    def rest(self, column: int) -> Strings:
        """All from the start of a cell on."""
        return self._strings.between(self[column].start, self._strings.end)

    def every(self) -> tuple[np.ndarray, Strings]:
        """All cells in order, after the row of each."""
        row, at = expand_ranges(self._first, self.count)
        return row, self._cells(self._strings[row], at)


def _copy(piece: Strings | str, data: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Writes a piece of each row at some offsets, and returns those after them."""
    if isinstance(piece, str):
        if text := piece.encode():
            _windows(data, len(text))[at] = np.void(text)
        return at + len(text)
    # Those of one size are copied at once, as items of that size.
    counts = np.bincount(piece.size)
    runs: list[Any] = [slice(None)]
    if len(sizes := np.flatnonzero(counts)) > 1:
        order = np.argsort(piece.size.astype(np.min_scalar_type(len(counts))), kind="stable")
        runs = np.split(order, np.cumsum(counts[sizes]))
    for size, rows in zip(sizes.tolist(), runs, strict=False):
        if size:
            _windows(data, size)[at[rows]] = _windows(piece.data, size)[piece.start[rows]]
    return at + piece.size


#: Some rows, and the pieces that make up each. A `str` is the same in all.
Filling = tuple[np.ndarray | slice, Sequence[Strings | str]]


def filled(count: int, fillings: Sequence[Filling]) -> Strings:
    """`count` strings, of which each filling gives some. The rest are empty."""
    size = np.zeros(count, np.intp)
    for rows, pieces in fillings:
        size[rows] = sum(len(one.encode()) if isinstance(one, str) else one.size for one in pieces)
    end = np.cumsum(size + 1) - 1
    start, data = end - size, np.zeros(size.sum() + count + _WORD, np.uint8)
    data[end] = NEWLINE
    for rows, pieces in fillings:
        at = start[rows]
        for piece in pieces if len(at) else ():
            at = _copy(piece, data, at)
    return Strings(data, start, end)


def joined(first: Strings, *rest: Strings | str) -> Strings:
    return filled(len(first), [(slice(None), (first, *rest))])


def either(chosen: np.ndarray, these: Strings, others: Strings) -> Strings:
    """`np.where`."""
    return joined(these.only(chosen), others.only(~chosen))
