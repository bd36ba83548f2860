"""The records of a chunk of VCF as arrays: their lines, contigs, positions and alleles."""

import numpy as np

from sapannot.arrays import expand_ranges, in_blocks, objects, run_starts
from sapannot.chunks import Chunk, text_of
from sapannot.consequence.alleles import Alleles
from sapannot.consequence.locate import REPEAT_BASES
from sapannot.errors import LineError
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import BASE_CODES, NO_BASE
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION, Ranges
from sapannot.vcf.byte_scan import (
    RETURN,
    TAB,
    column_of_integers,
    integers,
    rows_at,
    scan,
    slices,
    words,
)

FIXED_COLUMNS = 8
# Bytes enough for `chr10`, nine digits and their tabs.
_OPENING = 16
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


class Records:
    """The records of a chunk. `starts` and `ends` are those of its lines, less blank ones, and
    `our_keys` the offsets of all that starts as sapannot's keys do.

    `columns` is the number that the header names.
    """

    def __init__(self, chunk: Chunk, columns: int) -> None:
        self.chunk, self.text = chunk, text_of(chunk)
        self.bytes = np.frombuffer(self.text, np.uint8)
        self.columns = columns
        self.ends, self.tabs, self.our_keys = scan(self.text, b"SAP_")
        self.starts = np.empty_like(self.ends)
        self.starts[:1] = 0
        np.add(self.ends[:-1], 1, out=self.starts[1:])
        self.line_count = len(self.ends)
        #: The (start, end) of each blank line, and the line of each record if there are any.
        self.blanks: list[tuple[int, int]] = []
        self._lines: np.ndarray | None = None
        self._check_columns()
        #: POS of each record, 1-based.
        self.positions: np.ndarray
        self._after_position, self.positions, wrong, changed = in_blocks(
            self._openings, self.starts
        )
        self._check_positions(wrong)
        #: The first record of each run on one contig, and its name. A contig may have several runs.
        self.run_starts = np.flatnonzero(changed)
        first = self.starts[self.run_starts]
        self.run_contigs = self.strings(first, self.tabs.following(first, 1)[0])

    def __len__(self) -> int:
        return len(self.starts)

    def _error(self, record: int, cause: str) -> LineError:
        return LineError(int(record if self._lines is None else self._lines[record]), cause)

    def _check_columns(self) -> None:
        (before,) = in_blocks(lambda ends: [self.tabs.before(ends)], self.ends)
        self.tab_counts = np.ediff1d(before, to_begin=before[:1])
        short = np.flatnonzero(self.tab_counts < self.columns - 1)
        for line in short.tolist():
            start, end = int(self.starts[line]), int(self.ends[line]) + 1
            if not (text := bytes(self.text[start:end])).isspace():
                raise LineError(line, self._why_short(text))
            self.blanks.append((start, end))
        if self.blanks:
            self._lines = np.delete(np.arange(self.line_count), short)
            self.starts, self.ends = self.starts[self._lines], self.ends[self._lines]
            self.tab_counts = self.tab_counts[self._lines]

    def _why_short(self, line: bytes) -> str:
        if line.startswith(b"#"):
            return "a header line among the records; join VCFs with `bcftools concat`"
        count = line.count(b"\t") + 1
        spaces = count < FIXED_COLUMNS <= len(line.split())
        hint = "; columns must be separated by tabs, not spaces" if spaces else ""
        return f"{count} of the header's {self.columns} columns{hint}"

    def _openings(self, starts: np.ndarray) -> tuple[np.ndarray, ...]:
        """Of each line: its second tab, POS, whether that is no number, and whether CHROM may
        differ from that of the line before."""
        if not len(starts):
            return (starts,) * 4
        # Nearly always all lines have the first one's CHROM, and as many digits.
        first, second = (int(tab[0] - starts[0]) for tab in self.tabs.following(starts[:1], 2))
        if first < 8 and second < _OPENING and starts[-1] + _OPENING <= len(self.bytes):
            rows = rows_at(self.bytes, starts, _OPENING)
            name = rows.view("<u8")[:, 0] & _LOW_BYTES[first + 1]
            positions, wrong = column_of_integers(rows, first + 1, second)
            if not (wrong | (name != name[0]) | (rows[:, second] != TAB)).any():
                changed = np.zeros(len(starts), bool)
                changed[0] = True
                return starts + second, positions, wrong, changed
        tab, ends = self.tabs.following(starts, 2)
        return ends, *integers(self.bytes, ends, ends - tab - 1), self._new_contigs(starts, tab)

    def _check_positions(self, wrong: np.ndarray) -> None:
        for record in np.flatnonzero(wrong).tolist():
            opening = str(self.text[self.starts[record] : self._after_position[record]], "latin-1")
            if opening.startswith("#"):
                raise self._error(record, self._why_short(b"#"))
            value = opening.partition("\t")[2]
            raise self._error(record, f"POS {value[:30]!r} is not a number")

    def _new_contigs(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        width, text = ends - starts, words(self.bytes)
        changed = width >= 64
        for at in range(0, min(width.max() + 1, 64), 8):
            word = text[np.minimum(starts + at, ends)]
            changed |= run_starts(word & _LOW_BYTES.take(width - at, mode="clip"))
        return changed

    def strings(self, starts: np.ndarray, ends: np.ndarray) -> list[str]:
        """Some ranges, each within a line."""
        joined = b"\n".join([*slices(self.text, starts, ends), b""])
        return joined.decode("latin-1").split("\n")[:-1]

    @property
    def run_lengths(self) -> np.ndarray:
        return np.diff(self.run_starts, append=len(self))

    def ref_and_alt_starts(self) -> list[np.ndarray]:
        """Where the REF and the ALT of each record start."""
        tabs = in_blocks(lambda at: self.tabs.following(at + 1, 2), self._after_position)
        return [tab + 1 for tab in tabs]

    def info_bounds(self, records: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the INFO of some records starts and ends."""
        tab = self.tabs.nth(self._after_position[records] + 1, 5)
        end = self.ends[records] - (self.bytes[self.ends[records] - 1] == RETURN)
        followed = self.tab_counts[records] >= FIXED_COLUMNS
        end[followed] = self.tabs.following(tab[followed] + 1, 1)[0]
        return tab + 1, end

    def failed(self, records: np.ndarray) -> np.ndarray:
        """Whether the FILTER of some records is other than PASS or missing."""
        start, end = self.tabs.following(self._after_position[records] + 1, 5)[-2:]
        word = words(self.bytes)[end - 8] >> np.uint64(32)
        passed = (end - start == 5) & (word == int.from_bytes(b"PASS", "little"))
        return ~passed & ((end - start != 2) | (self.bytes[start + 1] != ord(".")))

    def _places(self, assembly: Assembly) -> np.ndarray:
        numbers = {name: assembly.contig_number(name) for name in set(self.run_contigs)}
        contigs = np.array([numbers[name] for name in self.run_contigs], np.int64) << CONTIG_SHIFT
        places = np.minimum(self.positions, LAST_POSITION)
        places += contigs[0] - 1 if len(numbers) == 1 else np.repeat(contigs - 1, self.run_lengths)
        return places

    def every_allele(self, assembly: Assembly) -> "RecordAlleles":
        """Those of all records on the assembly's contigs."""
        known = np.flatnonzero((places := self._places(assembly)) >= -1)
        ref, alt, end = self.tabs.following(self._after_position[known] + 1, 3)
        return RecordAlleles(self, known, places[known], ref + 1, alt + 1, end)

    def alleles(self, assembly: Assembly, also: Ranges | None = None) -> "RecordAlleles":
        """The alleles of the records that come near an exon, or near the places `also`."""

        def widened(
            rows: np.ndarray, start: np.ndarray, end: np.ndarray, by: int = 0
        ) -> np.ndarray:
            if not also or not len(
                more := Ranges(also.start - by, also.end + by).touch(start, end)
            ):
                return rows
            either = np.zeros(len(start), bool)
            either[rows] = either[more] = True
            return np.flatnonzero(either)

        places = self._places(assembly)
        # No allele is longer than the rest of its line, which spares finding it in most records.
        longest = int((self.ends - self._after_position).max(initial=0))
        near = assembly.mapper.near_points(places, 2 * longest + REPEAT_BASES)
        near = widened(near, places, places, 2 * longest + REPEAT_BASES + 1)
        ref, alt, end = self.tabs.following(self._after_position[near] + 1, 3)
        places, reach = places[near], np.where(end - ref > 4, 2 * (end - ref) + REPEAT_BASES, 0)
        low, high = places - reach, places + reach + 1
        keep = widened(assembly.mapper.near(low, high), low, high)
        return RecordAlleles(
            self, near[keep], places[keep], ref[keep] + 1, alt[keep] + 1, end[keep]
        )


class RecordAlleles:
    """A row for each ALT of some records: its `record`, its `number` among the record's `count`
    ALTs from 0, the allele itself, and whether the record is `simple`: all of single letters."""

    def __init__(
        self,
        source: Records,
        records: np.ndarray,
        places: np.ndarray,
        ref: np.ndarray,
        alt: np.ndarray,
        end: np.ndarray,
    ) -> None:
        self.source, self._bounds = source, (ref, alt, end)
        # Single bases with commas between them, the usual case, need no Python.
        width, data = end - alt, source.bytes
        old = BASE_CODES.take(data.take(ref))
        simple = (alt - ref == 2) & (width & 1 == 1) & (width <= 5) & (old != NO_BASE)
        for comma in range(1, min(width.max(initial=0), 5), 2):
            simple &= (width <= comma) | (data[alt + comma] == ord(","))
        counts = (width + 1) // 2
        rest = np.flatnonzero(~simple)
        fields = source.strings(alt[rest], end[rest])
        alts = ",".join([*fields, ""]).split(",")[:-1]
        several = len(alts) > len(fields)
        counts[rest] = [field.count(",") + 1 for field in fields] if several else 1
        self._owner, self.number = owner, _ = expand_ranges(0 * counts, counts)
        self.record, self.count, old = records[owner], counts[owner], old[owner]
        new = BASE_CODES.take(data.take(alt[owner] + 2 * self.number, mode="clip"))
        old[(old == new) | (new == NO_BASE)] = NO_BASE
        refs = objects(source.strings(ref[rest], alt[rest] - 1)).repeat(counts[rest]).tolist()
        self.simple = simple[owner]
        rows, places = np.flatnonzero(~self.simple), places[owner]
        if not (all(refs) and all(alts)):
            # VCF has no empty allele, so one is read as symbolic.
            alts = [new if old and new else "*" for old, new in zip(refs, alts, strict=True)]
        parsed = Alleles.of(places[rows], refs, alts)
        places[rows], old[rows], new[rows] = parsed[:3]
        self.alleles = Alleles(places, old, new, parsed.longer_as(rows))

    def sites(self, rows: np.ndarray) -> list[list[str]]:
        """CHROM, POS, REF and ALT of some rows, as the file has them."""
        source, records = self.source, self.record[rows]
        # A record's ALTs are split once, however many of them are asked for.
        first = run_starts(records)
        ref, alt, end = (bound[self._owner[rows[first]]] for bound in self._bounds)
        refs = source.strings(ref, alt - 1)
        alts = [field.split(",") for field in source.strings(alt, end)]
        owners = (np.cumsum(first) - 1).tolist()
        runs = source.run_starts.searchsorted(records, "right") - 1
        return [
            [source.run_contigs[run] for run in runs.tolist()],
            list(map(str, source.positions[records].tolist())),
            [refs[owner] for owner in owners],
            [alts[owner][at] for owner, at in zip(owners, self.number[rows].tolist(), strict=True)],
        ]
