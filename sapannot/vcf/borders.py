"""The one rule for the borders of chunks: each is annotated between the records next to it."""

from collections import deque
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import chain

from sapannot.chunks import Chunk, bytes_of
from sapannot.consequence.joint import REACH


def _edge(chunk: Chunk, last: bool) -> list[bytes]:
    """The first or the last REACH lines that are not blank."""
    size = 1 << 12
    while True:
        text = bytes_of(chunk, slice(-size, None) if last else slice(size))
        lines, whole = BytesIO(text).readlines(), len(text) < size
        if not whole:
            del lines[0 if last else -1]
        lines = [line for line in lines if not line.isspace()]
        if whole or len(lines) >= REACH:
            return lines[-REACH:] if last else lines[:REACH]
        size = size * (REACH + 1) // (len(lines) + 1) + (1 << 12)


def with_neighbours(chunks: Iterable[Chunk]) -> Iterator[tuple[bytes, Chunk, bytes]]:
    """Each chunk between the records before and after it that may share a codon with its own."""
    before: list[bytes] = []
    ahead: deque[tuple[Chunk, list[bytes]]] = deque()
    for chunk in chain(chunks, [b""]):
        first = _edge(chunk, last=False)
        for _, after in ahead:
            after += first
        while ahead and (len(ahead[0][1]) >= REACH or not chunk):
            ready, after = ahead.popleft()
            yield b"".join(before), ready, b"".join(after[:REACH])
            before = [*before, *_edge(ready, last=True)][-REACH:]
        ahead.append((chunk, []))
