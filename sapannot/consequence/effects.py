"""What an allele can do to a protein, and the notes that go with an annotation."""

from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from sapannot.residues import METHIONINE, STOP, THREE_LETTERS


class Effect(IntEnum):
    """Sequence Ontology terms, the most severe first, in Ensembl's order."""

    splice_acceptor_variant = 0
    splice_donor_variant = 1
    stop_gained = 2
    frameshift_variant = 3
    stop_lost = 4
    start_lost = 5
    inframe_insertion = 6
    inframe_deletion = 7
    missense_variant = 8
    start_retained_variant = 9
    stop_retained_variant = 10
    synonymous_variant = 11
    coding_sequence_variant = 12


# Each note, with what the summary says of it. A set of notes is an integer with a bit for each.
NOTES = {
    "ref_mismatch": "REF is not the reference's base; check the assembly and the strand",
    "codon_unknown": "the codon is not stored, so the change is open between candidates",
    "protein_differs": "the genome's residue is not the stored protein's; no ACMG evidence",
    "near_splice": "in the three exonic bases at a junction; check with a splicing predictor",
    "shared_codon": "a sample carries another change in the same codon; check them together",
    "not_mane": "the transcript is not MANE Select, so positions may differ from other reports",
    "other_isoform": "belongs to another isoform than the stored one; see `sapannot build`",
    "no_protein": "no stored protein fits the gene's transcripts; see `sapannot build`",
    "multiple_residues": "several residues change; the highest single score is the maximum",
    "selenocysteine": "the models do not cover selenocysteine; losing it is usually harmful",
    "reduced_model": "a track is missing here, so a smaller model scored it; no ACMG evidence",
    "uncalibrated": "the model was trained on other tracks; retrain it for ACMG evidence",
    "not_coding": "touches neither stored coding sequence nor its splice sites",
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


def note_names(notes: int) -> list[str]:
    return [name for name, bit in NOTE.items() if notes & bit]


class Change(NamedTuple):
    """One residue becomes another, `offset` codons after the first that the allele touches."""

    wild: int
    mutant: int
    effect: Effect
    offset: int = 0

    @classmethod
    def of(cls, wild: int, mutant: int, start_codon: bool, offset: int = 0) -> "Change":
        if start_codon:
            kept = mutant == METHIONINE
            effect = Effect.start_retained_variant if kept else Effect.start_lost
            return cls(METHIONINE, METHIONINE, effect, offset)
        if wild == STOP:
            effect = Effect.stop_retained_variant if mutant == STOP else Effect.stop_lost
        elif mutant == STOP:
            effect = Effect.stop_gained
        else:
            effect = Effect.synonymous_variant if wild == mutant else Effect.missense_variant
        return cls(wild, mutant, effect, offset)

    @property
    def hgvs(self) -> tuple[str, str]:
        """The HGVS text before and after the position."""
        if self.effect == Effect.start_lost:
            new = "?"
        elif self.effect == Effect.stop_lost:
            new = f"{THREE_LETTERS[self.mutant]}extTer?"
        else:
            new = "=" if self.wild == self.mutant else THREE_LETTERS[self.mutant]
        return f"p.{THREE_LETTERS[self.wild]}", new


class Outcome(NamedTuple):
    """What an allele does to one transcript, apart from where. Many alleles share one.

    `changes` are those that may happen. If it is known what happens, `protein` has the HGVS text
    before and after the position of the first change. `dna` is the text after the `c.` position.
    """

    effect: str
    severity: int
    changes: tuple[Change, ...] = ()
    protein: tuple[str, str] = ("", "")
    dna: str = ""
    notes: int = 0
    #: Follows the last note, to name a residue or the choices.
    detail: str = ""

    @classmethod
    def unplaced(cls, note: str, detail: str = "") -> "Outcome":
        """For a listed variant that has no effect to report, but must have a row."""
        return cls("", len(Effect), notes=NOTE[note], detail=detail and f":{detail}")

    @classmethod
    def of_effects(cls, effects: Iterable[Effect], dna: str = "", notes: int = 0) -> "Outcome":
        ordered = sorted(set(effects))
        return cls("|".join(e.name for e in ordered), int(ordered[0]), dna=dna, notes=notes)

    @classmethod
    def of_changes(cls, changes: Iterable[Change], dna: str = "", notes: int = 0) -> "Outcome":
        """The outcome of one codon's possible changes."""
        plain = _plain_outcome(frozenset(changes))
        return cls(
            plain.effect, plain.severity, plain.changes, plain.protein, dna, plain.notes | notes
        )


@lru_cache(10_000)
def _plain_outcome(changes: frozenset[Change]) -> Outcome:
    ordered = tuple(sorted(changes, key=lambda change: (change.effect, change)))
    known = len(ordered) == 1
    notes = 0 if known else NOTE["codon_unknown"]
    plain = Outcome.of_effects((change.effect for change in ordered), notes=notes)
    return plain._replace(changes=ordered, protein=ordered[0].hgvs if known else ("", ""))


REF_MISMATCH = Outcome.of_effects([Effect.coding_sequence_variant], notes=NOTE["ref_mismatch"])
