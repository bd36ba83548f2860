"""A user's VCF as a track. It is annotated once, as `sapannot vcf` does it."""

import copy
import mmap
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np

from sapannot.consequence.alleles import Alleles
from sapannot.context import Context
from sapannot.errors import DataError, UsageError
from sapannot.files import StrPath
from sapannot.genes.assembly import Assembly
from sapannot.genes.places import place_of
from sapannot.output.bgzf import bgzf_writer
from sapannot.output.destination import open_annotated
from sapannot.report.annotated import Values, annotated
from sapannot.scoring.annotate import MISSING
from sapannot.server import das_features
from sapannot.server.das_features import DasTable, Kind
from sapannot.server.served_tracks import Budget, Segment, ServedTrack
from sapannot.server.stored_vcf import Index, StoredVcf, holds, mapped
from sapannot.tracks.overview import Pooled

# The records that one request may pool, unless the track itself has more.
MOST_POOLED = 5_000_000


class Allele(NamedTuple):
    """One ALT of a record, with the range of places that the record covers."""

    start: int
    end: int
    values: Values


def as_alleles(alleles: Sequence[Allele]) -> Alleles:
    refs, alts = ([one.values[key] for one in alleles] for key in ("ref", "alt"))
    return Alleles.of(np.array([one.start for one in alleles], np.int64), refs, alts)


def track_names(paths: Iterable[StrPath]) -> list[str]:
    """Names that differ, and that are safe in URLs and as files, from those of some files."""
    names: list[str] = []
    for path in paths:
        stem = re.sub(r"(\.(vcf|bcf|gz|bgz))+$", "", Path(path).name, flags=re.I)
        stem = re.sub(r"[^A-Za-z0-9_-]+", "_", stem).strip("_-")[:60] or "variants"
        name = stem = f"my_{stem}" if re.match("sapannot_|(dsn|sources)$", stem, re.I) else stem
        while name.lower() in map(str.lower, names):
            name = f"{stem}_{len(names) + 1}" if name == stem else f"{name}_"
        names.append(name)
    return names


class UserTrack(ServedTrack):
    """`called` is the same track with only the alleles that some sample has in a call that passed:
    the user's variants, as the pages show them."""

    assembly: Assembly
    kinds = (Kind.neutral, Kind.deleterious, Kind.unclassified, Kind.summary)
    private = True

    def __init__(self, context: Context, path: StrPath, name: str, keep: Collection[str]) -> None:
        with annotated(context, path) as vcf:
            if not vcf.choice.known:
                raise DataError(
                    f"{vcf.name}: nothing in it tells the assembly, which a track must have;"
                    " give --assembly"
                )
            self.stored = StoredVcf(context, vcf, keep)
        self.name, self.path, self.summary, self.context = name, path, vcf.summary, context
        self.assembly = context.assembly(vcf.choice.assembly.name)
        self.contigs = self.stored.contigs
        records = len(self.stored.every.start)
        self.description = f"{records:,} records of {name}, scored on {self.assembly.name}"
        self.called = copy.copy(self)
        self._use(self.stored.every)
        self.called._use(self.stored.called)

    def _use(self, index: Index) -> None:
        self._start, self._end, self._offset, self._alts, self._highest = index
        self._reach = np.maximum.accumulate(self._end)
        # Records on contigs that the assembly lacks come last.
        self._placed = int(self._start.searchsorted(place_of(len(self.assembly.contigs), 0)))

    def write(self, path: Path, names: Mapping[int, str]) -> None:
        """As BGZF, with its index. Contigs keep the file's spelling, unless `names` has theirs."""
        with open_annotated(path, write_index=True) as write:
            for chunk in self.stored.text(names):
                write(chunk)

    def compressed(self) -> dict[str, mmap.mmap]:
        """The BGZF and its index, by their endings. The files have no names, so they go with the
        process however it ends."""
        import pysam

        with TemporaryFile() as file, TemporaryFile() as index:
            with bgzf_writer(file, 1) as write:
                for chunk in self.stored.text():
                    write(chunk)
            file.seek(0)
            names = [f"/dev/fd/{one.fileno()}" for one in (file, index)]
            pysam.tabix_index(names[0], force=True, preset="vcf", index=names[1])
            return {"": mapped(file), ".tbi": mapped(index)}

    def truncating(self, segment: Segment) -> int:
        """How many of the records that start in a range have a called allele that truncates."""
        low, high = self.stored.truncating.searchsorted(segment.places).tolist()
        return high - low

    def worst(self) -> tuple[int, int]:
        """The highest score, or MISSING, and the place of its record."""
        if not self._placed:
            return MISSING, -1
        row = self._highest[: self._placed].argmax()
        return int(self._highest[row]), int(self._start[row])

    def _records(self, start: int, end: int) -> np.ndarray:
        low, high = self._reach.searchsorted(start, "right"), self._start.searchsorted(end)
        return low + np.flatnonzero(self._end[low:high] > start)

    def alleles(self, start: int, end: int) -> Iterator[Allele]:
        """Those of the records that overlap a range of places."""
        records = self._records(start, end)
        columns = (self._start, self._end, self._offset, self._alts)
        for low, high, offset, alts in zip(*(map(int, a[records]) for a in columns), strict=True):
            for alt, values in enumerate(self.stored.alleles(offset), 1):
                if holds(alts, alt):
                    yield Allele(low, high, values)

    def example(self, place: int | None = None) -> Segment:
        return super().example(int(self._start[0]) if self._placed else None)

    def changes(self, segment: Segment) -> int:
        # Only those that start before the range need a look, which keeps a wide one cheap.
        start, end = segment.places
        low, high = self._reach.searchsorted(start, "right"), self._start.searchsorted(start)
        return int((self._end[low:high] > start).sum() + self._start.searchsorted(end) - high)

    def listed(self, segment: Segment) -> Sequence[DasTable]:
        if not (alleles := list(self.alleles(*segment.places))):
            return []
        return [
            das_features.stored_table(self.assembly.name, segment.name, self.context.keys, alleles)
        ]

    def summarised(self, segment: Segment, bins: int, budget: Budget) -> Sequence[DasTable]:
        budget.pooled += self.changes(segment)
        if budget.pooled > (most := max(MOST_POOLED, len(self._start))):
            raise UsageError(f"a request may pool {most:,} records at most; ask for less")
        rows = self._records(*segment.places)
        pooled = Pooled.of(self._start[rows], self._end[rows], self._highest[rows, None])
        pooled, about = pooled.binned(*segment.places, bins), "the score is the records' highest"
        return das_features.overview_tables(segment.name, pooled, about, counted=True)
