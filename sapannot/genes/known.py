"""What curators say of variants: ClinVar's by allele, and UniProt's by protein change.

These are look-ups for people. No model may see them. An entry is a row of either source; ClinVar's
come first. Arrays whose names end in `step` hold differences, which deflate to far less.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from sapannot.arrays import expand_ranges, offsets_of, ranks
from sapannot.errors import DataError
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import BASES, NO_BASE
from sapannot.genes.contigs import UCSC_MITOCHONDRION
from sapannot.genes.dna import Pages
from sapannot.genes.normalise import normalised
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION, Ranges
from sapannot.pack.archive import Archive, read_archive
from sapannot.pack.store import Pack
from sapannot.residues import LETTERS

KNOWN_FILE = "known.sap"
VERDICTS = ("pathogenic", "benign", "uncertain", "conflicting")
_BASE_BITS, _RESIDUE_BITS = 4, 5


def allele_keys(place: np.ndarray, ref: np.ndarray, alt: np.ndarray) -> np.ndarray:
    """Keys that sort by place. Those of longer alleles, which have NO_BASE, tell only the place."""
    return place << _BASE_BITS | (ref * len(BASES) + alt) * (ref != NO_BASE)


def change_keys(residue: np.ndarray, mutant: np.ndarray | int) -> np.ndarray:
    return residue.astype(np.int64) << _RESIDUE_BITS | mutant


def proteins_digest(pack: Pack) -> str:
    return pack.meta.get("isoform_digest", pack.meta["digest"])


def _between(keys: np.ndarray, low: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of an index into `low` and one of the sorted keys from there to `low + width`."""
    if not len(keys):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    start = ranks(keys, low, "left")
    rows = np.flatnonzero(keys.take(start, mode="clip") < low + width)
    owner, member = expand_ranges(start[rows], keys.searchsorted(low[rows] + width) - start[rows])
    return rows[owner], member


class Entry(NamedTuple):
    """`id` is such as `ClinVar:15333` or `VAR_002863`, and `rsid` is 0 where there is none."""

    verdict: str
    id: str
    rsid: int
    source: str
    diseases: list[str]
    #: Whether it was said of one allele, and not of a protein change however that comes about.
    of_allele: bool


