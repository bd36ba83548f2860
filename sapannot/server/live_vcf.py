"""The score track as an indexed BGZF file that is computed as it is read.

Each 16 kb window of the tabix index owns a fixed range of bytes, sized by its coding bases. Its
records are compressed into the range, and empty deflate blocks fill the rest.
"""

import struct
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

import numpy as np
from isal import isal_zlib

from sapannot.arrays import expand_ranges, offsets_of
from sapannot.context import Context
from sapannot.files import BGZF_END
from sapannot.genes.assembly import Assembly
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION
from sapannot.output.bgzf import framed
from sapannot.tracks.saturation import Saturation, coding_blocks, scored_exons
from sapannot.tracks.score_vcf import vcf_header, vcf_records

_WINDOW_BITS, _FIRST_LEAF_BIN = 14, 4681
_BIN = np.dtype([("number", "<u4"), ("chunks", "<i4"), ("start", "<u8"), ("end", "<u8")])
# A virtual offset keeps its low bits for the place within a block.
_BLOCK_SHIFT = 16
# About twice what the fullest windows of the human genome take, before annotations.
_BYTES_PER_BASE, _BYTES_PER_WINDOW = 112, 1024
# Both a block's text and its compressed size must stay under 64 KiB.
_BLOCK_TEXT, _BLOCK_ROOM = 60_000, 40_000
# The bytes of a block's header and footer.
_FRAME = 26
# Deflate blocks that hold nothing (RFC 1951): a stored one, a fixed and a stored one, and the last.
_FIVE, _SIX, _LAST = map(bytes.fromhex, ("000000ffff", "02000000ffff", "0300"))


def _bgzf(data: bytes, size: int = 0) -> bytes:
    """BGZF blocks without the end marker, of exactly `size` bytes if that is given."""
    count = max(len(data) // _BLOCK_TEXT, size // _BLOCK_ROOM) + 1
    pieces = [data[len(data) * n // count : len(data) * (n + 1) // count] for n in range(count)]
    packed = []
    for piece in pieces:
        packer = isal_zlib.compressobj(2, wbits=-15)
        packed.append(packer.compress(piece) + packer.flush(isal_zlib.Z_SYNC_FLUSH))
    spare = size and size - sum(len(body) + len(_LAST) + _FRAME for body in packed)
    if size and spare < count * 4 * len(_SIX):
        raise OverflowError("the records of a window do not fit into its bytes")
    blocks = []
    for number, (piece, body) in enumerate(zip(pieces, packed, strict=True)):
        fives, sixes = divmod((spare + number) // count, len(_FIVE))
        body += _SIX * sixes + _FIVE * (fives - sixes) + _LAST
        blocks.append(framed(body, piece))
    return b"".join(blocks)


class LiveVcf:
    """The file of one assembly. It has `size` bytes, and `index` is its .tbi."""

    def __init__(self, context: Context, assembly: Assembly, names: Mapping[int, str]) -> None:
        self._scorer, self._assembly, self._names = context.scorer, assembly, names
        self._annotators = context.annotators
        self._head = _bgzf(vcf_header(context, assembly, names))
        _, start, end, _ = scored_exons(assembly)
        first = start >> _WINDOW_BITS
        exon, window = expand_ranges(first, (end - 1 >> _WINDOW_BITS) - first + 1)
        low, high = window << _WINDOW_BITS, window + 1 << _WINDOW_BITS
        bases = np.minimum(end[exon], high) - np.maximum(start[exon], low)
        named = np.isin(low >> CONTIG_SHIFT, list(names))
        self._places, codes = np.unique(low[named], return_inverse=True)
        sizes = np.bincount(codes, bases[named]).astype(np.int64) * _BYTES_PER_BASE
        self._offsets = len(self._head) + offsets_of(sizes + _BYTES_PER_WINDOW)
        self.size = int(self._offsets[-1]) + len(BGZF_END)

    @cached_property
    def index(self) -> bytes:
        """As the tabix specification lays it out, with a chunk in one bin for each window."""
        contig, virtual = self._places >> CONTIG_SHIFT, self._offsets << _BLOCK_SHIFT
        present = np.unique(contig).tolist()
        names = "".join(f"{self._names[number]}\0" for number in present).encode()
        parts = [b"TBI\1", struct.pack("<8i", len(present), 2, 1, 2, 0, ord("#"), 0, len(names))]
        parts.append(names)
        for number in present:
            rows = np.flatnonzero(contig == number)
            window = (self._places[rows] & LAST_POSITION) >> _WINDOW_BITS
            bins = np.empty(len(rows), _BIN)
            bins["number"], bins["chunks"] = window + _FIRST_LEAF_BIN, 1
            bins["start"], bins["end"] = virtual[rows], virtual[rows + 1]
            linear = virtual[rows[window.searchsorted(np.arange(window[-1] + 1))]]
            for table in (bins, linear.astype("<u8")):
                parts += [struct.pack("<i", len(table)), table.tobytes()]
        return _bgzf(b"".join(parts)) + BGZF_END

    def _window(self, number: int) -> bytes:
        if number < 0 or number == len(self._places):
            return self._head if number < 0 else BGZF_END
        assembly, low = self._assembly, int(self._places[number])
        places = coding_blocks(assembly).within(low, low + (1 << _WINDOW_BITS)).places()
        saturation = Saturation(self._scorer, assembly, places)
        contig = self._names[low >> CONTIG_SHIFT]
        size = int(self._offsets[number + 1] - self._offsets[number])
        # A plugin's text has no bound. Where it overflows the window, the scores are still served.
        with suppress(OverflowError):
            return _bgzf(vcf_records(assembly, contig, saturation.snvs(self._annotators)), size)
        return _bgzf(vcf_records(assembly, contig, saturation.snvs()), size)

    def read(self, start: int, end: int) -> Iterator[bytes]:
        while start < end:
            number = int(self._offsets.searchsorted(start, "right")) - 1
            origin = int(self._offsets[number]) if number >= 0 else 0
            piece = self._window(number)[start - origin : end - origin]
            start += len(piece)
            yield piece
