"""What a typed name may mean: for a variant, on which assemblies."""

from typing import Any

import numpy as np

from sapannot.lists.one_name import OneName
from sapannot.report.ranking import in_words
from sapannot.server.api import looked_up
from sapannot.server.site import site

_MOST_SUGGESTED = 12


def similar_proteins(name: str) -> list[tuple[str, str]]:
    """The genes and accessions that a name may mean, or else the symbols that start with it."""
    pack = site().pack
    if not (proteins := pack.lookup(name)[1]):
        symbols = pack.genes[: pack.first_isoform]
        starting = np.flatnonzero(
            np.strings.startswith(np.strings.upper(symbols), name.upper().encode())
        )
        proteins = starting[np.argsort(pack.genes[starting])][:_MOST_SUGGESTED].tolist()
    return [(pack.gene(one), pack.accession(one)) for one in proteins]


def _in_brief(found: dict[str, Any]) -> str:
    if not found["effect"]:
        return "outside the exons"
    change = found["hgvsp"] or found["hgvsc"]
    return " ".join(filter(None, [found["gene"], change])) + f", {in_words(found['effect'])}"


def readings(name: OneName, but: str = "") -> list[tuple[str, str]]:
    """Each assembly on which a name fits, `but` one, with what it is there."""
    context = site().context
    return [
        (assembly, _in_brief(looked_up(context, name.variant, context.assembly(assembly))[0]))
        for assembly in name.assemblies
        if assembly != but
    ]
