"""From the genes, transcripts and proteins in a name to the sequences that it may count on."""

from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from sapannot.consequence.table import NONE
from sapannot.genes.assembly import Assembly, Role, unversioned
from sapannot.genes.versions import UNCHANGED, unmoved_bases
from sapannot.lists.readings import Refusal, disagreeing
from sapannot.pack.store import SYMBOL_KINDS

_NEAR_START = 5


class Option(NamedTuple):
    """A transcript, a protein or both, under the `label` that names it alone.

    coding_only    the name is of a transcript that shares only its coding exons with this one
    other_version  the name has a version that is not the stored one
    """

    transcript: int
    protein: int
    label: str
    gene: str
    coding_only: bool = False
    other_version: bool = False


class PlainOption(NamedTuple):
    """An option as numbers, or many as arrays. `unmoved` counts the coding bases that the name's
    version numbers as the stored one does; where that is NONE, `has_usual_start` matters."""

    transcript: Any
    protein: Any
    coding_only: Any
    other_version: Any = False
    unmoved: Any = UNCHANGED
    has_usual_start: Any = True


def _accession(label: str) -> int:
    """The number of a RefSeq mRNA, or 0."""
    digits = unversioned(label).removeprefix("NM_")
    return int(digits) if digits.isdecimal() else 0


