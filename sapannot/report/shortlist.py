"""From a VCF to its short list: which alleles stay, who carries them, and in which order."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

from sapannot.context import Context
from sapannot.files import StrPath
from sapannot.report import inheritance
from sapannot.report.annotated import Annotated, InfoReader, Values, annotated, failed, fixed_values
from sapannot.report.calls import Calls, read_calls
from sapannot.report.filters import Frequencies, Panel
from sapannot.report.inheritance import Origin
from sapannot.report.ranking import Tier, Verdict, genes_of, is_assessed, judged, order
from sapannot.report.samples import Carrier, Samples
from sapannot.report.tally import Exit, Tally, columns_of, first_exit, may_be_listed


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
    alt: int
    values: Values
    verdict: Verdict


class ShortList:
    """`rows` gives the cells of `columns`, and `tally` counts what stayed and what left."""

    def __init__(self, context: Context, path: StrPath, selection: Selection) -> None:
        self.selection, self._entries = selection, list[_Entry]()
        self._read_info = InfoReader(context.keys)
        with annotated(context, path) as vcf:
            self.name, self.choice, self.summary = vcf.name, vcf.choice, vcf.summary
            self.samples = Samples(vcf.header, selection.samples, selection.ped, vcf.name)
            self.panel = Panel(selection.genes, vcf.choice.assembly) if selection.genes else None
            self.frequencies = Frequencies(selection.frequency_keys, context.keys, vcf.header)
            self.tally = Tally(self.panel.unknown if self.panel else ())
            own = [*self.samples.columns, *["frequency"] * bool(selection.frequency_keys)]
            self.columns = columns_of(context.keys, own)
            for lines in vcf.batches:
                self._add(lines, vcf)
        self.frequencies.check(self.name)
        self._find_compounds()
        self._entries.sort(key=self._place)

    def _add(self, lines: list[bytes], vcf: Annotated) -> None:
        self.tally.count_structural(lines)
        records, found, silent = [], [], 0
        for line in lines:
            if b"SAP_EFFECT=" not in line and b"SAP_KNOWN=" not in line:
                continue
            cells = line.split(b"\t", 8)
            if not (self.selection.everything or may_be_listed(cells[7])):
                silent += 1
                continue
            alleles = self._read_info(cells[7].decode(errors="replace"), cells[4].count(b",") + 1)
            assessed = ((at, one) for at, one in enumerate(alleles, 1) if is_assessed(one))
            if own := [_Candidate(at, one, judged(one)) for at, one in assessed]:
                records.append(cells)
                found.append(own)
        self.tally.left[Exit.no_protein_change] += silent
        samples = vcf.header.samples
        every = read_calls(records, samples, vcf.name) if samples and records else repeat(None)
        for cells, own, calls in zip(records, found, every, strict=False):
            fixed = b"\t".join(cells[:8]).decode(errors="replace").replace("\0", "?").split("\t")
            for candidate in own:
                self._consider(fixed, candidate, calls)

    def _consider(self, fixed: list[str], candidate: _Candidate, calls: Calls | None) -> None:
        contig, position, name, ref, alt_column, quality, passed, info = fixed
        (alt, values, verdict), alts, selection = candidate, alt_column.split(","), self.selection
        genes, frequency = genes_of(values), None
        if selection.frequency_keys:
            frequency = self.frequencies(info, alt, len(alts))
            values["frequency"] = "" if frequency is None else f"{frequency:g}"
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
        values["variant"] = f"{contig}-{position}-{ref}-{alts[alt - 1]}"
        values |= fixed_values(name, quality, passed)
        values |= self.samples.cells(carriers)
        cells = "\0".join(map(values.get, self.columns, repeat("")))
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
