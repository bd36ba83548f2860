"""The evidence behind one variant's score, as plain data for the terminal, pages and JSON."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from sapannot.consequence.effects import NOTES, note_names
from sapannot.context import Context
from sapannot.errors import UsageError
from sapannot.genes.assembly import Assembly
from sapannot.lists.spellings import parse
from sapannot.output.fields import KEYS, SITE_KEYS, keys_of
from sapannot.output.rows import as_dicts
from sapannot.output.sites import table_fields
from sapannot.plugin.base import Column
from sapannot.plugin.batch import Substitutions
from sapannot.residues import LETTERS, THREE_LETTERS
from sapannot.scoring.annotate import Annotations
from sapannot.scoring.calibration import SCALE, logistic, thousandths
from sapannot.scoring.evidence import Sentence, case_of, sentences, sentences_of_each
from sapannot.scoring.explain import BACKGROUND_ROWS, contributions, levels
from sapannot.scoring.weights import Weight, Weights, weights_for

LONGEST_VARIANT = 2000
MOST_CHANGES = 12
METHOD = (
    "The parts add up to the score's log-odds: each is the step from the mean of one set of"
    " changes to that of a narrower one. They describe the model and not the mechanism."
)


def one_variant(text: str) -> str:
    """The text without stray spaces, if it names one variant."""
    variant = " ".join(text.split())
    if len(variant) > LONGEST_VARIANT:
        raise UsageError(f"a variant may have {LONGEST_VARIANT} characters at most")
    if not parse(variant):
        raise UsageError(
            f"{variant[:60]!r} is not one variant; write it as BRAF:V600E, NM_004333.6:c.1799T>A"
            " or 7-140753336-A-T"
        )
    return variant


def _shown(column: Column, value: Any) -> Any:
    if column.type in ("category", "text"):
        return str(value)
    return float(f"{value:.5g}") if column.type == "float" else int(value)


@lru_cache(8)
def _weights(context: Context) -> Weights:
    return weights_for(context.plugins, context.scorer.model)


def weighing(context: Context) -> str:
    """What the weights mean, and where they were counted."""
    if not (variants := _weights(context).variants):
        return "No weights were counted for this model."
    whose = "this" if context.scorer.model.weights else "a shipped"
    return (
        "A weight is how many times as common such a case is among harmful variants as among"
        f" neutral ones, or the reverse, counted on the {variants:,} training labels of {whose}"
        " model. Weights are no part of the score. The lines overlap, so do not multiply them."
    )


def _evidence(
    context: Context, name: str, substitution: Substitutions
) -> tuple[list[Sentence], dict[str, Any]]:
    """What one plugin says; and that as plain data, with the values of its known columns."""
    plugin, columns = context.every_feature.plugin(name), context.every_feature.columns(name)
    case, values = case_of(columns, substitution), []
    for bare, value in case.values.items():
        column = columns[f"{name}.{bare}"]
        values.append({"name": bare, "value": _shown(column, value), "about": column.description})
    said = sentences(plugin, columns, case)
    texts = [sentence.text for sentence in said]
    return said, {"plugin": name, "about": plugin.description, "sentences": texts, "values": values}


def _percent(part: int, whole: int) -> str:
    return np.format_float_positional(100 * part / whole, 2, fractional=False, trim="-") + "%"


def _counted(kind: str, weight: Weight) -> dict[str, Any]:
    side, times = ("harmful", weight.ratio) if weight.ratio > 1 else ("neutral", 1 / weight.ratio)
    basis = (
        f"{kind}: {_percent(weight.harmful, weight.of_harmful)} of harmful,"
        f" {_percent(weight.neutral, weight.of_neutral)} of neutral"
    )
    words = f"{times:.1f}x {side}" if weight.telling else "inconclusive"
    shown = {"telling": weight.telling, "words": words, "basis": basis}
    return {"class": kind, **weight._asdict(), **shown}


def _lines(said: dict[str, list[Sentence]], weights: Weights) -> list[dict[str, Any]]:
    """The sentences that tell something: from the most harmful weight to the most neutral, and then
    those without one."""
    lines: list[dict[str, Any]] = []
    for plugin, own in said.items():
        for text, line, kind, notable in own:
            weight = weights.of.get((line, kind))
            if not weight or weight.telling or notable:
                counted = weight and _counted(kind, weight)
                lines.append({"plugin": plugin, "sentence": text, "weight": counted})
    return sorted(lines, key=lambda one: -one["weight"]["ratio"] if one["weight"] else math.inf)


def weighed_lines(context: Context, batch: Substitutions) -> list[list[dict[str, Any]]]:
    """The `lines` of each of some changes, which cost far less than the parts of their scores."""
    features, names = context.every_feature, list(context.plugins.features)
    said = (sentences_of_each(features.plugin(n), features.columns(n), batch) for n in names)
    return [
        _lines(dict(zip(names, own, strict=True)), _weights(context))
        for own in zip(*said, strict=True)
    ]


def _parts(context: Context, substitution: Substitutions, baseline: float) -> list[dict[str, Any]]:
    """What each part adds to the log-odds, and the score that is reached with it."""
    window, region, site, residue, higher = levels(context.scorer, substitution)
    wild, mutant = (THREE_LETTERS[codes[0]] for codes in (substitution.wild, substitution.mutant))
    name = f"{wild}{substitution.position[0] + 1}"
    around = f"all changes at residues {window[0] + 1} to {window[-1] + 1}, without {name}"
    rank = f"{higher or 'none'} of the other 18 score{'s' * (higher < 2)} higher"
    steps = [
        ("baseline", baseline, f"{BACKGROUND_ROWS} random changes in any protein"),
        *([] if region is None else [("region", region, around)]),
        ("site", site, f"all 19 changes of {name}"),
        ("residue", residue, f"{mutant} itself; {rank}"),
    ]
    parts, before = [], 0.0
    for part, level, about in steps:
        score = int(thousandths(logistic(np.array(level)))) / SCALE
        parts.append({"part": part, "log_odds": level - before, "score": score, "about": about})
        before = level
    return parts


def _change(context: Context, substitution: Substitutions) -> dict[str, Any]:
    baseline, shares = contributions(context.scorer, substitution)
    said, evidence = {}, []
    for name in context.plugins.features:
        said[name], plain = _evidence(context, name, substitution)
        evidence.append({**plain, "contribution": shares.get(name)})
    evidence.sort(key=lambda e: (e["contribution"] is None, -abs(e["contribution"] or 0)))
    wild, mutant, position = substitution.wild[0], substitution.mutant[0], substitution.position[0]
    return {
        "hgvsp": f"p.{THREE_LETTERS[wild]}{position + 1}{THREE_LETTERS[mutant]}",
        # That of the row, or the one that shares the residue with it and has its data.
        "protein": context.pack.accession(substitution.protein[0]),
        "wild": LETTERS[wild],
        "position": int(position) + 1,
        "mutant": LETTERS[mutant],
        "score": int(context.scorer(substitution).score[0]) / SCALE,
        "baseline": baseline,
        "parts": _parts(context, substitution, baseline),
        "lines": _lines(said, _weights(context)),
        "evidence": [e for e in evidence if e["sentences"] or e["values"] or e["contribution"]],
    }


def explanation(
    context: Context, variant: str, found: Annotations, assembly: Assembly
) -> dict[str, Any]:
    """The row of `sapannot score` for one variant, with `notes` in words and the evidence for each
    of its missense `changes`: one, or several where the codon is unknown."""
    keys, hit = keys_of(found), found.main[0]
    (row,) = as_dicts([variant], [*keys, *SITE_KEYS], table_fields(found, assembly))
    columns = found.found.first_change[hit] + np.arange(found.found.change_count[hit])
    columns = columns[found.change_scores[columns] >= 0]
    columns = columns[np.argsort(-found.change_scores[columns], kind="stable")][:MOST_CHANGES]
    return {
        **row,
        "annotations": {
            k.column: k.description for k in keys[len(KEYS) :] if row[k.column] is not None
        },
        "assembly": assembly.name,
        "model": context.scorer.model.predictor,
        "notes": {name: NOTES[name] for name in note_names(int(found.found.notes[hit]))},
        "changes": [
            _change(context, found.substitutions[[row]]) for row in found.substitution[columns]
        ],
        "method": METHOD,
        "weighing": weighing(context),
    }
