"""How well an allele's gene tolerates variation, and the diseases that it is known for."""

from functools import cached_property

import numpy as np

from sapannot import AlleleBatch, Annotation, AnnotationPlugin, Known, gene_constraint, hookimpl

_MOST_DISEASES = 5
_COLUMNS = (
    Annotation("loeuf", "float", "The gene's LOEUF; low if it does not tolerate loss of function"),
    Annotation("pli", "float", "Probability that the gene does not tolerate loss of function"),
    Annotation("missense_z", "float", "High if the gene has fewer missense variants than expected"),
    Annotation("gene_disease", "text", "The commonest diseases of the gene's pathogenic variants"),
    Annotation("gene_pathogenic", "int", "How many known entries of the gene are pathogenic"),
)


class Gene(AnnotationPlugin):
    name = "gene"
    description = "the gene's constraint in gnomAD, and the diseases of its known variants"
    default, in_reports = False, True

    def columns(self) -> tuple[Annotation, ...]:
        return _COLUMNS

    @cached_property
    def _tables(self) -> tuple[Known, dict[str, list[float]]]:
        return Known(self.assembly), gene_constraint(self.pack)

    def _of_gene(self, symbol: str) -> tuple[object, ...]:
        known, constraint = self._tables
        count, diseases = known.gene(symbol, _MOST_DISEASES)
        measures = constraint.get(symbol, [None] * 3)
        return *measures, "|".join(diseases), count if symbol and known else None

    def annotate(self, batch: AlleleBatch) -> dict[str, np.ndarray]:
        symbols, index = batch.genes
        by_column = zip(_COLUMNS, zip(*map(self._of_gene, symbols), strict=True), strict=True)
        return {
            column.name: np.array(values, object if column.type == "text" else float)[index]
            for column, values in by_column
        }


@hookimpl
def sapannot_annotations() -> list[AnnotationPlugin]:
    return [Gene()]
