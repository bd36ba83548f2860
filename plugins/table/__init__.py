"""Any table of values by residue or by variant as features, and by gene as annotations."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from sapannot import (
    AlleleBatch,
    Annotation,
    AnnotationPlugin,
    Column,
    FeaturePlugin,
    Option,
    hookimpl,
)

_OPTIONS = (Option("table", "a TSV or CSV of values by residue, variant or gene", many=True),)


class Table(FeaturePlugin):
    name = "table"
    description = "the columns of your own tables, given with --table"
    options = _OPTIONS

    def columns(self) -> list[Column]:
        if "table" not in self.settings:
            return []
        from .files import table_columns

        return table_columns(self.pack, self.settings["table"])

    def explain(self, values: Mapping[str, Any], wild: str, mutant: str) -> Iterator[str]:
        shown = [
            f"{k} is {v if isinstance(v, str) else format(v, '.5g')}" for k, v in values.items()
        ]
        if shown:
            yield f"In your tables, {', '.join(shown)}."


class GeneTable(AnnotationPlugin):
    name = "gene_table"
    description = "the columns of your own tables by gene, given with --table"
    options = _OPTIONS

    @cached_property
    def _columns(self) -> list[tuple[Annotation, dict[str, Any]]]:
        if "table" not in self.settings:
            return []
        from .genes import gene_columns

        return [
            one for path in self.settings["table"] for one in gene_columns(self.pack, str(path))
        ]

    def columns(self) -> list[Annotation]:
        return [column for column, _ in self._columns]

    def annotate(self, batch: AlleleBatch) -> dict[str, np.ndarray]:
        symbols, index = batch.genes
        return {
            column.name: np.array([values.get(one.upper()) for one in symbols], object)[index]
            for column, values in self._columns
        }


@hookimpl
def sapannot_annotations() -> list[AnnotationPlugin]:
    return [GeneTable()]


@hookimpl
def sapannot_features() -> list[FeaturePlugin]:
    return [Table()]
