"""sapannot's effects in the words of VEP and of MAF."""

import re
from functools import cache

from sapannot.consequence.effects import TERMS, Effect
from sapannot.residues import LETTERS, THREE_LETTERS

_LETTER_OF = dict(zip(THREE_LETTERS, LETTERS, strict=True))
_RESIDUE = re.compile("|".join(THREE_LETTERS))
# The least severe effect of each of VEP's impacts.
_IMPACTS = {
    "HIGH": Effect.start_lost,
    "MODERATE": Effect.missense_variant,
    "LOW": Effect.synonymous_variant,
}
_CLASSIFICATIONS = {
    Effect.splice_acceptor_variant: "Splice_Site",
    Effect.splice_donor_variant: "Splice_Site",
    Effect.stop_gained: "Nonsense_Mutation",
    Effect.stop_lost: "Nonstop_Mutation",
    Effect.start_lost: "Translation_Start_Site",
    Effect.inframe_insertion: "In_Frame_Ins",
    Effect.inframe_deletion: "In_Frame_Del",
    Effect.missense_variant: "Missense_Mutation",
    Effect.splice_region_variant: "Splice_Region",
    Effect.start_retained_variant: "Silent",
    Effect.stop_retained_variant: "Silent",
    Effect.synonymous_variant: "Silent",
    Effect.five_prime_utr_variant: "5'UTR",
    Effect.three_prime_utr_variant: "3'UTR",
    Effect.intron_variant: "Intron",
}


def _members(effects: int) -> list[Effect]:
    return [effect for effect in Effect if effects >> effect & 1]


@cache
def consequence(effects: int, near_splice: bool) -> str:
    """VEP joins terms that all hold. Several of ours are alternatives, so they get a wider one."""
    members = _members(effects)
    terms = [TERMS[members[0] if len(members) == 1 else Effect.coding_sequence_variant]]
    terms += [TERMS[Effect.splice_region_variant]] * near_splice
    return "&".join(dict.fromkeys(terms)) if members else ""


@cache
def impact(effects: int) -> str:
    """That of the worst possible effect, so that a filter on it keeps what may be harmful."""
    worst = min(_members(effects & ~(1 << Effect.coding_sequence_variant)), default=len(Effect))
    return next((name for name, least in _IMPACTS.items() if worst <= least), "MODIFIER")


@cache
def classification(effects: int, inserts: bool) -> str:
    """MAF's term, or Targeted_Region where the possible effects have no one term in common."""
    shifted = {Effect.frameshift_variant: "Frame_Shift_Ins" if inserts else "Frame_Shift_Del"}
    terms = {(_CLASSIFICATIONS | shifted).get(effect, "") for effect in _members(effects)}
    return (len(terms) == 1 and terms.pop()) or "Targeted_Region"


def short_name(hgvsp: str) -> str:
    """Such as `p.V600E` and `p.Q1756Pfs*74`."""
    return _RESIDUE.sub(lambda match: _LETTER_OF[match[0]], hgvsp)
