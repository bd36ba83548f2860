"""The kinds of text that hold a list, behind one interface."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from sapannot.consequence.alleles import Alleles
from sapannot.consequence.effects import NOTE
from sapannot.genes.assembly import Assembly
from sapannot.lists.cells import text_lines
from sapannot.lists.ensembl import EnsemblReader, declared_assembly
from sapannot.lists.list_file import ListFile
from sapannot.lists.listing import Genomic, Listing
from sapannot.lists.survey import Survey
from sapannot.lists.variant_list import VariantReader
from sapannot.pack.store import Pack


class Names:
    """A name on each line. `skipped` counts the lines of a title, while `in_title`."""

    one_each, in_title, skipped = False, False, 0

    def __init__(self, pack: Pack, name: str) -> None:
        """`name` is the text's, for messages."""

    def lines(self, chunk: bytes) -> list[str]:
        return chunk.decode().split("\n")[:-1]

    def declared(self, lines: list[str]) -> str | None:
        """The assembly that the top of the text names."""
        return None

    def names(self, lines: list[str]) -> list[str]:
        return list(filter(None, lines))

    def alleles(
        self, survey: Survey, chunk: bytes, assemblies: Sequence[Assembly]
    ) -> Sequence[Alleles]:
        """Those that tell of the assembly, on each of some."""
        return survey.alleles(self.names(self.lines(chunk)), assemblies)

    def start(self, assembly: Assembly, assuming: bool) -> None:
        self._reader = VariantReader(assembly, self.one_each, assuming)

    def read(self, lines: list[str]) -> Iterator[Listing]:
        return self._reader.read(self.names(lines))


class OneRowEach(Names):
    """Each line gets exactly one row, also an empty one."""

    one_each = True

    def names(self, lines: list[str]) -> list[str]:
        return lines


class TextFile(Names):
    """A list or a table, as people and spreadsheets save them."""

    in_title = True

    def __init__(self, pack: Pack, name: str) -> None:
        self._file = ListFile(pack, name)

    def lines(self, chunk: bytes) -> list[str]:
        return text_lines(chunk)

    def declared(self, lines: list[str]) -> str | None:
        return declared_assembly(lines)

    def names(self, lines: list[str]) -> list[str]:
        names = self._file.names(lines)
        self.in_title, self.skipped = self._file.in_title, self._file.skipped
        return names


class EnsemblFile(TextFile):
    def __init__(self, pack: Pack, name: str) -> None:
        self._ensembl, self._assumed = EnsemblReader(), 0

    def _groups(self, listings: Iterable[Listing]) -> list[Genomic]:
        return [one for listing in listings for one in listing.groups if isinstance(one, Genomic)]

    def alleles(
        self, survey: Survey, chunk: bytes, assemblies: Sequence[Assembly]
    ) -> Sequence[Alleles]:
        listings = self.read(self.lines(chunk))
        groups = self._groups(listings) or [Genomic(np.arange(0), [], np.arange(0), [], [])]
        survey.unsaid += sum(len(group.rows) for group in groups)
        return [Alleles.joined([g.alleles(on) for g in groups]) for on in assemblies]

    def start(self, assembly: Assembly, assuming: bool) -> None:
        self._assumed = NOTE["assembly_assumed"] * assuming

    def read(self, lines: list[str]) -> Iterator[Listing]:
        listings = list(self._ensembl.read(lines))
        self.in_title, self.skipped = self._ensembl.in_title, self._ensembl.skipped
        for listing in listings:
            for group in self._groups([listing]):
                listing.notes[group.rows] = self._assumed
        return iter(listings)
