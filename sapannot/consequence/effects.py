"""What an allele can do to a transcript, and the notes that go with an annotation."""

from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np

from sapannot.residues import METHIONINE, STOP

#: The bases of a splice site, and of the splice region within an exon and within an intron.
SPLICE_SITE, JUNCTION_BASES, SPLICE_REGION = 2, 3, 8


class Effect(IntEnum):
    """Sequence Ontology terms, the most severe first. The order is Ensembl's, but for
    `coding_sequence_variant`, which may be any of the coding terms."""

    splice_acceptor_variant = 0
    splice_donor_variant = 1
    stop_gained = 2
    frameshift_variant = 3
    stop_lost = 4
    start_lost = 5
    inframe_insertion = 6
    inframe_deletion = 7
    missense_variant = 8
    coding_sequence_variant = 9
    splice_region_variant = 10
    start_retained_variant = 11
    stop_retained_variant = 12
    synonymous_variant = 13
    five_prime_utr_variant = 14
    three_prime_utr_variant = 15
    intron_variant = 16


def bits(*effects: Effect) -> int:
    """A set of effects is an integer with a bit for each."""
    return sum({1 << effect for effect in effects})


_UTRS = {
    "five_prime_utr_variant": "5_prime_UTR_variant",
    "three_prime_utr_variant": "3_prime_UTR_variant",
}
TERMS = [_UTRS.get(effect.name, effect.name) for effect in Effect]
SPLICE_SITES = bits(Effect.splice_acceptor_variant, Effect.splice_donor_variant)
#: The effects of alleles in the coding sequence or in a splice site.
CODING = bits(*tuple(Effect)[: Effect.five_prime_utr_variant]) - bits(Effect.splice_region_variant)
IN_CODONS = CODING - SPLICE_SITES


def effect_names(effects: int) -> str:
    return "|".join(term for bit, term in enumerate(TERMS) if effects >> bit & 1)


def severity(effects: np.ndarray) -> np.ndarray:
    """The most severe of each set; `len(Effect)` for an empty one."""
    closed = effects | 1 << len(Effect)
    return np.bitwise_count((closed & -closed) - 1)


# Each note, with what the summary says of it. A set of notes is an integer with a bit for each.
NOTES = {
    "ref_mismatch": "REF is not the reference's base; check the assembly and the strand",
    "ref_unconfirmed": "ALT fits the stored mRNA and REF does not: a common variant, or swapped",
    "reference_has_variant": "the assembly itself has the variant, and ALT is the usual residue",
    "codon_unknown": "the codon is not stored, so the change is open between candidates",
    "flank_unknown": "bases beside the indel are not stored, and it may shift across them",
    "protein_differs": "the genome's residue is not the stored protein's; no ACMG evidence",
    "transcript_differs": "the transcript is not the genome's sequence here; check the position",
    "near_splice": "in the three exonic bases at a junction; check with a splicing predictor",
    "shared_codon": "a sample may carry another change in the same codon; see the joint change",
    "nmd_escape": "the new stop should escape nonsense-mediated decay",
    "not_mane": "the transcript is not MANE Select, so positions may differ from other reports",
    "plus_clinical": "the transcript is MANE Plus Clinical, not MANE Select",
    "other_isoform": "belongs to an isoform that has no stored protein; see `sapannot build`",
    "no_protein": "no stored protein fits the gene's transcripts; see `sapannot build`",
    "multiple_residues": "several residues change; the highest single score is the maximum",
    "selenocysteine": "the models do not cover selenocysteine; losing it is usually harmful",
    "reduced_model": "a track is missing here, so a smaller model scored it; no ACMG evidence",
    "uncalibrated": "the model was trained on other tracks; retrain it for ACMG evidence",
    "not_coding": "touches no stored exon, nor the 20 bases beside one",
    "symbolic_allele": "the allele is not a change of bases that can be translated",
    "unknown_contig": "the assembly has no such contig",
    "unknown_gene": "no protein of the pack has this name",
    "ambiguous_gene": "the name fits several proteins; give an accession",
    "wild_type_mismatch": "the protein has another residue there; check the isoform",
    "past_end": "the position is outside the protein or transcript",
    "not_placed": "the protein has no stored transcript; give the change in protein terms",
    "no_such_intron": "the stored transcript has no intron there; check the transcript",
    "unreadable": "not in a known spelling; give rsIDs and HGVS indels as CHROM-POS-REF-ALT",
}
NOTE = {name: 1 << bit for bit, name in enumerate(NOTES)}
#: With one of these, it is in doubt which variant is meant.
REF_IN_DOUBT = NOTE["ref_mismatch"] | NOTE["ref_unconfirmed"]


def note_names(notes: int) -> list[str]:
    return [name for name, bit in NOTE.items() if notes & bit]


class Change(NamedTuple):
    """One residue, at a 0-based position, becomes another."""

    effect: Effect
    position: int
    wild: int
    mutant: int

    @classmethod
    @cache
    def of(cls, position: int, wild: int, mutant: int) -> "Change":
        if wild == STOP:
            effect = Effect.stop_retained_variant if mutant == STOP else Effect.stop_lost
        elif mutant == STOP:
            effect = Effect.stop_gained
        else:
            effect = Effect.synonymous_variant if wild == mutant else Effect.missense_variant
        return cls(effect, position, wild, mutant)

    @classmethod
    def of_start(cls, kept: bool) -> "Change":
        effect = Effect.start_retained_variant if kept else Effect.start_lost
        return cls(effect, 0, METHIONINE, METHIONINE)


class Outcome(NamedTuple):
    """What one allele does to one transcript.

    `effects` and `changes` are those that may happen. `dna` and `protein` are HGVS names, and
    `candidates` those of indels that may happen. `stop` is where translation newly ends, in bases
    from the start codon; `detail` follows the last note, to name a residue or the choices.
    """

    effects: int = 0
    notes: int = 0
    changes: tuple[Change, ...] = ()
    dna: str = ""
    protein: str = ""
    candidates: tuple[str, ...] = ()
    stop: int = -1
    detail: str = ""

    def noting(self, notes: int) -> "Outcome":
        return self._replace(notes=self.notes | notes) if notes else self


REF_MISMATCH = Outcome(bits(Effect.coding_sequence_variant), NOTE["ref_mismatch"])
