"""The array path for plain names: one base on the genome or in a coding sequence, or one residue.

It takes only the names that it finds right. The resolver reads the rest, and says what is wrong.
"""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from sapannot.arrays import expand_ranges, offsets_of, run_starts
from sapannot.consequence.alleles import Alleles
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import NO_BASE, complemented
from sapannot.genes.dna import BORROWED
from sapannot.genes.places import CONTIG_SHIFT
from sapannot.lists import pieces as shapes
from sapannot.lists.assemblies import needs_assembly, stated_assembly
from sapannot.lists.bases import contig_number
from sapannot.lists.edits import RESIDUE_CODES
from sapannot.lists.listing import Placed
from sapannot.lists.pieces import Pieces
from sapannot.lists.spellings import REFSEQ_CONTIG
from sapannot.lists.subjects import Subjects
from sapannot.pipeline import Changes


def on_genome(pieces: Pieces, assembly: Assembly) -> tuple[Placed, np.ndarray]:
    """The single bases on a contig of this assembly, and whether each leaves the assembly open."""
    rows, heads = pieces.with_bases, np.full((4, len(pieces.heads)), -1)
    for at, match in enumerate(pieces.matches(shapes.GENOMIC_HEAD, rows)):
        if match:
            word, contig, mark = match.groups("")
            if (stated := stated_assembly(assembly.pack, word, contig)) in ("", assembly.name):
                spdi = mark == ":" and bool(REFSEQ_CONTIG.fullmatch(contig))
                unsaid = not stated and needs_assembly(contig)
                heads[:, at] = contig_number(assembly, contig), spdi, len(mark) > 1, unsaid
    contig, spdi, hgvs, unsaid = heads.take(pieces.head[rows], axis=1)
    kind = pieces.kind[rows]
    place = (contig << CONTIG_SHIFT) + pieces.number[rows] - 1 + spdi * (kind == shapes.AS_SPDI)
    keep = (contig >= 0) & ((hgvs == 0) | (kind == shapes.AS_HGVS))
    ref, alt = (codes[rows[keep]].astype(np.uint8) for codes in (pieces.old, pieces.new))
    return Placed(rows[keep], Alleles(place[keep], ref, alt, {})), unsaid[keep] > 0


def _pairs(
    pieces: Pieces, rows: np.ndarray, heads: Sequence[re.Match[str] | None], subjects: Subjects
) -> tuple[np.ndarray, ...]:
    """Each pair of a row and an option of its head: (row, transcript, protein)."""
    options = [subjects.plain_options(*match.group(1, 2)) if match else () for match in heads]
    counts, head = np.fromiter(map(len, options), np.intp), pieces.head[rows]
    table = np.fromiter(chain.from_iterable(chain.from_iterable(options)), np.intp).reshape(-1, 2)
    owner, at = expand_ranges(offsets_of(counts)[head], counts[head])
    return rows[owner], table[at, 0], table[at, 1]


def _unanimous(row: np.ndarray, site: np.ndarray) -> np.ndarray:
    """For pairs that fit: the first of each row whose pairs are all at one site."""
    first = run_starts(row)
    return np.flatnonzero(first & ~np.isin(row, row[~first & run_starts(site)]))


def on_proteins(pieces: Pieces, assembly: Assembly, subjects: Subjects) -> Changes:
    heads, pack = pieces.matches(shapes.PROTEIN_HEAD, pieces.with_residue), assembly.pack
    row, transcript, protein = _pairs(pieces, pieces.with_residue, heads, subjects)
    wild = np.array([RESIDUE_CODES[match[3].upper()] if match else -1 for match in heads])
    wild, position = wild[pieces.head[row]], pieces.number[row] - 1
    stored = pack.residues.take(pack.starts[protein] + position, mode="clip")
    fit = np.flatnonzero((position <= pack.lengths[protein]) & (stored == wild))
    # A row that fits several proteins must have one codon on all; -1 less the index is no place.
    site, first = -1 - fit, run_starts(row[fit])
    crowded = np.flatnonzero(~(first & np.append(first[1:], True)) & (transcript[fit] >= 0))
    if len(crowded):
        on = transcript[fit[crowded]]
        base = assembly.mapper.cds_start[on] + 3 * position[fit[crowded]]
        site[crowded] = sum(assembly.mapper.to_genome(on, base + step) for step in (0, 2))
    at = fit[_unanimous(row[fit], site)]
    new = pieces.new[row[at]]
    mutant = np.where(new < 0, wild[at], new)
    return Changes(row[at], protein[at], position[at], mutant, transcript[at])


def on_transcripts(pieces: Pieces, assembly: Assembly, subjects: Subjects) -> Placed:
    rows, mapper = np.flatnonzero(pieces.kind == shapes.AS_HGVS), assembly.mapper
    row, transcript, _ = _pairs(pieces, rows, pieces.matches(shapes.CODING_HEAD, rows), subjects)
    base = mapper.cds_start[transcript] + pieces.number[row] - 1
    inside = (transcript >= 0) & (base < mapper.cds_end[transcript])
    row, transcript, base = row[inside], transcript[inside], base[inside]
    place = mapper.to_genome(transcript, base) if len(row) else base
    ref, alt = (
        complemented(codes[row].astype(np.uint8), assembly.minus[transcript])
        for codes in (pieces.old, pieces.new)
    )
    stored = assembly.dna.at(place)
    right = stored & ~np.uint8(BORROWED) == ref
    fit = np.flatnonzero(right | (stored == NO_BASE) | (stored == alt + BORROWED))
    at = fit[_unanimous(row[fit], place[fit])]
    at = at[right[at]]
    return Placed(row[at], Alleles(place[at], ref[at], alt[at], {}), transcript[at])
