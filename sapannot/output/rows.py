"""Annotations as dictionaries, for Python and JSON."""

from collections.abc import Sequence
from itertools import compress, repeat
from operator import is_not
from typing import Any

import numpy as np

from sapannot.output import text
from sapannot.output.fields import Key
from sapannot.output.text import Field

PYTHON_TYPES: dict[str, type] = {"Float": float, "Integer": int, "String": str}


def _values(key: Key, field: Field) -> list[Any]:
    convert, (first, *rest) = PYTHON_TYPES[key.type], text.merged(field)
    labels = text.rows([first, *rest]) if rest else first.labels
    values = [convert(label) if label else None for label in labels]
    return values if rest else np.array(values, object).take(first.codes).tolist()


def as_columns(
    variants: Sequence[str], keys: Sequence[Key], fields: Sequence[Field]
) -> dict[str, list[Any]]:
    """The table's columns by name, with numbers as numbers and None for a missing value."""
    pairs = zip(keys, fields, strict=True)
    return {"variant": list(variants)} | {key.column: _values(key, field) for key, field in pairs}


def as_dicts(
    variants: Sequence[str], keys: Sequence[Key], fields: Sequence[Field]
) -> list[dict[str, Any]]:
    """The same by row."""
    columns = as_columns(variants, keys, fields)
    rows = list(map(dict.copy, repeat(dict.fromkeys(columns), len(variants))))
    # To copy a row of None and set the rest takes half the time of making each from its values.
    for name, values in columns.items():
        given = list(map(is_not, values, repeat(None)))
        for row, value in zip(compress(rows, given), compress(values, given), strict=True):
            row[name] = value
    return rows
