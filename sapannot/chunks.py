"""Cuts a stream into chunks of whole lines."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import chain, islice
from pickle import PickleBuffer
from typing import AnyStr

import numpy as np

from sapannot.errors import DataError, LineError
from sapannot.extents import Deflated, Extent, PlainFile
from sapannot.progress import progress_bar

# A chunk aims at this many lines: enough to spread the fixed cost of each, and few enough for its
# arrays to stay in the cache. It has from CHUNK_BYTES to some multiple of that.
CHUNK_LINES, CHUNK_BYTES = 480_000, 1 << 20
_GROWTH, _FILE_GROWTH, _SAMPLE_BYTES = 12, 24, 1 << 16
_WORTH_A_PLACE = 1 << 15
# Room for a million samples of 130 bytes each.
LONGEST_LINE = 128 << 20
# Text on its way out, not yet joined.
Pieces = list[bytes | memoryview]
# What a writer takes, any number at a time. Only another process hands over an extent.
Piece = bytes | memoryview | Extent
Write = Callable[..., None]


def whole_line(line: bytes, name: str) -> bytes:
    """The rest of a line, read with the limit LONGEST_LINE, with a newline at its end."""
    if line.endswith(b"\n"):
        return line
    if len(line) >= LONGEST_LINE:
        raise DataError(f"{name}: a line is longer than the limit of {LONGEST_LINE >> 20} MiB")
    return line + b"\n"


Chunk = bytes | Extent


def bytes_of(chunk: Chunk, part: slice = slice(None)) -> bytes:
    return chunk[part] if isinstance(chunk, bytes) else chunk.read(part)


def text_of(chunk: Chunk) -> memoryview:
    """The view ends where its `obj` does, which can `find`."""
    return memoryview(bytes_of(chunk))


class Packed:
    """The pieces of output for a chunk. Long ones that lie in a plain file pass to another process
    by their place in it, and those in BGZF as its own blocks, if the output can take them."""

    def __init__(self, pieces: Pieces, chunk: Chunk, text: memoryview) -> None:
        self.pieces, self._text = pieces, text
        self._extent = chunk if isinstance(chunk, Extent) and not chunk.offsets else None
        if isinstance(chunk, Extent) and chunk.reuse:
            self.pieces = []
            for piece in pieces:
                place = self._place(piece)
                self.pieces += chunk.reusing(text, place) if place else [piece]

    def unpacked(self) -> Pieces:
        """The pieces, which it then lets go of, so that the next chunk can take their memory."""
        pieces, self.pieces, self._text = self.pieces, [], memoryview(b"")
        return pieces

    def _place(self, piece: bytes | memoryview) -> slice | None:
        if len(piece) < _WORTH_A_PLACE or getattr(piece, "obj", None) is not self._text.obj:
            return None
        inner, outer = (np.frombuffer(view, np.uint8).ctypes.data for view in (piece, self._text))
        return slice(inner - outer, inner - outer + len(piece))

    def _portable(self, piece: bytes | memoryview) -> Piece | PickleBuffer:
        if isinstance(piece, Deflated):
            return piece
        if self._extent and (place := self._place(piece)):
            return self._extent.part(place)
        return PickleBuffer(piece)

    def __getstate__(self) -> dict[str, object]:
        return {"pieces": list(map(self._portable, self.pieces))}


def read_lines(stream: BufferedIOBase, name: str, size: int) -> bytes:
    """At least `size` bytes if there are as many, up to the end of a line."""
    chunk = stream.read(size)
    if chunk and not chunk.endswith(b"\n"):
        chunk += whole_line(stream.readline(LONGEST_LINE), name)
    return chunk


def _next_size(chunk: Chunk, growth: int = _GROWTH) -> int:
    sample = bytes_of(chunk, slice(_SAMPLE_BYTES))
    size = CHUNK_LINES * len(sample) // (sample.count(b"\n") + 1)
    return min(max(size, CHUNK_BYTES), growth * CHUNK_BYTES)


def read_chunks(stream: BufferedIOBase, name: str) -> Iterator[bytes]:
    """Chunks that end in a newline."""
    size = CHUNK_BYTES
    while chunk := read_lines(stream, name, size):
        size = _next_size(chunk)
        yield chunk


def _pass_lines(file: PlainFile, start: int, size: int) -> Chunk:
    """What `read_lines` gives, but read only at its end."""
    last, reach = max(file.extent(start, start + size).end - 1, start), 1 << 12
    while (newline := (rest := file.extent(last, last + reach).read()).find(b"\n")) < 0:
        if len(rest) < reach or reach >= LONGEST_LINE:
            return rest and file.extent(start, last).read() + whole_line(rest, file.name)
        reach = min(8 * reach, LONGEST_LINE)
    return file.extent(start, last + newline + 1)


def file_chunks(file: PlainFile, start: int) -> Generator[Chunk, None, None]:
    """The same from a position in a file's text on. They are valid while it is open."""
    size, done = CHUNK_BYTES, 0
    with progress_bar(file.name, file.size, "B", True) as bar:
        while chunk := _pass_lines(file, start, size):
            yield chunk
            if isinstance(chunk, bytes):
                return
            start, size = chunk.end, _next_size(chunk, _FILE_GROWTH)
            bar.update(-done + (done := file.passed(start)))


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
