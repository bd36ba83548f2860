"""Keeps an annotated VCF in an unnamed file, with nothing left that tells of its samples."""

import mmap
import re
from array import array
from collections.abc import Collection, Iterator, Mapping
from itertools import repeat
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import numpy as np

from sapannot.chunks import gather_lines
from sapannot.context import Context
from sapannot.errors import DataError
from sapannot.genes.places import place_of
from sapannot.report.annotated import Annotated, InfoReader, Values, failed, fixed_values
from sapannot.report.calls import Calls, read_calls
from sapannot.report.ranking import is_assessed
from sapannot.scoring.annotate import MISSING
from sapannot.scoring.calibration import SCALE
from sapannot.server.ranked import Ranking
from sapannot.tracks.wording import TRUNCATING
from sapannot.vcf.header import COLUMNS_LINE, Header

# A .tbi index reaches no further.
_LAST_INDEXED = 1 << 29
_PRINTABLE = bytes(b if b in b"\t\n" or 32 <= b != 127 else ord("?") for b in range(256))
_END = re.compile(rb"(?:^|;)END=(\d{1,9})")
# A set of ALTs has a bit for each by its number in GT. The last bit stands for all further ones.
_LAST_BIT = 62
_EVERY_ALT = (1 << _LAST_BIT + 1) - 2


def holds(alts: int, alt: int) -> bool:
    return bool(alts >> min(alt, _LAST_BIT) & 1)


def _carried(calls: Calls | None) -> int:
    """Without GT, any ALT may be."""
    if calls is None or calls.genotypes is None:
        return _EVERY_ALT
    numbers = set(calls.genotypes[:, :-1].ravel().tolist())
    return sum({1 << min(number, _LAST_BIT) for number in numbers if number > 0})


def mapped(file: IO[bytes]) -> mmap.mmap:
    """The bytes of a file, which stay once it is closed."""
    file.flush()
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


class Index(NamedTuple):
    """For each record in order: its places, its offset in the text, the set of ALTs that count, and
    their highest score."""

    start: np.ndarray
    end: np.ndarray
    offset: np.ndarray
    alts: np.ndarray
    highest: np.ndarray


