"""The chemistry of the two residues and of their neighbours, from Dobson et al. and Chen et al."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from sapannot import AMINO_ACIDS, Case, Column, Evidence, FeaturePlugin, Substitutions, hookimpl

from .common import properties
from .common.classes import binned
from .common.matrices import MATRICES, matrix
from .common.tags import SEPARATOR, listed

PROPERTIES = {
    "mass": (properties.MASS, "mass in daltons"),
    "volume": (properties.VOLUME, "volume in cubic angstroms"),
    "hydrophobicity": (properties.HYDROPHOBICITY, "Kyte-Doolittle hydrophobicity"),
    "pi": (properties.ISOELECTRIC_POINT, "isoelectric point"),
    "mutability": (properties.MUTABILITY, "Dayhoff's relative mutability"),
}
NEIGHBOURS = (-4, -3, -2, -1, 1, 2, 3, 4)
_NO_RESIDUE = len(AMINO_ACIDS)
# Each property, and a last row that counts residues. All codes past the standard ones give 0.
_SUMMED = np.zeros((len(PROPERTIES) + 1, 256), np.float32)
_SUMMED[:, :_NO_RESIDUE] = [*(values for values, _ in PROPERTIES.values()), np.ones(_NO_RESIDUE)]
_CHARGES = dict.fromkeys(("Lys", "Arg"), "positively charged")
_CHARGES |= dict.fromkeys(("Asp", "Glu"), "negatively charged")
_RATES = (-1, 1)
_PAIRS = np.array([f"{wild} to {mutant}" for wild in AMINO_ACIDS for mutant in AMINO_ACIDS])
_Compute = Callable[[Substitutions], np.ndarray]


def _pair(batch: Substitutions) -> np.ndarray:
    return batch.wild * len(AMINO_ACIDS) + batch.mutant


def _of_pair(table: np.ndarray) -> _Compute:
    """A column from a table by wild and mutant residue, or from one that broadcasts to it."""
    flat = np.broadcast_to(table, (len(AMINO_ACIDS),) * 2).ravel()
    return lambda batch: flat.take(batch.shared(_pair))


def _score(name: str, batch: Substitutions) -> np.ndarray:
    return matrix(name).take(batch.shared(_pair))


def _neighbour_means(batch: Substitutions) -> np.ndarray:
    """(rows, properties), over the standard residues among four on each side."""
    codes = batch.pack.residues[batch.window(NEIGHBOURS)]
    sums = sum(_SUMMED.take(column, axis=1) for column in codes.T)
    return (sums[:-1] / np.where(sums[-1], sums[-1], np.nan)).T  # type: ignore[index]


def _property_columns(number: int, name: str, values: np.ndarray, about: str) -> Iterator[Column]:
    wild, mutant = _of_pair(values[:, None]), _of_pair(values)

    def context(batch: Substitutions) -> np.ndarray:
        return batch.per_site(_neighbour_means)[:, number]

    def from_neighbours(own: _Compute) -> _Compute:
        return lambda batch: context(batch) - own(batch)

    yield Column(f"{name}_wild", "float", f"The wild residue's {about}", wild)
    yield Column(f"{name}_mutant", "float", f"The new residue's {about}", mutant)
    change = _of_pair(values - values[:, None])
    yield Column(f"{name}_change", "float", f"New minus wild {about}", change)
    mean = f"Mean {about} of four residues on each side"
    yield Column(f"{name}_context", "float", mean, context)
    for side, word, own in (("wild", "wild", wild), ("mutant", "new", mutant)):
        text = f"{mean}, minus the {word} residue's"
        yield Column(f"{name}_context_{side}", "float", text, from_neighbours(own))


def _rate_sentence(case: Case) -> str:
    blosum = case.values["blosum62"]
    kind = binned(blosum, _RATES, ("rare", "occasional", "common"))
    change = f"{case.wild} to {case.mutant}"
    return f"Across all protein families, {change} is {kind} (BLOSUM62 {blosum:+.0f})."


def _chemistry_sentence(case: Case) -> str:
    values, wild, mutant, _ = case
    traits = []
    if abs(volume := values["volume_change"]) >= 25:
        traits.append(f"{abs(volume):.0f} cubic angstroms {'larger' if volume > 0 else 'smaller'}")
    if abs(hydrophobicity := values["hydrophobicity_change"]) >= 3:
        traits.append(f"much {'more' if hydrophobicity > 0 else 'less'} hydrophobic")
    if _CHARGES.get(mutant) != _CHARGES.get(wild):
        traits.append(_CHARGES.get(mutant, "uncharged"))
    if not traits:
        return f"{wild} to {mutant} keeps the charge, and much of the size and hydrophobicity."
    return f"Compared with {wild}, {mutant} is {listed(SEPARATOR.join(traits))}."


class Physicochemical(FeaturePlugin):
    name = "physicochemical"
    description = "residue chemistry and position"

    def columns(self) -> Iterator[Column]:
        letters = tuple(AMINO_ACIDS)
        yield Column("wild", "category", "The wild residue", lambda b: b.wild, categories=letters)
        yield Column(
            "mutant", "category", "The new residue", lambda b: b.mutant, categories=letters
        )
        for number, (name, (values, about)) in enumerate(PROPERTIES.items()):
            yield from _property_columns(number, name, values, about)
        yield Column("pam120", "int", "PAM120 score of the change", _of_pair(properties.PAM120))
        yield Column(
            "blosum62", "int", "BLOSUM62 score of the change", _of_pair(properties.BLOSUM62)
        )
        for name, about in MATRICES.items():
            yield Column(name, "float", about, partial(_score, name))
        change = _of_pair(properties.BACKGROUND - properties.BACKGROUND[:, None])
        yield Column("composition_change", "float", "New minus wild share of all residues", change)
        yield Column(
            "fifth",
            "category",
            "The fifth of the protein that the site is in",
            lambda batch: 5 * batch.position // batch.length,
            categories=tuple("12345"),
        )
        yield Column(
            "log_length", "float", "Log of the protein's length", lambda b: np.log(b.length)
        )

    def evidence_lines(self) -> Iterator[Evidence]:
        kinds = ("BLOSUM62 of -2 or less", "BLOSUM62 of -1 or 0", "BLOSUM62 of 1 or more")
        yield Evidence(
            "blosum62", ("blosum62",), lambda _, score: binned(score, _RATES, kinds), _rate_sentence
        )
        yield Evidence("pair", (), lambda b: _PAIRS[_pair(b)], _chemistry_sentence, notable=True)


@hookimpl
def sapannot_features() -> list[FeaturePlugin]:
    return [Physicochemical()]
