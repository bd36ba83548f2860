"""Writes BGZF (SAM specification, 4.1).

ISA-L's blocks are 20 to 60% larger than bgzip's, and are made 7 to 16 times as fast. libdeflate
comes within 15% of bgzip's size at its level 5, which takes 4 to 7 times as long as ISA-L.
ISA-L's level 3 would give the same bytes in every run, but takes 2 to 6 times as long as level 2.
"""

import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import IO

from isal import isal_zlib

from sapannot.chunks import Piece, Write
from sapannot.extents import Deflated, Extent
from sapannot.files import BGZF_END
from sapannot.runners import open_workers

_BLOCK_BYTES = 0xFF00
_TASK_BYTES = 8 * _BLOCK_BYTES


def framed(deflated: bytes, text: bytes | memoryview) -> bytes:
    """One block, from its text and the deflate stream of that."""
    trailer = struct.pack("<II", isal_zlib.crc32(text), len(text))
    return b"".join([BGZF_END[:16], struct.pack("<H", len(deflated) + 25), deflated, trailer])


def _blocks(text: bytes | memoryview) -> bytes:
    if isinstance(text, Deflated):
        return text
    blocks = (text[at : at + _BLOCK_BYTES] for at in range(0, len(text), _BLOCK_BYTES))
    return b"".join([framed(isal_zlib.compress(block, 2, -15), block) for block in blocks])


@contextmanager
def bgzf_writer(file: IO[bytes], jobs: int = 1) -> Iterator[Write]:
    """Blocks are full, but before `Deflated` ones and at the end, so their borders do not depend on
    how the text arrives."""
    held = memoryview(b"")

    def tasks(pieces: Iterable[Piece]) -> Iterator[bytes | memoryview]:
        nonlocal held
        texts = (piece.read() if isinstance(piece, Extent) else piece for piece in pieces)
        for deflated, run in groupby(texts, lambda piece: isinstance(piece, Deflated)):
            if deflated:
                yield from (held, *run)
                held = memoryview(b"")
                continue
            text = memoryview(b"".join([held, *run]))
            starts = range(0, len(text) - _TASK_BYTES + 1, _TASK_BYTES)
            yield from (text[at : at + _TASK_BYTES] for at in starts)
            held = text[len(starts) * _TASK_BYTES :]

    with open_workers(jobs) as workers:
        yield lambda *pieces: file.writelines(workers.map(_blocks, tasks(pieces)))
    file.writelines([_blocks(held), BGZF_END])
