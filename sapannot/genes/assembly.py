"""The transcripts of a pack on one assembly, with the bases that are known."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from sapannot.arrays import run_starts
from sapannot.errors import UsageError
from sapannot.genes.contigs import MITOCHONDRION, human_contig, plain_contig
from sapannot.genes.dna import Dna, Layers, StoredDna
from sapannot.genes.mapper import Mapper
from sapannot.pack.archive import read_archive
from sapannot.pack.store import Pack
from sapannot.residues import STOP, UNKNOWN

#: The file of the bases that the assemblies of a pack point into.
POOL_FILE = "dna.sap"


class Role(IntEnum):
    """Why a transcript is in the pack. Those of `other_isoform` and `no_protein` have no stored
    protein, so they get no score."""

    mane = 0
    not_mane = 1
    other_isoform = 2
    no_protein = 3
    plus_clinical = 4


#: By role: the lowest is the transcript that a report would name first.
PREFERENCE = np.array([0, 2, 4, 3, 1])


def unversioned(name: str) -> str:
    return name.partition(".")[0]


class Assembly:
    """Arrays by transcript. `mapper` has their exons, and `dna` the bases."""

    def __init__(self, pack: Pack, name: str) -> None:
        if name not in pack.assemblies:
            raise UsageError(f"the pack has no assembly {name}, only {', '.join(pack.assemblies)}")
        self.pack, self.name = pack, name
        meta, arrays = read_archive(pack.path / f"{name}.sap", "assembly")
        self.digest: str = meta["digest"]
        self.contigs: list[str] = [contig["name"] for contig in meta["contigs"]]
        self.contig_lengths: list[int] = [contig["length"] for contig in meta["contigs"]]
        self._numbers = {
            plain_contig(spelling): number
            for number, contig in enumerate(meta["contigs"])
            for spelling in (contig["name"], *contig["aliases"])
        }
        self.dna: Dna
        if "states" in arrays:
            from sapannot.genes.format1 import CodonStates, upgraded

            self.dna, arrays = CodonStates(pack, arrays, arrays["states"]), upgraded(arrays)
        else:
            self.dna = StoredDna(arrays, read_archive(pack.path / POOL_FILE, "dna").arrays["pool"])
        #: Where the bases beyond the pack's come from, for the header of the output.
        self.dna_sources: list[str] = []
        #: Whether it only stands in for an assembly that could not be told.
        self.undetermined = False
        self.mapper = Mapper(arrays)
        self.transcripts, self.refseqs = arrays["transcript"], arrays["refseq"]
        self.genes, self.protein, self.role = arrays["gene"], arrays["protein"], arrays["role"]
        self.minus, self.mitochondrial = arrays["minus"], arrays["mitochondrial"]
        #: Whether its source says that the transcript is not the genome's sequence.
        self.differs = arrays["differs"]
        #: 0 where only the coding exons are stored.
        self.exon_count = arrays["exon_count"]

    def contig_number(self, name: str) -> int:
        """The number of a contig in any spelling, or -1."""
        spell = human_contig if self.name.startswith("GRCh") else plain_contig
        return self._numbers.get(spell(name), -1)

    def with_mitochondrion(self, contig: str) -> "Assembly":
        """This assembly, with `chrM` meaning one of its two mitochondrial sequences."""
        other = copy.copy(self)
        number = self.contigs.index(contig) if contig in self.contigs else -1
        other._numbers = {**self._numbers, MITOCHONDRION: number}
        return other

    def with_dna(self, dna: Dna, *sources: str) -> "Assembly":
        """This assembly, with bases that outrank those that it has."""
        other = copy.copy(self)
        other.dna, other.dna_sources = Layers([dna, self.dna]), [*self.dna_sources, *sources]
        return other

    @cached_property
    def scored(self) -> np.ndarray:
        """The transcripts that have a stored protein, those that reports prefer first."""
        found = np.flatnonzero(self.protein >= 0)
        return found[np.argsort(PREFERENCE[self.role[found]], kind="stable")]

    @cached_property
    def protein_transcript(self) -> np.ndarray:
        """The preferred transcript of each protein, or -1."""
        first = np.full(len(self.pack), -1)
        first[self.protein[self.scored[::-1]]] = self.scored[::-1]
        return first

    @cached_property
    def _by_gene(self) -> Mapping[bytes, Sequence[Iterable[int]]]:
        first, found = np.flatnonzero(run_starts(self.genes)), defaultdict(list)
        runs = map(range, first.tolist(), [*first[1:].tolist(), len(self.genes)])
        for gene, run in zip(self.genes[first].tolist(), runs, strict=True):
            found[gene.upper()].append(run)
        return found

    @cached_property
    def _by_id(self) -> Mapping[bytes, Sequence[Iterable[int]]]:
        found = defaultdict(list)
        for number, names in enumerate(
            zip(self.transcripts.tolist(), self.refseqs.tolist(), strict=True)
        ):
            for name in {name.partition(b".")[0].upper() for name in names if name}:
                found[name].append([number])
        return found

    def named(self, name: str) -> list[int]:
        """The transcripts of a gene symbol, or of an id in any version; the preferred first."""
        key = name.upper().encode()
        runs = self._by_gene.get(key) or self._by_id.get(key.partition(b".")[0], ())
        return sorted(chain.from_iterable(runs), key=lambda one: PREFERENCE[self.role[one]])

    def stored_residues(self, transcript: np.ndarray, codon: np.ndarray) -> np.ndarray:
        """The protein's residue at each codon. Without a protein, only the stop is known."""
        protein = self.protein[transcript]
        residues = self.pack.residues.take(self.pack.starts[protein] + codon, mode="clip")
        if len(rows := np.flatnonzero(protein < 0)):
            bases = self.mapper.cds_end[transcript[rows]] - self.mapper.cds_start[transcript[rows]]
            residues[rows] = np.where(3 * codon[rows] + 3 < bases, UNKNOWN, STOP)
        return residues


class Choice(NamedTuple):
    """An assembly, and how it was found."""

    assembly: Assembly
    how: str

    @classmethod
    def standing_in(cls, assembly: Assembly) -> "Choice":
        """For an input whose coding alleles get the same answers on any assembly."""
        other = copy.copy(assembly)
        other.undetermined = True
        return cls(other, "")

    @property
    def known(self) -> bool:
        return not self.assembly.undetermined
