"""What the structure says of a site, in words."""

import math

import numpy as np

from sapannot import Case, Evidence, Substitutions

from ..common.classes import binned, flagged, ranges

_CONFIDENT = 70


def _by_source(_: Substitutions, source: np.ndarray, state: np.ndarray) -> np.ndarray:
    """A prediction and a structure are counted apart."""
    origin = np.where(source == "predicted", ", predicted", ", in a structure")
    return np.char.add(np.where(state == "intermediate", "partly buried", state), origin)


def _opening(case: Case) -> str:
    identity = case.values.get("identity", 0)
    return {
        "predicted": "The residue is predicted to be",
        "homolog": f"In a homolog that is {identity:.0%} identical, the residue is",
        "model": "In a computed model, the residue is",
        "observed": "In an observed structure, the residue is",
    }[case.values["source"]]


def _exposure_sentence(case: Case) -> str:
    exposure = case.values["exposure"].replace("intermediate", "partly buried")
    # Rounded down, so that the number lies on the same side of an edge as its class.
    percent = math.floor(100 * np.float32(case.values["rsa"]))
    return f"{_opening(case)} {exposure} ({percent}% accessible)."


def _secondary_sentence(case: Case) -> str:
    return f"{_opening(case)} in a {case.values['secondary']}."


def _charge_sentence(case: Case) -> str:
    return f"{_opening(case)} buried although {case.wild} can carry a charge."


def _plddt_class(_: Substitutions, plddt: np.ndarray) -> np.ndarray:
    return binned(plddt, [_CONFIDENT], ranges([_CONFIDENT], "pLDDT of {}"))


def _plddt_sentence(case: Case) -> str:
    plddt = case.values["plddt"]
    doubt = ", so its shape there is doubtful" if plddt < _CONFIDENT else ""
    return f"A computed model gives the residue a pLDDT of {plddt:g} out of 100{doubt}."


LINES = (
    Evidence("exposure", ("source", "exposure"), _by_source, _exposure_sentence),
    Evidence("secondary", ("source", "secondary"), _by_source, _secondary_sentence),
    Evidence("buried_charge", ("buried_charge",), flagged("buried charge"), _charge_sentence),
    Evidence("plddt", ("plddt",), _plddt_class, _plddt_sentence),
)
