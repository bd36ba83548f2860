"""From alleles to their consequences: each takes an array path if it can, or the plain engine."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

import numpy as np

from sapannot.arrays import among, distinct_values, run_starts, sort_order
from sapannot.consequence.alleles import Alleles
from sapannot.consequence.effects import (
    CODING,
    IN_CODONS,
    NOTE,
    REF_MISMATCH,
    SPLICE_SITES,
    Effect,
    bits,
    severity,
)
from sapannot.consequence.engine import judged
from sapannot.consequence.indels import plain_indels
from sapannot.consequence.indels.table import Longer
from sapannot.consequence.single import single_bases
from sapannot.consequence.table import Consequences, Row
from sapannot.genes.assembly import Assembly, Role
from sapannot.genes.dna import Pages
from sapannot.genes.transcript import Transcript

#: An indel is looked for this much further from an exon than its own length, as it may shift there.
REPEAT_BASES = 40
# A stop is spared by nonsense-mediated decay if no junction lies further than this after it (Nagy
# and Maquat 1998).
_DECAY_BASES = 50
# The array path's steps cost as much as the plain engine does for so many.
_FEWEST_INDELS = 20
_ROLE_NOTES = np.array([*(NOTE.get(role.name, 0) for role in Role), 0])


def plain_rows(
    assembly: Assembly, tasks: Sequence[tuple[int, int, int, str, str]]
) -> Iterator[Row]:
    """The plain engine's rows for (allele, transcript, place, REF, ALT)."""
    pages, places = Pages(assembly.dna), np.array([task[2] for task in tasks], np.int64)
    pages.load(places - REPEAT_BASES, places + REPEAT_BASES)
    # Alleles mostly come in the order of the genome, so a few hundred are enough to keep.
    view = lru_cache(256)(partial(Transcript, assembly, pages=pages))
    for allele, number, place, ref, alt in tasks:
        locus, outcome = judged(transcript := view(number), place, ref, alt)
        if outcome.effects:
            block, protein = (
                transcript.first_block + transcript.block_near(locus),
                assembly.protein.item(number),
            )
            base, distance = transcript.position(locus)
            # An allele that starts in the intron and changes the protein belongs to the exon.
            distance *= not outcome.effects & IN_CODONS
            yield Row(allele, outcome, number, protein, block, base, distance)


def nearby(assembly: Assembly, longer: Longer) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of a row and a transcript that its allele may touch."""
    place, ref, alt = longer.place, longer.ref_size, longer.alt_size
    slack = (ref != alt) * (np.maximum(ref, alt) + REPEAT_BASES)
    row, block = assembly.mapper.overlaps(place - slack, place + ref + slack)
    count = len(assembly.genes)
    return np.divmod(distinct_values(row * count + assembly.mapper.transcript_of(block)), count)


def _without_shadowed(assembly: Assembly, found: Consequences) -> Consequences:
    """Of a gene's other isoforms, keeps the most severe where the allele is coding only there."""
    other = assembly.role[found.transcript] == Role.other_isoform
    if not other.any():
        return found
    coding = found.effects & CODING != 0
    rows = np.flatnonzero(among(found.allele, found.allele[other]) & coding)
    rows = rows[~other[rows] | (found.effects[rows] & SPLICE_SITES == 0)]
    gene = np.unique(assembly.genes[found.transcript[rows]], return_inverse=True)[1]
    keys = gene, other[rows], severity(found.effects[rows]), found.transcript[rows]
    order = sort_order(found.allele[rows], *keys)
    keep = ~other
    keep[rows[order][run_starts(found.allele[rows][order]) | run_starts(gene[order])]] = True
    return found.take(keep)


def _escapes_decay(assembly: Assembly, found: Consequences) -> np.ndarray:
    """The rows whose new stop lies in the last exon, or shortly before it."""
    mapper = assembly.mapper
    rows = np.flatnonzero(found.effects & bits(Effect.stop_gained, Effect.frameshift_variant))
    rows = rows[found.transcript[rows] >= 0]
    transcript, outcome = found.transcript[rows], found.outcome[rows]
    stop = (found.base[rows] - mapper.cds_start[transcript]) // 3 * 3
    stop[outcome >= 0] = found.outcomes.stop[outcome[outcome >= 0]]
    junction = mapper.first_base(transcript, mapper.first_block[transcript + 1] - 1)
    late = (stop >= 0) & (mapper.cds_start[transcript] + stop + 3 >= junction - _DECAY_BASES)
    return rows[late & (assembly.exon_count[transcript] > 0) & ~assembly.mitochondrial[transcript]]


def with_transcript_notes(assembly: Assembly, found: Consequences) -> Consequences:
    """Adds what follows from the transcript, whichever path made the rows."""
    placed = found.transcript >= 0
    notes = found.notes | _ROLE_NOTES[np.where(placed, assembly.role[found.transcript], len(Role))]
    notes |= (placed & assembly.differs[found.transcript]) * NOTE["transcript_differs"]
    # Without a protein to narrow them down, the candidates of an open codon say nothing.
    if len(rows := np.flatnonzero((found.protein < 0) & (found.change_count > 1))):
        rows = rows[notes[rows] & NOTE["codon_unknown"] != 0]
        found.effects[rows], found.change_count[rows] = REF_MISMATCH.effects, 0
    notes[_escapes_decay(assembly, found)] |= NOTE["nmd_escape"]
    return found._replace(notes=notes)


def locate(assembly: Assembly, alleles: Alleles) -> Consequences:
    """What each allele does to each transcript whose exons or their flanks it touches."""
    found, redo = single_bases(assembly, alleles)
    left = np.array([found.allele[redo], found.transcript[redo]])
    found = found.take(~redo) if left.size else found
    if alleles.longer:
        row, transcript = nearby(assembly, longer := Longer.of(alleles))
        if len(row) >= _FEWEST_INDELS:
            indels, rest = plain_indels(assembly, longer, row, transcript)
            found, row, transcript = found.merged(indels), row[rest], transcript[rest]
        left = np.append(left, [longer.allele[row], transcript], axis=1)
    if left.size:
        tasks = [(one, number, *alleles.spelled(one)) for one, number in sorted(left.T.tolist())]
        found = found.merged(Consequences.of(plain_rows(assembly, tasks)))
    if assembly.undetermined:
        found = found.take(found.effects & CODING != 0)
    return with_transcript_notes(assembly, _without_shadowed(assembly, found))
