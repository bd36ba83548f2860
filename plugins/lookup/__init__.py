"""INFO keys from any indexed VCF or BCF, such as gnomAD's or ClinVar's."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from sapannot import AlleleBatch, Annotation, AnnotationPlugin, Option, hookimpl

if TYPE_CHECKING:
    from .source import Source


class Lookup(AnnotationPlugin):
    name = "lookup"
    description = "INFO keys from an indexed VCF or BCF, given with --lookup"
    options = (
        Option(
            "lookup",
            "copy INFO keys from an indexed VCF, each as SAP_KEY; NAME=KEY gives SAP_NAME",
            many=True,
            metavar="FILE:KEY,KEY",
        ),
    )
    everywhere = True

    @cached_property
    def _sources(self) -> list["Source"]:
        if "lookup" not in self.settings:
            return []
        from .source import Source

        given = self.settings["lookup"]
        return [Source(text) for text in ([given] if isinstance(given, str) else given)]

    def columns(self) -> list[Annotation]:
        return [key.column for source in self._sources for key in source.keys]

    def annotate(self, batch: AlleleBatch) -> dict[str, np.ndarray]:
        from sapannot import AlleleIndex

        from .matching import looked_up

        wanted = AlleleIndex(batch)
        return {k: v for one in self._sources for k, v in looked_up(one, batch, wanted).items()}

    def remarks(self, counts: Mapping[str, int]) -> Iterator[str]:
        for source in self._sources:
            if found := max(counts[key.column.name] for key in source.keys):
                yield f"{found:>9,} found in {source.path}"
            else:
                yield f"warning: nothing matched in {source.path}; check its assembly and regions"


@hookimpl
def sapannot_annotations() -> list[AnnotationPlugin]:
    return [Lookup()]
