"""Ranges of an open file's text, plain or BGZF. Whoever works on one reads it, in any process.

They are read and not mapped: that costs about 0.2 s more for each GB, but a mapped file that
another program shortens ends the process with a bus error.
"""

import os
import struct
from bisect import bisect_left, bisect_right
from contextlib import suppress
from io import BytesIO
from typing import IO, NamedTuple

from sapannot.errors import DataError
from sapannot.files import BGZF_END, inflating, require_end_marker

# Of a block's header (SAM specification, 4.1): gzip's magic with the flag for an extra field, that
# field's start, and the block's size less one. The size of its text ends the block.
_HEADER = struct.Struct("<4s6x6sH")
_MAGIC, _EXTRA = b"\x1f\x8b\x08\x04", b"\x06\x00BC\x02\x00"
_LARGEST_TEXT = 1 << 16


class Deflated(bytes):
    """Whole BGZF blocks, which a writer of BGZF passes on as they are."""


def _read(descriptor: int, name: str, start: int, end: int) -> bytes:
    if len(found := os.pread(descriptor, end - start, start)) < end - start:
        raise DataError(f"{name}: cut short while it was being read")
    return found


class Extent(NamedTuple):
    """In BGZF, the blocks that hold it start at `offsets` in the file and at `starts` in the text;
    both have the end of the last block too. With `reuse`, the output may take those blocks over."""

    descriptor: int
    name: str
    start: int
    end: int
    offsets: tuple[int, ...] = ()
    starts: tuple[int, ...] = ()
    reuse: bool = False

    @property
    def size(self) -> int:
        return self.end - self.start

    def _blocks(self, first: int, last: int) -> bytes:
        return _read(self.descriptor, self.name, self.offsets[first], self.offsets[last])

    def read(self, part: slice = slice(None)) -> bytes:
        low, high = (self.start + at for at in part.indices(self.size)[:2])
        if not self.offsets or low >= high:
            return _read(self.descriptor, self.name, low, high)
        first, last = bisect_right(self.starts, low) - 1, bisect_left(self.starts, high)
        with inflating(BytesIO(self._blocks(first, last)), self.name) as reader:
            reader.read(low - self.starts[first])
            text = reader.read(high - low)
            # Only its end has the last block's checksum.
            reader.read(_LARGEST_TEXT)
        return text

    def part(self, part: slice) -> "Extent":
        return self._replace(start=self.start + part.start, end=self.start + part.stop)

    def copy_to(self, file: IO[bytes]) -> None:
        """For a plain file's. The kernel copies it if it can, which it cannot when appending."""
        file.flush()
        done = 0
        with suppress(OSError):
            done = os.sendfile(file.fileno(), self.descriptor, self.start, self.size)
        file.write(self.read(slice(done, None)))

    def reusing(self, text: memoryview, part: slice) -> list[bytes | memoryview]:
        """A part of this extent's text, with the blocks that lie wholly in it still compressed."""
        first = bisect_left(self.starts, self.start + part.start)
        last = bisect_right(self.starts, self.start + part.stop) - 1
        # An empty block, as between files that were joined, would be taken for the output's end.
        if first >= last or len(set(self.starts[first : last + 1])) <= last - first:
            return [text[part]]
        low, high = self.starts[first] - self.start, self.starts[last] - self.start
        return [text[part.start : low], Deflated(self._blocks(first, last)), text[high : part.stop]]


class PlainFile:
    """Gives the extents of a file."""

    def __init__(self, descriptor: int, name: str) -> None:
        self.descriptor, self.name, self.size = descriptor, name, os.fstat(descriptor).st_size

    def extent(self, start: int, end: int) -> Extent:
        """It ends sooner if the text does."""
        return Extent(self.descriptor, self.name, start, max(start, min(end, self.size)))

    def passed(self, position: int) -> int:
        """Where in the file a position of the text is. No extent may start before it any more."""
        return position


class BgzfFile(PlainFile):
    """Finds the blocks by their headers, without inflating them."""

    def __init__(self, descriptor: int, name: str, reuse: bool) -> None:
        super().__init__(descriptor, name)
        self._offsets, self._starts, self._reuse = [0], [0], reuse
        require_end_marker(
            name, os.pread(descriptor, len(BGZF_END), max(self.size - len(BGZF_END), 0))
        )

    @staticmethod
    def fits(descriptor: int) -> bool:
        head = os.pread(descriptor, _HEADER.size, 0).ljust(_HEADER.size)
        return _HEADER.unpack(head)[:2] == (_MAGIC, _EXTRA)

    def _add_block(self) -> None:
        descriptor, name, at = self.descriptor, self.name, self._offsets[-1]
        magic, extra, size = _HEADER.unpack(_read(descriptor, name, at, at + _HEADER.size))
        end = at + size + 1
        if (magic, extra) != (_MAGIC, _EXTRA) or not at + _HEADER.size < end <= self.size:
            raise DataError(f"{name}: cut short or corrupt: no whole BGZF block at byte {at:,}")
        if (
            text := int.from_bytes(_read(descriptor, name, end - 4, end), "little")
        ) > _LARGEST_TEXT:
            raise DataError(f"{name}: cut short or corrupt: the block at byte {at:,} is too large")
        self._offsets.append(end)
        self._starts.append(self._starts[-1] + text)

    def extent(self, start: int, end: int) -> Extent:
        while self._starts[-1] < end and self._offsets[-1] < self.size:
            self._add_block()
        blocks = tuple(self._offsets), tuple(self._starts)
        end = max(start, min(end, self._starts[-1]))
        return Extent(self.descriptor, self.name, start, end, *blocks, self._reuse)

    def passed(self, position: int) -> int:
        done = bisect_right(self._starts, position) - 1
        del self._offsets[:done], self._starts[:done]
        return self._offsets[0]
