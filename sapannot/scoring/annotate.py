"""Scores the possible changes of each consequence, and ranks the consequences of each allele."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sapannot.arrays import run_starts, sort_order
from sapannot.consequence.alleles import Alleles
from sapannot.consequence.effects import CODING, NOTE, REF_IN_DOUBT, Effect, severity
from sapannot.consequence.joint import Joint
from sapannot.consequence.table import NONE, Consequences
from sapannot.genes.assembly import PREFERENCE, Assembly, Role
from sapannot.plugin.annotators import Annotated
from sapannot.plugin.batch import Substitutions
from sapannot.residues import SELENOCYSTEINE, UNKNOWN
from sapannot.scoring.calibration import DELETERIOUS
from sapannot.scoring.model import Scorer

MISSING = -1
_NO_EVIDENCE = NOTE["protein_differs"] | NOTE["transcript_differs"] | NOTE["multiple_residues"]


class Annotations(NamedTuple):
    """Consequences with their scores, each array (rows,). MISSING stands where a value does not
    hold for all possible changes. Scores and confidences are in thousandths; `deleterious` is 1 or
    0. The rows of joint changes follow the alleles' own.

    change_scores   the score of each column of `found.changes`
    substitutions   the scored changes, as the model saw them
    substitution    for each column of `found.changes`, its row in `substitutions`, or MISSING
    main            the most severe row of each allele, in order
    others          the rest, less joint changes: by allele, the more severe first
    joint           (2, n): the position in `main` of an allele, and a row of its joint changes
    """

    found: Consequences
    score: np.ndarray
    score_max: np.ndarray
    deleterious: np.ndarray
    confidence: np.ndarray
    acmg: np.ndarray
    change_scores: np.ndarray
    substitutions: Substitutions
    substitution: np.ndarray
    main: np.ndarray
    others: np.ndarray
    joint: np.ndarray
    #: The values of annotation plugins, if any ran.
    columns: Sequence[Annotated] = ()
    #: The alleles by their numbers, if any is on the genome.
    placed: Alleles | None = None

    @property
    def alleles(self) -> np.ndarray:
        """Those that have a row."""
        return self.found.allele[self.main]


def _scorable(found: Consequences, scorer: Scorer) -> tuple[np.ndarray, ...]:
    """Each possible change's row and column, its notes, and whether the model can score it."""
    row, column = found.possible_changes()
    effect, position, wild, mutant = found.changes.take(column, axis=1)
    protein, pack = found.protein[row], scorer.pack
    checked = (protein >= 0) & (found.notes[row] & REF_IN_DOUBT == 0)
    missense = checked & (effect == Effect.missense_variant)
    stored = pack.residues.take(pack.starts[protein] + position, mode="clip")
    notes = np.zeros(len(row), np.int64)
    rare = np.flatnonzero(checked & (wild != stored) & (stored != UNKNOWN) & (position > 0))
    restores = mutant[rare] == stored[rare]
    notes[rare] = NOTE["protein_differs"] | restores * NOTE["reference_has_variant"]
    missense[rare[restores]] = False
    unusual = missense & (np.maximum(wild, mutant) >= SELENOCYSTEINE)
    notes[unusual] |= NOTE["selenocysteine"]
    return row, column, notes, np.flatnonzero(missense & ~unusual)


def _scored(found: Consequences, scorer: Scorer) -> Annotations:
    row, column, change_notes, chosen = _scorable(found, scorer)
    _, position, wild, mutant = found.changes.take(column[chosen], axis=1)
    # An isoform's residue is scored where the protein that shares it has it, with all its data.
    sites = scorer.pack.shared(found.protein[row[chosen]], position)
    verdicts = scorer(batch := Substitutions(scorer.pack, *sites, wild, mutant))
    change_notes[chosen] |= verdicts.notes
    # Most rows have one change. For one without any, `first` is the blank after the last.
    leading, first = run_starts(row), np.full(found.size, len(row))
    first[row[leading]], later = np.flatnonzero(leading), np.flatnonzero(~leading)
    owner = row[later]

    def spread(values: np.ndarray, blank: int) -> np.ndarray:
        full = np.full(len(row) + 1, blank, np.int32)
        full[chosen] = values
        return full

    def combined(operation: np.ufunc, values: np.ndarray) -> np.ndarray:
        operation.at(result := values.take(first), owner, values.take(later))
        return result

    scores, strengths = spread(verdicts.score, MISSING), spread(verdicts.acmg, 0)
    notes = found.notes | combined(np.bitwise_or, np.append(change_notes, 0))
    lowest, highest = combined(np.minimum, scores), combined(np.maximum, scores)
    # A change of several residues may do more harm than any one of them.
    single = notes & NOTE["multiple_residues"] == 0
    known = single & (found.change_count == 1)
    same_class = single & (lowest >= 0) & ((lowest >= DELETERIOUS) == (highest >= DELETERIOUS))
    acmg = combined(np.minimum, strengths)
    acmg[
        (acmg != combined(np.maximum, strengths))
        | (notes & _NO_EVIDENCE != 0)
        | ((acmg < 0) & (notes & NOTE["near_splice"] != 0))
    ] = 0
    confidence = combined(np.maximum, spread(verdicts.confidence, MISSING))
    change_scores, substitution = np.full((2, found.changes.shape[1]), MISSING, np.int32)
    change_scores[column], substitution[column[chosen]] = scores[:-1], np.arange(len(chosen))
    nothing = np.empty(0, np.intp)
    return Annotations(
        found._replace(notes=notes),
        np.where(known, highest, MISSING),
        highest,
        np.where(same_class, highest >= DELETERIOUS, MISSING),
        np.where(known, confidence, MISSING),
        acmg,
        change_scores,
        batch,
        substitution,
        nothing,
        nothing,
        nothing.reshape(2, 0),
    )


