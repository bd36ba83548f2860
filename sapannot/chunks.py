"""Cuts a stream into chunks of whole lines."""

import mmap
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import chain, islice
from typing import AnyStr, NamedTuple

import numpy as np

from sapannot.errors import DataError, LineError

# A chunk aims at this many lines: enough to spread the fixed cost of each, and few enough for its
# arrays to stay in the cache. It has from CHUNK_BYTES to some multiple of that.
CHUNK_LINES, CHUNK_BYTES = 320_000, 1 << 20
_GROWTH, _MAPPED_GROWTH = 12, 32
# Room for a million samples of 130 bytes each.
LONGEST_LINE = 128 << 20
# Text on its way out, not yet joined.
Pieces = list[bytes | memoryview]
# Takes any number of pieces.
Write = Callable[..., None]


def whole_line(line: bytes, name: str) -> bytes:
    """The rest of a line, read with the limit LONGEST_LINE, with a newline at its end."""
    if line.endswith(b"\n"):
        return line
    if len(line) >= LONGEST_LINE:
        raise DataError(f"{name}: a line is longer than the limit of {LONGEST_LINE >> 20} MiB")
    return line + b"\n"


class Span(NamedTuple):
    """Whole lines of an open file. Whoever works on them maps them, so they are never copied."""

    descriptor: int
    start: int
    end: int


Chunk = bytes | Span


def text_of(chunk: Chunk) -> memoryview:
    """The view ends where its `obj` does, which can `find`."""
    if isinstance(chunk, bytes):
        return memoryview(chunk)
    skew = chunk.start % mmap.ALLOCATIONGRANULARITY
    size, offset = chunk.end - chunk.start + skew, chunk.start - skew
    if os.fstat(chunk.descriptor).st_size < chunk.end:
        raise DataError("the input was cut short while it was being read")
    # A private mapping, as some FUSE file systems refuse shared ones.
    mapped = mmap.mmap(chunk.descriptor, size, mmap.MAP_PRIVATE, mmap.PROT_READ, offset=offset)
    mapped.madvise(mmap.MADV_SEQUENTIAL)
    return memoryview(mapped)[skew:]


def bytes_of(chunk: Chunk) -> bytes:
    return chunk if isinstance(chunk, bytes) else bytes(text_of(chunk))


class Packed:
    """The pieces of output for a chunk. Those that lie in a span pass to another process by their
    place in it, and are not copied."""

    def __init__(self, pieces: Pieces, chunk: Chunk, text: memoryview) -> None:
        self.pieces, self._text = pieces, text
        self._span = chunk if isinstance(chunk, Span) else None

    def _by_place(self, piece: bytes | memoryview) -> bytes | slice:
        if not (
            self._span and isinstance(piece, memoryview) and piece.obj is self._text.obj and piece
        ):
            return bytes(piece)
        inner, outer = (np.frombuffer(view, np.uint8).ctypes.data for view in (piece, self._text))
        return slice(inner - outer, inner - outer + len(piece))

    def __getstate__(self) -> tuple[Span | None, list[bytes | slice]]:
        return self._span, list(map(self._by_place, self.pieces))

    def __setstate__(self, state: tuple[Span | None, list[bytes | slice]]) -> None:
        self._span, self._text = state[0], text_of(state[0] or b"")
        self.pieces = [self._text[one] if isinstance(one, slice) else one for one in state[1]]


def read_lines(stream: BufferedIOBase, name: str, size: int) -> bytes:
    """At least `size` bytes if there are as many, up to the end of a line."""
    chunk = stream.read(size)
    if chunk and not chunk.endswith(b"\n"):
        chunk += whole_line(stream.readline(LONGEST_LINE), name)
    return chunk


def _pass_lines(stream: BufferedIOBase, size: int) -> Span | None:
    """The same without reading them; None if the file ends first, without a newline."""
    start, end = stream.tell(), os.fstat(stream.fileno()).st_size
    stream.seek(max(start, min(start + size, end - 1)))
    if stream.readline(LONGEST_LINE).endswith(b"\n") and start < end:
        return Span(stream.fileno(), start, stream.tell())
    stream.seek(start)
    return None


def read_chunks(stream: BufferedIOBase, name: str) -> Iterator[Chunk]:
    """Chunks that end in a newline. They are valid while the stream is open."""
    size, mapping = CHUNK_BYTES, stream.seekable()
    growth = _MAPPED_GROWTH if mapping else _GROWTH
    while chunk := (mapping and _pass_lines(stream, size)) or read_lines(stream, name, size):
        sample = bytes(text_of(chunk)[: 1 << 16])
        size = CHUNK_LINES * len(sample) // (sample.count(b"\n") + 1)
        size = min(max(size, CHUNK_BYTES), growth * CHUNK_BYTES)
        yield chunk


def lines_of(chunks: Iterable[Chunk]) -> Iterator[bytes]:
    """Each line, without its newline."""
    return (line for chunk in chunks for line in bytes_of(chunk).split(b"\n")[:-1])


def gather_lines(lines: Iterable[AnyStr], end: AnyStr) -> Iterator[AnyStr]:
    """Chunks from lines, with `end` after each."""
    rest, count = iter(lines), 16
    while True:
        if not (chunk := end.join(chain(islice(rest, count), [end[:0]]))):
            return
        count = min(count * 4 * CHUNK_BYTES // len(chunk) + 1, CHUNK_LINES)
        yield chunk


class LineCounter:
    """Turns a line's place in its chunk into its number in the file."""

    def __init__(self, name: str, lines: int = 0) -> None:
        self.name, self.lines = name, lines

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        try:
            yield
        except LineError as error:
            number = self.lines + error.index + 1
            raise DataError(f"{self.name}, line {number}: {error.cause}") from None
