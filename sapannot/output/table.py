"""Writes annotations as tab-separated rows."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from sapannot.output import text
from sapannot.output.fields import Key
from sapannot.output.text import Field, Part

# A spreadsheet would run a cell that starts so as a formula, or read on to a closing quote.
_ACTIVE_CELL = re.compile(r'(?:^|(?<=\0))(?= *[=+@"-])')


def as_text(cells: str) -> str:
    """Cells, with NUL between them, that stay one cell each and stay text."""
    for special in "\t\r\n":
        cells = cells.replace(special, " ")
    # A search for one letter is many times faster than any other.
    for start in ' =+@"-':
        if start in cells and (f"\0{start}" in cells or cells.startswith(start)):
            return _ACTIVE_CELL.sub("'", cells)
    return cells


def table_header(keys: Sequence[Key], provenance: str) -> bytes:
    names = "\t".join(["variant", *(key.column for key in keys)])
    return f"##sapannot={provenance}\n{names}\n".encode()


def table_rows(variants: Sequence[str], fields: Sequence[Field]) -> bytes:
    """A row for each variant."""
    named = [Part(variants, np.arange(len(variants)))]
    cells = [text.relabelled(named, "", ".", as_text)]
    for first, *rest in fields:
        cells += [text.relabelled([first], "\t", "\t.", as_text), rest]
    return text.join(chain.from_iterable(cells)).encode()
