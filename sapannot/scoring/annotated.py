"""Adds the columns of annotation plugins to scored consequences."""

import numpy as np

from sapannot.consequence.alleles import Alleles
from sapannot.consequence.effects import NOTE, Outcome
from sapannot.consequence.table import Consequences, Row
from sapannot.genes.assembly import Assembly
from sapannot.plugin.annotation import AlleleBatch
from sapannot.plugin.annotators import Annotators
from sapannot.scoring.annotate import MISSING, Annotations

_BLANKS = {"score": MISSING, "score_max": MISSING, "deleterious": MISSING, "confidence": MISSING}


def _with_rows(scored: Annotations, alleles: np.ndarray, notes: np.ndarray) -> Annotations:
    """With a main row that has no effect for each of some alleles that had none."""
    bare = Consequences.of([Row(0, Outcome())]).take(np.zeros(len(alleles), np.intp))
    found = scored.found.followed_by(bare._replace(allele=alleles, notes=notes))
    main = np.append(scored.main, np.arange(scored.found.size, found.size))
    main = main[np.argsort(found.allele[main], kind="stable")]
    owner, rows = scored.joint
    joint = np.array([found.allele[main].searchsorted(scored.alleles[owner]), rows])
    padded = {
        name: np.append(getattr(scored, name), np.full(len(alleles), blank))
        for name, blank in (_BLANKS | {"acmg": 0}).items()
    }
    return scored._replace(found=found, main=main, joint=joint)._replace(**padded)  # type: ignore[arg-type]


def annotated(
    scored: Annotations, alleles: Alleles, assembly: Assembly, plugins: Annotators, everywhere: bool
) -> Annotations:
    """An allele without a consequence gets a row if it has a value. Values from plugins that look
    everywhere count for that only with `everywhere`."""
    batch = AlleleBatch(assembly, alleles, scored.found, scored.main, scored.others)
    values, listed = plugins.values(batch)
    wanted, noted = np.zeros((2, len(alleles.place)), bool)
    wanted[listed] = noted[listed] = True
    for column in values if everywhere else ():
        wanted[column.alleles] = True
    wanted[scored.alleles] = False
    if len(new := np.flatnonzero(wanted)):
        scored = _with_rows(scored, new, noted[new] * NOTE["not_coding"])
    wanted[scored.alleles] = True
    kept = ((column, wanted[column.alleles]) for column in values)
    return scored._replace(
        columns=[c._replace(alleles=c.alleles[rows], values=c.values[rows]) for c, rows in kept]
    )
