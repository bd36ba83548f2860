"""The Python interface to the path that the commands take."""

from collections.abc import Iterator
from typing import Any

from sapannot.context import Context
from sapannot.files import StrPath
from sapannot.lists.python_inputs import names_of
from sapannot.lists.run import annotate_variants
from sapannot.output.fields import Key
from sapannot.output.rows import as_columns, as_dicts
from sapannot.output.sites import table_fields
from sapannot.output.summary import Summary
from sapannot.output.text import Field
from sapannot.vcf.run import annotate_vcf
from sapannot.vcf.writer import Layout


class Annotator(Context):
    """Scores variants. Make one and keep it; it may be used from several threads.

    The keyword arguments are those of the commands: `assembly`, `fasta`, `pack`, `predictor`,
    `model` and `with_features`. `plugins` is a `Registry`, for plugin files and their options, and
    `annotations` names the annotation plugins to switch on.
    """

    def score(self, variants: Any) -> list[dict[str, Any]]:
        """Rows as `sapannot score` prints them, with None for a missing value.

        Each item of an iterable, and each row of a data frame, gets one row, in order. An item is
        a name, a tuple of its parts, or a dictionary of columns. A single string gets all the rows
        that it stands for, so a gene gets its substitutions.
        """
        return [row for batch in self._batches(variants) for row in as_dicts(*batch)]

    def score_columns(self, variants: Any) -> dict[str, list[Any]]:
        """The same table as a list for each column, which costs far less for many variants."""
        table: dict[str, list[Any]] = {"variant": []} | {key.column: [] for key in self.table_keys}
        for batch in self._batches(variants):
            for name, values in as_columns(*batch).items():
                table[name] += values
        return table

    def _batches(self, variants: Any) -> Iterator[tuple[list[str], list[Key], list[Field]]]:
        names = [variants] if isinstance(variants, str) else names_of(variants)
        several = isinstance(variants, str) and variants.strip()
        for named, found, assembly in annotate_variants(self, names, one_each=not several):
            yield named, self.table_keys, table_fields(found, assembly, self.features)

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
