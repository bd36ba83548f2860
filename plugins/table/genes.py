"""Reads the tables that have a row for each gene."""

import os
from typing import Any

import numpy as np

from sapannot import Annotation, Assembly, DataError, Pack

from ..common.user_files import NAMES, Tally
from .files import is_by_gene, merged, plain_name, table_rows


def _symbol(assembly: Assembly, name: str) -> str:
    """The symbol that the pack's transcripts have for a present or a previous one, or ""."""
    if found := assembly.named(name):
        return assembly.genes[found[0]].decode()
    if (protein := assembly.pack.find(name)) is None:
        return ""
    transcript = assembly.protein_transcript[protein]
    return assembly.genes[transcript].decode() if transcript >= 0 else assembly.pack.gene(protein)


def gene_columns(pack: Pack, path: str) -> list[tuple[Annotation, dict[str, Any]]]:
    """Each column with its values by symbol in upper case; none for another kind of table."""
    first, rows = table_rows(path)
    if not is_by_gene(first):
        return []
    if not (names := [name for name in first if name and name not in NAMES]):
        raise DataError(f"{path}: it has no values beside the columns that say where they belong")
    assembly, tally, kept = Assembly(pack, pack.assemblies[0]), Tally(path, "rows"), []
    for line, row in rows:
        if symbol := row["gene"] and _symbol(assembly, row["gene"]):
            kept.append((symbol.upper(), f"{path}, line {line}", row))
        else:
            tally.left_out["for no gene of the pack"] += 1
    tally.used = len(kept)
    tally.report()
    given, places, cells = zip(*kept, strict=True)
    symbols, group = np.unique(given, return_inverse=True)
    columns = []
    for name in names:
        own = [row[name] for row in cells]
        values = merged(name, own, places.__getitem__, np.arange(len(own)), group)[:-1]
        about = f"{name} in {os.path.basename(path)}"
        column = Annotation(plain_name(name), "text" if values.dtype == object else "float", about)
        columns.append((column, dict(zip(symbols.tolist(), values.tolist(), strict=True))))
    return columns
