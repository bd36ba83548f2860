"""The assembly that a name states, in words or by the version of its chromosome."""

import re
from functools import lru_cache

from sapannot.genes.assembly import Assembly
from sapannot.genes.contigs import MITOCHONDRION, plain_contig
from sapannot.lists.spellings import REFSEQ_CONTIG
from sapannot.pack.store import Pack

_SYNONYMS = {"HG19": "GRCh37", "HS37D5": "GRCh37"}
_NUMBERED = re.compile(r"(?:GRCH|NCBI|HG|B)(3[78])(?:\.P\d+|-LITE)?")


@lru_cache(200)
def _by_contig(pack: Pack, contig: str) -> str:
    having = [name for name in pack.assemblies if Assembly(pack, name).contig_number(contig) >= 0]
    return having[0] if len(having) == 1 else ""


def stated_assembly(pack: Pack, word: str, contig: str) -> str:
    """Empty if neither tells, and both if they disagree."""
    number = word and _NUMBERED.fullmatch(word.upper())
    word = f"GRCh{number[1]}" if number else _SYNONYMS.get(word.upper(), word)
    if not REFSEQ_CONTIG.fullmatch(contig):
        return word
    return " and ".join(sorted({word, _by_contig(pack, contig)} - {""}))


def needs_assembly(contig: str) -> bool:
    """The mitochondrion is the same in all."""
    return plain_contig(contig) not in (MITOCHONDRION, "NC_012920.1")
