"""Writes a pack's gene constraint, under the symbols that the pack's transcripts have."""

from collections import defaultdict

import numpy as np

from sapannot.errors import DataError
from sapannot.genes.assembly import Assembly
from sapannot.genes.constraint import CONSTRAINT_FILE, MEASURES
from sapannot.lists.cells import read_table
from sapannot.pack.archive import write_archive
from sapannot.pack.builder import text_array
from sapannot.pack.store import Pack

# The names in gnomAD's own table.
_ALIASES = {"oe_lof_upper": "loeuf", "mis_z": "missense_z"}


def _gene(assembly: Assembly, row: dict[str, str]) -> tuple[int, str] | None:
    """A row's gene, after a rank of how sure that is: a symbol may have passed to another gene."""
    for rank, name in enumerate([row.get("transcript", ""), row["gene"], row["gene"]]):
        transcripts = assembly.named(name) if name else []
        if not transcripts and rank != 1:
            kind, proteins = assembly.pack.lookup(name)
            sure = len(proteins) == 1 and kind != "alias"
            transcripts = assembly.protein_transcript[proteins].tolist() if sure else []
        if transcripts and transcripts[0] >= 0:
            gene = assembly.genes[transcripts[0]].decode()
            return 2 * rank + (gene != row["gene"]), gene
    return None


def build_constraint(pack: Pack, path: str) -> str:
    """Returns a line for the user."""
    assembly, claims, count = Assembly(pack, pack.assemblies[0]), defaultdict(list), 0
    for line, row in read_table(path, ("gene", *MEASURES), aliases=_ALIASES):
        count += 1
        try:
            values = [
                np.nan if row[key] in ("", ".", "NA") else float(row[key]) for key in MEASURES
            ]
        except ValueError:
            raise DataError(f"{path}, line {line}: a measure is no number") from None
        if found := _gene(assembly, row):
            claims[found[1]].append((found[0], values))
    kept = {}
    for gene, rows in sorted(claims.items()):
        best = min(rank for rank, _ in rows)
        if len(equals := [values for rank, values in rows if rank == best]) == 1:
            kept[gene] = equals[0]
    if not kept:
        raise DataError(f"{path}: no row names a gene of the pack")
    arrays = {"gene": text_array(kept), "values": np.array(list(kept.values()), np.float32).T}
    write_archive(pack.path / CONSTRAINT_FILE, "constraint", {}, arrays)
    return f"{path}: {len(kept):,} of {count:,} rows fit one gene of the pack"
