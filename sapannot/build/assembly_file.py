"""Writes the transcripts of one assembly, their index and their bases."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from sapannot.arrays import expand_ranges
from sapannot.build.choose import Placed
from sapannot.build.excerpt import KEPT_FLANK, Excerpt
from sapannot.build.layout import Block
from sapannot.genes.assembly import Role
from sapannot.genes.dna import Pool
from sapannot.genes.mapper import FLANK, Mapper
from sapannot.genes.places import CONTIG_SHIFT, Ranges
from sapannot.pack.archive import digest, write_archive
from sapannot.pack.builder import text_array

# Bases go into the pool in pieces of at most this many, counted from an exon's edge, so that a
# second assembly adds only the pieces in which it differs.
_PIECE = 96


def _index(placed: Sequence[Placed]) -> Iterator[tuple[int, int, int, int]]:
    """(start, block, left, right): each entry reaches so much further than its block. Another
    isoform is indexed only where no transcript of its gene before it is coding."""
    first = 0
    for _, transcripts in groupby(placed, lambda one: one.layout.model[1:4:2]):
        coding: set[int] = set()
        seen: set[Block] = set()
        for one in transcripts:
            blocks, other = one.layout.blocks, one.role == Role.other_isoform
            for number, block in enumerate(blocks, first):
                if not other:
                    yield block.start - FLANK, number, FLANK, FLANK
                low, high = (min(max(at - block.base, 0), block.length) for at in one.layout[3:5])
                part = block.part(low, high, one.layout.model.minus)._replace(base=0, exon=0)
                if part not in seen and block.aligned:
                    places = set(range(part.start, part.start + part.length))
                    if other and (new := places - coding):
                        end = block.start + block.length
                        yield min(new), number, block.start - min(new), max(new) + 1 - end
                    seen.add(part)
                    coding |= places
            first += len(blocks)


def _pieces(
    mapper: Mapper, excerpt: Excerpt, utr_bases: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The starts and the lengths of the pieces whose bases are stored."""
    (start, end), extra = mapper.indexed, KEPT_FLANK - FLANK
    low, high = start - extra, end + extra
    if utr_bases is not None:
        block = mapper.indexed_blocks
        transcript = mapper.transcript_of(block)
        past = (
            mapper.first_base(transcript, block) + mapper.length[block] - mapper.cds_end[transcript]
        )
        cut = np.where(past > utr_bases, KEPT_FLANK + past - utr_bases, 0) * (
            end - start > mapper.length[block]
        )
        low, high = low + cut * mapper.minus[transcript], high - cut * ~mapper.minus[transcript]
    kept = Ranges.merging(low[low < high], high[low < high])
    inside = [kept.on_contig(n, contig["length"]) for n, contig in enumerate(excerpt.contigs)]
    kept = Ranges(*np.concatenate(inside, axis=1))
    cuts = np.unique(np.concatenate([*kept, start + FLANK, end - FLANK]))
    low, high = cuts[:-1], cuts[1:]
    covered = (low >= kept.start[0]) & (low < kept.end[kept.start.searchsorted(low, "right") - 1])
    low, high = low[covered], high[covered]
    owner, number = expand_ranges(0 * low, -((low - high) // _PIECE))
    starts = low[owner] + number * _PIECE
    return starts, np.minimum(high[owner] - starts, _PIECE)


def write_assembly(
    folder: Path, excerpt: Excerpt, placed: Sequence[Placed], pool: Pool, utr_bases: int | None
) -> None:
    """The transcripts of a gene must stand together, its other isoforms last. Of each 3' UTR, only
    the first `utr_bases` are stored."""
    layouts = [one.layout for one in placed]
    start, length, base, exon, aligned = np.array([b for t in layouts for b in t.blocks]).T
    counts = np.array([len(one.blocks) for one in layouts], np.int32)
    following = np.append(base[1:], 0)
    following[np.cumsum(counts) - 1] = [one.length for one in layouts]
    _, indexed, left, right = np.array(sorted(_index(placed))).T
    arrays = {
        "transcript": text_array(one.transcript for one in placed),
        "refseq": text_array(one.refseq for one in placed),
        "gene": text_array(one.model.gene for one in layouts),
        "protein": np.array([one.protein for one in placed], np.int32),
        "role": np.array([one.role for one in placed], np.uint8),
        "minus": np.array([one.model.minus for one in layouts]),
        "mitochondrial": np.array([one.mitochondrial for one in layouts]),
        "differs": np.array(["exception" in one.model.tags for one in layouts]),
        "cds_start": np.array([one.cds_start for one in layouts], np.int32),
        "cds_end": np.array([one.cds_end for one in layouts], np.int32),
        "exon_count": np.array([one.exon_count for one in layouts], np.int16),
        "block_count": counts,
        # Steps compress to half the size of places.
        "block_step": np.diff(start, prepend=0),
        "block_length": length.astype(np.int32),
        "block_skip": (following - base - length).astype(np.int32),
        "block_exon": exon.astype(np.int16),
        "block_aligned": aligned.astype(bool),
        "index_step": np.diff(indexed, prepend=0).astype(np.int32),
        "index_left": left.astype(np.int32),
        "index_right": right.astype(np.int32),
    }
    starts, lengths = _pieces(Mapper(arrays), excerpt, utr_bases)
    by_contig = np.split(
        np.arange(len(starts)), np.flatnonzero(np.diff(starts >> CONTIG_SHIFT)) + 1
    )
    codes = [excerpt.dna.at(expand_ranges(starts[rows], lengths[rows])[1]) for rows in by_contig]
    arrays |= pool.segments(starts, lengths, np.concatenate(codes))
    meta = {"contigs": excerpt.contigs, "digest": digest(arrays | {"pool": pool.packed()})}
    write_archive(folder / f"{excerpt.assembly}.sap", "assembly", meta, arrays)
