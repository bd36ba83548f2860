"""The array path for alleles as a VCF has them, and the steps that those for other names share.

Each takes only the names that it is sure of. The resolver reads the rest, and says what is wrong.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np

from sapannot.arrays import expand_ranges, offsets_of
from sapannot.consequence.alleles import Alleles
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import NO_BASE
from sapannot.genes.places import CONTIG_SHIFT
from sapannot.lists.assemblies import needs_assembly, stated_assembly
from sapannot.lists.bases import contig_number
from sapannot.lists.listing import with_longer
from sapannot.lists.pieces import AS_HGVS, AS_SPDI, Heads, Pieces
from sapannot.lists.spellings import REFSEQ_CONTIG
from sapannot.lists.subjects import PlainOption


class _Contig(NamedTuple):
    """What the head of a name on the genome tells."""

    number: int
    may_be_spdi: bool
    is_hgvs: bool
    leaves_assembly_open: bool

    @classmethod
    def of(cls, assembly: Assembly, word: str, contig: str, mark: str) -> "_Contig":
        stated = stated_assembly(assembly.pack, word, contig)
        number = contig_number(assembly, contig) if stated in ("", assembly.name) else -1
        spdi = mark == ":" and bool(REFSEQ_CONTIG.fullmatch(contig))
        return cls(number, spdi, len(mark) > 1, not stated and needs_assembly(contig))


def genome_places(pieces: Pieces, assembly: Assembly) -> tuple[np.ndarray, np.ndarray]:
    """By name: its place on this assembly or -1, and whether it has one but leaves that open."""
    rows, groups, index = pieces.on_contigs
    heads = np.array([_Contig.of(assembly, *head) for head in groups], np.int32).reshape(-1, 4)
    contig, spdi, hgvs, unsaid = heads.T.take(index, axis=1)
    kind, place = pieces.kind[rows], np.full(len(pieces.kind), -1)
    position = pieces.number[rows] - 1 + spdi * (kind == AS_SPDI)
    placed = (contig >= 0) & ((hgvs == 0) | (kind == AS_HGVS))
    place[rows] = np.where(placed, (contig.astype(np.int64) << CONTIG_SHIFT) + position, -1)
    is_open = np.zeros(len(place), bool)
    is_open[rows] = placed & (unsaid > 0)
    return place, is_open


def genome_alleles(pieces: Pieces, place: np.ndarray, rows: np.ndarray) -> Alleles:
    """Those of some names that have a place."""
    ref, alt = (codes[rows].view(np.uint8) for codes in (pieces.old, pieces.new))
    longer = np.flatnonzero(ref == NO_BASE)
    tails = [pieces.tails[at] for at in pieces.tail[rows[longer]].tolist()]
    refs, alts = [tail.ref for tail in tails], [tail.alt for tail in tails]
    return with_longer(place[rows], ref, alt, longer, refs, alts)


def pairs_of(heads: Heads, options: list[list[PlainOption]]) -> tuple[np.ndarray, PlainOption]:
    """Each pair of a row and an option of its head. The option's fields are arrays."""
    counts, fields = np.fromiter(map(len, options), np.intp), len(PlainOption._fields)
    table = np.fromiter(chain.from_iterable(chain.from_iterable(options)), np.intp)
    owner, at = expand_ranges(offsets_of(counts)[heads.group], counts[heads.group])
    return heads.rows[owner], PlainOption(*table.reshape(-1, fields).T.take(at, axis=1))
