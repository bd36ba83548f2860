"""The annotations of a VCF as they are made, for a reader that wants no text of the file."""

from collections.abc import Callable
from typing import NamedTuple

from sapannot.chunks import Pieces
from sapannot.genes.assembly import Assembly
from sapannot.scoring.annotate import Annotations
from sapannot.vcf.chunk_annotator import ChunkAnnotator
from sapannot.vcf.scan import RecordAlleles, Records
from sapannot.vcf.writer import Writer


class Receiver(NamedTuple):
    """What is called with each chunk's records, and with the annotations of those that have any."""

    records: Callable[[Records], None]
    annotations: Callable[[Annotations, RecordAlleles], None]


class _Handing(Writer):
    receiver: Receiver

    def check(self, records: Records) -> None:
        self.receiver.records(records)

    def text(self, scored: Annotations, assembly: Assembly, alts: RecordAlleles) -> Pieces:
        if len(scored.main):
            self.receiver.annotations(scored, alts)
        return []


class HandingAnnotator(ChunkAnnotator):
    """Annotates as for a table, and hands that to its `receiver` in place of writing it."""

    receiver: Receiver

    @property
    def writer(self) -> Writer:
        writer = _Handing(self.context, self.header, self.table, self.layout)
        writer.receiver = self.receiver
        return writer
