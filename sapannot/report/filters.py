"""The user's own filters: a gene panel, and a highest frequency."""

import re
from collections.abc import Sequence
from contextlib import suppress

from sapannot.errors import DataError, UsageError
from sapannot.files import StrPath, display_name, open_text
from sapannot.genes.assembly import Assembly
from sapannot.output.fields import Key
from sapannot.vcf.header import Header

_GENE_COLUMNS = ("gene symbol", "gene_symbol", "symbol", "gene", "genes")


def read_panel(path: StrPath) -> list[str]:
    """The names in a list, or in the column of a table whose header says `gene` or `symbol`."""
    import csv

    with open_text(path) as file:
        lines = [line for line in file if line.strip() and not line.startswith("#")]
    first = lines[0] if lines else ""
    rows = list(csv.reader(lines, delimiter=next((one for one in "\t;" if one in first), ",")))
    header = [cell.strip().lower() for cell in rows[0]] if rows else []
    if column := next((name for name in _GENE_COLUMNS if name in header), None):
        at = header.index(column)
        names = [cell.strip() for row in rows[1:] for cell in row[at : at + 1] if cell.strip()]
    else:
        names = [name for row in rows for cell in row for name in cell.split()]
    if not names:
        raise DataError(f"{display_name(path)}: names no gene")
    return names


class Panel:
    """`genes` are the assembly's symbols for some names, and `unknown` the names that have none."""

    def __init__(self, names: Sequence[str], assembly: Assembly) -> None:
        self.genes: set[str] = set()
        self.unknown: list[str] = []
        for name in dict.fromkeys(names):
            genes = {assembly.genes[one].decode() for one in assembly.named(name)}
            # A previous symbol, or an accession; an ambiguous one keeps all that it may mean.
            genes = genes or {*map(assembly.pack.gene, assembly.pack.lookup(name)[1])} - {""}
            self.genes |= genes
            self.unknown += [] if genes else [name]
        if not self.genes:
            raise UsageError(f"the pack has no gene of the panel, such as {names[0][:60]!r}")


class Frequencies:
    """Reads INFO keys that hold frequencies. A looked-up column outranks the file's own key."""

    def __init__(self, names: Sequence[str], keys: Sequence[Key], header: Header) -> None:
        ours = {key.column: key.info for key in keys}
        self.keys = [ours.get(name.lower(), name) for name in names]
        self._unseen = {key for key in self.keys if f"INFO/{key}" not in header.numbers}
        self._unseen -= set(ours.values())
        self._entries = re.compile(rf";({'|'.join(map(re.escape, self.keys))})=([^;]*)").findall

    def __call__(self, info: str, alt: int, alts: int) -> float | None:
        """The highest of an ALT, which counts from 1. A value that fits no one ALT is unknown."""
        found = []
        for key, text in self._entries(f";{info}"):
            self._unseen.discard(key)
            # `Number=R` starts with the value of REF.
            if (first := len(values := text.split(",")) - alts) in (0, 1):
                with suppress(ValueError):
                    found.append(float(values[first + alt - 1]))
                if found and found[-1] > 1:
                    raise DataError(f"{key}={text[:30]} is no frequency from 0 to 1")
        return max((one for one in found if one >= 0), default=None)

    def check(self, name: str) -> None:
        if self._unseen:
            raise UsageError(
                f"{name} has no INFO key {min(self._unseen)}, nor does --lookup add it"
            )
