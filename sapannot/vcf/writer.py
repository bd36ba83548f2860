"""The forms in which the annotations of a VCF are written."""

import re
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from sapannot.chunks import Pieces
from sapannot.context import Context
from sapannot.errors import LineError, UsageError
from sapannot.genes.assembly import Assembly
from sapannot.output.columns import annotation_fields
from sapannot.output.fields import Key, fields
from sapannot.output.table import table_header, table_rows
from sapannot.output.text import Part
from sapannot.scoring.annotate import Annotations
from sapannot.scoring.annotated import far_apart
from sapannot.vcf.header import Header
from sapannot.vcf.scan import RecordAlleles, Records
from sapannot.vcf.write import Edits, edited_chunk, info_edits

# A pattern that starts with fixed text is found ten times as fast.
_CSQ = re.compile(b"Q=(?<=[\t;]CSQ=)")


class Layout(NamedTuple):
    """What an output has beyond the usual; `sapannot vcf --help` explains each."""

    csq: bool = False
    columns: Sequence[str] = ()
    samples: Sequence[str] = ()
    maf: bool = False
    tumour: str | None = None
    normal: str | None = None

    def check(self, table: bool) -> None:
        if self.csq and table:
            raise UsageError("--csq needs VCF or BCF output")
        if (self.columns or self.samples) and (self.maf or not table):
            raise UsageError("--columns and --samples need -o with a name that ends in .tsv")
        if (self.tumour or self.normal) and not self.maf:
            raise UsageError("--tumour and --normal need -o with a name that ends in .maf")


class Writer:
    """The text of one output. The modules of rarer forms are imported only for them."""

    def __init__(self, context: Context, header: Header, table: bool, layout: Layout) -> None:
        self._context, self._header, self._table = context, header, table
        self._csq, self._maf, self._carried = list[Key](), None, []
        if layout.csq:
            from sapannot.vcf.csq import csq_key

            self._csq = [csq_key(header)]
        if layout.maf:
            from sapannot.vcf.maf import Maf

            self._maf = Maf(header, layout.tumour, layout.normal)
        if layout.columns or layout.samples:
            from sapannot.vcf.cells import carried_columns

            self._carried = carried_columns(header, layout.columns, layout.samples)

    @property
    def stale_keys(self) -> list[str]:
        """Those of an earlier run, and all that this one writes. A CSQ must be declared as ours."""
        own = (key.info for key in (*self._context.keys, *self._csq) if key.info != "CSQ")
        return [*self._header.stale_keys, *own]

    def opening(self, provenance: str) -> bytes:
        if self._maf:
            return self._maf.header(self._context.keys, provenance)
        if self._table:
            carried = (Key(column.name, column.key, "String", "") for column in self._carried)
            return table_header([*self._context.table_keys, *carried], provenance)
        return self._header.annotated([*self._context.keys, *self._csq], provenance)

    def check(self, records: Records) -> None:
        """Stop rather than write a second CSQ beside one that the header does not declare."""
        undeclared = self._csq and self._csq[0].info == "CSQ"
        if undeclared and (found := _CSQ.search(records.text)):
            cause = (
                "has a CSQ that the header does not declare; add its ##INFO line, and it is kept"
            )
            raise LineError(int(records.ends.searchsorted(found.start())), cause)

    def _rows(self, scored: Annotations, assembly: Assembly, alts: RecordAlleles) -> bytes:
        keys, rows = self._context.keys, scored.alleles
        values = fields(scored, assembly, self._context.features)
        if self._maf:
            return self._maf.rows(scored, assembly, alts, keys, values)
        sites, each = alts.sites(rows), np.arange(len(rows))
        values += [[Part(column, each)] for column in sites]
        if self._carried:
            from sapannot.vcf.cells import carried_fields

            values += carried_fields(self._carried, alts, rows)
        return table_rows(list(map("-".join, zip(*sites, strict=True))), values)

    def _edits(self, scored: Annotations, assembly: Assembly, alts: RecordAlleles) -> Edits:
        values, closing = fields(scored, assembly, self._context.features), None
        if self._csq:
            from sapannot.vcf.csq import csq_values

            closing = csq_values(self._csq[0], scored, assembly, alts)
        return info_edits(alts, scored.alleles, self._context.keys, values, closing)

    def text(self, scored: Annotations, assembly: Assembly, alts: RecordAlleles) -> Pieces:
        if self._table:
            return [self._rows(scored, assembly, alts)] if len(scored.main) else []
        edits = []
        if self._context.annotators.everywhere:
            # Most records of a genome have only these values, and are spared the other fields.
            scored, far, columns = far_apart(scored, alts.record)
            if len(far):
                used = [len(column.alleles) > 0 for column in columns]
                keys = list(compress(self._context.keys[-len(columns) :], used))
                values = annotation_fields(list(compress(columns, used)), far)
                edits.append(info_edits(alts, far, keys, values))
        if len(scored.main):
            edits.append(self._edits(scored, assembly, alts))
        return edited_chunk(alts.source, edits)
