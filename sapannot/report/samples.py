"""The samples that a report is about, and their calls of an allele."""

from collections.abc import Iterable, Iterator, Sequence
from math import isnan
from typing import NamedTuple

import numpy as np

from sapannot.errors import DataError, UsageError
from sapannot.files import StrPath, display_name
from sapannot.report.calls import Call, Calls
from sapannot.report.inheritance import FEW_READS, Origin, Trio
from sapannot.report.pedigree import Person, read_pedigree
from sapannot.vcf.header import Header

_CALL_COLUMNS = ("sample", "genotype", "depth", "allele_fraction")


class Carrier(NamedTuple):
    """`modes` of inheritance grow once all alleles of a gene are known."""

    sample: int
    call: Call
    modes: list[str]
    trio: Trio | None = None
    origin: Origin | None = None

    def in_words(self) -> Iterator[str]:
        for mode in self.modes:
            words = mode.replace("x_linked", "X-linked").replace("_", " ")
            givers = self.trio.givers if self.trio and mode == "de_novo" else []
            thin = any(one and one.depth < FEW_READS for one in givers)
            yield f"{words}, but a parent has under {FEW_READS} reads" if thin else words


def _number(value: float, form: str) -> str:
    return "." if isnan(value) else format(value, form)


def _parent(call: Call | None) -> str:
    return f"{call.genotype}:{_number(call.depth, '.0f')}" if call else "."


class Samples:
    """Those that are `wanted`; by default the pedigree's affected people, or else all."""

    def __init__(
        self, header: Header, wanted: Sequence[str], ped: StrPath | None, name: str
    ) -> None:
        self.names = [sample.replace("\0", "?") for sample in header.sample_names]
        numbers = {sample: number for number, sample in enumerate(self.names)}
        if absent := [sample for sample in wanted if sample not in numbers]:
            listed = ", ".join(self.names[:5]) + ", ..." * (len(self.names) > 5)
            raise UsageError(f"{name} has no sample {absent[0]!r}; it has {listed or 'none'}")
        self.people = read_pedigree(ped, self.names) if ped else {}
        affected = [number for number, person in self.people.items() if person.affected]
        if ped and not (wanted or affected):
            raise DataError(
                f"{display_name(ped)}: no sample of the VCF is affected (phenotype 2);"
                " mark one so, or name one with --sample"
            )
        chosen = [numbers[sample] for sample in wanted] or affected or range(len(self.names))
        self.chosen = np.unique(np.array(chosen, np.intp))
        family = ("inheritance", "father", "mother") if ped else ()
        self.columns = (*_CALL_COLUMNS, *family) if self.names else ()
        self.call_columns = [column for column in self.columns if column != "inheritance"]

    def _carrier(self, calls: Calls, sample: int, alt: int, chromosome: str) -> Carrier:
        call = calls.of(sample, alt)
        if not (self.people and call.copies):
            return Carrier(sample, call, [])
        person = self.people.get(sample, Person())
        numbers = person.father, person.mother
        father, mother = (None if one is None else calls.of(one, alt) for one in numbers)
        healthy = [
            parent
            for parent, number in zip((father, mother), numbers, strict=True)
            if parent and number is not None and not self.people.get(number, Person()).affected
        ]
        trio = Trio(call, father, mother, healthy, person.male, chromosome)
        return Carrier(sample, call, trio.modes(), trio, trio.origin)

    def carriers(self, calls: Calls | None, alt: int, chromosome: str) -> list[Carrier] | None:
        """None if no chosen sample has the allele. Without GT, any of them may have it."""
        if calls is None:
            return []
        samples = calls.carriers(alt, self.chosen)
        return [self._carrier(calls, sample, alt, chromosome) for sample in samples] or None

    def _cells(self, carrier: Carrier) -> list[str]:
        sample, call, _, trio, _ = carrier
        numbers = _number(call.depth, ".0f"), _number(call.fraction, ".2f")
        cells = [self.names[sample], call.genotype, *numbers]
        if self.people:
            cells += map(_parent, (trio.father, trio.mother) if trio else (None, None))
        return cells

    def cells(self, carriers: Sequence[Carrier]) -> Iterable[str]:
        """Each of `call_columns` has a value for each carrier, with commas between them."""
        rows = list(map(self._cells, carriers))
        return rows[0] if len(rows) == 1 else map(",".join, zip(*rows, strict=True))
