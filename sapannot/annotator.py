"""The Python interface to the path that the commands take."""

from collections.abc import Iterable
from typing import Any

from sapannot.context import Context
from sapannot.files import StrPath
from sapannot.lists.run import annotate_variants
from sapannot.output.rows import as_dicts
from sapannot.output.sites import table_fields
from sapannot.output.summary import Summary
from sapannot.vcf.run import annotate_vcf
from sapannot.vcf.writer import Layout


class Annotator(Context):
    """Scores variants. Make one and keep it; it may be used from several threads.

    The keyword arguments are those of the commands: `assembly`, `fasta`, `pack`, `predictor`,
    `model` and `with_features`. `plugins` is a `Registry`, for plugin files and their options, and
    `annotations` names the annotation plugins to switch on.
    """

    def score(self, variants: str | Iterable[str]) -> list[dict[str, Any]]:
        """The rows that `sapannot score` prints, with None for a missing value."""
        batches = annotate_variants(self, [variants] if isinstance(variants, str) else variants)
        return [
            row
            for names, found, assembly in batches
            for row in as_dicts(
                names, self.table_keys, table_fields(found, assembly, self.features)
            )
        ]

    def annotate_vcf(
        self,
        source: StrPath,
        output: StrPath,
        *,
        region: str | None = None,
        jobs: int = 1,
        write_index: bool = False,
        stats: StrPath | None = None,
        **layout: Any,
    ) -> Summary:
        """What `sapannot vcf SOURCE -o OUTPUT` does. `layout` takes the options `csq`, `columns`,
        `samples`, `tumour` and `normal`."""
        return annotate_vcf(
            self,
            source,
            output,
            region=region,
            jobs=jobs,
            write_index=write_index,
            stats=stats,
            layout=Layout(**layout),
        )
