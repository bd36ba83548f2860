"""A user's VCF as a track: annotated, sorted, and with nothing left that tells of its samples."""

import mmap
import re
from array import array
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, NamedTuple
from urllib.parse import quote

import numpy as np

from sapannot.chunks import gather_lines, lines_of
from sapannot.consequence.effects import NOTE
from sapannot.context import Context
from sapannot.errors import DataError, UsageError
from sapannot.files import StrPath, display_name
from sapannot.genes.assembly import Assembly, Choice
from sapannot.genes.lengths import with_mitochondrion
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION, place_of
from sapannot.lists.listing import Genomic
from sapannot.lists.spellings import match_variant
from sapannot.output import text
from sapannot.output.destination import open_annotated
from sapannot.pipeline import Found, annotate
from sapannot.scoring.annotate import MISSING
from sapannot.scoring.calibration import SCALE
from sapannot.server import features
from sapannot.server.features import Table
from sapannot.server.sources import Budget, Segment, Source
from sapannot.tracks.overview import Pooled
from sapannot.tracks.wording import TRUNCATING
from sapannot.vcf.header import COLUMNS_LINE, OUR_KEY, Header
from sapannot.vcf.read import open_vcf
from sapannot.vcf.run import annotate_vcf

# A .tbi index reaches no further.
_LAST_INDEXED = 1 << 29
_PRINTABLE = bytes(b if b in b"\t\n" or 32 <= b != 127 else ord("?") for b in range(256))
_SCORES, _END = re.compile(rb"(?:^|;)SAP_SCORE_MAX=([^;]*)"), re.compile(rb"(?:^|;)END=(\d{1,9})")
_NOTES = re.compile(r"(?:^|;)SAP_NOTE=([^;]*)")
_TRUNCATES = re.compile(rf"SAP_EFFECT=([^;]*,)?({'|'.join(sorted(TRUNCATING))})([,;]|$)".encode())
# The records that one request may pool, unless the track itself has more.
MOST_POOLED = 5_000_000


class Allele(NamedTuple):
    """One ALT of a record, at a 0-based position."""

    start: int
    end: int
    id: str
    ref: str
    alt: str
    filter: str
    shares_codon: bool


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


def _highest(info: bytes) -> int:
    given = match[1].split(b",") if (match := _SCORES.search(info)) else ()
    return max((round(float(one) * SCALE) for one in given if one != b"."), default=MISSING)


