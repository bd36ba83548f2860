"""The array paths: changes of one base, of several bases in one codon, and of one residue."""

from functools import cache
from typing import NamedTuple

import numpy as np

from sapannot.arrays import combined_keys, expand_ranges, group_keys, offsets_of, run_starts
from sapannot.consequence.alleles import Alleles
from sapannot.consequence.effects import (
    IN_CODONS,
    JUNCTION_BASES,
    NOTE,
    REF_MISMATCH,
    SPLICE_REGION,
    SPLICE_SITE,
    Change,
    Effect,
    bits,
)
from sapannot.consequence.extensions import with_extensions
from sapannot.consequence.table import NONE, Consequences, Outcomes, change_table
from sapannot.consequence.translation import codon_changes
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import BASES, NO_BASE, RESIDUE_OF_CODON, complemented
from sapannot.genes.dna import BORROWED
from sapannot.genes.mapper import FLANK
from sapannot.genes.transcript import possible_codons
from sapannot.residues import LETTERS, METHIONINE, SELENOCYSTEINE, UNKNOWN

WHOLE_CODON = 0b111111
_SHIFTS = (4, 2, 0)
_EFFECTS = np.array(
    [
        [Change.of(0, wild, new).effect for new in range(len(LETTERS))]
        for wild in range(len(LETTERS))
    ],
    np.int32,
)


def _intronic(distance: int) -> Effect:
    if abs(distance) <= SPLICE_SITE:
        return Effect.splice_donor_variant if distance > 0 else Effect.splice_acceptor_variant
    return Effect.splice_region_variant if abs(distance) <= SPLICE_REGION else Effect.intron_variant


_INTRONIC = np.array([bits(_intronic(distance)) for distance in range(-FLANK, FLANK + 1)])


class Pattern(NamedTuple):
    """Some bases of codons, two bits each with the first base highest. `mask` has 3 for those."""

    bases: np.ndarray
    mask: np.ndarray

    @classmethod
    def of(cls, codes: np.ndarray, offset: np.ndarray) -> "Pattern":
        shift = (4 - 2 * offset).astype(np.uint8)
        return cls(codes << shift, np.uint8(3) << shift)


def spelled(bases: int, mask: int) -> str:
    """One pattern, with N where it says nothing."""
    return "".join(BASES[bases >> shift & 3] if mask >> shift & 3 else "N" for shift in _SHIFTS)


def stored_codons(assembly: Assembly, transcript: np.ndarray, codon: np.ndarray) -> Pattern:
    """The bases that are known of some codons, as the gene is read."""
    first = run_starts(codon) | run_starts(transcript)
    transcript, back = transcript[first], np.cumsum(first) - 1
    base = assembly.mapper.cds_start[transcript] + 3 * codon[first]
    places = assembly.mapper.to_genome(transcript.repeat(3), (base[:, None] + np.arange(3)).ravel())
    codes = assembly.dna.at(places).reshape(-1, 3).T & ~np.uint8(BORROWED)
    codes = complemented(codes, assembly.minus[transcript])
    known = (codes != NO_BASE) * np.uint8(3)
    return Pattern(
        *((part[0] << 4 | part[1] << 2 | part[2])[back] for part in (codes & known, known))
    )


@cache
def _open_changes(
    residue: int, start: bool, known: int, mask: int, given: int, old: int, new: int
) -> tuple[int, int, tuple[Change, ...]]:
    """(effects, notes, changes). `mask` goes with `known`, and `given` with `old` and `new`."""
    codons = possible_codons(spelled(known, mask), residue, False, start)
    patterns = spelled(old, given), spelled(new, given)
    changes, notes = codon_changes(codons, residue, False, start, *patterns)
    return bits(*(change.effect for change in changes)) or REF_MISMATCH.effects, notes, changes


