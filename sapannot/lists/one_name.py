"""Reads one name for a person: where it fits, or else why not, in plain words."""

from typing import NamedTuple

from sapannot.consequence.effects import CODING, NOTE
from sapannot.context import Context
from sapannot.genes.assembly import Assembly
from sapannot.lists.listing import Listing
from sapannot.lists.readings import Refusal
from sapannot.lists.strings import Strings
from sapannot.lists.variant_list import VariantReader

_OBSTACLES = {
    "unknown_contig": "There is no such chromosome; type 1 to 22, X, Y or MT.",
    "symbolic_allele": "The alleles are no change of bases; type them as in 7-140753336-A-T.",
    "ref_mismatch": "The reference has another base there; check the position, the assembly and"
    " the strand, and type the alleles of the plus strand.",
}


class OneName(NamedTuple):
    """`variant` is the text without stray spaces. `assemblies` are those on which it fits; for a
    position on the genome, these may be different variants, and then it `depends` on the choice.
    Where it fits none, `refusal` says what to type, and `choices` may have names to offer."""

    variant: str
    assemblies: tuple[str, ...] = ()
    depends: bool = False
    refusal: str = ""
    choices: tuple[str, ...] = ()


def _fit(variant: str, assembly: Assembly) -> tuple[bool, bool]:
    """Whether it is coding, and whether it rests on the assembly; or raises a refusal."""
    reader, listing = VariantReader(assembly), Listing(Strings.of([variant]))
    reading = reader.reading(variant)
    reader.add_one_by_one(listing, [0])
    found = listing.consequences(assembly)[0]
    for note, words in _OBSTACLES.items():
        if (found.notes & NOTE[note]).all():
            raise Refusal(note, "", words)
    return bool((found.effects & CODING).any()), reading.assumes


def read_name(context: Context, text: str) -> OneName:
    """Tries each assembly of the pack. One on which a position is coding rules out those on which
    it is not, as in the commands."""
    variant, fits, refusals = " ".join(text.split()), {}, []
    for name in context.pack.assemblies:
        try:
            fits[name] = _fit(variant, context.assembly(name))
        except Refusal as refusal:
            refusals.append(refusal)
    telling = [one for one in refusals if one.note != "other_assembly"]
    in_gene = tuple(name for name, (coding, _) in fits.items() if coding)
    # A wrong base in a gene says more than a position between genes on the other assembly.
    if not fits or (telling and not in_gene and any(assumes for _, assumes in fits.values())):
        first = (telling or refusals)[0]
        return OneName(variant, refusal=first.words, choices=first.choices)
    names = in_gene or tuple(fits)
    return OneName(variant, names, len(names) > 1 and fits[names[0]][1])
