"""The text of HGVS names, for many rows of a table of consequences at once."""

import numpy as np

from sapannot.arrays import expand_ranges
from sapannot.consequence import hgvs
from sapannot.consequence.effects import REF_IN_DOUBT, Effect
from sapannot.consequence.table import Consequences
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import BASES, NO_BASE
from sapannot.output import text
from sapannot.output.text import Field, Part
from sapannot.residues import LETTERS, THREE_LETTERS

_REGIONS = ["", "c.", "c.-", "c.*"]
_WILD = ["", *(f"p.{residue}" for residue in THREE_LETTERS)]
# What follows a residue's position: by the new residue, for the same one, for a lost start, and by
# the residue that a lost stop becomes.
_SAME, _START, _EXTENDED = len(LETTERS) + 1, len(LETTERS) + 2, len(LETTERS) + 3
_MUTANT = [
    "",
    *THREE_LETTERS,
    hgvs.after_position(Effect.synonymous_variant, 0, 0),
    hgvs.after_position(Effect.start_lost, 0, 0),
    *(hgvs.after_position(Effect.stop_lost, -1, new) for new in range(len(LETTERS))),
]


def with_own(first: Part, rest: list[Part], rows: np.ndarray, names: list[str]) -> Field:
    """A field in which some rows, which read as nothing so far, have names of their own."""
    first.codes[rows] = len(first.labels) + np.arange(len(rows))
    return [Part([*first.labels, *names], first.codes), *rest]


def own_texts(
    found: Consequences, rows: np.ndarray, column: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """Which of some rows have a text in a column of `found.outcomes`, and those texts."""
    at = np.flatnonzero((outcome := found.outcome[rows]) >= 0)
    has = (texts := column[outcome[at]]).astype(bool)
    return at[has], texts[has].tolist()


def dna_names(found: Consequences, rows: np.ndarray, assembly: Assembly) -> Field:
    own, names = own_texts(found, rows, found.outcomes.dna)
    transcript, base, ref = found.transcript[rows], found.base[rows], found.ref[rows]
    single = (ref != NO_BASE) & (found.notes[rows] & REF_IN_DOUBT == 0)
    single[own] = False
    coded, past = (
        base - assembly.mapper.cds_start[transcript],
        base - assembly.mapper.cds_end[transcript],
    )
    region = (1 + (coded < 0) + 2 * (past >= 0)) * single
    number = np.where(past >= 0, past + 1, np.abs(coded) + (coded >= 0)) * single

    def after(distance: int, ref: int, alt: int) -> str:
        return (f"{distance:+}" if distance else "") + f"{BASES[ref]}>{BASES[alt]}" * (ref != alt)

    changes = (column * single for column in (found.distance[rows], ref, found.alt[rows]))
    rest = [text.numbers(number), text.distinct(after, *changes)]
    return with_own(Part(_REGIONS, region), rest, own, names)


def change_names(changes: np.ndarray, wanted: np.ndarray | bool = True) -> list[Part]:
    """For some columns of `Consequences.changes`, each by itself."""
    effect, position, wild, mutant = changes
    after = np.where(wild == mutant, _SAME, 1 + mutant)
    after[effect == Effect.start_lost] = _START
    after[effect == Effect.stop_lost] += _EXTENDED - 1
    number = text.numbers((position + 1) * wanted)
    return [Part(_WILD, (wild + 1) * wanted), number, Part(_MUTANT, after * wanted)]


def protein_names(found: Consequences, rows: np.ndarray) -> Field:
    own, names = own_texts(found, rows, found.outcomes.protein)
    if not found.changes.size:
        return [text.scattered(len(rows), own, names)]
    single = (found.change_count[rows] == 1) & (found.notes[rows] & REF_IN_DOUBT == 0)
    single[own] = False
    first, *rest = change_names(
        found.changes.take(found.first_change[rows], axis=1, mode="clip"), single
    )
    return with_own(first, rest, own, names)


def possible_names(found: Consequences, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, Field]:
    """Each possible change of some rows: its position among them, its column, and its name."""
    owner, column = expand_ranges(found.first_change[rows], found.change_count[rows])
    return owner, column, change_names(found.changes[:, column])
