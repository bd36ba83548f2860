"""Chooses the transcripts of a gene that are annotated, and gives each its protein."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sapannot.build.catalogue import Catalogue, Mane
from sapannot.build.gene_models import GeneModel
from sapannot.build.layout import Layout
from sapannot.build.proteins import Translation
from sapannot.files import open_text
from sapannot.genes.assembly import PREFERENCE, Role, unversioned
from sapannot.pack.align import shared_residues
from sapannot.pack.builder import Isoform
from sapannot.pack.store import Pack
from sapannot.residues import UNKNOWN, decode_residues, encode_residues

_TAGS = {"mane_select": Role.mane, "mane_plus_clinical": Role.plus_clinical}
_REFSEQ = re.compile(r"[NXY][MP]_")


class Placed(NamedTuple):
    """A transcript as the pack stores it. `protein` is -1 where it has none."""

    layout: Layout
    role: Role
    protein: int
    transcript: str
    refseq: str


class Proteins:
    """Numbers the proteins of a pack: the curated ones, and then the other translations."""

    def __init__(self, catalogue: Catalogue, base: Pack) -> None:
        self.curated, self.others = catalogue.proteins, list[Isoform]()
        self._known = {
            base.sequence(one): base.accession(one) for one in reversed(range(len(base)))
        }
        self._known = {} if self.curated else self._known
        self._numbers: dict[tuple[str, str], int] = {}

    def add(self, name: str, gene: str, residues: np.ndarray, parents: Sequence[int]) -> int:
        sequence = decode_residues(residues)
        key = sequence, gene if UNKNOWN in residues else ""
        if key not in self._numbers:
            self._numbers[key] = len(self.curated) + len(self.others)
            options = [(one, shared_residues(self.curated[one][2], sequence)) for one in parents]
            options.insert(0, (-1, np.full(len(sequence), -1)))
            parent, twins = max(options, key=lambda pair: (pair[1] >= 0).sum())
            self.others.append(
                Isoform(self._known.get(sequence, name), gene, sequence, parent, twins)
            )
        return self._numbers[key]


class Chooser:
    """`which` is `select`, `all` or a file of ids. What it chose on one assembly, it chooses on the
    next, with the same protein."""

    def __init__(self, catalogue: Catalogue, proteins: Proteins, which: str) -> None:
        self._catalogue, self._proteins, self._which = catalogue, proteins, which
        self._earlier: dict[tuple[str, str], Placed] = {}
        self.wanted: set[str] = set()
        if which not in ("select", "all"):
            with open_text(which) as file:
                self.wanted = set(map(unversioned, re.findall(r"[^\s,;\"]+", file.read().upper())))

    def _mane(self, model: GeneModel) -> Mane | None:
        return self._catalogue.mane.get(unversioned(model.name))

    def role(self, model: GeneModel) -> Role:
        tagged = next((role for tag, role in _TAGS.items() if tag in model.tags), None)
        if tagged is not None:
            return tagged
        return mane.role if (mane := self._mane(model)) else Role.not_mane

    def _rank(self, one: Translation) -> tuple[Any, ...]:
        model = one.layout.model
        tags = (
            tag not in model.tags for tag in ("mane_select", "ensembl_canonical", "refseq_select")
        )
        return PREFERENCE[self.role(model)], *tags, -len(one.residues), model.name

    def _names(self, model: GeneModel, spare: Sequence[Translation]) -> tuple[str, str]:
        """Its id and its RefSeq id. A twin holds only for MANE's version, or the same exons."""
        mane = self._mane(model)
        if not _REFSEQ.match(model.name):
            return model.name, mane.refseq if mane and model.name == mane.ensembl else ""
        if mane and model.name == mane.refseq:
            return mane.ensembl, mane.refseq
        alike = (one.layout.model for one in spare if one.layout.model[3:7] == model[3:7])
        return next((one.name for one in alike), model.name), model.name

    def _curated(self, gene: str, sources: Sequence[list[Translation]]) -> dict[int, Translation]:
        """The transcript that makes each curated protein of a gene, with the protein's residues."""
        copies = Counter(one.layout.model.coding_exons for found in sources for one in found)
        placed = {}
        for number in self._catalogue.proteins_of.get(gene, []):
            protein, ranked = encode_residues(self._catalogue.proteins[number][2]), []
            for source, one in ((n, one) for n, found in enumerate(sources) for one in found):
                if (wrong := one.differences(protein)) is not None:
                    model, unknown = one.layout.model, (one.residues == UNKNOWN).sum()
                    earlier = (model.name, gene) in self._earlier
                    role = PREFERENCE[self.role(model)]
                    order = source, role, not earlier, wrong, unknown, -copies[model.coding_exons]
                    ranked.append(((*order, model.name), one._replace(residues=protein)))
            if ranked:
                placed[number] = min(ranked, key=lambda pair: pair[0])[1]
        return placed

    def _selected(self, usable: list[Translation], any_curated: bool) -> list[Translation]:
        if self._which == "all":
            return usable
        if self._which != "select":
            return [
                one for one in usable if unversioned(one.layout.model.name.upper()) in self.wanted
            ]
        mane = [one for one in usable if self.role(one.layout.model) != Role.not_mane]
        main = any_curated or any(self.role(one.layout.model) == Role.mane for one in mane)
        return mane if main else [*mane, *usable[len(mane) : len(mane) + 1]]

    def _protein(self, one: Translation, curated: dict[int, Translation]) -> int:
        model, numbers = (
            one.layout.model,
            self._catalogue.proteins_of.get(one.layout.model.gene, []),
        )
        if earlier := self._earlier.get((model.name, model.gene)):
            return earlier.protein
        if not len(one.residues):
            return -1
        proteins = [encode_residues(self._catalogue.proteins[number][2]) for number in numbers]
        one = one.completed(curated.values(), proteins)
        fitting = [(one.differences(p), n) for p, n in zip(proteins, numbers, strict=True)]
        if fitting := [pair for pair in fitting if pair[0] is not None]:
            return min(fitting)[1]
        mane = self._mane(model)
        named = mane.proteins[0] if mane and mane.proteins and model.name in mane[2:4] else ""
        return self._proteins.add(
            model.protein or named or model.name, model.gene, one.residues, numbers
        )

    def choose(
        self, sources: Sequence[list[Translation]], lacks_mane: Callable[[Layout], bool]
    ) -> list[Placed]:
        """The stored transcripts of one gene on one contig. Only the first source's are stored for
        their own sake; the others are for curated proteins that none of those makes."""
        gene = next(one for found in sources for one in found).layout.model.gene
        curated, spare = self._curated(gene, sources), [t for found in sources[1:] for t in found]

        def is_usable(one: Translation) -> bool:
            model = one.layout.model
            return one.whole or self.role(model) != Role.not_mane or "exception" in model.tags

        usable, placed = sorted(filter(is_usable, sources[0]), key=self._rank), list[Placed]()

        def place(one: Translation, role: Role, protein: int) -> None:
            layout = one.layout if len(one.residues) else one.layout.in_doubt()
            if role == Role.not_mane and not placed and lacks_mane(layout):
                role = Role.mane
            placed.append(Placed(layout, role, protein, *self._names(layout.model, spare)))

        for one in self._selected(usable, bool(curated)):
            place(one, self.role(one.layout.model), self._protein(one, curated))
        for number, one in curated.items():
            if number not in (other.protein for other in placed):
                # MANE's ids in another source are of earlier versions, which may be other isoforms.
                place(one, Role.not_mane, number)
        for stored in placed:
            self._earlier.setdefault((stored.layout.model.name, gene), stored)
        chosen = {stored.layout.model.name for stored in placed}
        for one in usable if placed and not self.wanted else ():
            if one.layout.model.name not in chosen:
                place(one, Role.other_isoform, -1)
        return placed
