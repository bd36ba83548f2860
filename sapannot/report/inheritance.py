"""The modes of inheritance that fit one person's call and those of the parents."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from sapannot.genes.assembly import Assembly
from sapannot.genes.contigs import MITOCHONDRION, UCSC_MITOCHONDRION
from sapannot.report.calls import Call

# The pseudoautosomal regions of the Genome Reference Consortium, 1-based with both ends.
_PSEUDOAUTOSOMAL = {
    ("GRCh37", "X"): ((60_001, 2_699_520), (154_931_044, 155_260_560)),
    ("GRCh37", "Y"): ((10_001, 2_649_520), (59_034_050, 59_363_566)),
    ("GRCh38", "X"): ((10_001, 2_781_479), (155_701_383, 156_030_895)),
    ("GRCh38", "Y"): ((10_001, 2_781_479), (56_887_903, 57_217_415)),
}
#: With fewer reads, a parent who has the allele may well show none of it.
FEW_READS = 10


class Origin(Enum):
    """The parent from whom a heterozygous allele came."""

    father = "father"
    mother = "mother"
    unknown = "unknown"


def chromosome(assembly: Assembly, contig: str, position: int) -> str:
    """`X`, `Y` or `MT`; empty where both parents give a copy."""
    number = assembly.contig_number(contig)
    name = assembly.contigs[number] if number >= 0 else ""
    if any(
        low <= position <= high for low, high in _PSEUDOAUTOSOMAL.get((assembly.name, name), ())
    ):
        return ""
    name = MITOCHONDRION if name == UCSC_MITOCHONDRION else name
    return name if name in ("X", "Y", MITOCHONDRION) else ""


def _has(call: Call | None) -> bool:
    return call is not None and call.copies > 0


def _lacks(call: Call | None) -> bool:
    return call is not None and call.complete and not call.copies


def _only(call: Call | None) -> bool:
    return call is not None and 0 < call.copies == call.ploidy


class Trio(NamedTuple):
    """A carrier and the parents, who are None if the VCF lacks them. `healthy` are the calls of the
    parents who are not affected."""

    child: Call
    father: Call | None
    mother: Call | None
    healthy: Sequence[Call]
    male: bool | None
    chromosome: str

    @property
    def hemizygous(self) -> bool:
        male = self.child.ploidy == 1 if self.male is None else self.male
        return self.chromosome == "X" and male

    @property
    def givers(self) -> list[Call | None]:
        """The parents who pass this chromosome on."""
        if self.hemizygous or self.chromosome == MITOCHONDRION:
            return [self.mother]
        return [self.father] if self.chromosome == "Y" else [self.father, self.mother]

    @property
    def origin(self) -> Origin | None:
        """None unless the allele could be one half of a compound heterozygote."""
        if len(self.givers) < 2 or _only(self.child) or any(map(_only, self.healthy)):
            return None
        if _has(self.father) and _lacks(self.mother):
            return Origin.father
        return Origin.mother if _has(self.mother) and _lacks(self.father) else Origin.unknown

    def modes(self) -> list[str]:
        """Those that one allele shows by itself."""
        modes, givers = [], self.givers
        if None not in givers and not any(map(_has, givers)):
            modes.append("de_novo" if all(map(_lacks, givers)) else "possible_de_novo")
        if self.hemizygous:
            if not (_has(self.father) and any(one is self.father for one in self.healthy)):
                modes.append("x_linked")
        elif len(givers) == 2 and _only(self.child) and not any(map(_only, self.healthy)):
            modes.append("homozygous")
        return modes


def compound(own: Origin, gene: Counter[Origin]) -> str | None:
    """The mode of one heterozygous allele, given the origins of all of them in its gene."""
    other = {Origin.father: Origin.mother, Origin.mother: Origin.father}.get(own)
    if other and gene[other]:
        return "compound_heterozygous"
    partners = gene[Origin.unknown] if other else gene.total() - 1
    return "possible_compound_heterozygous" if partners else None
