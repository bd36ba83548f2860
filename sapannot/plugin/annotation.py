"""The class that annotation plugins extend, and the batch of alleles that they get."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, Literal, NamedTuple

import numpy as np

from sapannot.arrays import among, run_starts, sort_order
from sapannot.consequence.alleles import Alleles, with_stored_refs
from sapannot.consequence.effects import REF_IN_DOUBT
from sapannot.consequence.indels.table import Longer
from sapannot.consequence.missense import missense_changes
from sapannot.consequence.table import NONE, Consequences
from sapannot.genes.assembly import Assembly
from sapannot.genes.dna import Pages
from sapannot.genes.normalise import normalised
from sapannot.genes.places import Ranges
from sapannot.plugin.base import Lane, PluginWithOptions

#: A column's values: one for each row of a batch, or a mapping from some rows to theirs.
Values = Mapping[int, Any] | Sequence[Any] | np.ndarray


class Annotation(NamedTuple):
    """A column for people. A table has its name in lower case, and a VCF has `SAP_NAME`."""

    name: str
    type: Literal["float", "int", "text"]
    description: str


class Missense(NamedTuple):
    """Parallel arrays: the `row` of the batch, the index into `pack.residues`, the 0-based position
    as the transcript numbers it, and the new amino acid."""

    row: np.ndarray
    residue: np.ndarray
    position: np.ndarray
    mutant: np.ndarray


class AlleleBatch:
    """Alleles of every effect, a row for each.

    place     the contig's number in `assembly.contigs` times 2**32, plus the 0-based position;
              negative for a variant that is not on the genome, such as `BRAF:V600E`
    ref, alt  0 to 3 for A, C, G and T on the plus strand; 4 unless one base becomes another
    """

    def __init__(
        self,
        assembly: Assembly,
        alleles: Alleles,
        found: Consequences,
        main: np.ndarray,
        others: np.ndarray,
    ) -> None:
        self._pages = Pages(assembly.dna)
        alleles = with_stored_refs(self._pages, alleles)
        self.assembly, self.alleles, self._found = assembly, alleles, found
        self._main, self._others = main, others
        self.place, self.ref, self.alt = alleles[:3]
        # Another file mostly spells an allele as the input does.
        self._normalised: dict[tuple[int, str, str], tuple[int, str, str]] = {}

    def __len__(self) -> int:
        return len(self.place)

    @cached_property
    def longer(self) -> dict[int, tuple[int, str, str]]:
        """By row, the place, REF and ALT of each other change of bases, once `normalised`."""
        longer = {}
        for row, (ref, alt) in self.alleles.longer.items():
            if (given := (self.place.item(row), ref, alt))[0] >= 0:
                longer[row] = self._normalised[given] = normalised(self._pages, *given)
        return longer

    def longer_at(self, places: np.ndarray) -> dict[int, tuple[int, str, str]]:
        """Those of `longer` that lie at some places, which are in order. It is several times faster
        where they are few."""
        if not self.alleles.longer:
            return {}
        table = Longer.of(self.alleles)
        may = ~table.plain | among(table.leftmost(self.assembly.dna), places)
        rows = table.allele[may & (table.place >= 0)]
        found = [self.normalised(*self.alleles.spelled(row)) for row in rows.tolist()]
        there = among(np.array([allele[0] for allele in found], np.int64), places)
        return dict(compress(zip(rows.tolist(), found, strict=True), there))

    def normalised(self, place: int, ref: str, alt: str) -> tuple[int, str, str]:
        """An allele in upper case without shared bases, as far left as known bases carry it."""
        return self._normalised.get((place, ref, alt)) or normalised(self._pages, place, ref, alt)

    @cached_property
    def consequences(self) -> Consequences:
        """Each allele's on each transcript that it touches; `allele` is its row here."""
        found, main, others = self._found, self._main, self._others
        if len(main) + len(others) == found.size:
            return found
        rows = np.concatenate([main, others])
        return found.take(rows[np.argsort(found.allele[rows], kind="stable")])

    def _of_main(self, values: np.ndarray, blank: Any) -> np.ndarray:
        full = np.full(len(self), blank, values.dtype)
        full[self._found.allele[self._main]] = values[self._main]
        return full

    @cached_property
    def effects(self) -> np.ndarray:
        """Those of `SAP_EFFECT`, with the bit `1 << effect` for each `Effect`; 0 far from exons."""
        return self._of_main(self._found.effects, 0)

    @cached_property
    def in_doubt(self) -> np.ndarray:
        """Whether REF disagrees with the stored bases, so that another variant may be meant."""
        found, doubt = self.consequences, np.zeros(len(self), bool)
        doubt[found.allele[found.notes & REF_IN_DOUBT != 0]] = True
        return doubt

    @cached_property
    def genes(self) -> tuple[list[str], np.ndarray]:
        """Some symbols, and for each row the index of its `SAP_GENE`; that is "" if it has none."""
        found, assembly = self._found, self.assembly
        transcript, protein = (
            self._of_main(one, NONE) for one in (found.transcript, found.protein)
        )
        keys, index = np.unique(
            np.where(transcript < 0, ~protein, transcript + 1), return_inverse=True
        )
        names = (
            assembly.genes[key - 1] if key > 0 else assembly.pack.genes[~key] if key else b""
            for key in keys.tolist()
        )
        return [name.decode() for name in names], index

    @cached_property
    def missense(self) -> Missense:
        """Each certain missense change. A row has several where genes overlap; a residue that
        isoforms share stands once, as the leading transcript numbers it."""
        found = self._found
        rows, residue, mutant = missense_changes(self.assembly.pack, found)
        if len(self._main) < found.size:
            ranked = np.concatenate([self._main, self._others])
            rank = np.full(found.size, NONE)
            rank[ranked] = np.arange(len(ranked))
            order = sort_order(found.allele[rows], residue, rank[rows])
            order = order[rank[rows[order]] != NONE]
            order = order[run_starts(found.allele[rows[order]]) | run_starts(residue[order])]
            rows, residue, mutant = rows[order], residue[order], mutant[order]
        position = found.changes[1].take(found.first_change[rows])
        return Missense(found.allele[rows], residue, position, mutant)


class AnnotationPlugin(PluginWithOptions):
    """Turns alleles into columns that no model sees. The host uses a copy with its own
    `assembly` for `places`, `annotate` and `lanes`."""

    #: Whether it runs unasked. Otherwise `--annotate NAME` switches it on.
    default = True
    #: Whether `sapannot report` and the server's pages switch it on, if it does not run unasked.
    in_reports = False
    #: Whether it needs every record of a VCF. Such a plugin adds no rows to a table.
    everywhere = False
    assembly: Assembly

    def columns(self) -> Iterable[Annotation]:
        """The columns, on any assembly. Without any, the plugin does not run."""
        raise NotImplementedError

    def places(self) -> Ranges | None:
        """Where it needs alleles beyond the exons and the 20 bases beside them. Optional."""
        return None

    def annotate(self, batch: AlleleBatch) -> Mapping[str, Values]:
        """The values by column name, with None, "" or NaN for unknown. From any thread."""
        raise NotImplementedError

    def lanes(self, residue: np.ndarray, position: np.ndarray) -> Iterable[Lane]:
        """Strips for a protein's page, with a value for each of some residues: their indexes into
        `pack.residues`, and their 0-based positions as that protein numbers them. Optional."""
        return ()

    def remarks(self, counts: Mapping[str, int]) -> Iterable[str]:
        """Lines for a run's summary, from how many alleles got each column. Optional."""
        return ()
