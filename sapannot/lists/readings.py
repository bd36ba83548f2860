"""What a name comes to: a variant, or a refusal."""

from collections.abc import Hashable
from typing import NamedTuple

from sapannot.consequence.effects import Outcome
from sapannot.consequence.table import NONE

#: A place, REF and ALT, on the plus strand. Either may be empty.
Allele = tuple[int, str, str]


class Refusal(Exception):
    """A table's row gets the `note` with its `detail`. `words` say the same to a person, with what
    to type, and `choices` are names that would be read."""

    def __init__(
        self, note: str, detail: str, words: str, protein: int = NONE, choices: tuple[str, ...] = ()
    ) -> None:
        super().__init__(note, detail, words, protein, choices)
        self.note, self.detail, self.words = note, detail, words
        self.protein, self.choices = protein, choices


def unreadable(detail: str = "", cause: str = "This is not one variant") -> Refusal:
    examples = "BRAF V600E, NM_004333.6:c.1799T>A, 7-140753336-A-T or rs113488022"
    return Refusal("unreadable", detail, f"{cause}; write it as {examples}.")


def disagreeing(detail: str, cause: str) -> Refusal:
    advice = "check the source, or give only the part that you trust"
    return Refusal("parts_disagree", detail, f"The parts of the name disagree: {cause}; {advice}.")


def ambiguous(choices: tuple[str, ...]) -> Refusal:
    words = f"This may mean different variants; type one of {' or '.join(choices)}."
    return Refusal("ambiguous_variant", " or ".join(choices), words, choices=choices)


class Reading(NamedTuple):
    """An `allele`; or on a protein, the residue at `position` becoming `mutant`, or another
    `outcome` there. `where` tells it apart on the genome, and `site` among the stored proteins."""

    transcript: int = NONE
    protein: int = NONE
    notes: int = 0
    allele: Allele | None = None
    position: int = 0
    mutant: int = NONE
    outcome: Outcome | None = None
    where: Hashable = None
    site: tuple[int, int] | None = None
    #: Whether it would be another variant on another assembly.
    assumes: bool = False

    def is_same(self, other: "Reading") -> bool:
        """Isoforms may have one residue from different exons, so the genome decides if it can."""
        if self.where and other.where and not (self.site and self.protein == other.protein):
            return self.where == other.where
        return self.site == other.site
