"""What is known of genes apart from their exons: symbols, MANE's choice, and curated proteins."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sapannot.errors import DataError
from sapannot.files import StrPath
from sapannot.genes.assembly import Assembly, Role, unversioned
from sapannot.genes.fasta import read_fasta
from sapannot.lists.cells import read_table
from sapannot.pack.store import Pack

_MANE_COLUMNS = ("RefSeq_nuc", "Ensembl_nuc", "MANE_status", "symbol")
_HGNC_COLUMNS = ("hgnc_id", "symbol", "uniprot_ids", "prev_symbol", "alias_symbol")
_HGNC_NAMES = {
    "ensembl_gene_id": "symbol",
    "prev_symbol": "previous",
    "alias_symbol": "alias",
    "refseq_accession": "other_isoform",
}


class Mane(NamedTuple):
    """One transcript under both its names, with their versions."""

    gene: str
    role: Role
    refseq: str
    ensembl: str
    proteins: tuple[str, ...] = ()


def _read_proteins(path: StrPath) -> Iterator[tuple[str, str, str]]:
    for title, sequence in read_fasta(path):
        if not (accession := re.match(r"\w+\|([^|\s]+)\|", title)):
            raise DataError(f"{path}: {title[:40]!r} is no title of UniProt, as in >sp|P04637|...")
        gene = re.search(r" GN=(\S+)", title)
        yield accession[1], gene[1] if gene else "", sequence.decode("latin-1")


class Catalogue:
    """What a file does not give comes from the `base` pack.

    `proteins` are the curated ones, as (accession, gene, sequence), and `proteins_of` has their
    numbers by gene. `mane` is by either id, without its version.
    """

    def __init__(
        self, base: Pack, proteins: StrPath | None, mane: StrPath | None, hgnc: StrPath | None
    ) -> None:
        self._base = base
        self._hgnc = (
            {row["symbol"]: row for _, row in read_table(hgnc, _HGNC_COLUMNS)} if hgnc else {}
        )
        self._renamed = defaultdict(list)
        for symbol, row in self._hgnc.items():
            for column in ("prev_symbol", "alias_symbol"):
                for name in row[column].split("|"):
                    self._renamed[column, name].append(symbol)
        self.listed = list(self._read_mane(mane)) if mane else []
        entries = self.listed or list(self._inherited_mane())
        self.mane = {unversioned(name): one for one in entries for name in one[2:4] if name}
        self.proteins = sorted(_read_proteins(proteins)) if proteins else []
        self.proteins_of: dict[str, list[int]] = defaultdict(list)
        self._assign_genes()

    def current(self, symbol: str) -> str:
        """The approved symbol, if an older one stands for only one."""
        if symbol not in self._hgnc:
            for column in ("prev_symbol", "alias_symbol"):
                if len(found := self._renamed.get((column, symbol), [])) == 1:
                    return found[0]
        return symbol

    def _read_mane(self, path: StrPath) -> Iterator[Mane]:
        approved = {row["hgnc_id"]: symbol for symbol, row in self._hgnc.items()}
        for _, row in read_table(path, _MANE_COLUMNS):
            if not row["RefSeq_nuc"].startswith("NR_"):
                gene = approved.get(row.get("HGNC_ID", ""), row["symbol"])
                role = Role.mane if row["MANE_status"] == "MANE Select" else Role.plus_clinical
                proteins = row.get("RefSeq_prot", ""), row.get("Ensembl_prot", "")
                yield Mane(gene, role, row["RefSeq_nuc"], row["Ensembl_nuc"], proteins)

    def _inherited_mane(self) -> Iterator[Mane]:
        for assembly in (Assembly(self._base, name) for name in self._base.assemblies[:1]):
            chosen = np.isin(assembly.role, (Role.mane, Role.plus_clinical))
            chosen &= (assembly.refseqs != b"") & (assembly.refseqs != assembly.transcripts)
            for at in np.flatnonzero(chosen).tolist():
                names = (assembly.genes[at], assembly.refseqs[at], assembly.transcripts[at])
                gene, refseq, ensembl = (name.decode() for name in names)
                yield Mane(gene, Role(assembly.role[at]), refseq, ensembl)

    def _assign_genes(self) -> None:
        numbers = {accession: number for number, (accession, *_) in enumerate(self.proteins)}
        for symbol, row in self._hgnc.items():
            if found := [numbers[one] for one in row["uniprot_ids"].split("|") if one in numbers]:
                self.proteins_of[symbol] = found
        claimed = {number for listed in self.proteins_of.values() for number in listed}
        for number, (_, symbol, _) in enumerate(self.proteins):
            if symbol and number not in claimed:
                self.proteins_of[self.current(symbol)].append(number)
        symbols = {n: gene for gene, listed in reversed(self.proteins_of.items()) for n in listed}
        self.proteins = [
            (accession, gene if gene in self._hgnc else symbols.get(number, gene), sequence)
            for number, (accession, gene, sequence) in enumerate(self.proteins)
        ]

    def other_names(self) -> Iterator[tuple[str, str, str]]:
        """(name, kind, gene) of the names that genes have besides their symbols."""
        for symbol, row in self._hgnc.items():
            for column, kind in _HGNC_NAMES.items():
                yield from ((name, kind, symbol) for name in row.get(column, "").split("|"))
        for name, kind, protein in self._base.every_name() if not self._hgnc else ():
            if kind in ("previous", "alias"):
                yield name, kind, self._base.gene(protein)
