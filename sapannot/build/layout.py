"""Lays a transcript out on a genome as blocks, as `genes.mapper` describes them."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from sapannot.build.gene_models import GeneModel
from sapannot.genes.codons import NO_BASE, complemented
from sapannot.genes.contigs import MITOCHONDRION, UCSC_MITOCHONDRION
from sapannot.genes.dna import BORROWED, Dna
from sapannot.genes.places import place_of

# A shorter gap between two exons is no intron, but bases that the genome has and the mRNA lacks.
_SHORTEST_INTRON = 10
# Two sequences part where this many of the next _WINDOW bases differ.
_WINDOW, _PARTING = 12, 3


class Block(NamedTuple):
    """`start` is the lowest place, and `base` the first position in the transcript."""

    start: int
    length: int
    base: int
    exon: int
    aligned: bool = True

    def part(self, first: int, last: int, minus: bool) -> "Block":
        """Some of its bases, counted as the gene is read."""
        start = self.start + (self.length - last if minus else first)
        return self._replace(start=start, length=last - first, base=self.base + first)

    def places(self, minus: bool) -> np.ndarray:
        return np.arange(self.start, self.start + self.length)[:: -1 if minus else 1]


class Layout(NamedTuple):
    """`cds_start`, `cds_end` and `length` are in the transcript's bases."""

    model: GeneModel
    dna: Dna
    blocks: list[Block]
    cds_start: int
    cds_end: int
    length: int
    exon_count: int

    @classmethod
    def of(cls, model: GeneModel, contig: int, dna: Dna) -> "Layout":
        blocks, origin, base, number = list[Block](), place_of(contig, 0), 0, 0
        before = coding = 0
        for start, end in model.exons[:: -1 if model.minus else 1]:
            if blocks:
                last = blocks[-1]
                low = end + origin if model.minus else last.start + last.length
                gap = (last.start if model.minus else start + origin) - low
            if blocks and gap < _SHORTEST_INTRON:
                blocks.append(Block(low, gap, base, number, aligned=False))
            else:
                number += 1
            blocks.append(Block(origin + start, end - start, base, number))
            base += end - start
            first, past = (min(max(at, start), end) for at in model.cds)
            before += end - past if model.minus else first - start
            coding += past - first
        return cls(model, dna, blocks, before, before + coding, base, number)

    @property
    def mitochondrial(self) -> bool:
        return self.model.contig in (MITOCHONDRION, UCSC_MITOCHONDRION)

    @property
    def residue_count(self) -> int:
        """The length of its protein; 0 if it has no whole number of codons."""
        bases = self.cds_end - self.cds_start
        return (bases - 1) // 3 if self.mitochondrial or bases % 3 == 0 else 0

    def regions(self) -> list[list[Block]]:
        """The aligned parts before, of and after the coding sequence."""
        bounds = (0, self.cds_start, self.cds_end, self.length)
        found: list[list[Block]] = [[], [], []]
        for block in self.blocks:
            cuts = [min(max(at - block.base, 0), block.length) for at in bounds]
            for parts, first, last in zip(found, cuts, cuts[1:], strict=False):
                if first < last and block.aligned:
                    parts.append(block.part(first, last, self.model.minus))
        return found

    def coding_places(self) -> np.ndarray:
        """As the gene is read; -1 where the genome lacks a base."""
        places = np.full(self.length, -1)
        for block in self.blocks:
            if block.aligned:
                places[block.base : block.base + block.length] = block.places(self.model.minus)
        return places[self.cds_start : self.cds_end]

    def bases(self, places: np.ndarray) -> np.ndarray:
        return complemented(self.dna.at(places) & ~np.uint8(BORROWED), self.model.minus)

    def in_doubt(self) -> "Layout":
        """The same, for a transcript whose positions cannot be trusted."""
        return self._replace(blocks=[block._replace(aligned=False) for block in self.blocks])

    def numbered_as(self, other: "Layout") -> "Layout":
        """With the positions of the same transcript on a genome that it is a true copy of."""
        lengths = [[block.length for block in one.blocks] for one in (self, other)]
        if lengths[0] == lengths[1] and self[3:] == other[3:]:
            return self
        regions = zip(self.regions(), other.regions(), strict=True)
        parts = [part for n, pair in enumerate(regions) for part in _matched(self, other, n, *pair)]
        return Layout(self.model, self.dna, _joined(parts, self.model.minus), *other[3:])


def _agreeing(own: np.ndarray, other: np.ndarray, trusting: bool) -> int:
    """How many of the first bases of two sequences are in step. Unknown ones are if `trusting`."""
    own, other = own[: len(other)], other[: len(own)]
    unknown = (own == NO_BASE) | (other == NO_BASE)
    wrong = (own != other) & ~unknown
    ahead = np.convolve(np.append(wrong, False), np.ones(_WINDOW))[_WINDOW - 1 : -1]
    parting = (wrong & (ahead >= _PARTING)) | (unknown & (not trusting))
    return int(np.append(parting, True).argmax())


def _refined(
    own: Layout, other: Layout, part: Block, model: Block, open_end: int
) -> Iterator[Block]:
    """A part whose length is not that of its model, matched from either end by its bases. A
    transcript's first and last exon, where `open_end` is 0 and 2, mostly differ at that end."""
    minus = own.model.minus
    bases, wanted = own.bases(part.places(minus)), other.bases(model.places(other.model.minus))
    head = 0 if open_end == 0 else _agreeing(bases, wanted, open_end == 2)
    tail = _agreeing(bases[head:][::-1], wanted[head:][::-1], open_end == 0)
    part, rest = part._replace(base=model.base, exon=model.exon), part.length - tail
    yield part.part(0, head, minus)
    yield part.part(head, rest, minus)._replace(aligned=False)
    yield part.part(rest, part.length, minus)._replace(base=model.base + model.length - tail)


def _matched(
    own: Layout, other: Layout, region: int, parts: list[Block], models: list[Block]
) -> Iterator[Block]:
    """The parts of one region, with the positions of the models that have their lengths."""
    ours, theirs = ([block.length for block in blocks] for blocks in (parts, models))
    first = (0, other.cds_start, other.cds_end)[region]
    for kind, low, high, at, end in SequenceMatcher(None, ours, theirs, False).get_opcodes():
        if high - low != end - at:
            base = models[at - 1].base + models[at - 1].length if at else first
            yield from (part._replace(base=base, aligned=False) for part in parts[low:high])
            continue
        for part, model in zip(parts[low:high], models[at:end], strict=True):
            if kind == "equal":
                yield model._replace(start=part.start)
            else:
                outer = model.base == 0 if region == 0 else model is models[-1]
                yield from _refined(own, other, part, model, region if outer else 1)


def _joined(parts: list[Block], minus: bool) -> list[Block]:
    """Neighbours that follow on in both genome and transcript as one block. A short gap between
    two becomes a block, and so do bases that lie before the first."""
    blocks: list[Block] = []
    for part in (part for part in parts if part.length):
        if not blocks:
            blocks += [part.part(0, 0, minus)._replace(base=0, aligned=False)] * bool(part.base)
            blocks.append(part)
            continue
        last = blocks[-1]
        low = part.start + part.length if minus else last.start + last.length
        gap = (last.start if minus else part.start) - low
        if not gap and last.aligned and part.aligned and last.base + last.length == part.base:
            start = min(last.start, part.start)
            blocks[-1] = last._replace(start=start, length=last.length + part.length)
        else:
            filler = Block(low, gap, part.base, part.exon, aligned=False)
            blocks += [filler, part] if 0 < gap < _SHORTEST_INTRON else [part]
    return blocks
