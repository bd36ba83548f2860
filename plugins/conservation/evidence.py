"""What the homologs say of a change, in words."""

import numpy as np

from sapannot import Case, Evidence, Substitutions

from ..common.classes import binned, ranges
from .track import IDENTITIES

# With fewer homologs, a profile is mostly its pseudocounts.
_FEWEST = 5
_BITS = (1.5, 2.25, 3)
_CONSERVED = ("highly conserved", "conserved", "partly conserved", "variable")
_CLOSEST = [
    "in no close homolog",
    *(f"in a homolog from {identity:.0%} identity" for identity in IDENTITIES[1:]),
    "in the stored protein",
]


def _site_class(_: Substitutions, homologs: np.ndarray, entropy: np.ndarray) -> np.ndarray:
    thin = np.where(homologs, f"1 to {_FEWEST - 1} homologs", "no homolog")
    by_entropy = binned(entropy, _BITS, ranges(_BITS, "entropy of {} bits"))
    return np.where(homologs < _FEWEST, thin, by_entropy)


def _site_sentence(case: Case) -> str:
    values, count = case.values, int(case.values["homologs"])
    if not count:
        return "No homolog covers this site, so nothing is known of its conservation."
    if count < _FEWEST:
        cover = "homolog covers" if count == 1 else "homologs cover"
        return f"Only {count} {cover} this site, too few to tell how conserved it is."
    return (
        f"The site is {binned(values['entropy'], _BITS, _CONSERVED)}: in a smoothed profile of"
        f" {'at least ' * (count > 12)}{count} homologs, {case.wild} has a frequency of"
        f" {values['frequency_wild']:.0%} and {case.mutant} of {values['frequency_mutant']:.1%}."
    )


def _mutant_class(_: Substitutions, homologs: np.ndarray, closest: np.ndarray) -> np.ndarray:
    kinds = binned(closest, [*IDENTITIES[1:], 1], [f"new residue {one}" for one in _CLOSEST])
    return np.where((homologs > 0) | (closest == 1), kinds, "")


def _mutant_sentence(case: Case) -> str:
    if (closest := case.values["closest_mutant"]) == 1:
        return f"The stored protein itself has {case.mutant} here."
    some, identity = ("A", closest) if closest else ("No", IDENTITIES[1])
    return f"{some} homolog that is at least {identity:.0%} identical has {case.mutant} here."


LINES = (
    Evidence("site", ("homologs", "entropy"), _site_class, _site_sentence, notable=True),
    Evidence("mutant", ("homologs", "closest_mutant"), _mutant_class, _mutant_sentence),
)
