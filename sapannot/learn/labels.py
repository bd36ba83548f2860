"""Labelled variants, mapped to substitutions."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sapannot.arrays import run_starts
from sapannot.consequence.effects import (
    NOTE,
    REF_IN_DOUBT,
    Effect,
    bits,
    effect_names,
    note_names,
    severity,
)
from sapannot.consequence.table import Consequences
from sapannot.context import Context
from sapannot.errors import DataError
from sapannot.files import StrPath, display_name
from sapannot.genes.assembly import Assembly
from sapannot.learn.label_files import Rows, read_label_file, top_lines
from sapannot.lists.formats import OneRowEach
from sapannot.lists.run import as_chunks, open_list
from sapannot.pack.store import Pack
from sapannot.plugin.batch import Substitutions
from sapannot.residues import LETTERS, SELENOCYSTEINE

_SECOND_CHOICE = NOTE["not_mane"] | NOTE["plus_clinical"]
_NO_OBSTACLE = _SECOND_CHOICE | NOTE["near_splice"] | NOTE["nmd_escape"]
_NO_OBSTACLE |= NOTE["assembly_assumed"] | NOTE["other_version"]
NO_ROWS = Rows({}, 0)


class Labelled(NamedTuple):
    """`labels` are 1 for deleterious and 0 for neutral; `rows` hold each variant's cells, and
    `unusable` counts the rows that were left out, by cause; for one file, `lines` names them."""

    batch: Substitutions
    labels: np.ndarray
    rows: Rows = NO_ROWS
    unusable: Counter[str] = Counter()  # noqa: RUF012
    lines: Mapping[str, Sequence[int]] = {}

    def take(self, chosen: np.ndarray) -> "Labelled":
        index = np.arange(len(self.labels))[chosen]
        rows = self.rows.take(index) if self.rows else NO_ROWS
        return Labelled(self.batch[index], self.labels[index], rows, self.unusable)

    def report(self) -> str:
        left_out = ", ".join(f"{count:,} {cause}" for cause, count in self.unusable.most_common())
        return (
            f"{len(self.labels):,} variants, {int(self.labels.sum()):,} of them deleterious"
            f"{'; left out: ' if left_out else ''}{left_out}"
        )


def measure_of(path: StrPath) -> str:
    """`fitness` for a table that has that column and no labels, and otherwise `label`."""
    top = "".join(top_lines(path)).lower() if os.path.isfile(path) else ""
    return "fitness" if re.search(r"\bfitness\b", top) and "label" not in top else "label"


def _missense(found: Consequences, assembly: Assembly) -> tuple[np.ndarray, dict[int, str]]:
    """(row, protein, position, wild, mutant), (5, n), for each row that is one known missense
    change, MANE's before others; and why each other row is not."""
    rows = np.flatnonzero(
        (found.effects == bits(Effect.missense_variant)) & (found.change_count == 1)
    )
    rows = rows[(found.protein[rows] >= 0) & (found.notes[rows] & REF_IN_DOUBT == 0)]
    rows = rows[found.changes[2:, found.first_change[rows]].max(0) < SELENOCYSTEINE]
    rows = rows[np.lexsort((found.notes[rows] & _SECOND_CHOICE, found.allele[rows]))]
    rows = rows[run_starts(found.allele[rows])]
    _, position, wild, mutant = found.changes[:, found.first_change[rows]]
    sites = assembly.pack.shared(found.protein[rows], position)
    rest = np.flatnonzero(~np.isin(found.allele, found.allele[rows]))
    rest = rest[np.argsort(severity(found.effects[rest]), kind="stable")[::-1]]
    columns = (found.allele[rest], found.notes[rest] & ~_NO_OBSTACLE, found.effects[rest])
    reasons = {
        row: (*note_names(notes), effect_names(effects))[0]
        for row, notes, effects in zip(*(column.tolist() for column in columns), strict=True)
    }
    return np.array([found.allele[rows], *sites, wild, mutant]), reasons


def map_labels(context: Context, path: StrPath, measure: str = "label") -> Labelled:
    """The rows of a file that are one known missense change each. With another `measure` than
    `label`, the table must have that column instead, and all labels are 0."""
    file, name, first, found = read_label_file(path, measure), display_name(path), 0, []
    lines = file.skipped
    with open_list(context, name, as_chunks(file.variants), OneRowEach, file.assembly) as opened:
        for listing in opened.listings():
            on = opened.choice.assembly
            usable, reasons = _missense(listing.consequences(on)[0], on)
            usable[0] += first
            found.append(usable)
            for row in sorted(reasons):
                lines.setdefault(reasons[row], []).append(file.lines.item(first + row))
            first += len(listing)
    unusable = Counter({cause: len(numbers) for cause, numbers in lines.items()})
    if not any(part.size for part in found):
        causes = ", ".join(f"{count:,} {cause}" for cause, count in unusable.most_common())
        raise DataError(
            f"{name}: no row is a labelled missense variant ({causes or 'it has none'})"
        )
    index, *columns = np.concatenate(found, axis=1)
    batch = Substitutions(context.pack, *columns)
    return Labelled(batch, file.labels[index], file.rows.take(index), unusable, lines)


def merge_labels(tables: Sequence[Labelled], drop_conflicts: bool = False) -> Labelled:
    """Each substitution of the tables once."""
    parts = [
        (t.batch.protein, t.batch.position, t.batch.wild, t.batch.mutant, t.labels) for t in tables
    ]
    *columns, labels = np.concatenate(parts, axis=1)
    batch = Substitutions(tables[0].batch.pack, *columns)
    key = np.ravel_multi_index(
        (batch.residue, batch.wild, batch.mutant),
        (len(batch.pack.residues), len(LETTERS), len(LETTERS)),
    )
    _, first, group = np.unique(key, return_index=True, return_inverse=True)
    share = np.bincount(group, labels) / np.bincount(group)
    conflicts = first[(share > 0) & (share < 1)]
    if len(conflicts) and not drop_conflicts:
        raise DataError(
            f"{len(conflicts):,} substitutions are labelled both ways, such as"
            f" {batch[conflicts[:1]].names()[0]}; mend them, or give --drop-conflicts"
        )
    unusable = sum((table.unusable for table in tables), Counter[str]())
    unusable += Counter({"repeated": len(key) - len(first), "labelled both ways": len(conflicts)})
    merged = Labelled(batch, labels, NO_ROWS, unusable).take(np.setdiff1d(first, conflicts))
    if len(set(merged.labels.tolist())) < 2:
        raise DataError(f"the labels must have both classes, but there are {merged.report()}")
    return merged


def read_labels(pack: Pack, paths: Sequence[StrPath], measure: str = "label") -> Labelled:
    """The labelled substitutions of some files, each once, less those labelled both ways. With
    another `measure`, the rows of one table with that column."""
    context = Context(pack=pack.path)
    tables = [map_labels(context, path, measure) for path in paths]
    return merge_labels(tables, drop_conflicts=True) if measure == "label" else tables[0]