class Known:
    """The known variants of an assembly's pack. It is false, and knows none, if that has none."""

    def __init__(self, assembly: Assembly) -> None:
        self._assembly, file = assembly, assembly.pack.path / KNOWN_FILE
        self._meta, self._arrays = read_archive(file, "known") if file.exists() else Archive({}, {})
        if self and self._meta["proteins"] != proteins_digest(assembly.pack):
            raise DataError(f"{file}: made for another set of proteins")

    @staticmethod
    def is_in(pack: Pack) -> bool:
        return (pack.path / KNOWN_FILE).exists()

    def __bool__(self) -> bool:
        return bool(self._meta)

    def _array(self, name: str) -> np.ndarray:
        return self._arrays.get(name, np.empty(0, np.int32))

    def _summed(self, name: str) -> np.ndarray:
        return np.cumsum(self._array(f"{name}_step"), dtype=np.int64)

    @cached_property
    def _alleles(self) -> tuple[np.ndarray, np.ndarray]:
        """The keys of the alleles on this assembly, in order, and their entries."""
        name = self._assembly.name
        return self._summed(f"{name}.key"), self._summed(f"{name}.entry")

    @cached_property
    def _changes(self) -> tuple[np.ndarray, np.ndarray]:
        return self._summed("change_key"), self._summed("change_entry")

    @cached_property
    def _offsets(self) -> dict[str, np.ndarray]:
        return {}

    def _run(self, name: str, number: int) -> np.ndarray:
        """One of the runs that lie end to end in an array."""
        if name not in self._offsets:
            self._offsets[name] = offsets_of(self._arrays[f"{name}_length"])
        offsets = self._offsets[name]
        return self._arrays[name][offsets.item(number) : offsets.item(number + 1)]

    def _spelled(self, allele: int) -> tuple[int, str, str]:
        """The place, REF and ALT of an allele, as a VCF has them."""
        ref, alt = self._run(f"{self._assembly.name}.text", allele).tobytes().decode().split("-")
        return (self._alleles[0].item(allele) >> _BASE_BITS) - (ref[0] == alt[0]), ref, alt

    def _diseases(self, number: int, most: int | None = None) -> list[str]:
        names = self._run("disease_list", number)[:most].tolist()
        return [self._run("disease_name", name).tobytes().decode() for name in names]

    def entry(self, number: int) -> Entry:
        verdict, code, rsid, diseases = (
            self._arrays[name].item(number) for name in ("verdict", "id", "rsid", "diseases")
        )
        of_allele = number < self._meta["alleles"]
        name = f"ClinVar:{code}" if of_allele else f"VAR_{code:06}"
        source = self._meta["sources"][not of_allele]
        return Entry(VERDICTS[verdict], name, rsid, source, self._diseases(diseases), of_allele)

    def are_pathogenic(self, entries: np.ndarray) -> np.ndarray:
        return self._array("verdict")[entries] == VERDICTS.index("pathogenic")

    def far_places(self) -> Ranges:
        """Those of the alleles that lie near no exon."""
        place = self._array(f"{self._assembly.name}.far").astype(np.int64)
        return Ranges.merging(place - 1, place + 1)

    def single_bases(
        self, place: np.ndarray, ref: np.ndarray, alt: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each pair of an index into some alleles and its entry. Those with NO_BASE have none."""
        keys, entries = self._alleles
        row, allele = _between(keys, allele_keys(place, ref, alt), 1)
        single = ref[row] != NO_BASE
        return row[single], entries[allele[single]]

    @cached_property
    def longer_places(self) -> np.ndarray:
        """In order, the places of the alleles that are not single bases."""
        keys = self._alleles[0]
        return keys[keys % (1 << _BASE_BITS) == 0] >> _BASE_BITS

    def longer(self, alleles: list[tuple[int, str, str]]) -> list[tuple[int, int]]:
        """The same, for other alleles as `normalised` gives them."""
        (keys, entries), pages = self._alleles, Pages(self._assembly.dna)
        wanted = np.array([allele[0] for allele in alleles], np.int64) << _BASE_BITS
        return [
            (row, entries.item(allele))
            for row, allele in np.transpose(_between(keys, wanted, 1)).tolist()
            if normalised(pages, *self._spelled(allele)) == alleles[row]
        ]

    def at_residues(self, residue: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each known missense change at some of the pack's residues: the index into `residue`, the
        new amino acid, and the entry."""
        keys, entries = self._changes
        row, change = _between(keys, change_keys(residue, 0), 1 << _RESIDUE_BITS)
        return row, keys[change] % (1 << _RESIDUE_BITS), entries[change]

    @cached_property
    def _genes(self) -> dict[bytes, int]:
        return {name: at for at, name in enumerate(self._array("gene").tolist())}

    def gene(self, symbol: str, most: int | None = None) -> tuple[int, list[str]]:
        """How many of a gene's entries are pathogenic, and their diseases, the commonest first."""
        if (at := self._genes.get(symbol.encode())) is None:
            return 0, []
        count, diseases = (self._arrays[key].item(at) for key in ("gene_count", "gene_diseases"))
        return count, self._diseases(diseases, most)

    def rsid(self, number: int) -> list[str]:
        """What an rsID stands for, such as `7-140753336-A-T` on this assembly or `P15056:V600E`.
        A protein change is given only if none of the alleles makes it."""
        if not 0 < number < 1 << 32:
            return []
        assembly, pack, names = self._assembly, self._assembly.pack, dict[int, str]()
        entries = np.flatnonzero(self._array("rsid") == number)
        for allele in np.flatnonzero(np.isin(self._alleles[1], entries)).tolist():
            place, ref, alt = self._spelled(allele)
            if (contig := assembly.contigs[place >> CONTIG_SHIFT]) != UCSC_MITOCHONDRION:
                name = f"{contig}-{(place & LAST_POSITION) + 1}-{ref}-{alt}"
                names.setdefault(self._alleles[1].item(allele), name)
        keys, owners = self._changes
        left = np.isin(owners, entries) & ~np.isin(keys, keys[np.isin(owners, list(names))])
        for key, entry in zip(keys[left].tolist(), owners[left].tolist(), strict=True):
            residue, mutant = divmod(key, 1 << _RESIDUE_BITS)
            protein = int(pack.starts.searchsorted(residue, "right")) - 1
            site = f"{LETTERS[pack.residues[residue]]}{residue - pack.starts[protein] + 1}"
            names.setdefault(entry, f"{pack.accession(protein)}:{site}{LETTERS[mutant]}")
        return list(dict.fromkeys(names.values()))