def codon_substitutions(
    assembly: Assembly, found: Consequences, rows: np.ndarray, old: Pattern, new: np.ndarray
) -> Consequences:
    """The table, with some of its rows as what becomes of their codons if `old` is replaced by the
    bases `new`. None may be mitochondrial. The table's own arrays are written to."""
    transcript = found.transcript[rows]
    codon = (found.base[rows] - assembly.mapper.cds_start[transcript]) // 3
    known, residue = (
        stored_codons(assembly, transcript, codon),
        assembly.stored_residues(transcript, codon),
    )
    wild = RESIDUE_OF_CODON[0].take(known.bases)
    mutant = RESIDUE_OF_CODON[0].take(known.bases & ~old.mask | new)
    effect = _EFFECTS[wild, mutant]
    changes = np.array([effect, codon, wild, mutant], np.int32)
    found.effects[rows], found.first_change[rows], found.change_count[rows] = (
        1 << effect,
        np.arange(len(rows)),
        1,
    )
    plain = (known.mask == WHOLE_CODON) & (known.bases & old.mask == old.bases)
    if len(rest := np.flatnonzero(~plain | (codon == 0) | (residue == SELENOCYSTEINE))):
        start = (codon[rest] == 0) & ((residue[rest] == METHIONINE) | (residue[rest] == UNKNOWN))
        patterns = (part[rest] for part in (*known, old.mask, old.bases, new))
        examples, kind = group_keys(combined_keys(*(keys := (residue[rest], start, *patterns))))
        each = map(_open_changes, *(key[examples].tolist() for key in keys))
        effects, notes, lists = zip(*each, strict=True)
        sizes = np.fromiter(map(len, lists), np.intp)
        at, rows = offsets_of(sizes)[kind], rows[rest]
        owner, column = expand_ranges(at, sizes[kind])
        further = change_table(change for one in lists for change in one)[:, column]
        further[1] = codon[rest[owner]]
        found.effects[rows], found.change_count[rows] = np.array(effects)[kind], sizes[kind]
        found.notes[rows] |= np.array(notes)[kind]
        found.first_change[rows] = changes.shape[1] + offsets_of(sizes[kind])[:-1]
        changes = np.concatenate([changes, further], axis=1)
    return found._replace(changes=changes)


