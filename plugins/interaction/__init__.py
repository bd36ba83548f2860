"""Interacting regions and atomic contacts, which Dobson et al. took from BIND and MMDBBIND."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from sapannot import (
    Builder,
    Case,
    Column,
    Evidence,
    FeaturePlugin,
    Lane,
    Option,
    Substitutions,
    hookimpl,
)

from ..common.classes import flagged
from ..common.tags import SEPARATOR, listed, tag_column

REGIONS, CONTACTS = "interactions", "contacts"
EXON_WIDE = " (exon-wide)"


def _partners(text: str, wide: bool) -> str:
    """Those of the exon-wide regions, or those of the mapped ones."""
    names = (name for name in text.split(SEPARATOR) if name.endswith(EXON_WIDE) == wide)
    return SEPARATOR.join(name.removesuffix(EXON_WIDE) for name in names)


def _with_partners(
    wide: bool, kind: str, _: Substitutions, region: np.ndarray, partners: np.ndarray
) -> list[str]:
    return [kind if text and _partners(text, wide) else "" for text in partners]


def _region_sentence(case: Case) -> str:
    partners = listed(_partners(case.values["partners"], wide=False))
    return f"The site is in a region that binds {partners}."


def _exon_sentence(case: Case) -> str:
    partners = listed(_partners(case.values["partners"], wide=True))
    return (
        f"Its exon holds part of an interface with {partners}. That region is exon-wide, so this"
        " residue may lie outside the interface."
    )


def _contact_sentence(case: Case) -> str:
    return f"In a complex, the residue touches {listed(case.values['contact_partners'])}."


class Interaction(FeaturePlugin):
    name = "interaction"
    description = "regions and residues that bind other molecules; embedded regions are exon-wide"
    options = (
        Option(
            "interactions", "PSI-MITAB 2.7, PSI-MI XML, a table or a folder", True, True, "PATH"
        ),
        Option("interface-exons", "a table of chrom, start, end on GRCh38 and partner", True, True),
        Option("complexes", "a PDB or mmCIF file of a complex, or a folder", True, True, "PATH"),
    )

    def build(self, builder: Builder) -> None:
        from .build import build_contacts, build_regions

        records, exons = (
            self.settings.get(name, ()) for name in ("interactions", "interface-exons")
        )
        if records or exons:
            build_regions(builder, records, exons)
        if "complexes" in self.settings:
            build_contacts(builder, self.settings["complexes"])

    def columns(self) -> Iterator[Column]:
        about = "In an interacting region; the embedded ones are exon-wide"
        yield tag_column(REGIONS, "region", "flag", about)
        about = "Whether that region is a whole exon with an interface residue, or a mapped one"
        yield tag_column(REGIONS, "extent", "category", about, "exon", "region")
        yield tag_column(REGIONS, "partners", "text", "The partners of the regions there")
        about = "The number of those partners, of exon-wide regions too"
        yield tag_column(REGIONS, "partner_count", "int", about)
        yield tag_column(CONTACTS, "contact", "flag", "An atom touches another chain in a complex")
        yield tag_column(CONTACTS, "contact_partners", "text", "The chains that it touches")

    def lanes(self, column: Callable[[str], np.ndarray]) -> Iterator[Lane]:
        title, about = "Interacting regions", "named by their partners"
        lane = Lane("partners", title, about, column("partners"), "#8c6d1f")
        meaning = "a whole exon is marked if it holds an interface residue"
        yield lane.noting(column("extent"), "exon", "exon-wide", meaning)

    def evidence_lines(self) -> Iterator[Evidence]:
        for name, wide, kind, say in (
            ("region", False, "in a binding region", _region_sentence),
            ("exon", True, "in an exon with an interface", _exon_sentence),
        ):
            classify = partial(_with_partners, wide, kind)
            yield Evidence(name, ("region", "partners"), classify, say, notable=not wide)
        touching = flagged("in contact with another chain")
        yield Evidence("contact", ("contact",), touching, _contact_sentence, notable=True)


@hookimpl
def sapannot_features() -> list[FeaturePlugin]:
    return [Interaction()]