def _with_joint(scored: Annotations, joint: Joint, count: int) -> np.ndarray:
    """Makes the alleles' `count` own rows and those of their joint changes cover each other, in
    place. Returns the row that stands for each own row."""
    found, owner, rows = scored.found, joint.owner, count + np.arange(len(joint.owner))
    # A homozygous allele beside a heterozygous one has both changes, so the worse leads.
    worse = severity(found.effects[rows]) <= severity(found.effects[owner])
    leads = joint.certain & (worse | ~joint.alone)
    own, standing = owner[leads & joint.alone], np.arange(count)
    standing[owner[leads]] = rows[leads]
    both = standing[own]
    scored.score_max[both] = np.maximum(scored.score_max[both], scored.score_max[own])
    scored.deleterious[both[scored.deleterious[both] < scored.deleterious[own]]] = MISSING
    scored.acmg[both] = scored.acmg[joint.shared] = 0
    np.bitwise_or.at(found.effects, owner[~leads], found.effects[rows[~leads]])
    np.maximum.at(scored.score_max, owner[~leads], scored.score_max[rows[~leads]])
    found.notes[standing[joint.shared]] |= NOTE["shared_codon"]
    return standing


def _ranked(assembly: Assembly, scored: Annotations, rows: np.ndarray) -> np.ndarray:
    """The rows with those of each allele in order: by effect, then MANE, then score."""
    found = scored.found
    first = run_starts(found.allele[rows])
    if len(crowded := np.flatnonzero(~(first & np.append(first[1:], True)))):
        some = rows[crowded]
        transcript = found.transcript[some]
        role = np.where(transcript < 0, Role.other_isoform, assembly.role[transcript])
        # An effect that names nothing must not hide a transcript on which the allele is known.
        doubtful = (role == Role.other_isoform) & (found.change_count[some] == 0)
        effect = severity(found.effects[some])
        effect[doubtful & (effect == Effect.coding_sequence_variant)] = Effect.synonymous_variant
        # A read-through gene, which has no curated protein, goes after the gene that it runs into.
        protein, pack = found.protein[some], assembly.pack
        orphan = (protein >= pack.first_isoform) & (pack.parents[protein] < 0)
        keys = effect, PREFERENCE[role], orphan, -scored.score_max[some], transcript
        rows = rows.copy()
        rows[crowded] = some[sort_order(found.allele[some], *keys)]
    return rows


def scored_and_ranked(
    assembly: Assembly, found: Consequences, scorer: Scorer, joint: Joint | None = None
) -> Annotations:
    count, rows = found.size, np.arange(found.size)
    scored = _scored(found.followed_by(joint.found) if joint else found, scorer)
    found = scored.found
    standing = _with_joint(scored, joint, count) if joint else rows
    rows = _ranked(assembly, scored, standing)
    first = run_starts(found.allele[rows])
    main, others = rows[first], rows[~first]
    elsewhere = others[found.notes[others] & NOTE["other_isoform"] != 0]
    leading = main[found.allele[main].searchsorted(found.allele[elsewhere])]
    found.notes[leading[found.effects[leading] & CODING == 0]] |= NOTE["other_isoform"]
    if joint:
        place = np.full(found.size, NONE)
        place[main] = np.arange(len(main))
        pairs = np.array([place[standing[joint.owner]], np.arange(count, found.size)])
        scored = scored._replace(joint=pairs[:, pairs[0] != NONE])
    return scored._replace(main=main, others=others)
