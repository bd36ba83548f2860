"""Keeps an annotated VCF in an unnamed file, with nothing left that tells of its samples."""

import mmap
import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import numpy as np

from sapannot.chunks import gather_lines
from sapannot.context import Context
from sapannot.errors import DataError
from sapannot.genes.places import CONTIG_SHIFT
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
_END = re.compile(rb";END=(\d{1,9})")
_AFTER_GT = re.compile(rb":[^\t]*")
# A set of ALTs has a bit for each by its number in GT. The last bit stands for all further ones.
_LAST_BIT = 62
_EVERY_ALT = (1 << _LAST_BIT + 1) - 2
# `alts` are those that some sample has in a call that passed, and `highest_called` is of these.
_RECORD = np.dtype([
    ("start", np.int64), ("end", np.int64), ("offset", np.int64), ("alts", np.int64),
    ("highest", np.int16), ("highest_called", np.int16), ("truncates", bool),
])  # fmt: skip
_UNSCORED = MISSING, MISSING, False


def holds(alts: int, alt: int) -> bool:
    return bool(alts >> min(alt, _LAST_BIT) & 1)


def _alts_of(calls: Calls) -> int:
    """Without GT, any ALT may be carried."""
    if calls.genotypes is None:
        return _EVERY_ALT
    numbers = set(calls.genotypes[:, :-1].ravel().tolist())
    return sum({1 << min(number, _LAST_BIT) for number in numbers if number > 0})


def _carried(records: list[list[bytes]], vcf: Annotated) -> list[int]:
    """The set of ALTs that some sample has, for each record."""
    if not vcf.header.samples:
        return [_EVERY_ALT] * len(records)
    # Without the other FORMAT values most records read alike, and each text is parsed once.
    texts = [_AFTER_GT.sub(b"", one[8]) if one[8][:3] == b"GT:" else one[8] for one in records]
    first = dict(zip(reversed(texts), reversed(records), strict=True))
    distinct = [[*cells[:8], text] for text, cells in first.items()]
    calls = read_calls(distinct, vcf.header.samples, vcf.name)
    alts = dict(zip(first, map(_alts_of, calls), strict=True))
    return [alts[text] for text in texts]


@cache
def _truncates(effects: str) -> bool:
    return set(effects.split("|")) <= TRUNCATING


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
        self._kept = re.compile(rb";(?:%s)(?:=[^;]*|(?![^;]))" % keys)
        self._read_info, self.ranking = InfoReader(context.keys), Ranking()
        self._numbers: dict[bytes, int] = {}
        self._spelled: dict[int, bytes] = {}
        with TemporaryFile() as sites:
            # An empty file cannot be mapped.
            sites.write(b"\n")
            batches = [self._store(lines, vcf, sites) for lines in vcf.batches]
            self._text = mapped(sites)
        table = np.concatenate([np.empty(0, _RECORD), *batches])
        del batches
        table = table[np.argsort(table["start"], kind="stable")]
        called, places = table["alts"] != 0, ("start", "end", "offset")
        self.called = Index(*(table[name][called] for name in (*places, "alts", "highest_called")))
        self.every = Index._make([
            *(table[name].copy() for name in places),
            np.broadcast_to(_EVERY_ALT, len(table)),
            table["highest"].copy(),
        ])  # fmt: skip
        #: Where the records start that have a called allele that truncates a protein.
        self.truncating = table["start"][table["truncates"]]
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

    def _store(self, lines: list[bytes], vcf: Annotated, sites: IO[bytes]) -> np.ndarray:
        """Writes what is kept of some lines, ranks their alleles, and gives a _RECORD for each."""
        self.ranking.tally.count_structural(b"\n".join(lines))
        records = [line.split(b"\t", 8) for line in lines]
        offset, kept, rows = sites.tell(), [], []
        for cells, carried in zip(records, _carried(records, vcf), strict=True):
            number, position = self._contig(cells[0], vcf), int(cells[1])
            if position > _LAST_INDEXED:
                raise DataError(
                    f"{vcf.name}: POS {position} is past the limit of {_LAST_INDEXED:,}"
                )
            info = b"".join(self._kept.findall(b";" + cells[7]))
            cells[0], cells[7] = self._spelled[number], info[1:] or b"."
            # A telomere has POS 0, and is shown on the first base.
            start = position - 1 if position else 0
            end = start + (len(cells[3]) or 1)
            if stated := _END.search(info):
                end = max(end, int(stated[1]))
            passed = not failed(cells[6].decode("latin-1"))
            scores = self._rank(cells, offset, carried, passed) if b"SAP_" in info else _UNSCORED
            origin = number << CONTIG_SHIFT
            rows.append((origin + start, origin + end, offset, carried * passed, *scores))
            kept.append(line := b"\t".join(cells[:8]) + b"\n")
            offset += len(line)
        sites.write(b"".join(kept).translate(_PRINTABLE))
        return np.array(rows, _RECORD)

    def _rank(
        self, cells: list[bytes], offset: int, carried: int, passed: bool
    ) -> tuple[int, int, bool]:
        """Adds a record's alleles to the ranking, and gives the last fields of its _RECORD."""
        highest, highest_called, truncates = _UNSCORED
        alleles = self._read_info(cells[7].decode(errors="replace"), cells[4].count(b",") + 1)
        for alt, values in enumerate(alleles, 1):
            score = round(float(values["score_max"]) * SCALE) if "score_max" in values else MISSING
            highest, is_carried = max(highest, score), holds(carried, alt)
            if passed and is_carried:
                highest_called = max(highest_called, score)
                truncates |= _truncates(values.get("effect", ""))
            if is_assessed(values):
                self.ranking.add(offset, alt, values, is_carried, passed)
        return highest, highest_called, truncates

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
        """The values of each ALT of a record, with its `variant`, `pos`, `ref` and `alt`."""
        line = self._line(offset)[:-1].decode(errors="replace")
        contig, position, name, ref, column, quality, passed, info = line.split("\t")
        ref, fixed = ref.upper(), {"pos": position, **fixed_values(name, quality, passed)}
        # A symbolic allele or a breakend holds a name, which keeps its case.
        alts = [alt.upper() if alt.isalpha() else alt for alt in column.split(",")]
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
