"""The kinds of text that hold a list, behind one interface."""

from collections.abc import Iterator, Sequence

from sapannot.consequence.alleles import Alleles
from sapannot.consequence.effects import NOTE
from sapannot.genes.assembly import Assembly
from sapannot.lists.cells import text_lines
from sapannot.lists.ensembl import declared_assembly
from sapannot.lists.ensembl_file import EnsemblReader
from sapannot.lists.list_file import ListFile
from sapannot.lists.listing import Listing
from sapannot.lists.strings import Strings
from sapannot.lists.survey import Survey
from sapannot.lists.variant_list import VariantReader
from sapannot.pack.store import Pack


class Names:
    """A name on each line. `skipped` counts the lines of a title, while `in_title`."""

    one_each, in_title, skipped = False, False, 0

    def __init__(self, pack: Pack, name: str) -> None:
        """`name` is the text's, for messages."""

    def lines(self, chunk: bytes) -> Strings:
        return Strings.lines(chunk)

    def declared(self, lines: Strings) -> str | None:
        """The assembly that the top of the text names."""
        return None

    def names(self, lines: Strings) -> Strings:
        return lines[lines.size > 0]

    def alleles(
        self, survey: Survey, chunk: bytes, assemblies: Sequence[Assembly]
    ) -> Sequence[Alleles]:
        """Those that tell of the assembly, on each of some."""
        return survey.alleles(self.names(self.lines(chunk)), assemblies)

    def start(self, assembly: Assembly, assuming: bool) -> None:
        self._reader = VariantReader(assembly, self.one_each, assuming)

    def read(self, lines: Strings) -> Iterator[Listing]:
        return self._reader.read(self.names(lines))


class OneRowEach(Names):
    """Each line gets exactly one row, also an empty one."""

    one_each = True

    def names(self, lines: Strings) -> Strings:
        return lines


class TextFile(Names):
    """A list or a table, as people and spreadsheets save them."""

    in_title = True

    def __init__(self, pack: Pack, name: str) -> None:
        self._file = ListFile(pack, name)

    def lines(self, chunk: bytes) -> Strings:
        return text_lines(chunk)

    def declared(self, lines: Strings) -> str | None:
        return declared_assembly(lines)

    def names(self, lines: Strings) -> Strings:
        names = self._file.names(lines)
        self.in_title, self.skipped = self._file.in_title, self._file.skipped
        return names


class EnsemblFile(TextFile):
    def __init__(self, pack: Pack, name: str) -> None:
        self._ensembl = EnsemblReader()

    def alleles(
        self, survey: Survey, chunk: bytes, assemblies: Sequence[Assembly]
    ) -> Sequence[Alleles]:
        found = list(map(self._ensembl.read(self.lines(chunk)).alleles, assemblies))
        survey.unsaid += len(found[0].place)
        return found

    def start(self, assembly: Assembly, assuming: bool) -> None:
        self._assembly, self._assumed = assembly, NOTE["assembly_assumed"] * assuming

    def read(self, lines: Strings) -> Iterator[Listing]:
        sites = self._ensembl.read(lines)
        self.in_title, self.skipped = self._ensembl.in_title, self._ensembl.skipped
        if sites.parts or sites.unreadable:
            yield sites.listing(self._assembly, self._assumed)
