"""The order of `sapannot report` for a user's VCF, as arrays that sort and filter quickly."""

from array import array
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sapannot.report.annotated import Values
from sapannot.report.ranking import Tier, genes_of, in_words, judged, order
from sapannot.report.tally import Tally, first_exit

SORTS = ("rank", "gene", "score")
# `text` is the code of the words that a filter sees. The last three fields give the order.
_ALLELE = np.dtype(
    [(name, float) for name in ("offset", "alt", "text", "score", "tier", "first", "second")]
)


class View(NamedTuple):
    """Each word of `q` must be part of an allele's genes, effect or diseases."""

    q: str = ""
    tier: int = 0
    sort: str = "rank"
    reverse: bool = False


@lru_cache(1 << 10)
def _searched(
    others: tuple[str, ...], gene: str | None, effect: str | None, *diseases: str | None
) -> str:
    """The words that a filter sees. Neighbouring alleles mostly share them."""
    words = (gene, *others, effect, in_words(effect or ""), *diseases)
    return " ".join(word or "" for word in words).lower()


class Ranking:
    """After `finish`, `offset` and `alt` tell where the allele of each rank is stored."""

    def __init__(self) -> None:
        self.tally, self._numbers = Tally(), array("d")
        # Far fewer texts than alleles, each starting with its gene.
        self._codes: dict[str, int] = {}

    def add(self, offset: int, alt: int, values: Values, carried: bool, passed: bool) -> None:
        verdict = judged(values)
        self.tally.count(leaves := first_exit(verdict.tier, carried, passed), verdict.tier)
        if not leaves:
            others = tuple(genes_of(values)[1:]) if "other" in values else ()
            text = _searched(
                others, *map(values.get, ("gene", "effect", "disease", "gene_disease"))
            )
            code = self._codes.setdefault(text, len(self._codes))
            score = float(values.get("score_max", -1))
            self._numbers.extend((offset, alt, code, score, verdict.tier, *order(verdict, values)))

    def finish(self) -> None:
        table = np.frombuffer(self._numbers, _ALLELE)
        table = table[np.lexsort([table[name] for name in ("second", "first", "tier")])]
        self.offset, self.alt = table["offset"].astype(np.int64), table["alt"].astype(np.int32)
        self._text, self._tier = table["text"].astype(np.int32), table["tier"].astype(np.int8)
        self._texts = list(self._codes)
        genes = np.unique([text.partition(" ")[0] for text in self._texts], return_inverse=True)[1]
        self._orders = {
            "rank": np.arange(len(self.alt), dtype=np.int32),
            "gene": np.argsort(genes[self._text], kind="stable").astype(np.int32),
            "score": np.argsort(-table["score"], kind="stable").astype(np.int32),
        }
        del self._numbers, self._codes

    def ranks(self, view: View) -> np.ndarray:
        """Those of a view in its order, from 0."""
        ranks = self._orders[view.sort][:: -1 if view.reverse else 1]
        if view.tier:
            ranks = ranks[self._tier[ranks] == Tier(view.tier)]
        if words := set(view.q.lower().split()):
            fits = np.array([all(word in text for word in words) for text in self._texts], bool)
            ranks = ranks[fits[self._text[ranks]]]
        return ranks
