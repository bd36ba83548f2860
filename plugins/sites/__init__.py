"""UniProt's functional sites and Pfam's domains, from Dobson et al. and from Hu and Yan."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from sapannot import Builder, Column, Evidence, FeaturePlugin, Lane, Option, Substitutions, hookimpl

from ..common.tags import SEPARATOR, set_numbers, set_values, tag_column
from .keys import DOMAINS, KEYS, NEAR, SITES, family_names

FARTHEST = 20
_OFFSETS = range(1 - FARTHEST, FARTHEST)
_STEPS = np.abs(_OFFSETS).astype(np.uint8)[:, None]


def _sets_around(batch: Substitutions) -> np.ndarray:
    """(window, rows)."""
    return set_numbers(batch.pack, SITES, batch.window(_OFFSETS).T)


def _distance(key: str, batch: Substitutions) -> np.ndarray:
    flags, sets = set_values(batch.pack, SITES, key), batch.shared(_sets_around)
    penalties = np.where(flags == 1, 0, FARTHEST).astype(np.uint8)
    nearest = (penalties.take(sets) + _STEPS).min(0)
    return np.where(np.isnan(flags[sets[FARTHEST - 1]]), np.nan, nearest)


def _nearness(name: str, key: str, about: str) -> Iterator[Column]:
    distance = partial(Substitutions.per_site, function=partial(_distance, key))

    def near(batch: Substitutions) -> np.ndarray:
        return np.where(np.isnan(distance(batch)), np.nan, distance(batch) <= NEAR)

    yield Column(f"near_{name}", "flag", f"Within {NEAR} residues of a {about}", near)
    text = f"Residues to the nearest {about}; {FARTHEST} if that many or more"
    yield Column(f"{name}_distance", "int", text, distance)


def _hla(batch: Substitutions) -> np.ndarray:
    return batch.pack.genes[batch.protein].astype("S4") == b"HLA-"


def _domain_names(pfam: Column, batch: Substitutions) -> list[str]:
    names, texts = family_names(batch.pack), pfam.compute(batch).tolist()
    named = {
        text: SEPARATOR.join(names.get(family, family) for family in text.split(SEPARATOR))
        for text in set(texts)
    }
    return [named[text] for text in texts]


class Sites(FeaturePlugin):
    name = "sites"
    description = "functional sites and domains"
    options = (
        Option("uniprot", "UniProt entries as a flat file, or a folder", True, True, "PATH"),
        Option("modified-residues", "a table of protein, pos and modification", True, True),
        Option("domains", "Pfam's proteome file, or a table of ranges with pfam", True, True),
        Option("pfam-names", "a table of pfam and description, to name the domains", True, True),
    )

    def build(self, builder: Builder) -> None:
        from .build import build_domains, build_sites

        tables, entries = (self.settings.get(name, ()) for name in ("modified-residues", "uniprot"))
        if tables or entries:
            build_sites(builder, tables, entries)
        domains, names = (self.settings.get(name, ()) for name in ("domains", "pfam-names"))
        if domains or names:
            build_domains(builder, domains, names)

    def columns(self) -> Iterator[Column]:
        yield tag_column(SITES, "functional", "flag", "In any of Dobson's eleven kinds of site")
        for key, words in KEYS.items():
            yield tag_column(SITES, key, "flag", f"UniProt's {key.upper()}: {words}")
        yield tag_column(SITES, "annotation", "text", "What UniProt says of the residue")
        yield from _nearness("metal", "metal", "metal-binding residue")
        yield from _nearness("modified", "mod_res", "modified residue")
        yield Column("hla", "flag", "The protein is of the HLA family", _hla)
        yield tag_column(DOMAINS, "domain", "flag", "In a Pfam domain")
        pfam = tag_column(DOMAINS, "pfam", "text", "The Pfam families of the domains there")
        yield pfam
        about = "Their names, in the same order; the accession where the pack has no name"
        yield Column("pfam_name", "text", about, partial(_domain_names, pfam))

    def lanes(self, column: Callable[[str], np.ndarray]) -> Iterator[Lane]:
        link, colour = "https://www.ebi.ac.uk/interpro/entry/pfam/{}/", "#6f5b9e"
        domains = Lane("pfam", "Domains", "Pfam families", column("pfam"), colour, link=link)
        yield domains._replace(names=column("pfam_name"))
        about = "modified residues and other sites from UniProt"
        yield Lane("annotation", "Sites", about, column("annotation"), colour)

    def evidence_lines(self) -> Iterable[Evidence]:
        from .evidence import LINES

        return LINES

    def explain(self, values: Mapping[str, Any], wild: str, mutant: str) -> Iterator[str]:
        if values.get("hla"):
            yield "HLA proteins vary widely among healthy people."


@hookimpl
def sapannot_features() -> list[FeaturePlugin]:
    return [Sites()]
