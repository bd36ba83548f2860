"""Scores the possible changes of each hit, and ranks the hits of each allele."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from sapannot.arrays import expand_ranges, offsets_of, run_starts
from sapannot.consequence.alleles import Hits
from sapannot.consequence.effects import NOTE, Effect
from sapannot.plugin.batch import Substitutions
from sapannot.residues import SELENOCYSTEINE
from sapannot.scoring.calibration import DELETERIOUS
from sapannot.scoring.model import Scorer

MISSING = -1


class Annotations(NamedTuple):
    """Hits with their scores, each array (hits,). MISSING stands where a value does not hold for
    all possible changes. Scores and confidences are in thousandths; `deleterious` is 1 or 0.

    A hit's changes, in the order of its outcome's, have scores from `change_scores[first_change]`.
    `main` is the most severe hit of each allele, and `others` are the rest, in order.
    """

    hits: Hits
    score: np.ndarray
    score_max: np.ndarray
    deleterious: np.ndarray
    confidence: np.ndarray
    acmg: np.ndarray
    first_change: np.ndarray
    change_scores: np.ndarray
    main: np.ndarray
    others: np.ndarray
    substitutions: Substitutions
    #: The row in `substitutions` of each hit that has a score.
    substitution: np.ndarray


def _changes(hits: Hits) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A row for each possible change, or one blank row, for each hit.

    Returns each hit's first row, each row's hit, and (wild, mutant, effect, offset), (4, rows).
    """
    blank = ((0, 0, Effect.coding_sequence_variant, 0),)
    lists = [outcome.changes or blank for outcome in hits.outcomes]
    table = np.fromiter(chain.from_iterable(chain.from_iterable(lists)), np.intp).reshape(-1, 4)
    sizes = np.fromiter(map(len, lists), np.intp)
    counts = sizes[hits.outcome]
    hit, change = expand_ranges(offsets_of(sizes)[hits.outcome], counts)
    return offsets_of(counts)[:-1], hit, table.T.take(change, axis=1)


def _ranked(hits: Hits, score_max: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.arange(len(hits.allele))
    first = run_starts(hits.allele)
    crowded = np.flatnonzero(~(first & np.append(first[1:], True)))
    severity = hits.by_outcome([outcome.severity for outcome in hits.outcomes])
    second_choice = hits.notes & (NOTE["not_mane"] | NOTE["other_isoform"] | NOTE["no_protein"])
    keys = (hits.transcript, -score_max, second_choice, severity, hits.allele)
    order[crowded] = crowded[np.lexsort([key[crowded] for key in keys])]
    return order[first], order[~first]


def annotate(hits: Hits, scorer: Scorer) -> Annotations:
    first, hit, (wild, mutant, effect, offset) = _changes(hits)
    missense = (effect == Effect.missense_variant) & (hits.protein[hit] >= 0)
    standard = np.maximum(wild, mutant) < SELENOCYSTEINE
    rows = np.flatnonzero(missense & standard)
    position = hits.base[hit[rows]] // 3 + offset[rows]
    batch = Substitutions(scorer.pack, hits.protein[hit[rows]], position, wild[rows], mutant[rows])
    verdicts = scorer(batch)

    def spread(values: np.ndarray, blank: int) -> np.ndarray:
        full = np.full(len(hit), blank, np.int32)
        full[rows] = values
        return full

    later = np.flatnonzero(~run_starts(hit))

    def combined(operation: np.ufunc, values: np.ndarray) -> np.ndarray:
        result = values[first]
        operation.at(result, hit[later], values[later])
        return result

    scores, strengths = spread(verdicts.score, MISSING), spread(verdicts.acmg, 0)
    row_notes = spread(verdicts.notes, 0)
    row_notes[missense & ~standard] = NOTE["selenocysteine"]
    notes = hits.notes | combined(np.bitwise_or, row_notes)
    lowest, highest = combined(np.minimum, scores), combined(np.maximum, scores)
    # A change of several residues may do more harm than any one of them.
    single = notes & NOTE["multiple_residues"] == 0
    known = single & (notes & NOTE["codon_unknown"] == 0)
    same_class = single & (lowest >= 0) & ((lowest >= DELETERIOUS) == (highest >= DELETERIOUS))
    acmg = combined(np.minimum, strengths)
    acmg[
        (acmg != combined(np.maximum, strengths))
        | (notes & (NOTE["protein_differs"] | NOTE["multiple_residues"]) != 0)
        | ((acmg < 0) & (notes & NOTE["near_splice"] != 0))
    ] = 0
    hits = hits._replace(notes=notes)
    return Annotations(
        hits,
        np.where(known, highest, MISSING),
        highest,
        np.where(same_class, highest >= DELETERIOUS, MISSING),
        np.where(known, spread(verdicts.confidence, MISSING)[first], MISSING),
        acmg,
        first,
        scores,
        *_ranked(hits, highest),
        batch,
        np.where(known, spread(np.arange(len(rows)), MISSING)[first], MISSING),
    )
