"""Adds the columns of annotation plugins to scored consequences."""

from collections.abc import Sequence

import numpy as np

from sapannot.consequence.alleles import Alleles
from sapannot.consequence.effects import NOTE, Outcome
from sapannot.consequence.table import Consequences, Row
from sapannot.genes.assembly import Assembly
from sapannot.plugin.annotation import AlleleBatch
from sapannot.plugin.annotators import Annotated, Annotators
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


def _of_alleles(columns: Sequence[Annotated], chosen: np.ndarray) -> list[Annotated]:
    kept = ((column, chosen[column.alleles]) for column in columns)
    return [c._replace(alleles=c.alleles[rows], values=c.values[rows]) for c, rows in kept]


def annotated(
    scored: Annotations, alleles: Alleles, assembly: Assembly, plugins: Annotators, everywhere: bool
) -> Annotations:
    """An allele without a consequence gets a row if it has a value, unless that is from a plugin
    that looks everywhere. Such values are dropped, or with `everywhere` left for `far_apart`."""
    batch = AlleleBatch(assembly, alleles, scored.found, scored.main, scored.others)
    values, listed = plugins.values(batch)
    wanted = np.zeros(len(alleles.place), bool)
    wanted[listed] = True
    wanted[scored.alleles] = False
    if len(new := np.flatnonzero(wanted)):
        scored = _with_rows(scored, new, np.full(len(new), NOTE["not_coding"]))
    wanted[scored.alleles] = True
    return scored._replace(columns=values if everywhere else _of_alleles(values, wanted))


def far_apart(
    scored: Annotations, record: np.ndarray
) -> tuple[Annotations, np.ndarray, list[Annotated]]:
    """Sets apart the alleles that have values, but whose `record` has no row, and those values.
    Each other allele that has a value gets a row."""
    valued, has_row = np.zeros(len(record), bool), np.zeros(record[-1] + 1, bool)
    for column in scored.columns:
        valued[column.alleles] = True
    valued[scored.alleles], has_row[record[scored.alleles]] = False, True
    near, columns = has_row[record], scored.columns
    if len(new := np.flatnonzero(valued & near)):
        scored = _with_rows(scored, new, np.zeros(len(new), np.int64))
    scored = scored._replace(columns=_of_alleles(columns, near))
    return scored, np.flatnonzero(valued & ~near), _of_alleles(columns, ~near)
