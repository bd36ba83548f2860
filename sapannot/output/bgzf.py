"""Writes BGZF (SAM specification, 4.1) by ISA-L, which is ten times as fast as pysam's zlib."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from isal import isal_zlib

from sapannot.chunks import Write
from sapannot.files import BGZF_END
from sapannot.runners import open_workers

_BLOCK_BYTES = 0xFF00
_TASK_BYTES = 8 * _BLOCK_BYTES


def framed(deflated: bytes, text: bytes | memoryview) -> bytes:
    """One block, from its text and the deflate stream of that."""
    trailer = struct.pack("<II", isal_zlib.crc32(text), len(text))
    return b"".join([BGZF_END[:16], struct.pack("<H", len(deflated) + 25), deflated, trailer])


def _blocks(text: memoryview) -> bytes:
    blocks = (text[at : at + _BLOCK_BYTES] for at in range(0, len(text), _BLOCK_BYTES))
    return b"".join([framed(isal_zlib.compress(block, 2, -15), block) for block in blocks])


@contextmanager
def bgzf_writer(file: IO[bytes], jobs: int = 1) -> Iterator[Write]:
    """All blocks but the last are full, so the bytes do not depend on how the text arrives."""
    held = memoryview(b"")

    def write(*pieces: bytes | memoryview) -> None:
        nonlocal held
        text = memoryview(b"".join([held, *pieces]))
        starts = range(0, len(text) - _TASK_BYTES + 1, _TASK_BYTES)
        file.writelines(workers.map(_blocks, (text[at : at + _TASK_BYTES] for at in starts)))
        held = text[len(starts) * _TASK_BYTES :]

    with open_workers(jobs) as workers:
        yield write
    file.writelines([_blocks(held), BGZF_END])
