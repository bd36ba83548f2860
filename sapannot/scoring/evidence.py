"""What a feature plugin says of substitutions: classes to count, and sentences."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sapannot.plugin.base import Case, Column, Evidence, FeaturePlugin
from sapannot.plugin.batch import Substitutions
from sapannot.plugin.registry import blaming
from sapannot.residues import THREE_LETTERS


class Sentence(NamedTuple):
    """`line` and `kind`, its class, are empty for a sentence that has no weight to look up."""

    text: str
    line: str = ""
    kind: str = ""
    notable: bool = True


def evidence_lines(plugin: FeaturePlugin) -> dict[str, Evidence]:
    """A bound plugin's lines, as `plugin.line`."""
    lines = {}
    with blaming(plugin.name):
        for line in plugin.evidence_lines():
            if (name := f"{plugin.name}.{line.name}") in lines:
                raise ValueError(f"two lines of evidence are named {line.name!r}")
            lines[name] = line
    return lines


def _named(column: Column, values: np.ndarray) -> np.ndarray:
    return np.array(column.categories)[values.astype(int)] if column.categories else values


def classes(
    plugin: str, columns: Mapping[str, Column], line: Evidence, batch: Substitutions
) -> tuple[np.ndarray, np.ndarray]:
    """The rows at which a line's numeric columns are known, and the class of each of those."""
    with blaming(f"{plugin}, evidence {line.name}"):
        used = [columns[f"{plugin}.{name}"] for name in line.columns]
        values, known = [column.compute(batch) for column in used], np.ones(len(batch), bool)
        for one in values:
            known &= one.dtype == object or np.isfinite(one)
        if not len(rows := np.flatnonzero(known)):
            return rows, np.array([], str)
        inputs = (_named(column, one[rows]) for column, one in zip(used, values, strict=True))
        kinds = np.asarray(line.classify(batch[rows], *inputs))
        if kinds.shape != rows.shape or kinds.dtype.kind not in "UO":
            raise ValueError(f"classify must give a str for each of {len(rows)} rows")
    return rows, kinds.astype(str)


def _cases(columns: Mapping[str, Column], batch: Substitutions) -> list[Case]:
    known: list[dict[str, Any]] = [{} for _ in range(len(batch))]
    for name, column in columns.items():
        values = column.compute(batch)
        rows = np.flatnonzero(values if column.type == "text" else np.isfinite(values))
        for row, value in zip(rows.tolist(), _named(column, values[rows]).tolist(), strict=True):
            known[row][name.partition(".")[2]] = value
    changes = zip(known, batch.wild.tolist(), batch.mutant.tolist(), strict=True)
    return [
        Case(values, THREE_LETTERS[wild], THREE_LETTERS[mutant], batch[[row]])
        for row, (values, wild, mutant) in enumerate(changes)
    ]


def case_of(columns: Mapping[str, Column], substitution: Substitutions) -> Case:
    """For a batch of one row."""
    return _cases(columns, substitution)[0]


def sentences_of_each(
    plugin: FeaturePlugin,
    columns: Mapping[str, Column],
    batch: Substitutions,
    cases: Sequence[Case] = (),
) -> list[list[Sentence]]:
    """For each row: those of the plugin's lines of evidence that apply, and then those of its
    `explain`. The rows' `cases` are worked out unless they are given."""
    cases, found = cases or _cases(columns, batch), [list[Sentence]() for _ in range(len(batch))]
    for name, line in evidence_lines(plugin).items():
        rows, kinds = classes(plugin.name, columns, line, batch)
        with blaming(f"{plugin.name}, evidence {line.name}"):
            for row, kind in zip(
                rows[kinds != ""].tolist(), kinds[kinds != ""].tolist(), strict=True
            ):
                found[row].append(Sentence(str(line.say(cases[row])), name, kind, line.notable))
    with blaming(plugin.name):
        for case, own in zip(cases, found, strict=True):
            own += (Sentence(str(text)) for text in plugin.explain(*case[:3]))
    return found


def sentences(plugin: FeaturePlugin, columns: Mapping[str, Column], case: Case) -> list[Sentence]:
    return sentences_of_each(plugin, columns, case.batch, [case])[0]