class UserSource(Source):
    """The records lie in an unnamed temporary file, and their places in memory.

    Only sapannot's INFO keys, END and those in `keep` stay: others, such as AC, tell genotypes.
    """

    assembly: Assembly
    kinds = (*map(features.Kind, range(3)), features.Kind.summary)
    private = True

    def __init__(self, context: Context, path: StrPath, name: str, keep: Collection[str]) -> None:
        self._annotators = context.annotators
        self.name, self._scorer, shown = name, context.scorer, display_name(path)
        keys = b"|".join([OUR_KEY, b"END", *(re.escape(key.encode()) for key in keep)])
        self._truncating = array("q")
        with TemporaryDirectory() as folder, TemporaryFile() as sites:
            self.summary = annotate_vcf(context, path, annotated := f"{folder}/annotated.vcf.gz")
            with open_vcf(annotated) as (_, header, chunks, _):
                choices = context.candidates(shown, header.contig_lengths)
                self.assembly = context.assembly(self.summary.assembly or choices[0].assembly.name)
                spelling = with_mitochondrion(self.assembly, header.contig_lengths, shown)
                table, contigs = self._copy(lines_of(chunks), keys, spelling, sites, shown)
            self._text = mmap.mmap(sites.fileno(), 0, access=mmap.ACCESS_READ)
        table = table[np.argsort(table[:, 0], kind="stable")].T.copy()
        self._start, self._end, self._offset, self._highest = table
        self._reach = np.maximum.accumulate(self._end)
        self._truncating = array("q", sorted(self._truncating))
        #: The numbers of the assembly's contigs that have records, by the file's spelling.
        self.contigs = {
            c: n for c in contigs if (n := spelling.contig_number(c.decode("latin-1"))) >= 0
        }
        self._header = self._plain_header(context, header, keys, contigs)
        self.description = f"{len(self._start):,} records of {name}, scored on {self.assembly.name}"

    def _copy(
        self, lines: Iterable[bytes], keys: bytes, assembly: Assembly, sites: IO[bytes], name: str
    ) -> tuple[np.ndarray, list[bytes]]:
        """Each record's start, end, offset in `sites` and highest score, and the contigs."""
        kept = re.compile(rb"(?<![^;])(?:%s)(?:=[^;]*|(?![^;]))" % keys)
        numbers: dict[bytes, int] = {}
        spelled: dict[int, bytes] = {}
        table, offset = array("q"), sites.write(b"\n")
        for line in lines:
            cells = line.rstrip(b"\r").split(b"\t", 8)[:8]
            if cells[0] not in numbers:
                number = assembly.contig_number(cells[0].decode("latin-1"))
                numbers[cells[0]] = number if number >= 0 else len(assembly.contigs) + len(numbers)
                # Records under a second spelling of a contig take the first, so that they sort.
                spelled.setdefault(numbers[cells[0]], cells[0])
            number, position = numbers[cells[0]], int(cells[1])
            if position > _LAST_INDEXED:
                raise DataError(f"{name}: POS {position} is past the limit of {_LAST_INDEXED:,}")
            cells[0], cells[7] = spelled[number], b";".join(kept.findall(cells[7])) or b"."
            end = int(match[1]) if (match := _END.search(cells[7])) else 0
            end = max(end, position, position - 1 + len(cells[3]))
            places = place_of(number, position - 1), place_of(number, end)
            table.extend((*places, offset, _highest(cells[7])))
            if _TRUNCATES.search(cells[7]):
                self._truncating.append(places[0])
            offset += sites.write(b"\t".join(cells).translate(_PRINTABLE) + b"\n")
        sites.flush()
        return np.array(table, np.int64).reshape(-1, 4), list(spelled.values())

    def _plain_header(
        self, context: Context, header: Header, keys: bytes, contigs: list[bytes]
    ) -> bytes:
        """Other lines are dropped, as they may name samples and files."""
        wanted = re.compile(rb"##(FILTER|ALT)=|##INFO=<ID=(%s)," % keys)
        lengths, lines = header.contig_lengths, [b"##fileformat=VCFv4.2"]
        for contig in contigs:
            length = lengths.get(contig.decode("latin-1"))
            lines.append(
                b"##contig=<ID=%s%s>" % (contig, b",length=%d" % length if length else b"")
            )
        lines += [line.rstrip() for line in header.lines if wanted.match(line)]
        plain = Header([*(line + b"\n" for line in lines), COLUMNS_LINE], self.name)
        return plain.annotated(context.keys, context.provenance(Choice(self.assembly, "")))

    def _lines(self, offsets: np.ndarray) -> Iterator[bytes]:
        return (self._text[at : self._text.find(b"\n", at) + 1] for at in map(int, offsets))

    def write(self, path: Path, names: Mapping[int, str] | None = None) -> None:
        """As BGZF, with its index. Contigs keep the file's spelling, unless `names` has theirs."""
        header, lines = self._header, self._lines(self._offset)
        if names:
            new = {old: names[n].encode() for old, n in self.contigs.items() if n in names}
            header = re.sub(
                rb"(?m)(?<=^##contig=<ID=)[^,>]*", lambda m: new.get(m[0], m[0]), header
            )
            cut = (line.partition(b"\t") for line in lines)
            lines = (new.get(contig, contig) + tab + rest for contig, tab, rest in cut)
        with open_annotated(path, write_index=True) as write:
            write(header)
            for chunk in gather_lines(lines, b""):
                write(chunk)

    def truncating(self, segment: Segment) -> int:
        """How many of the records that start in a range have an allele that truncates a protein."""
        low, high = (bisect_left(self._truncating, place) for place in segment.places)
        return high - low

    def worst(self) -> tuple[int, int]:
        """The highest score, or MISSING, and the place of its record."""
        placed = self._start >> CONTIG_SHIFT < len(self.assembly.contigs)
        if not placed.any():
            return MISSING, -1
        row = self._highest[placed].argmax()
        return int(self._highest[row]), int(self._start[row])

    def _records(self, start: int, end: int) -> np.ndarray:
        low, high = self._reach.searchsorted(start, "right"), self._start.searchsorted(end)
        return low + np.flatnonzero(self._end[low:high] > start)

    def alleles(self, start: int, end: int) -> Iterator[Allele]:
        """Those of the records that overlap a range of places."""
        records = self._records(start, end)
        ranges = (map(int, a[records] & LAST_POSITION) for a in (self._start, self._end))
        for line, low, high in zip(self._lines(self._offset[records]), *ranges, strict=True):
            _, _, name, ref, alts, _, passed, info = line.decode(errors="replace").split("\t")
            notes = match[1].split(",") if (match := _NOTES.search(info)) else []
            for at, alt in enumerate(alts.split(",")):
                shares = "shared_codon" in "".join(notes[at : at + 1])
                yield Allele(low, high, name, ref, alt, passed, shares)

    def consequences(self, contig: str, alleles: Sequence[Allele]) -> tuple[list[str], Found]:
        """The name of each allele, and at least one consequence of it."""
        names = [f"{contig}-{one.start + 1}-{one.ref}-{one.alt}" for one in alleles]
        starts = np.array([one.start for one in alleles], np.int64)
        refs, alts = [one.ref for one in alleles], [one.alt for one in alleles]
        given = Genomic(np.arange(len(names)), [contig] * len(names), starts, refs, alts)
        found = given.consequences(self.assembly)[0]
        shares = np.array([one.shares_codon for one in alleles], bool)[found.allele]
        found = found._replace(notes=found.notes | shares * NOTE["shared_codon"])
        return names, Found(found, given.alleles(self.assembly))

    def example(self, place: int | None = None) -> Segment:
        placed = self._start.searchsorted(place_of(len(self.assembly.contigs), 0))
        return super().example(int(self._start[0]) if placed else None)

    def changes(self, segment: Segment) -> int:
        # Only those that start before the range need a look, which keeps a wide one cheap.
        start, end = segment.places
        low, high = self._reach.searchsorted(start, "right"), self._start.searchsorted(start)
        return int((self._end[low:high] > start).sum() + self._start.searchsorted(end) - high)

    def listed(self, segment: Segment) -> Sequence[Table]:
        alleles = list(self.alleles(*segment.places))
        (names, found), rows = self.consequences(segment.name, alleles), np.arange(len(alleles))
        extra = {
            "allele": [f"{one.ref}/{one.alt}" for one in alleles],
            "name": [one.id * (one.id != ".") for one in alleles],
            "filter": [one.filter * (one.filter != ".") for one in alleles],
        }
        table = features.variant_table(
            self.assembly,
            annotate(found, self.assembly, self._scorer, self._annotators),
            np.array([one.start for one in alleles]),
            np.array([one.end for one in alleles]),
            [text.Part(names, rows)],
            {key: [text.Part(labels, rows)] for key, labels in extra.items()},
            [text.Part([quote(name, "") * bool(match_variant(name)) for name in names], rows)],
        )
        return [table]

    def summarised(self, segment: Segment, bins: int, budget: Budget) -> Sequence[Table]:
        budget.pooled += self.changes(segment)
        if budget.pooled > (most := max(MOST_POOLED, len(self._start))):
            raise UsageError(f"a request may pool {most:,} records at most; ask for less")
        rows = self._records(*segment.places)
        pooled = Pooled.of(self._start[rows], self._end[rows], self._highest[rows, None])
        pooled, about = pooled.binned(*segment.places, bins), "the score is the records' highest"
        return features.overview_tables(segment.name, pooled, about, counted=True)
