"""Finds the transcripts that alleles change. Single bases take a path on whole arrays."""

from functools import cache

import numpy as np

from sapannot.arrays import group_keys
from sapannot.consequence.alleles import Alleles, Hits
from sapannot.consequence.effects import NOTE, REF_MISMATCH, Change, Effect, Outcome
from sapannot.consequence.spans import JUNCTION_BASES, span_hits
from sapannot.genes.assembly import Assembly, Role
from sapannot.genes.codons import BASES, NO_BASE, Site, codon_changes
from sapannot.residues import METHIONINE, UNKNOWN

_ROLE_NOTES = np.array([NOTE.get(role.name, 0) for role in Role])
_INTRON = 3  # In the two bits of a key that hold the offset in the codon.


@cache
def _outcome(key: int) -> Outcome:
    """The outcome for a key that `_single_base_hits` made."""
    ref, alt, offset, rest = BASES[key >> 2 & 3], BASES[key & 3], key >> 4 & 3, key >> 6
    if offset == _INTRON:
        distance = rest - 2
        effect = Effect.splice_donor_variant if distance > 0 else Effect.splice_acceptor_variant
        return Outcome.of_effects([effect], f"{distance:+}{ref}>{alt}")
    site = Site(rest >> 10, rest >> 2 & 255, bool(rest & 2), bool(rest & 1))
    old, new = (("." * offset + base).ljust(3, ".") for base in (ref, alt))
    if site.residue == UNKNOWN and not site.state and not site.start:
        return Outcome.of_effects([Effect.coding_sequence_variant], f"{ref}>{alt}")
    changes, notes = codon_changes(site, old, new)
    return Outcome.of_changes(changes, f"{ref}>{alt}", notes) if changes else REF_MISMATCH


def _single_base_hits(assembly: Assembly, alleles: Alleles) -> Hits:
    single = np.flatnonzero(alleles.ref != NO_BASE)
    index, exon = assembly.overlaps(alleles.place[single], alleles.place[single] + 1)
    allele, transcript = single[index], assembly.exon_transcript[exon].astype(np.intp)
    assembly.prepare(transcript)
    minus, length = assembly.minus[transcript], assembly.exon_length[exon]
    from_left = alleles.place[allele] - assembly.exon_start[exon]
    along = np.where(minus, length - 1 - from_left, from_left)
    inside = np.clip(along, 0, length - 1)
    first = assembly.exon_base[exon]
    base, distance = first + inside, along - inside
    intron_before, intron_after = first > 0, first + length < assembly.coding_length[transcript]

    codon = base // 3
    residue = assembly.stored_residues(transcript, codon).astype(np.intp)
    state = assembly.states[assembly.codon_start[transcript] + codon]
    start = (codon == 0) & ((residue == METHIONINE) | (residue == UNKNOWN))
    site = (residue << 8 | state) << 2 | assembly.mitochondrial[transcript] * 2 | start
    where = np.where(distance == 0, site << 2 | base - 3 * codon, (distance + 2) << 2 | _INTRON)
    change = alleles.ref[allele] << 2 | alleles.alt[allele]
    keys = where << 4 | change ^ minus * np.uint8(15)
    examples, outcome = group_keys(keys)

    near = (intron_before & (along < JUNCTION_BASES)) | (
        intron_after & (along >= length - JUNCTION_BASES)
    )
    notes = (near & (distance == 0)) * NOTE["near_splice"]
    outcomes = list(map(_outcome, keys[examples].tolist()))
    hits = Hits(allele, transcript, assembly.protein[transcript], base, notes, outcome, outcomes)
    return hits.take(np.flatnonzero(near | (distance == 0)))


def _without_shadowed(assembly: Assembly, hits: Hits) -> Hits:
    """Drops hits on a gene's other isoform where the allele hits its stored transcript too."""
    other = assembly.role[hits.transcript] == Role.other_isoform
    if not other.any():
        return hits
    # A pack lists such an isoform right after the transcript that it stands beside.
    pair = hits.allele << 32 | hits.transcript
    ordered = np.sort(pair)
    beside = ordered[ordered.searchsorted(pair - 1)] == pair - 1
    return hits.take(np.flatnonzero(~(other & beside)))


def locate(assembly: Assembly, alleles: Alleles) -> Hits:
    """What each allele does to each transcript whose coding sequence or splice sites it touches."""
    hits = _single_base_hits(assembly, alleles).merged(span_hits(assembly, alleles))
    hits = _without_shadowed(assembly, hits)
    notes = hits.by_outcome([outcome.notes for outcome in hits.outcomes])
    return hits._replace(notes=hits.notes | notes | _ROLE_NOTES[assembly.role[hits.transcript]])


@cache
def _protein_outcome(key: int) -> Outcome:
    wild, mutant = key >> 6, key >> 1 & 31
    return Outcome.of_changes([Change.of(wild, mutant, bool(key & 1))])


def protein_hits(
    assembly: Assembly,
    allele: np.ndarray,
    protein: np.ndarray,
    position: np.ndarray,
    mutant: np.ndarray,
) -> Hits:
    """Hits for changes of the stored residues that are given in protein terms."""
    wild = assembly.pack.residues[assembly.pack.starts[protein] + position].astype(np.intp)
    start = (position == 0) & (wild == METHIONINE)
    keys = wild << 6 | mutant << 1 | start
    examples, outcome = group_keys(keys)
    transcript = assembly.protein_transcript[protein]
    notes = np.append(_ROLE_NOTES[assembly.role], 0)[transcript]
    outcomes = list(map(_protein_outcome, keys[examples].tolist()))
    return Hits(allele, transcript, protein, 3 * position, notes, outcome, outcomes)
