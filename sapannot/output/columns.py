"""The text of annotation plugins' columns."""

from collections.abc import Sequence

import numpy as np

from sapannot.output import text
from sapannot.output.text import Field, Part
from sapannot.plugin.annotators import Annotated


def _field(column: Annotated, alleles: np.ndarray) -> Field:
    codes = np.zeros(len(alleles), np.intp)
    rows = alleles.searchsorted(column.alleles)
    if column.column.type == "text":
        numbers: dict[str, int] = {}
        codes[rows] = [numbers.setdefault(one, len(numbers) + 1) for one in column.values.tolist()]
        labels = (" ".join(one.replace("\0", " ").split()) for one in numbers)
        return [Part(["", *labels], codes)]
    unique, index = np.unique(column.values + 0.0, return_inverse=True)
    codes[rows], form = index + 1, "\n%.6g" if column.column.type == "float" else "\n%d"
    return [Part(text.objects((form * len(unique) % tuple(unique.tolist())).split("\n")), codes)]


def annotation_fields(columns: Sequence[Annotated], alleles: np.ndarray) -> list[Field]:
    """For some alleles in order, among which are all that have a value."""
    return [_field(column, alleles) for column in columns]
