"""What UniProt and Pfam say of a site, in words."""

from functools import partial

import numpy as np

from sapannot import Case, Evidence, Substitutions

from ..common.classes import flagged
from ..common.tags import SEPARATOR, listed
from .keys import KEYS, NEAR


def _site_sentence(words: str, case: Case) -> str:
    tags = (t for t in case.values["annotation"].split(SEPARATOR) if t.partition(" (")[0] == words)
    return f"UniProt notes for this residue: {listed(SEPARATOR.join(tags))}."


def _nearby(name: str, kind: str) -> Evidence:
    def classify(_: Substitutions, distance: np.ndarray) -> np.ndarray:
        near = (distance > 0) & (distance <= NEAR)
        return np.where(near, f"1 to {NEAR} positions from a {kind} residue", "")

    def say(case: Case) -> str:
        distance = int(case.values[f"{name}_distance"])
        return f"A {kind} residue is {distance} position{'s' * (distance > 1)} away."

    return Evidence(f"near_{name}", (f"{name}_distance",), classify, say)


def _domain_sentence(case: Case) -> str:
    if not case.values["domain"]:
        return "The site is outside the protein's known Pfam domains."
    families, names = (case.values[name].split(SEPARATOR) for name in ("pfam", "pfam_name"))
    domains = [
        family if name == family else f'"{name}" ({family})'
        for family, name in zip(families, names, strict=True)
    ]
    plural = "s" * (len(domains) > 1)
    return f"The site is in the Pfam domain{plural} {listed(SEPARATOR.join(domains))}."


_IN_DOMAIN = flagged("in any domain", "outside the domains")
LINES = (
    *(
        Evidence(key, (key,), flagged(words), partial(_site_sentence, words), notable=True)
        for key, words in KEYS.items()
    ),
    _nearby("metal", "metal-binding"),
    _nearby("modified", "modified"),
    Evidence("domain", ("domain",), _IN_DOMAIN, _domain_sentence, notable=True),
)
