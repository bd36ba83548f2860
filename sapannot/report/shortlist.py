"""From a VCF to its short list: which alleles stay, who carries them, and in which order."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, repeat
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from sapannot.context import Context
from sapannot.files import StrPath
from sapannot.output.fields import fields
from sapannot.report import inheritance
from sapannot.report.annotated import annotated, failed
from sapannot.report.batches import Receiver
from sapannot.report.calls import Calls, read_calls
from sapannot.report.candidates import Candidate, candidates
from sapannot.report.filters import Frequencies, Panel
from sapannot.report.inheritance import Origin
from sapannot.report.ranking import Tier, Verdict, genes_of, order
from sapannot.report.samples import Carrier, Samples
from sapannot.report.tally import Exit, Tally, columns_of, first_exit
from sapannot.scoring.annotate import Annotations
from sapannot.vcf.byte_scan import slices
from sapannot.vcf.scan import FIXED_COLUMNS, RecordAlleles, Records

_OWN_CELLS = ("variant", "id", "quality", "filter")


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
            self._arranged = self._arrangement()
            for _ in vcf.batches:
                pass
        self.frequencies.check(self.name)
        self._find_compounds()
        self._entries.sort(key=self._place)

    def _arrangement(self) -> Callable[[Sequence[str]], Sequence[str]]:
        """From the cells that `_consider` makes to those of `columns`. The first is empty."""
        made = ["", *(key.column for key in self._context.keys), *_OWN_CELLS]
        made += ["frequency"] * bool(self.selection.frequency_keys) + self.samples.call_columns
        at = {column: index for index, column in enumerate(made)}
        return itemgetter(*(at.get(column, 0) for column in self.columns))

    def _count(self, records: Records) -> None:
        self.tally.count_structural(records.text)

    def _add(self, scored: Annotations, alts: RecordAlleles) -> None:
        context, source = self._context, alts.source
        columns = [key.column for key in context.keys]
        every = dict(
            zip(columns, fields(scored, self.choice.assembly, context.features), strict=True)
        )
        wanted = ["gene", "other", "loeuf", *self.frequencies.columns]
        found, silent = candidates(every, wanted, self.selection.everything)
        self.tally.left[Exit.no_protein_change] += silent
        if not found:
            return
        alleles = scored.alleles[[one.index_in_batch for one in found]]
        numbers, counts = np.unique(alts.record[alleles], return_counts=True)
        lines = slices(source.text, source.starts[numbers], source.ends[numbers])
        records = [bytes(line).rstrip(b"\r").split(b"\t", FIXED_COLUMNS) for line in lines]
        samples, left = (
            len(self.samples.names),
            zip(found, alts.number[alleles].tolist(), strict=True),
        )
        calls = read_calls(records, samples, self.name) if samples else repeat(None)
        for cells, count, own in zip(records, counts.tolist(), calls, strict=False):
            fixed = b"\t".join(cells[:FIXED_COLUMNS]).decode(errors="replace").replace("\0", "?")
            for candidate, number in islice(left, count):
                self._consider(fixed.split("\t"), number + 1, candidate, own)

    def _consider(
        self, fixed: list[str], alt: int, candidate: Candidate, calls: Calls | None
    ) -> None:
        """ALTs count from 1."""
        contig, position, name, ref, alt_column, quality, passed, info = fixed
        _, verdict, row, values = candidate
        alts, selection, genes, frequency = (
            alt_column.split(","),
            self.selection,
            genes_of(values),
            None,
        )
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
        made = ["", *row, f"{contig}-{position}-{ref}-{alts[alt - 1]}"]
        made += ["" if cell == "." else cell for cell in (name, quality, passed)]
        if selection.frequency_keys:
            made.append("" if frequency is None else f"{frequency:g}")
        cells = "\0".join(self._arranged([*made, *self.samples.cells(carriers)]))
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
        modes = [mode.startswith("possible") for one in entry.carriers for mode in one.modes]
        fit = min(modes) if modes else 2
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
