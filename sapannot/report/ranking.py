"""The rule that ranks alleles, from their values as text. docs/report.md states it."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from sapannot.consequence.effects import TERMS, Effect
from sapannot.report.annotated import Values
from sapannot.scoring.calibration import DELETERIOUS, SCALE

#: That of the documented screen.
HIGH_SCORE = 0.8
_EVEN = DELETERIOUS / SCALE
_LOSSES = {*TERMS[: Effect.start_lost + 1]} - {Effect.stop_lost.name}
_ALTERING = {*TERMS[: Effect.coding_sequence_variant + 1]}
_SCORABLE = {Effect.missense_variant.name, Effect.synonymous_variant.name}
_HARMLESS_NAME = re.compile(r"=$|:(synonymous|intron|[35]_prime_UTR)_variant$")
# Notes that leave open what the allele is, or does.
_DOUBTS = {
    "ref_mismatch": "REF is not the reference's base",
    "ref_unconfirmed": "REF is not confirmed",
    "reference_has_variant": "the reference has the unusual residue",
}


class Tier(IntEnum):
    known_pathogenic = 1
    damaging_in_disease_gene = 2
    damaging = 3
    uncertain = 4
    predicted_neutral = 5
    known_benign = 6
    no_protein_change = 7


TITLES = {
    Tier.known_pathogenic: "Known pathogenic",
    Tier.damaging_in_disease_gene: "Damaging, in a disease gene",
    Tier.damaging: "Damaging",
    Tier.uncertain: "Uncertain",
    Tier.predicted_neutral: "Predicted neutral",
    Tier.known_benign: "Known benign",
    Tier.no_protein_change: "No protein change",
}


class Verdict(NamedTuple):
    """`harm` orders a tier: 1 for a loss of function, and otherwise the highest score."""

    tier: Tier
    harm: float
    reason: str


def in_words(effects: str) -> str:
    return effects.replace("_variant", "").replace("_", " ").replace("|", " or ")


def genes_of(values: Values) -> list[str]:
    """The main gene, and further ones whose protein may change."""
    if "other" not in values:
        return [values["gene"]] if "gene" in values else []
    others = [one.partition(":")[0] for one in values["other"].split("|")]
    return [gene for gene in dict.fromkeys([values.get("gene"), *others]) if gene]


def _highest(values: Values) -> tuple[float, bool]:
    """The highest score over all possible changes and genes, or -1; and whether another gene or
    isoform may change in a way that has no score."""
    highest, unscored = float(values.get("score_max", -1)), False
    for entry in values["other"].split("|") if "other" in values else ():
        change, _, score = entry.rpartition(":")
        if score[:2] in ("0.", "1."):
            highest = max(highest, float(score))
        else:
            unscored |= not _HARMLESS_NAME.search(change)
    return highest, unscored


@lru_cache(1 << 14)
def _predicted(effect: str, note: str, score: float, exact: bool, elsewhere: bool) -> Verdict:
    """By the change alone. An `exact` score is that of the only possible change."""
    effects, notes = set(effect.split("|")), note.split("|")
    scored = f"score {'' if exact else 'up to '}{score:.3f}"
    if doubts := [words for name, words in _DOUBTS.items() if name in notes]:
        return Verdict(Tier.uncertain, max(score, _EVEN), f"not scored: {doubts[0]}")
    if effects <= _LOSSES:
        return Verdict(Tier.damaging, 1, f"loss of function: {in_words(effect)}")
    if effects & _LOSSES:
        reason = f"possible loss of function: {in_words(effect)}"
        return Verdict(Tier.damaging, max(score, HIGH_SCORE), reason)
    if score >= HIGH_SCORE:
        return Verdict(Tier.damaging, score, f"high {scored}")
    if effects & _ALTERING and (score < 0 or effects - _SCORABLE or "multiple_residues" in notes):
        return Verdict(Tier.uncertain, max(score, _EVEN), f"not scored: {in_words(effect)}")
    if score >= _EVEN:
        return Verdict(Tier.uncertain, score, f"middling {scored}")
    if "near_splice" in notes or Effect.splice_region_variant.name in effects:
        return Verdict(Tier.uncertain, max(score, 0), "near a splice site, which no score covers")
    if elsewhere or "other_isoform" in notes:
        return Verdict(Tier.uncertain, max(score, 0), "not scored in another gene or isoform")
    if "codon_unknown" in notes and effects & _ALTERING:
        return Verdict(Tier.uncertain, score, f"the codon is open; {scored}")
    if score >= 0:
        return Verdict(Tier.predicted_neutral, score, f"low {scored}")
    return Verdict(Tier.no_protein_change, -1, in_words(effect) or "not coding")


def is_assessed(values: Values) -> bool:
    """Far from exons an allele may have only looked-up values, which rank nothing."""
    return "effect" in values or "known" in values


#: The columns that a verdict rests on.
JUDGED = (
    *("effect", "note", "score", "score_max", "other", "joint"),
    *("known", "known_same_change", "known_same_residue", "gene_pathogenic"),
)


def judged(values: Values) -> Verdict:
    (score, elsewhere), effect, note = _highest(values), values.get("effect"), values.get("note")
    exact = float(values.get("score", -1)) == score
    tier, harm, reason = _predicted(effect or "", note or "", score, exact, elsewhere)
    known = values.get("known")
    if known == "pathogenic":
        return Verdict(Tier.known_pathogenic, harm, f"known pathogenic; {reason}")
    if known == "benign" and tier != Tier.no_protein_change:
        # The verdict is on one missense change, not on a joint one nor on another gene's.
        if "joint" not in values and (tier != Tier.damaging or (exact and harm == score)):
            return Verdict(Tier.known_benign, harm, f"known benign; {reason}")
        reason = f"{reason}; one of its changes is known benign"
    if "known_same_change" in values:
        reason = f"the protein change of a known pathogenic variant (PS1); {reason}"
        return Verdict(Tier.known_pathogenic, harm, reason)
    if tier == Tier.damaging and values.get("gene_pathogenic", "0") != "0":
        tier, reason = Tier.damaging_in_disease_gene, f"{reason}; in a disease gene"
    if known == "conflicting":
        tier, reason = min(tier, Tier.uncertain), f"{reason}; curators disagree"
    if "known_same_residue" in values:
        tier = min(tier, Tier.uncertain)
        reason = f"{reason}; another change of this residue is pathogenic (PM5)"
    return Verdict(tier, harm, reason)


def order(verdict: Verdict, values: Values) -> tuple[float, float]:
    """Within a tier: the most harm first, and then the gene that least tolerates a loss."""
    return -verdict.harm, float(values.get("loeuf", "inf"))
