"""Writing a pack, and what a plugin gets to build its tracks with."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sapannot.arrays import offsets_of
from sapannot.errors import PluginError
from sapannot.pack.archive import digest, write_archive
from sapannot.pack.store import NAME_KINDS, Pack
from sapannot.residues import encode_residues
from sapannot.runners import Workers


def text_array(texts: Iterable[str]) -> np.ndarray:
    return np.array([text.encode() for text in texts], "S")


def write_proteins(
    folder: Path,
    proteins: Sequence[tuple[str, str, str]],
    names: Iterable[tuple[str, str, int]],
    assemblies: Sequence[str],
) -> None:
    """Start a pack with proteins as (accession, gene, sequence), and names as (name, kind,
    protein)."""
    accessions, genes, sequences = zip(*proteins, strict=True)
    arrays = {
        "residues": encode_residues("*".join(sequences) + "*"),
        "starts": offsets_of(np.array([len(sequence) + 1 for sequence in sequences])),
        "accessions": text_array(accessions),
        "genes": text_array(genes),
    }
    meta = {"assemblies": assemblies, "digest": digest(arrays)}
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

    def add_track(
        self,
        name: str,
        residues: Mapping[str, np.ndarray],
        tables: Mapping[str, np.ndarray] | None = None,
        meta: Mapping[str, Any] | None = None,
        origin: str | None = None,
    ) -> None:
        """Store or replace a track. In the first of `residues`, 0 must mean unknown."""
        pack = self.pack
        arrays = {**residues, **{f"table.{key}": table for key, table in (tables or {}).items()}}
        if {array.shape for array in residues.values()} != {pack.residues.shape}:
            raise PluginError(f"track {name}: per-residue arrays must be shaped like blank()")
        header = {
            "proteins": pack.meta["digest"],
            "residues": list(residues),
            "meta": meta or {},
            "origin": origin or digest(arrays),
        }
        (pack.path / "tracks").mkdir(exist_ok=True)
        write_archive(pack.path / "tracks" / f"{name}.sap", "track", header, arrays)
        self.pack = Pack(pack.path)