class StoredVcf:
    """Only sapannot's INFO keys, END and those in `keep` stay: others, such as AC, tell genotypes.

    `every` indexes all alleles, and `called` those that some sample has in a call that passed.
    """

    def __init__(self, context: Context, vcf: Annotated, keep: Collection[str]) -> None:
        names = [*(key.info for key in context.keys), "END", *keep]
        keys = b"|".join(re.escape(name.encode()) for name in names)
        self._kept = re.compile(rb"(?<![^;])(?:%s)(?:=[^;]*|(?![^;]))" % keys)
        self._read_info, self.ranking = InfoReader(context.keys), Ranking()
        self._numbers: dict[bytes, int] = {}
        self._spelled: dict[int, bytes] = {}
        self._table, truncating = array("q"), array("q")
        with TemporaryFile() as sites:
            offset = sites.write(b"\n")
            for lines in vcf.batches:
                records, samples = [line.split(b"\t", 8) for line in lines], vcf.header.samples
                every = read_calls(records, samples, vcf.name) if samples else repeat(None)
                self.ranking.tally.count_structural(b"\n".join(lines))
                for cells, calls in zip(records, every, strict=False):
                    line = self._add(cells[:8], _carried(calls), offset, vcf, truncating)
                    offset += sites.write(line)
            self._text = mapped(sites)
        table = np.array(self._table, np.int64).reshape(-1, 6)
        del self._table
        start, end, offsets, highest, alts, highest_called = table[
            np.argsort(table[:, 0], kind="stable")
        ].T
        columns = start, end, offsets, alts, highest_called
        self.called = Index(*(column[alts != 0] for column in columns))
        every_alt = np.broadcast_to(_EVERY_ALT, len(start))
        self.every = Index(start.copy(), end.copy(), offsets.copy(), every_alt, highest.copy())
        #: Where the records start that have a called allele that truncates a protein.
        self.truncating = np.sort(truncating)
        self.ranking.finish()
        known = len(vcf.choice.assembly.contigs)
        #: The numbers of the assembly's contigs that have records, by the file's spelling.
        self.contigs = {name: number for number, name in self._spelled.items() if number < known}
        self.provenance = context.provenance(vcf.choice)
        self._header = self._plain_header(vcf, keys).annotated(context.keys, self.provenance)

    def _contig(self, name: bytes, vcf: Annotated) -> int:
        if name not in self._numbers:
            assembly = vcf.choice.assembly
            number = assembly.contig_number(name.decode("latin-1"))
            self._numbers[name] = (
                number if number >= 0 else len(assembly.contigs) + len(self._numbers)
            )
            # Records under a second spelling of a contig take the first, so that they sort.
            self._spelled.setdefault(self._numbers[name], name)
        return self._numbers[name]

    def _add(
        self, cells: list[bytes], carried: int, offset: int, vcf: Annotated, truncating: array
    ) -> bytes:
        """Indexes and ranks a record, and gives its line."""
        number, position = self._contig(cells[0], vcf), int(cells[1])
        if position > _LAST_INDEXED:
            raise DataError(f"{vcf.name}: POS {position} is past the limit of {_LAST_INDEXED:,}")
        cells[0], cells[7] = self._spelled[number], b";".join(self._kept.findall(cells[7])) or b"."
        end = int(match[1]) if (match := _END.search(cells[7])) else 0
        end = max(end, position, position - 1 + len(cells[3]))
        start, passed = place_of(number, position - 1), not failed(cells[6].decode("latin-1"))
        line, highest, highest_called = b"\t".join(cells).translate(_PRINTABLE), MISSING, MISSING
        if b"SAP_" in cells[7]:
            info, count = cells[7].translate(_PRINTABLE), cells[4].count(b",") + 1
            alleles = self._read_info(info.decode(errors="replace"), count)
            truncates = False
            for alt, values in enumerate(alleles, 1):
                score = (
                    round(float(values["score_max"]) * SCALE) if "score_max" in values else MISSING
                )
                highest = max(highest, score)
                if passed and holds(carried, alt):
                    highest_called = max(highest_called, score)
                    truncates |= {*values.get("effect", "").split("|")} <= TRUNCATING
                if is_assessed(values):
                    self.ranking.add(offset, alt, values, holds(carried, alt), passed)
            if truncates:
                truncating.append(start)
        called = carried * passed
        self._table.extend((start, place_of(number, end), offset, highest, called, highest_called))
        return line + b"\n"

    def _plain_header(self, vcf: Annotated, keys: bytes) -> Header:
        """Other lines are dropped, as they may name samples and files."""
        wanted = re.compile(rb"##(FILTER|ALT)=|##INFO=<ID=(%s)," % keys)
        lengths, lines = vcf.header.contig_lengths, [b"##fileformat=VCFv4.2"]
        for contig in self._spelled.values():
            length = lengths.get(contig.decode("latin-1"))
            lines.append(
                b"##contig=<ID=%s%s>" % (contig, b",length=%d" % length if length else b"")
            )
        lines += [line.rstrip() for line in vcf.header.lines if wanted.match(line)]
        return Header([*(line + b"\n" for line in lines), COLUMNS_LINE], vcf.name)

    def _line(self, offset: int) -> bytes:
        return self._text[offset : self._text.find(b"\n", offset) + 1]

    def alleles(self, offset: int) -> list[Values]:
        """The values of each ALT of a record, with its `variant`, `ref` and `alt`."""
        line = self._line(offset)[:-1].decode(errors="replace")
        contig, position, name, ref, column, quality, passed, info = line.split("\t")
        alts, fixed = column.split(","), fixed_values(name, quality, passed)
        return [
            {"variant": f"{contig}-{position}-{ref}-{alt}", "ref": ref, "alt": alt, **own, **fixed}
            for alt, own in zip(alts, self._read_info(info, len(alts)), strict=True)
        ]

    def text(self, names: Mapping[int, str] | None = None) -> Iterator[bytes]:
        """The sorted VCF. Contigs keep the file's spelling, unless `names` has theirs."""
        header, lines = self._header, (self._line(int(at)) for at in self.every.offset)
        if names:
            new = {old: names[n].encode() for old, n in self.contigs.items() if n in names}
            header = re.sub(
                rb"(?m)(?<=^##contig=<ID=)[^,>]*", lambda m: new.get(m[0], m[0]), header
            )
            cut = (line.partition(b"\t") for line in lines)
            lines = (new.get(contig, contig) + tab + rest for contig, tab, rest in cut)
        yield header
        yield from gather_lines(lines, b"")