class Subjects:
    """Looks names up in one assembly, and keeps the answers."""

    def __init__(self, assembly: Assembly) -> None:
        self._assembly, self._pack = assembly, assembly.pack
        self.lookup = lru_cache(100_000)(self._pack.lookup)
        self._found = lru_cache(100_000)(self._find)
        self.plain_options = lru_cache(100_000)(self._plain_options)
        self.coding_options = lru_cache(100_000)(self._coding_options)
        self.older_isoforms = lru_cache(100_000)(self._older_isoforms)

    def option(self, transcript: int) -> Option:
        assembly = self._assembly
        label = assembly.refseqs[transcript] or assembly.transcripts[transcript]
        gene = assembly.genes[transcript].decode()
        return Option(transcript, assembly.protein.item(transcript), label.decode(), gene)

    def of_gene(self, gene: str, exons_only: bool = False) -> list[Option]:
        """Its annotated transcripts, the preferred first; or else those stored as exons only."""
        role, found = self._assembly.role, dict[str, Option]()
        for transcript in self._assembly.named(gene):
            if (role.item(transcript) == Role.other_isoform) == exons_only:
                # A pseudoautosomal transcript stands on X and again on Y.
                found.setdefault((option := self.option(transcript)).label, option)
        return list(found.values())

    def _older_isoforms(self, gene: str) -> list[Option]:
        """Those stored as exons only whose accession is lower than the preferred transcript's.
        Before MANE, reports mostly used a gene's first RefSeq transcript."""
        newest = max((_accession(one.label) for one in self.of_gene(gene)[:1]), default=0)
        return [one for one in self.of_gene(gene, True) if 0 < _accession(one.label) < newest]

    def _of_protein(self, protein: int) -> Option:
        transcript, pack = self._assembly.protein_transcript.item(protein), self._pack
        gene = self.option(transcript).gene if transcript >= 0 else pack.gene(protein)
        return Option(transcript, protein, pack.accession(protein), gene)

    @cached_property
    def _by_protein(self) -> tuple[np.ndarray, np.ndarray]:
        """The protein of each transcript that has one, in order, and those transcripts."""
        protein = self._assembly.protein.astype(np.intp)
        transcripts = np.flatnonzero(protein >= 0)
        transcripts = transcripts[np.argsort(protein[transcripts], kind="stable")]
        return protein[transcripts], transcripts

    def _in_each_gene(self, protein: int) -> list[Option]:
        """Some genes, such as HBA1 and HBA2, make the same protein."""
        own = self._of_protein(protein)
        proteins, transcripts = self._by_protein
        low, high = proteins.searchsorted([protein, protein + 1]).tolist()
        making = map(self.option, transcripts[low:high].tolist() if high - low > 1 else ())
        others = {one.gene: one for one in making if one.gene != own.gene}
        return [self.option(own.transcript), *others.values()] if others else [own]

    def _of_symbol(self, name: str, protein: int) -> list[Option]:
        own = self._of_protein(protein)
        found = self.of_gene(name) if self.lookup(name)[0] == "symbol" else []
        found = found or (self.of_gene(own.gene) if own.gene else [])
        return found if any(one.protein == protein for one in found) else [*found, own]

    def _of_transcript(self, name: str, gene: str) -> Option | None:
        assembly, wanted = self._assembly, unversioned(name).upper()
        # The index of all ids takes a fifth of a second to make; a gene's own few do not.
        for transcript in assembly.named(gene or name):
            for stored in (assembly.refseqs[transcript], assembly.transcripts[transcript]):
                if unversioned(label := stored.decode()).upper() == wanted:
                    other = "." in name and "." in label and name.upper() != label.upper()
                    return self.option(transcript)._replace(label=label, other_version=other)
        return None

    def _find(self, name: str) -> list[Option] | Refusal:
        kind, proteins = self.lookup(name)
        accessions = tuple(map(self._pack.accession, proteins))
        if kind not in (*SYMBOL_KINDS, "accession"):
            genes = [one.gene for protein in proteins for one in self._in_each_gene(protein)]
            for gene in genes or [""]:
                if option := self._of_transcript(name, gene):
                    return [option]
        if not kind:
            words = f"No gene, transcript or protein is named {name}; type its HGNC symbol."
            return self.of_gene(name) or Refusal("unknown_gene", "", words)
        if kind == "other_isoform":
            words = (
                f"{name} is an isoform that is not stored; type the position on the genome, or"
                f" the change on {' or '.join(accessions)}."
            )
            return Refusal(kind, "/".join(accessions), words)
        if len(proteins) > 1:
            named = (
                f"{a} ({self._pack.gene(p)})" for a, p in zip(accessions, proteins, strict=True)
            )
            words = f"{name} names several proteins; type one of {' or '.join(named)}."
            return Refusal("ambiguous_gene", "/".join(accessions), words)
        if kind in SYMBOL_KINDS:
            return self._of_symbol(name, proteins[0])
        found = self._in_each_gene(proteins[0])
        return [one._replace(coding_only=kind == "transcript") for one in found]

    def is_symbol(self, name: str) -> bool:
        return self.lookup(name)[0] in SYMBOL_KINDS

    def genes(self, name: str) -> set[str]:
        """Those that a name may belong to; none if it is unknown."""
        if not isinstance(found := self._found(name), Refusal):
            return {one.gene for one in found}
        return {one.gene for protein in self.lookup(name)[1] for one in self._in_each_gene(protein)}

    def options(self, *names: str) -> list[Option]:
        """Those of the most exact name, which the others must agree with."""
        first, *others = sorted(names, key=self.is_symbol) if len(names) > 1 else names
        if isinstance(found := self._found(first), Refusal):
            raise found.with_traceback(None)
        for other in others:
            if not (genes := self.genes(other)):
                self.options(other)
            if not (found := [one for one in found if one.gene in genes]):
                raise disagreeing(f"{first} is not {other}", f"{first} does not belong to {other}")
            if not self.is_symbol(other):
                two = found[0]
                one = next(one for one in self.options(other) if one.gene == two.gene)
                if one.transcript != two.transcript and not 0 <= one.protein == two.protein:
                    raise disagreeing(f"{first} is not {other}", f"{other} is another isoform")
                found = [two._replace(other_version=one.other_version or two.other_version)]
        return found

    def _plain(self, option: Option) -> PlainOption:
        plain = PlainOption(option.transcript, option.protein, self.is_coding_only(option))
        if not option.other_version:
            return plain
        return PlainOption(*plain[:3], True, self._unmoved(option), self.has_usual_start(option))

    def _plain_options(self, name: str, other: str) -> list[PlainOption]:
        """Those of one or two names, unless any needs a closer look."""
        try:
            found = self.options(name, other) if other else self.options(name)
        except Refusal:
            return []
        return list(map(self._plain, found)) if all(one.protein >= 0 for one in found) else []

    def _coding_options(self, name: str, other: str) -> list[PlainOption]:
        """The same for a `c.` name, and then the isoforms that it may have been written on."""
        found = [one for one in self.plain_options(name, other) if one.transcript >= 0]
        if found and all(map(self.is_symbol, filter(None, (name, other)))):
            found += map(self._plain, self.older_isoforms(self.option(found[0].transcript).gene))
        return found

    def is_coding_only(self, option: Option) -> bool:
        return option.coding_only or not self._assembly.exon_count[option.transcript]

    def _unmoved(self, option: Option) -> int:
        return self._versions.get(unversioned(option.label).encode(), NONE)

    @cached_property
    def _versions(self) -> dict[bytes, int]:
        return unmoved_bases(self._pack)

    def has_usual_start(self, option: Option) -> bool:
        """Where Swiss-Prot starts the protein elsewhere, older versions often did too, and one
        base fits by chance too often to tell."""
        if option.protein < 0 or self._pack.parents[option.protein] < 0:
            return True
        position = np.array([min(_NEAR_START, self._pack.lengths[option.protein] - 1)])
        protein, shared = self._pack.shared(np.array([option.protein]), position)
        return bool(protein[0] != option.protein and shared[0] == position[0])

    def check_version(self, option: Option, base: int, confirmed: bool) -> None:
        """Refuse a name on another version whose numbering may differ at a 0-based coding base.
        `confirmed` tells whether a base or residue of the name was found there."""
        same = self._unmoved(option)
        advice = f"type the name on {option.label}, or the position on the genome."
        if same != NONE and same <= max(base, 0):
            words = f"This transcript was numbered otherwise in an earlier version; {advice}"
            raise Refusal(
                "other_version", f"renumbered; give it on {option.label}", words, option.protein
            )
        if same == NONE and not confirmed:
            words = f"That version is not stored, and the name does not confirm it; {advice}"
            raise Refusal("other_version", f"give it on {option.label}", words, option.protein)
