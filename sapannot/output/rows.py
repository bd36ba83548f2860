"""Annotations as dictionaries, for Python and JSON."""

from collections.abc import Sequence
from typing import Any

from sapannot.output import text
from sapannot.output.fields import Key
from sapannot.output.text import Field

_TYPES = {"Float": float, "Integer": int, "String": str}


def as_dicts(
    variants: Sequence[str], keys: Sequence[Key], fields: Sequence[Field]
) -> list[dict[str, Any]]:
    """The table's rows by column name, with numbers as numbers and None for a missing value."""
    columns: list[Sequence[Any]] = [variants]
    for key, field in zip(keys, fields, strict=True):
        convert = _TYPES[key.type]
        columns.append([convert(value) if value else None for value in text.rows(field)])
    names = ["variant", *(key.column for key in keys)]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
