"""The codons that `sapannot setup` keeps in the user's data folder."""

import copy
import os
from pathlib import Path

from sapannot.genes.assembly import Assembly
from sapannot.pack.archive import read_archive, write_archive


def data_folder() -> Path:
    if folder := os.environ.get("SAPANNOT_DATA"):
        return Path(folder)
    from platformdirs import user_data_path

    return user_data_path("sapannot", appauthor=False)


def settled_file(assembly: Assembly) -> Path:
    return data_folder() / f"codons-{assembly.name}-{assembly.digest}.sap"


def with_settled_codons(assembly: Assembly) -> Assembly:
    """The assembly with what earlier set-ups added to its codons."""
    if not (file := settled_file(assembly)).is_file():
        return assembly
    meta, arrays = read_archive(file, "codons")
    other = copy.copy(assembly)
    other.states, other.codon_sources = arrays["states"], meta["sources"]
    return other


def save_settled_codons(assembly: Assembly) -> Path:
    file = settled_file(assembly)
    file.parent.mkdir(parents=True, exist_ok=True)
    sources = list(dict.fromkeys(assembly.codon_sources))
    write_archive(file, "codons", {"sources": sources}, {"states": assembly.states})
    return file
