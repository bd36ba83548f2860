"""Tells the assembly of a list: by what its names state, or else by their bases."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import filterfalse

import numpy as np

from sapannot.consequence.alleles import Alleles
from sapannot.consequence.detect import probed
from sapannot.consequence.effects import CODING
from sapannot.consequence.table import NONE, Consequences
from sapannot.genes.assembly import Assembly, Choice
from sapannot.lists import plain
from sapannot.lists.assemblies import needs_assembly, stated_assembly
from sapannot.lists.pieces import Pieces
from sapannot.lists.readings import Refusal
from sapannot.lists.resolver import Resolver
from sapannot.lists.spellings import Name, parse
from sapannot.lists.strings import Strings

# With fewer coding alleles than this, each row says which assembly was assumed.
_FEW = 20
# The usual names that have no position on the genome, and so need not be parsed here.
_ID = r"[A-Z][A-Z\d]*(?:_\d+)?(?:\.\d+)?"
_ON_GENE = re.compile(rf"{_ID}(?:\({_ID}\))?[: ][cp]\.[\w*+>=?-]+(?: \(p\.[\w*=?]+\))?")


class Survey:
    """Counts the names in genomic terms: those that have `stated` their assembly, by that, and the
    `unsaid` rest."""

    def __init__(self) -> None:
        self._resolver = cache(Resolver)
        self.stated, self.unsaid, self._coding = Counter[str](), 0, Counter[str]()

    def _alleles(self, assembly: Assembly, names: Sequence[Name]) -> Alleles:
        alleles = [(NONE, "", "")] * len(names)
        for at, name in enumerate(names):
            with suppress(Refusal):
                alleles[at] = self._resolver(assembly).allele(name)
        places = np.array([place for place, *_ in alleles], np.int64)
        return Alleles.of(places, [one[1] for one in alleles], [one[2] for one in alleles])

    def alleles(self, names: Strings, assemblies: Sequence[Assembly]) -> list[Alleles]:
        """Those that leave the assembly open, on each; they are numbered alike."""
        pieces, others = Pieces(names), []
        places, unsaid = zip(*(plain.genome_places(pieces, on) for on in assemblies), strict=True)
        rows = np.flatnonzero(np.logical_and.reduce(unsaid))
        rest = np.delete(np.arange(len(names)), np.append(rows, pieces.on_genes()))
        for name in filter(None, map(parse, filterfalse(_ON_GENE.fullmatch, names[rest]))):
            if contig := name.site.contig if name.site else name.contig:
                if stated := stated_assembly(assemblies[0].pack, name.assembly, contig):
                    self.stated[stated] += 1
                elif needs_assembly(contig):
                    others.append(name)
        self.unsaid += len(rows) + len(others)
        return [
            Alleles.joined([plain.genome_alleles(pieces, place, rows), self._alleles(on, others)])
            for on, place in zip(assemblies, places, strict=True)
        ]

    def probe(
        self,
        alleles_in: Callable[[bytes, Sequence[Assembly]], Sequence[Alleles]],
        chunk: bytes,
        assemblies: Sequence[Assembly],
    ) -> tuple[int, Sequence[Consequences]]:
        found = alleles_in(chunk, assemblies)
        if not (count := len(found[0].place)):
            return 0, [Consequences.of()] * len(assemblies)
        tables = list(map(probed, assemblies, found))
        for assembly, table in zip(assemblies, tables, strict=True):
            self._coding[assembly.name] += len(np.unique(table.allele[table.effects & CODING != 0]))
        return count, tables

    def by_statement(self, assemblies: Sequence[Assembly]) -> Choice | None:
        """The pack's first that a name states, as ClinVar's tables have each variant on both."""
        stated = [assembly for assembly in assemblies if self.stated[assembly.name]]
        return Choice(stated[0], "the names") if stated else None

    def rests_on_few(self, choice: Choice) -> bool:
        return choice.known and self._coding[choice.assembly.name] < _FEW
