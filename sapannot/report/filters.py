"""The user's own filters: a gene panel, and a highest frequency."""

import re
from collections.abc import Container, Sequence
from contextlib import suppress
from itertools import filterfalse

import numpy as np

from sapannot.errors import DataError, UsageError
from sapannot.files import StrPath, display_name, open_text
from sapannot.genes.assembly import Assembly
from sapannot.lists.cells import MOST_TITLE_LINES, Header, is_comment, plain_title, records
from sapannot.output.fields import Key
from sapannot.report.annotated import Values

_GENE_COLUMNS = ("gene_symbol", "symbol", "gene", "genes")


def _gene_column(titles: list[str]) -> list[int]:
    plain = list(map(plain_title, titles))
    return [plain.index(title) for title in _GENE_COLUMNS if title in plain][:1]


def read_panel(path: StrPath) -> list[str]:
    """The names in a list, or in the column of a table whose header says `gene` or `symbol`."""
    with open_text(path) as file:
        lines = [line for line in file if line.strip()]
    headers = (Header.of(line, _gene_column) for line in lines[:MOST_TITLE_LINES])
    # Words with spaces between them are a title, such as `Epilepsy genes`.
    found = next(((at, h) for at, h in enumerate(headers, 1) if h and h.separator != " "), None)
    if found:
        (column,), separator = _gene_column(found[1].titles), found[1].separator
        rows = records(filterfalse(is_comment, lines[found[0] :]), separator)
        names = [cell.strip() for row in rows for cell in row[column : column + 1] if cell.strip()]
    else:
        names = re.findall(r'[^\s,;"]+', "".join(filterfalse(is_comment, lines)))
    if not names:
        raise DataError(f"{display_name(path)}: names no gene")
    return names


class Panel:
    """`genes` are the assembly's symbols for some names, and `unknown` the names that have none."""

    def __init__(self, names: Sequence[str], assembly: Assembly) -> None:
        self.genes: set[str] = set()
        self.unknown: list[str] = []
        for name in dict.fromkeys(names):
            if not (transcripts := assembly.named(name)):
                # A previous symbol, or an accession; an ambiguous one keeps all that it may mean.
                proteins = assembly.pack.lookup(name)[1]
                transcripts = np.flatnonzero(np.isin(assembly.protein, proteins)).tolist()
            genes = {assembly.genes[one].decode() for one in transcripts}
            self.genes |= genes
            self.unknown += [] if genes else [name]
        if not self.genes:
            raise UsageError(f"the pack has no gene of the panel, such as {names[0][:60]!r}")


class Frequencies:
    """Reads INFO keys that hold frequencies. A looked-up column outranks the file's own key.
    `declared` has those of its header, as INFO/KEY."""

    def __init__(self, names: Sequence[str], keys: Sequence[Key], declared: Container[str]) -> None:
        ours = {name: key for key in keys for name in (key.column, key.info.lower())}
        self._looked_up = [ours[name.lower()] for name in names if name.lower() in ours]
        self.columns = [key.column for key in self._looked_up]
        #: The file's own.
        self.keys = [name for name in names if name.lower() not in ours]
        self._unseen = {key for key in self.keys if f"INFO/{key}" not in declared}
        self._entries = re.compile(rf";({'|'.join(map(re.escape, self.keys))})=([^;]*)").findall

    def __call__(self, values: Values, info: str, alt: int, alts: int) -> float | None:
        """The highest of an ALT, which counts from 1. A value that fits no one ALT is unknown."""
        texts = [(key.info, values.get(key.column, "")) for key in self._looked_up]
        for key, text in self._entries(f";{info}") if self.keys else ():
            self._unseen.discard(key)
            # `Number=R` starts with the value of REF.
            if (first := len(each := text.split(",")) - alts) in (0, 1):
                texts.append((key, each[first + alt - 1]))
        found = []
        for key, text in texts:
            with suppress(ValueError):
                found.append(float(text))
            if found and found[-1] > 1:
                raise DataError(f"{key}={text[:30]} is no frequency from 0 to 1")
        return max((one for one in found if one >= 0), default=None)

    def check(self, name: str) -> None:
        if self._unseen:
            raise UsageError(
                f"{name} has no INFO key {min(self._unseen)}, nor does --lookup add it"
            )
