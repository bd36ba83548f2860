"""What a run counted, and the checks that rest on those counts."""

from collections import Counter

import numpy as np

from sapannot.consequence.detect import Agreement
from sapannot.consequence.effects import CODING, NOTE, NOTES, note_names
from sapannot.errors import AssemblyError, DataError
from sapannot.genes.assembly import Assembly, Choice
from sapannot.scoring.annotate import Annotations

# Disagreeing REFs that stop a run, if they are also a quarter of those checked.
_MANY, _MANY_MITOCHONDRIAL = 20, 3


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class Summary:
    """Counts of `records`, of `coding` and `scored` alleles, and of each of the `notes`."""

    def __init__(self, choice: Choice | None = None) -> None:
        self.assembly = choice.assembly.name if choice and choice.known else None
        self.how = choice.how if choice else ""
        self.records = self.coding = self.scored = self.skipped_lines = 0
        self.notes: Counter[str] = Counter()
        #: How many alleles got each column of the annotation plugins, and what those say of it.
        self.annotated: Counter[str] = Counter()
        self.remarks: list[str] = []
        self.unknown_contigs: Counter[str] = Counter()
        self._agreement = self._mitochondrial = Agreement()

    def count(self, scored: Annotations, assembly: Assembly) -> None:
        found, main = scored.found, scored.main
        self.coding += int(np.count_nonzero(found.effects[main] & CODING))
        self.scored += int(np.count_nonzero(scored.score[main] >= 0))
        self.annotated.update({one.column.name: len(one.alleles) for one in scored.columns})
        notes = found.notes[main]
        for combination, count in zip(
            *np.unique(notes[notes != 0], return_counts=True), strict=True
        ):
            self.notes.update(dict.fromkeys(note_names(int(combination)), int(count)))
        main = main[found.transcript[main] >= 0]
        mitochondrial = assembly.mitochondrial[found.transcript[main]]
        self._agreement = self._agreement.plus(Agreement.of(found, main[~mitochondrial]))
        # hg19's mitochondrion has a few bases of its own, which get the note `ref_unconfirmed`.
        rows = main[mitochondrial & (found.notes[main] & NOTE["ref_unconfirmed"] == 0)]
        self._mitochondrial = self._mitochondrial.plus(Agreement.of(found, rows))

    def add(self, other: "Summary") -> None:
        self.records += other.records
        self.coding += other.coding
        self.scored += other.scored
        self.notes += other.notes
        self.annotated.update(other.annotated)
        self.unknown_contigs += other.unknown_contigs
        self._agreement = self._agreement.plus(other._agreement)
        self._mitochondrial = self._mitochondrial.plus(other._mitochondrial)

    def check(self, name: str) -> None:
        """Stop if the input cannot be on this assembly."""
        if self._mitochondrial.is_poor(_MANY_MITOCHONDRIAL) and self.assembly == "GRCh37":
            raise DataError(
                f"{name}: REF disagrees with the mitochondrial sequence; give its length in a"
                " ##contig line: 16571 for UCSC's hg19, or else 16569"
            )
        if (agreement := self._agreement.plus(self._mitochondrial)).is_poor(_MANY):
            checked, disagreeing = agreement
            raise AssemblyError(
                f"{name}: not on {self.assembly or 'a known assembly'}: REF disagrees at"
                f" {disagreeing:,} of {checked:,} coding alleles"
            )

    def __str__(self) -> str:
        where = f"{self.assembly} (by {self.how}): " if self.assembly else ""
        counts = _counted(self.records, "record"), _counted(self.coding, "coding allele")
        lines = [f"{where}{', '.join(counts)}, {self.scored:,} scored"]
        for note, advice in NOTES.items():
            if note == "flank_unknown":
                advice += "; `sapannot setup --fasta` settles it"
            if note == "codon_unknown":
                option = f" --assembly {self.assembly}" if self.assembly else ""
                advice += f"; settle it once with `sapannot setup{option}`"
            if self.notes[note]:
                lines.append(f"{self.notes[note]:>9,} {note}: {advice}")
        if contigs := self.unknown_contigs:
            names = ", ".join(ascii(name[:30])[1:-1] for name in list(contigs)[:3])
            more = ", ..." if len(contigs) > 3 else ""
            lines.append(
                f"{contigs.total():>9,} copied as they are, on other contigs: {names}{more}"
            )
        if self.skipped_lines:
            lines.append(f"{self.skipped_lines:>9,} of the top lines taken for a title or header")
        return "\n".join([*lines, *self.remarks])
