"""Writing a pack, and what a plugin gets to build its tracks with."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sapannot.arrays import offsets_of
from sapannot.errors import PluginError
from sapannot.pack.archive import digest, write_archive
from sapannot.pack.checksums import write_manifest
from sapannot.pack.isoforms import Sharing
from sapannot.pack.store import NAME_KINDS, Pack
from sapannot.residues import AMINO_ACIDS, UNKNOWN, encode_residues
from sapannot.runners import Workers


def text_array(texts: Iterable[str]) -> np.ndarray:
    return np.array([text.encode() for text in texts], "S")


class Isoform(NamedTuple):
    """`twins` has, for each residue, its position in the protein `parent`, or -1."""

    accession: str
    gene: str
    sequence: str
    parent: int
    twins: np.ndarray


def _protein_arrays(proteins: Sequence[tuple[str, str, str]]) -> dict[str, np.ndarray]:
    accessions, genes, sequences = zip(*proteins, strict=True)
    return {
        "residues": encode_residues("*".join(sequences) + "*"),
        "starts": offsets_of(np.array([len(sequence) + 1 for sequence in sequences])),
        "accessions": text_array(accessions),
        "genes": text_array(genes),
    }


def write_proteins(
    folder: Path,
    proteins: Sequence[tuple[str, str, str]],
    names: Iterable[tuple[str, str, int]],
    assemblies: Sequence[str],
    isoforms: Sequence[Isoform] = (),
) -> None:
    """Start a pack with proteins as (accession, gene, sequence), and names as (name, kind,
    protein)."""
    arrays = _protein_arrays(proteins)
    meta: dict[str, Any] = {"assemblies": assemblies, "digest": digest(arrays)}
    if isoforms:
        starts = arrays["starts"]
        twins = [np.where(one.twins < 0, -1, starts[one.parent] + one.twins) for one in isoforms]
        sharing = Sharing.of(starts[-1], np.concatenate([np.append(one, -1) for one in twins]))
        arrays = _protein_arrays([*proteins, *(one[:3] for one in isoforms)])
        arrays["parents"] = np.array([-1] * len(proteins) + [i.parent for i in isoforms], np.int32)
        arrays |= {f"run_{key}": values for key, values in sharing._asdict().items()}
        meta |= {"first_isoform": len(proteins), "isoform_digest": digest(arrays)}
    write_archive(folder / "proteins.sap", "proteins", meta, arrays)
    rows = sorted(
        {(name.upper().encode(), NAME_KINDS.index(kind), at) for name, kind, at in names if name}
    )
    name, kind, protein = zip(*rows, strict=True)
    table = {
        "name": np.array(name),
        "kind": np.array(kind, np.uint8),
        "protein": np.array(protein, np.int32),
    }
    write_archive(folder / "names.sap", "names", {}, table)


class Builder:
    """`pack` is the pack so far, `workers` run tasks side by side, and `cache` is a folder that
    outlasts the run, for work that should not be done twice."""

    def __init__(self, folder: Path, workers: Workers, cache: Path) -> None:
        self.pack, self.workers, self.cache = Pack(folder), workers, cache

    def blank(self, dtype: Any = np.uint8) -> np.ndarray:
        """A per-residue array of zeros."""
        return np.zeros(len(self.pack.residues), dtype)

    def lacking(self, track: str) -> list[int]:
        """The proteins that have a standard residue without a value in a track."""
        pack = self.pack
        lacks = ~pack.track(track).known(slice(None)) & (pack.residues < len(AMINO_ACIDS))
        return np.flatnonzero(np.logical_or.reduceat(lacks, pack.starts[:-1])).tolist()

    def add_track(
        self,
        name: str,
        residues: Mapping[str, np.ndarray],
        tables: Mapping[str, np.ndarray] | None = None,
        meta: Mapping[str, Any] | None = None,
        origin: str | None = None,
    ) -> None:
        """Store or replace a track. In the first of `residues`, 0 must mean unknown. A residue that
        an isoform shares takes the value of the protein that it shares it with."""
        pack, split = self.pack, self.pack.starts[self.pack.first_isoform]
        if {array.shape for array in residues.values()} != {pack.residues.shape}:
            raise PluginError(f"track {name}: per-residue arrays must be shaped like blank()")
        arrays = {key: np.asarray(values)[:split] for key, values in residues.items()}
        arrays |= {f"table.{key}": table for key, table in (tables or {}).items()}
        header = {
            "proteins": pack.meta["digest"],
            "residues": list(residues),
            "meta": meta or {},
            "origin": origin or digest(arrays),
        }
        (pack.path / "tracks").mkdir(exist_ok=True)
        write_archive(pack.path / "tracks" / f"{name}.sap", "track", header, arrays)
        if len(later := np.arange(split, len(pack.residues))):
            own = later[pack.sharing.stored_at(later) >= split]
            (folder := pack.path / "tracks" / "isoforms").mkdir(exist_ok=True)
            about = {"proteins": pack.meta["isoform_digest"]}
            # Nothing can be known of a residue that is itself unknown.
            known = pack.residues[own] != UNKNOWN
            values = {key: array[own] * known for key, array in residues.items()}
            write_archive(folder / f"{name}.sap", "track", about, values)
        write_manifest(pack.path)
        self.pack = Pack(pack.path)
