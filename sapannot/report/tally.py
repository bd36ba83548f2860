"""What a short list counted: the alleles that stayed in each tier, and why others left."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum

from sapannot.output.fields import Key
from sapannot.report.ranking import TITLES, Tier

_FIRST = ("variant", "rank", "tier", "reason", "gene", "hgvsc", "hgvsp", "effect", "score")
_SYMBOLIC = re.compile(rb"<(?<=[\t,]<)(?:DEL|DUP|INV|INS|CNV)[:>]")
_BREAKEND = re.compile(b"SVTYPE=BND")


class Exit(StrEnum):
    """Why an allele leaves. The first that applies counts."""

    no_protein_change = "no change of a protein or near a splice site"
    not_carried = "carried by no sample of the list"
    failed = "failed a filter"
    outside_panel = "outside the panel"
    common = "common"


def first_exit(tier: Tier, carried: bool, passed: bool) -> Exit | None:
    """Of those that need no choice of the user's."""
    if tier == Tier.no_protein_change:
        return Exit.no_protein_change
    return Exit.not_carried if not carried else None if passed else Exit.failed


def columns_of(keys: Sequence[Key], own: Sequence[str] = ()) -> list[str]:
    """Those of a ranked list: the verdict, the list's `own`, and the rest of `sapannot vcf`."""
    return [
        *dict.fromkeys([*_FIRST, *own, *(key.column for key in keys), "id", "quality", "filter"])
    ]


class Tally:
    def __init__(self, unknown_genes: Sequence[str] = ()) -> None:
        self.tiers, self.left, self.pathogenic = Counter[Tier](), Counter[Exit](), Counter[Exit]()
        self.structural, self.unknown_genes = 0, unknown_genes

    def count(self, leaves: Exit | None, tier: Tier = Tier.no_protein_change) -> None:
        if leaves is None:
            self.tiers[tier] += 1
        else:
            self.left[leaves] += 1
            self.pathogenic[leaves] += tier == Tier.known_pathogenic

    def count_structural(self, text: bytes | memoryview) -> None:
        self.structural += len(_SYMBOLIC.findall(text)) + len(_BREAKEND.findall(text))

    def losses(self) -> list[tuple[int, str]]:
        """What is not in the list, and why."""
        lines = []
        for leaves in filter(self.left.get, Exit):
            known = self.pathogenic[leaves]
            lines.append(
                (self.left[leaves], leaves.value + f" ({known:,} known pathogenic)" * bool(known))
            )
        if self.structural:
            lines.append((self.structural, "structural variants, which are not assessed"))
        if genes := self.unknown_genes:
            names = ", ".join(name[:30] for name in genes[:20]) + ", ..." * (len(genes) > 20)
            lines.append((len(genes), f"names in the panel that are no gene of the pack: {names}"))
        return lines

    def __str__(self) -> str:
        lines = [f"{self.tiers.total():,} alleles in the short list"]
        for tier in filter(self.tiers.get, Tier):
            lines.append(f"{self.tiers[tier]:>9,} in tier {tier}: {TITLES[tier].lower()}")
        lines += [f"{count:>9,} left out: {why}" for count, why in self.losses()]
        return "\n".join(lines)
