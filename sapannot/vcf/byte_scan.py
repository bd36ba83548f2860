"""Finds lines, tabs and numbers in a chunk of text, without touching each line in Python.

Tabs are packed into a bit for each byte, and eight bytes of text are read as one integer.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

TAB, NEWLINE, RETURN = b"\t\n\r"
# A block and its masks stay in the cache, so the chunk comes from memory only once.
_BLOCK_BYTES = 1 << 20
_ONE = np.uint64(1)
_EACH_BYTE = 0x0101010101010101
_MOST_DIGITS = 16
_SHORT = 128


def words(array: np.ndarray) -> np.ndarray:
    """The little-endian 64-bit number that starts at each byte."""
    return np.ndarray(len(array) - 7, "<u8", array, strides=(1,))


def _trailing_zeros(bits: np.ndarray) -> np.ndarray:
    return np.bitwise_count((bits - _ONE) & ~bits)


class Tabs:
    """Where the tabs of a chunk are. `bits` has one for each byte, and two words to spare."""

    def __init__(self, bits: np.ndarray, counts: np.ndarray) -> None:
        self._unaligned, self._words = words(bits), bits.view("<u8")
        self._counts = counts

    def before(self, offsets: np.ndarray) -> np.ndarray:
        """How many tabs stand before each offset."""
        word = offsets >> 6
        below = self._words.take(word) & (_ONE << (offsets & 63).view(np.uint64)) - _ONE
        return self._counts.take(word) + np.bitwise_count(below)

    def following(self, offsets: np.ndarray, count: int) -> list[np.ndarray]:
        """The first `count` tabs at or after each offset; there must be as many."""
        bits, found = self._unaligned[offsets >> 3] >> (offsets & 7).view(np.uint64), []
        for passed in range(count):
            found.append(offsets + _trailing_zeros(bits))
            if not bits.all():
                far = np.flatnonzero(bits == 0)
                found[-1][far] = self._far(found[-2][far] + 1 if passed else offsets[far])
            bits &= bits - _ONE
        return found

    def nth(self, offsets: np.ndarray, count: int) -> np.ndarray:
        """The last of `following`."""
        bits = self._unaligned[offsets >> 3] >> (offsets & 7).view(np.uint64)
        for _ in range(count - 1):
            bits &= bits - _ONE
        found = offsets + _trailing_zeros(bits)
        if len(far := np.flatnonzero(bits == 0)):
            found[far] = self.following(offsets[far], count)[-1]
        return found

    def _far(self, offsets: np.ndarray) -> np.ndarray:
        """The first tab at or after each offset, however far away."""
        rest = self._words[offsets >> 6] >> (offsets & 63).view(np.uint64)
        word = self._counts.searchsorted(self._counts[(offsets >> 6) + 1], "right") - 1
        later = (word << 6) + _trailing_zeros(self._words.take(word, mode="clip"))
        return np.where(rest != 0, offsets + _trailing_zeros(rest), later)


class Scan(NamedTuple):
    """The offsets of the newlines, the tabs, and the offsets at which a marker starts."""

    newlines: np.ndarray
    tabs: Tabs
    markers: np.ndarray


def _newlines(find: Callable[[bytes, int, int], int], block: np.ndarray, start: int) -> np.ndarray:
    """Their offsets in a block, which `find` knows by `start`."""
    if np.count_nonzero(block[:2048] == NEWLINE) > 1:
        packed = np.packbits(block == NEWLINE, bitorder="little")
        used = np.flatnonzero(packed != 0)
        # Searching an eighth as many bytes is faster, and serves unless a line is very short.
        if (bits := packed.take(used)).size and not (bits & (before := bits - np.uint8(1))).any():
            return (used << 3) + np.bitwise_count(before)
        return np.flatnonzero(block == NEWLINE)
    # Over long lines, the C library's search is several times faster than NumPy's.
    found, at, end = [], start - 1, start + len(block)
    while (at := find(b"\n", at + 1, end)) >= 0:
        found.append(at - start)
    return np.array(found, np.intp)


def scan(text: memoryview, marker: bytes) -> Scan:
    """`text` is from `chunks.text_of`. The last byte of `marker` should be rare."""
    whole: Any = text.obj
    data, size, skew = np.frombuffer(text, np.uint8), len(text) // 64 + 3, len(whole) - len(text)
    bits, counts = np.empty(8 * size, np.uint8), np.zeros(size + 1, np.int32)
    bits[-24:] = 0
    newlines, markers = [np.empty(0, np.intp)], [np.empty(0, np.intp)]
    for start in range(0, len(text), _BLOCK_BYTES):
        block = data[start : start + _BLOCK_BYTES]
        if whole.find(marker[-1:], skew + start, skew + start + len(block)) >= 0:
            markers.append(np.flatnonzero(block == marker[-1]) + (start + 1 - len(marker)))
        newlines.append(_newlines(whole.find, block, skew + start) + start)
        packed = np.packbits(block == TAB, bitorder="little")
        bits[start >> 3 : (start >> 3) + len(packed)] = packed
    np.bitwise_count(bits.view("<u8"), out=counts[1:])
    np.cumsum(counts, out=counts)
    marked = np.concatenate(markers)
    for at, byte in enumerate(marker[:-1]):
        marked = marked[(data.take(marked + at, mode="clip") == byte) & (marked >= 0)]
    return Scan(np.concatenate(newlines), Tabs(bits, counts), marked)


def _eight_digits(text: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The number in the first `count` bytes of each word, and whether any is not a digit."""
    digits = text ^ np.uint64(0x30 * _EACH_BYTE)
    digits <<= (64 - 8 * count).view(np.uint64)
    wrong = digits + np.uint64(6 * _EACH_BYTE)
    wrong |= digits
    wrong &= np.uint64(0xF0 * _EACH_BYTE)
    for width, mask in ((8, 0x00FF00FF00FF00FF), (16, 0x0000FFFF0000FFFF), (32, 0xFFFFFFFF)):
        digits *= np.uint64(10 ** (width // 8) << width | 1)
        digits >>= np.uint64(width)
        digits &= np.uint64(mask)
    return digits.view(np.int64), wrong != 0


def _number(words_before: Callable[[Any], np.ndarray], width: Any) -> tuple[np.ndarray, np.ndarray]:
    """`words_before` gives the words that start so many bytes before the end of each number."""
    low = np.minimum(width, 8)
    values, wrong = _eight_digits(words_before(np.maximum(low, 1)), low)
    if width.max(initial=0) > 8:
        start = words_before(np.maximum(width, 1))
        high, wrong_high = _eight_digits(start, np.minimum(width - low, 8))
        values, wrong = values + high * 10**8, wrong | wrong_high | (width > _MOST_DIGITS)
    return values, wrong | (width == 0)


def integers(data: np.ndarray, end: np.ndarray, width: Any) -> tuple[np.ndarray, np.ndarray]:
    """The whole number in the `width` bytes before each end, and whether they hold more."""
    text = words(data)
    return _number(
        lambda back: text[np.minimum(end - back, len(text) - 1)], np.asarray(width, np.int64)
    )


def column_of_integers(rows: np.ndarray, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
    """The same, faster, for one range of each row of bytes. Eight bytes must follow `start`."""
    text, step = words(rows.reshape(-1)), rows.shape[1]
    return _number(lambda back: text[end - back :: step], np.int64(end - start))


def rows_at(data: np.ndarray, starts: np.ndarray, width: int) -> np.ndarray:
    """A row with the `width` bytes from each start."""
    rows = np.ndarray(len(data) - width + 1, f"V{width}", data, strides=(1,))[starts]
    return rows.view(np.uint8).reshape(-1, width)


def slices(text: memoryview, start: np.ndarray, end: np.ndarray) -> list[bytes | memoryview]:
    """Some ranges of the text: views of the long ones, and copies, made in bulk, of the rest."""
    data, width = np.frombuffer(text, np.uint8), end - start
    # NumPy's strings drop NULs at their end.
    short = (width <= _SHORT) & (start < len(data) - _SHORT) & (data.take(end - 1) != 0)
    pieces: list[bytes | memoryview] = [b""] * len(start)
    if longest := int(width.max(initial=0, where=short)):
        rows = np.ndarray(len(data) - longest, f"S{longest}", data, strides=(1,))[start * short]
        cells = rows.view(np.uint8).reshape(-1, longest)
        cells *= np.tri(longest + 1, longest, -1, np.uint8).take(width * short, axis=0)
        pieces = rows.tolist()
    long = np.flatnonzero(~short)
    for at, low, high in zip(long.tolist(), start[long].tolist(), end[long].tolist(), strict=True):
        pieces[at] = text[low:high]
    return pieces
