"""A range of a contig, as users write it."""

import re
from typing import NamedTuple

from sapannot.errors import DataError, UsageError
from sapannot.genes.contigs import human_contig, plain_contig
from sapannot.genes.places import LAST_POSITION

_REGION = re.compile(r"(.+?)(?::([\d,]+)(?:(-|\.\.)([\d,]*))?)?")


class Region(NamedTuple):
    """0-based, without its end."""

    contig: str
    start: int = 0
    end: int = LAST_POSITION

    @classmethod
    def parse(cls, text: str) -> "Region":
        """From `chr1`, `chr1:100` or `chr1:100-200`, 1-based with both ends."""
        match = _REGION.fullmatch(text.strip())
        try:
            contig, first, dash, last = match.groups("")  # type: ignore[union-attr]
            start = int(first.replace(",", "") or 1)
            end = int(last.replace(",", "") or LAST_POSITION) if dash or not first else start
        except (AttributeError, ValueError):
            start, end = 1, 0
        if not 0 < start <= end:
            raise UsageError(f"{text!r} is no region; write it as chr1:100-200")
        return cls(contig, min(start, LAST_POSITION) - 1, min(end, LAST_POSITION))

    def spelled_as(self, contigs: list[str], name: str, declared: bool) -> "Region | None":
        """This region in a file's spelling; None if the file declares it but has no records."""
        spelled = [c for c in (self.contig, *contigs) if c in contigs]
        spellings = plain_contig, human_contig
        same = [c for spell in spellings for c in spelled if spell(c) == spell(self.contig)]
        if not (same or declared):
            raise DataError(f"{name}: has no contig {self.contig}")
        return self._replace(contig=same[0]) if same else None
