"""A pack: proteins, their names, per-residue tracks and genes on assemblies, a file each."""

from collections.abc import Iterator
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sapannot.errors import DataError
from sapannot.files import StrPath
from sapannot.pack.archive import read_archive
from sapannot.pack.checksums import content_id
from sapannot.pack.isoforms import Sharing, Stitched
from sapannot.residues import decode_residues

# What a name stands for, from the most to the least telling. Only the first kind that fits counts.
NAME_KINDS = ("accession", "transcript", "symbol", "previous", "other_isoform", "alias")
SYMBOL_KINDS = ("symbol", "previous", "alias")


def shared_file(name: str) -> Path:
    """A file or folder that is installed with sapannot."""
    spec = find_spec("sapannot_share")
    if spec is None or spec.origin is None:
        raise DataError("sapannot's data is not installed: run `pip install .` in its folder")
    return Path(spec.origin).parent / name


class Track(NamedTuple):
    """What a plugin stored. In the first of `residues`, 0 means that nothing is known there."""

    residues: dict[str, np.ndarray]
    tables: dict[str, np.ndarray]
    meta: dict[str, Any]
    origin: str

    def known(self, residue: np.ndarray | slice) -> np.ndarray:
        return next(iter(self.residues.values()))[residue] != 0


class Pack:
    """The stored data. All proteins lie end to end in `residues`, each followed by a stop.

    Protein `p` starts at `starts[p]` and has `lengths[p]` residues. Tracks are laid out alike.
    The proteins from `first_isoform` on are translations of transcripts that make none of the
    others. `parents` has the protein with which each shares residues, or -1.
    """

    def __init__(self, path: StrPath | None = None) -> None:
        self.path = Path(path).absolute() if path else shared_file("pack")
        if not (self.path / "proteins.sap").is_file():
            raise DataError(f"{self.path}: not a pack; `sapannot build` makes one")
        self.meta, arrays = read_archive(self.path / "proteins.sap", "proteins")
        self.residues, self.starts = arrays["residues"], arrays["starts"]
        self.accessions, self.genes = arrays["accessions"], arrays["genes"]
        self.lengths = np.diff(self.starts) - 1
        self.assemblies: list[str] = self.meta["assemblies"]
        self.first_isoform: int = self.meta.get("first_isoform", len(self))
        self.parents = arrays.get("parents", np.full(len(self), -1))
        self.sharing = Sharing(
            *(arrays.get(f"run_{key}", self.starts[:0]) for key in Sharing._fields)
        )
        self._tracks: dict[str, Track] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Pack, (self.path,)

    @cached_property
    def content_id(self) -> str:
        """Changes with the proteins, the genes and every track."""
        return content_id(self.path)

    def __len__(self) -> int:
        return len(self.accessions)

    def span(self, protein: int) -> slice:
        """Where a protein lies in `residues` and in every track."""
        return slice(int(self.starts[protein]), int(self.starts[protein + 1]) - 1)

    def sequence(self, protein: int) -> str:
        return decode_residues(self.residues[self.span(protein)])

    def accession(self, protein: int) -> str:
        return self.accessions[protein].decode()

    def gene(self, protein: int) -> str:
        return self.genes[protein].decode()

    def shared(self, protein: np.ndarray, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same sites, in the parent's protein and position where an isoform shares them."""
        if not len(rows := np.flatnonzero(protein >= self.first_isoform)):
            return protein, position
        source = self.sharing.stored_at(self.starts[protein[rows]] + position[rows])
        rows, source = (one[source < self.starts[self.first_isoform]] for one in (rows, source))
        protein, position = protein.copy(), position.copy()
        protein[rows] = self.parents[protein[rows]]
        position[rows] = source - self.starts[protein[rows]]
        return protein, position

    @cached_property
    def names(self) -> dict[str, np.ndarray]:
        """Upper-case names in order, as `name`, `kind` (into NAME_KINDS) and `protein`."""
        return read_archive(self.path / "names.sap", "names").arrays

    def lookup(self, name: str) -> tuple[str, list[int]]:
        """The kind of a name and the proteins that it may mean; `("", [])` if it is unknown."""
        names, text = self.names["name"], name.strip().upper().encode()
        for key in (text, text.rpartition(b".")[0]):
            if not 0 < len(key) <= names.itemsize:
                continue
            typed = np.array(key, names.dtype)
            found = slice(names.searchsorted(typed), names.searchsorted(typed, "right"))
            kinds = self.names["kind"][found]
            # Only identifiers have versions.
            if len(kinds) and (key is text or NAME_KINDS[kinds[0]] not in SYMBOL_KINDS):
                return NAME_KINDS[kinds[0]], self.names["protein"][found][
                    kinds == kinds[0]
                ].tolist()
        accession, dash, number = name.strip().rpartition("-")
        if dash and number.isdecimal() and (entry := self.lookup(accession))[0] == "accession":
            # Isoform 1 is not always the one that UniProt displays.
            return "other_isoform", entry[1]
        return "", []

    def every_name(self) -> Iterator[tuple[str, str, int]]:
        """(name, kind, protein) for all that `lookup` knows."""
        columns = (self.names[column].tolist() for column in ("name", "kind", "protein"))
        for name, kind, protein in zip(*columns, strict=True):
            yield name.decode(), NAME_KINDS[kind], protein

    def find(self, name: str, isoforms: bool = False) -> int | None:
        """The one protein that an accession, gene symbol or transcript names, if there is one. A
        stored isoform of another protein counts only with `isoforms`."""
        kind, proteins = self.lookup(name)
        if len(proteins) != 1 or kind in ("other_isoform", "alias"):
            return None
        return proteins[0] if isoforms or self.parents[proteins[0]] < 0 else None

    @cached_property
    def track_names(self) -> list[str]:
        return sorted(file.stem for file in (self.path / "tracks").glob("[!.]*.sap"))

    @property
    def tracks_read(self) -> set[str]:
        return set(self._tracks)

    def track(self, name: str) -> Track:
        if name not in self._tracks:
            if name not in self.track_names:
                raise DataError(f"the pack {self.path} has no track {name!r}")
            file = self.path / "tracks" / f"{name}.sap"
            header, arrays = read_archive(file, "track")
            if header["proteins"] != self.meta["digest"]:
                raise DataError(f"{file}: made for another set of proteins")
            residues = {key: arrays.pop(key) for key in header["residues"]}
            if self.first_isoform < len(self):
                residues = self._with_isoforms(name, residues)
            tables = {key.removeprefix("table."): table for key, table in arrays.items()}
            self._tracks[name] = Track(residues, tables, header["meta"], header["origin"])
        return self._tracks[name]

    def _with_isoforms(self, name: str, first: dict[str, np.ndarray]) -> dict[str, Any]:
        file = self.path / "tracks" / "isoforms" / f"{name}.sap"
        header, own = read_archive(file, "track")
        if header["proteins"] != self.meta["isoform_digest"]:
            raise DataError(f"{file}: made for another set of proteins")
        length = len(self.residues)
        return {key: Stitched(first[key], own[key], self.sharing, length) for key in first}
