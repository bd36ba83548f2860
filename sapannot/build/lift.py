"""Places alleles on another assembly without a chain file, through the transcripts of both."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np

from sapannot.arrays import expand_ranges
from sapannot.consequence.effects import SPLICE_SITE
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import reverse_complement
from sapannot.genes.contigs import MITOCHONDRION
from sapannot.genes.dna import Pages
from sapannot.genes.normalise import normalised
from sapannot.genes.places import CONTIG_SHIFT, place_of
from sapannot.genes.transcript import Transcript

#: A place, with REF and ALT as a VCF has them.
Spelled = tuple[int, str, str]


def _ids(assembly: Assembly) -> list[bytes]:
    return np.where(assembly.refseqs != b"", assembly.refseqs, assembly.transcripts).tolist()


def _stretches(one: Transcript, other: Transcript) -> Iterator[tuple[int, int, int]]:
    """The start and end of each run of loci that are alike in two copies of a transcript, and how
    much further on it lies in the other: exons of one length with their splice sites, and the
    introns of one length between them."""
    copies = dict(
        zip(other.bases, zip(other.starts, other.ends, other.aligned, strict=True), strict=True)
    )
    run = None
    for base, start, end, aligned in zip(one.bases, one.starts, one.ends, one.aligned, strict=True):
        low, high, placed = copies.get(base, (0, 0, False))
        alike = aligned and placed and high - low == end - start
        if run and not (alike and run[2] == low - start):
            yield run
            run = None
        if alike:
            run = (run[0] if run else start - SPLICE_SITE, end + SPLICE_SITE, low - start)
    if run:
        yield run


def _links(source: Assembly, target: Assembly, wanted: np.ndarray) -> np.ndarray:
    """(4, stretches): start, end, shift and flip. A place `p` becomes `p + shift`, or where the
    strands differ `~p + shift`. Only transcripts around one of the sorted places `wanted` count."""
    copies, links, mapper = defaultdict(list), set(), source.mapper
    for number, name in enumerate(_ids(target)):
        copies[name].append(number)
    low = np.minimum.reduceat(mapper.start, mapper.first_block[:-1]) - SPLICE_SITE
    high = np.maximum.reduceat(mapper.start + mapper.length, mapper.first_block[:-1]) + SPLICE_SITE
    ids = _ids(source)
    for number in np.flatnonzero(wanted.searchsorted(low) < wanted.searchsorted(high)).tolist():
        one = Transcript(source, number)
        for other in (Transcript(target, copy) for copy in copies[ids[number]]):
            for start, end, shift in _stretches(one, other):
                places = (-end, -start) if one.minus else (start, end)
                links.add((*places, -shift if other.minus else shift, one.minus != other.minus))
    for here, contig in enumerate(source.contigs):
        there, length = target.contig_number(contig), source.contig_lengths[here]
        # Both human assemblies have the same mitochondrial sequence.
        same = contig == MITOCHONDRION and there >= 0 and target.contig_lengths[there] == length
        if same or source.name == target.name:
            start = place_of(here, 0)
            links.add(
                (start, place_of(here + 1, 0), place_of(there if same else here, 0) - start, False)
            )
    return np.array(sorted(links), np.int64).reshape(-1, 4).T


def anchored(pages: Pages, place: int, ref: str, alt: str) -> Spelled | None:
    """An allele left-aligned as a VCF has it, unless the base before an indel is unknown."""
    start, old, new = normalised(pages, place, ref, alt)
    if old and new:
        return start, old, new
    before = ref[start - place - 1] if start > place else pages.text(start - 1, start).upper()
    return None if before == "N" else (start - 1, before + old, before + new)


def _fits(pages: Pages, place: int, ref: str) -> bool:
    """A borrowed base may be the other allele of a common variant, so it rules nothing out."""
    stored = pages.text(place, place + len(ref))
    return stored.upper() == ref or all(
        a == b or a == "N" or a.islower() for a, b in zip(stored, ref, strict=True)
    )


def lifted(source: Assembly, target: Assembly, alleles: Sequence[Spelled]) -> list[list[Spelled]]:
    """Each allele on the target: nowhere if that is in doubt, and on two contigs if its gene is.
    The alleles must be in order."""
    place = np.array([allele[0] for allele in alleles], np.int64)
    # An indel's first base only anchors it, so that may lie outside a stretch.
    first = place + np.array([ref[0] == alt[0] for _, ref, alt in alleles], bool)
    last = place + np.array([len(allele[1]) for allele in alleles], np.int64)
    start, end, shift, flip = _links(source, target, place)
    low = place.searchsorted(start - 1)
    link, row = expand_ranges(low, place.searchsorted(end) - low)
    inside = (first[row] >= start[link]) & (last[row] <= end[link])
    moves = np.unique(np.array([row, shift[link], flip[link]])[:, inside], axis=1)
    pages, found = Pages(target.dna), [list[Spelled]() for _ in alleles]
    pages.load(*(np.where(moves[2], ~place[moves[0]], place[moves[0]]) + moves[1] + [[-1], [1]]))
    for number, own in groupby(zip(*moves.tolist(), strict=True), itemgetter(0)):
        by_contig = defaultdict(set)
        for _, by, flipped in own:
            at, ref, alt = alleles[number]
            if flipped:
                at, ref, alt = -at - len(ref), reverse_complement(ref), reverse_complement(alt)
            fitting = anchored(pages, at + by, ref, alt) if _fits(pages, at + by, ref) else None
            by_contig[at + by >> CONTIG_SHIFT].add(fitting)
        # Transcripts that disagree on where an allele lies leave it in doubt.
        found[number] += [one for on in by_contig.values() if len(on) == 1 for one in on if one]
    return found