def _near_junction(
    assembly: Assembly, transcript: np.ndarray, block: np.ndarray, along: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For bases so far `along` their blocks: whether each is an exon's within JUNCTION_BASES of an
    intron, and whether it is in the block or in the nearer half of an intron beside it."""
    left = assembly.mapper.length[block] - 1 - along
    near, belongs = np.zeros(len(block), bool), np.ones(len(block), bool)
    rows = np.flatnonzero(np.minimum(along, left) < JUNCTION_BASES)
    along, left = along[rows], left[rows]
    before, after = assembly.mapper.introns(transcript[rows], block[rows])
    belongs[rows] = (-along <= before // 2) & (-left <= (after + 1) // 2)
    close = ((along < JUNCTION_BASES) & (before > 0)) | ((left < JUNCTION_BASES) & (after > 0))
    near[rows] = close & (along >= 0) & (left >= 0)
    return near, belongs


def _blank(
    *where: np.ndarray, ref: np.ndarray, alt: np.ndarray, effects: np.ndarray, notes: np.ndarray
) -> Consequences:
    nothing = np.zeros((2, len(ref)), np.intp)
    rest = (ref, alt, effects, notes, *nothing, np.full(len(ref), NONE), change_table([]))
    return Consequences._make([*where, *rest, Outcomes.of(())])


def single_bases(assembly: Assembly, alleles: Alleles) -> tuple[Consequences, np.ndarray]:
    """The consequences of the single-base alleles, and which rows the plain engine must redo."""
    mapper, single = assembly.mapper, np.flatnonzero(alleles.ref != NO_BASE)
    index, block = mapper.overlaps(alleles.place[single], alleles.place[single] + 1)
    allele, transcript = single[index], mapper.transcript_of(block)
    along = mapper.into_block(transcript, block, alleles.place[allele])
    near, belongs = _near_junction(assembly, transcript, block, along)
    if not belongs.all():
        allele, transcript, block, along, near = (
            a[belongs] for a in (allele, transcript, block, along, near)
        )
    inside = along.clip(0, mapper.length[block] - 1)
    base, distance = mapper.first_base(transcript, block) + inside, along - inside
    coded = base - mapper.cds_start[transcript]
    coding = (distance == 0) & (coded >= 0) & (base < mapper.cds_end[transcript])
    untranslated = np.where(
        coded < 0, bits(Effect.five_prime_utr_variant), bits(Effect.three_prime_utr_variant)
    )
    untranslated[near] = bits(Effect.splice_region_variant)
    effects = np.where(distance == 0, untranslated, _INTRONIC.take(distance + FLANK))

    stored, ref, alt = (
        assembly.dna.at(alleles.place[allele]),
        alleles.ref[allele],
        alleles.alt[allele],
    )
    wrong = np.flatnonzero((stored & ~np.uint8(BORROWED) != ref) & (stored != NO_BASE))
    notes = (near & coding) * NOTE["near_splice"]
    notes[wrong] |= np.where(
        stored[wrong] == alt[wrong] + BORROWED, NOTE["ref_unconfirmed"], NOTE["ref_mismatch"]
    )
    ref, alt = (complemented(codes, assembly.minus[transcript]) for codes in (ref, alt))
    where = allele, transcript, assembly.protein[transcript], block, base, distance
    found = _blank(*where, ref=ref, alt=alt, effects=effects, notes=notes)
    special = assembly.mitochondrial[transcript] | ~mapper.aligned[block]
    rows = np.flatnonzero(coding & ~special)
    offset = coded[rows] % 3
    old, new = Pattern.of(ref[rows], offset), Pattern.of(alt[rows], offset).bases
    found = codon_substitutions(assembly, found, rows, old, new)
    wrong = np.flatnonzero(notes & NOTE["ref_mismatch"])
    notes[wrong], found.change_count[wrong] = NOTE["ref_mismatch"], 0
    effects[wrong[effects[wrong] & IN_CODONS != 0]] = REF_MISMATCH.effects
    return with_extensions(assembly, found, special)


def residue_changes(
    assembly: Assembly,
    allele: np.ndarray,
    protein: np.ndarray,
    position: np.ndarray,
    mutant: np.ndarray,
    transcript: np.ndarray | None = None,
) -> Consequences:
    """The consequences of changes of stored residues, by default on each protein's preferred
    transcript. A codon with any base near a junction gets the note."""
    pack, mapper = assembly.pack, assembly.mapper
    transcript = assembly.protein_transcript[protein] if transcript is None else transcript
    wild = pack.residues[pack.starts[protein] + position]
    changes = np.array([_EFFECTS[wild, mutant], position, wild, mutant], np.int32)
    for row in np.flatnonzero((position == 0) & (wild == METHIONINE)).tolist():
        changes[:, row] = Change.of_start(mutant[row] == METHIONINE)
    base, block = np.zeros(len(allele), np.intp), np.full(len(allele), NONE)
    notes, rows = np.zeros(len(allele), np.int64), np.flatnonzero(transcript >= 0)
    placed = transcript[rows]
    base[rows] = first = mapper.cds_start[placed] + 3 * position[rows]
    for edge in (first + 2, first):
        block[rows] = found = mapper.block_at(placed, edge)
        along = edge - mapper.first_base(placed, found)
        notes[rows] |= _near_junction(assembly, placed, found, along)[0] * NOTE["near_splice"]
    unnamed, where = (
        np.full(len(allele), NO_BASE, np.uint8),
        (allele, transcript, protein, block, base, 0 * base),
    )
    table = _blank(
        *where, ref=unnamed, alt=unnamed, effects=1 << changes[0].astype(np.int64), notes=notes
    )
    return table._replace(
        first_change=np.arange(len(allele)), change_count=table.change_count + 1, changes=changes
    )
