"""From a VCF to its short list: which alleles stay, who carries them, and in which order."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress, groupby, repeat
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from sapannot.context import Context
from sapannot.files import StrPath
from sapannot.output import text
from sapannot.output.fields import fields
from sapannot.report import inheritance
from sapannot.report.annotated import Values, annotated, failed
from sapannot.report.batches import Receiver
from sapannot.report.calls import Calls, read_calls
from sapannot.report.filters import Frequencies, Panel
from sapannot.report.inheritance import Origin
from sapannot.report.ranking import JUDGED, Tier, Verdict, genes_of, is_assessed, judged, order
from sapannot.report.samples import Carrier, Samples
from sapannot.report.tally import Exit, Tally, columns_of, first_exit
from sapannot.scoring.annotate import Annotations
from sapannot.vcf.byte_scan import slices
from sapannot.vcf.scan import FIXED_COLUMNS, RecordAlleles, Records


class Selection(NamedTuple):
    """What the user asks for. With `everything`, alleles that would leave go last instead."""

    samples: Sequence[str] = ()
    ped: StrPath | None = None
    genes: Sequence[str] = ()
    frequency_keys: Sequence[str] = ()
    max_frequency: float = 0.01
    everything: bool = False


class _Entry(NamedTuple):
    """`cells` are the values that no other allele affects, with NUL between them."""

    exit: Exit | None
    verdict: Verdict
    order: tuple[float, float]
    genes: Sequence[str]
    carriers: Sequence[Carrier]
    cells: str


class _Candidate(NamedTuple):
    """An ALT, from 1, of a chunk's `record`. `row` has its text for each key, and `values` only
    those that the list itself reads."""

    record: int
    alt: int
    row: tuple[str, ...]
    values: Values
    verdict: Verdict


def _given(columns: Sequence[str], texts: Sequence[str]) -> Values:
    return dict(compress(zip(columns, texts, strict=True), texts))


@lru_cache(1 << 14)
def _verdict(columns: tuple[str, ...], texts: tuple[str, ...]) -> Verdict | None:
    return judged(values) if is_assessed(values := _given(columns, texts)) else None


class ShortList:
    """`rows` gives the cells of `columns`, and `tally` counts what stayed and what left."""

    def __init__(self, context: Context, path: StrPath, selection: Selection) -> None:
        self.selection, self._entries = selection, list[_Entry]()
        self._context = context
        with annotated(context, path, Receiver(self._count, self._add)) as vcf:
            self.name, self.choice, self.summary = vcf.name, vcf.choice, vcf.summary
            self.samples = Samples(vcf.header, selection.samples, selection.ped, vcf.name)
            self.panel = Panel(selection.genes, vcf.choice.assembly) if selection.genes else None
            self.frequencies = Frequencies(
                selection.frequency_keys, context.keys, vcf.header.numbers
            )
            self.tally = Tally(self.panel.unknown if self.panel else ())
            own = [*self.samples.columns, *["frequency"] * bool(selection.frequency_keys)]
            self.columns = columns_of(context.keys, own)
            made = [
                "",
                *(key.column for key in context.keys),
                "variant",
                "frequency" * bool(selection.frequency_keys),
            ]
            made += ["id", "quality", "filter", *self.samples.call_columns]
            at = {column: index for index, column in enumerate(made)}
            #: Puts the cells of a row, as `_consider` makes them, into the order of `columns`.
            self._arranged = itemgetter(*(at.get(column, 0) for column in self.columns))
            for _ in vcf.batches:
                pass
        self.frequencies.check(self.name)
        self._find_compounds()
        self._entries.sort(key=self._place)

    def _count(self, records: Records) -> None:
        self.tally.count_structural(records.text)

    def _candidates(self, scored: Annotations, alts: RecordAlleles) -> Iterator[_Candidate]:
        """Most alleles near an exon change no protein, and are only counted."""
        found = fields(scored, self.choice.assembly, self._context.features)
        columns = [key.column for key in self._context.keys]
        judging = tuple(column for column in JUDGED if column in columns)
        texts = (text.column(found[columns.index(column)]) for column in judging)
        verdicts = list(map(_verdict, repeat(judging), zip(*texts, strict=True)))
        tiers = np.array([verdict.tier if verdict else 0 for verdict in verdicts])
        silent = (tiers == Tier.no_protein_change) & (not self.selection.everything)
        self.tally.left[Exit.no_protein_change] += int(silent.sum())
        if not len(chosen := np.flatnonzero((tiers > 0) & ~silent)):
            return
        table = dict(zip(columns, map(text.column, text.taken(found, chosen)), strict=True))
        read = [
            name for name in ("gene", "other", "loeuf", *self.frequencies.columns) if name in table
        ]
        alleles = scored.alleles[chosen]
        yield from map(
            _Candidate,
            alts.record[alleles].tolist(),
            (alts.number[alleles] + 1).tolist(),
            zip(*table.values(), strict=True),
            map(_given, repeat(read), zip(*map(table.get, read), strict=True)),
            filter(None, map(verdicts.__getitem__, chosen.tolist())),
        )

    def _add(self, scored: Annotations, alts: RecordAlleles) -> None:
        by_record = groupby(self._candidates(scored, alts), itemgetter(0))
        found, source = {record: list(own) for record, own in by_record}, alts.source
        lines = slices(source.text, source.starts[list(found)], source.ends[list(found)])
        records = [bytes(line).rstrip(b"\r").split(b"\t", FIXED_COLUMNS) for line in lines]
        samples = len(self.samples.names)
        every = read_calls(records, samples, self.name) if samples and records else repeat(None)
        for cells, own, calls in zip(records, found.values(), every, strict=False):
            fixed = b"\t".join(cells[:FIXED_COLUMNS]).decode(errors="replace").replace("\0", "?")
            for candidate in own:
                self._consider(fixed.split("\t"), candidate, calls)

    def _consider(self, fixed: list[str], candidate: _Candidate, calls: Calls | None) -> None:
        contig, position, name, ref, alt_column, quality, passed, info = fixed
        (_, alt, row, values, verdict), alts, selection = (
            candidate,
            alt_column.split(","),
            self.selection,
        )
        genes, frequency = genes_of(values), None
        if selection.frequency_keys:
            frequency = self.frequencies(values, info, alt, len(alts))
        common = frequency is not None and frequency > selection.max_frequency
        chromosome = self.samples.people and inheritance.chromosome(
            self.choice.assembly, contig, int(position)
        )
        carriers = self.samples.carriers(calls, alt, chromosome or "")
        leaves = first_exit(verdict.tier, carriers is not None, not failed(passed))
        # A known variant outside the exons may have no gene, and so no panel can rule it out.
        if not leaves and self.panel and genes and self.panel.genes.isdisjoint(genes):
            leaves = Exit.outside_panel
        if not leaves and common and verdict.tier != Tier.known_pathogenic:
            leaves = Exit.common
        self.tally.count(leaves, verdict.tier)
        if carriers is None or (leaves and not selection.everything):
            return
        if common:
            verdict = verdict._replace(reason=f"{verdict.reason}; frequency {frequency:g}")
        variant, shown = (
            f"{contig}-{position}-{ref}-{alts[alt - 1]}",
            f"{frequency:g}" if frequency is not None else "",
        )
        given = ["" if cell == "." else cell for cell in (name, quality, passed)]
        cells = "\0".join(
            self._arranged(["", *row, variant, shown, *given, *self.samples.cells(carriers)])
        )
        kept = carriers if self.samples.people else ()
        self._entries.append(_Entry(leaves, verdict, order(verdict, values), genes, kept, cells))

    def _find_compounds(self) -> None:
        """Among the alleles that stay and are not known to be benign."""
        genes: dict[tuple[int, str], Counter[Origin]] = defaultdict(Counter)
        halves = [
            (carrier, carrier.origin, genes[carrier.sample, gene])
            for entry in self._entries
            if not entry.exit and entry.verdict.tier != Tier.known_benign
            for carrier in entry.carriers
            if carrier.origin
            for gene in entry.genes
        ]
        for _, origin, gene in halves:
            gene[origin] += 1
        for carrier, origin, gene in halves:
            if (mode := inheritance.compound(origin, gene)) and mode not in carrier.modes:
                carrier.modes.append(mode)

    @staticmethod
    def _place(entry: _Entry) -> tuple[object, ...]:
        modes = [mode for carrier in entry.carriers for mode in carrier.modes]
        fit = min((mode.startswith("possible") for mode in modes), default=2)
        return entry.exit is not None, entry.verdict.tier, fit, entry.order

    def __len__(self) -> int:
        return len(self._entries)

    def rows(self) -> Iterator[list[str]]:
        """Missing values are empty."""
        rank, tier, reason = map(self.columns.index, ("rank", "tier", "reason"))
        modes = self.columns.index("inheritance") if self.samples.people else None
        for number, entry in enumerate(self._entries, 1):
            cells, why = entry.cells.split("\0"), [entry.verdict.reason]
            if modes is not None and any(carrier.modes for carrier in entry.carriers):
                cells[modes] = ",".join("|".join(one.modes) or "." for one in entry.carriers)
                why += dict.fromkeys(said for one in entry.carriers for said in one.in_words())
            if entry.exit and entry.exit != Exit.no_protein_change:
                why.append(f"left out without --all: {entry.exit.value}")
            cells[rank], cells[tier] = str(number), str(entry.verdict.tier.value)
            cells[reason] = "; ".join(why)
            yield cells
