"""The evidence behind one variant's score, as plain data for the terminal, pages and JSON."""

from typing import Any

import numpy as np

from sapannot.consequence.effects import NOTES, note_names
from sapannot.context import Context
from sapannot.errors import UsageError
from sapannot.genes.assembly import Assembly
from sapannot.lists.spellings import match_variant
from sapannot.output.fields import KEYS, fields
from sapannot.output.rows import as_dicts
from sapannot.plugin.base import Column
from sapannot.plugin.batch import Substitutions
from sapannot.plugin.registry import blaming
from sapannot.residues import LETTERS, THREE_LETTERS
from sapannot.scoring.annotate import Annotations
from sapannot.scoring.calibration import SCALE
from sapannot.scoring.explain import BACKGROUND_ROWS, contributions

LONGEST_VARIANT = 2000
MOST_CHANGES = 12
METHOD = (
    "Contributions are Shapley values in log-odds, against a fixed sample of"
    f" {BACKGROUND_ROWS} random substitutions. With the baseline they add up to the score's"
    " log-odds. They describe the model and not the mechanism, and plugins that overlap share"
    " the credit."
)


def one_variant(text: str) -> str:
    """The text without stray spaces, if it names one variant."""
    variant = " ".join(text.split())
    if len(variant) > LONGEST_VARIANT:
        raise UsageError(f"a variant may have {LONGEST_VARIANT} characters at most")
    if not match_variant(variant):
        raise UsageError(
            f"{variant[:60]!r} is not one variant; write it as BRAF:V600E, NM_004333.6:c.1799T>A"
            " or 7-140753336-A-T"
        )
    return variant


def _shown(column: Column, value: Any) -> Any:
    if column.type == "category":
        return column.categories[int(value)]
    if column.type == "text":
        return str(value)
    return float(f"{value:.5g}") if column.type == "float" else int(value)


def _evidence(context: Context, name: str, substitution: Substitutions) -> dict[str, Any]:
    """What one plugin says, and the values of its known columns."""
    features = context.every_feature
    plugin, known, shown = features.plugin(name), {}, []
    for full_name, column in features.columns(name).items():
        value = column.compute(substitution).item()
        if value if column.type == "text" else np.isfinite(value):
            bare, plain = full_name.partition(".")[2], _shown(column, value)
            known[bare] = plain if column.type == "category" else value
            shown.append({"name": bare, "value": plain, "about": column.description})
    residues = (THREE_LETTERS[codes[0]] for codes in (substitution.wild, substitution.mutant))
    with blaming(name):
        sentences = list(map(str, plugin.explain(known, *residues)))
    return {"plugin": name, "about": plugin.description, "sentences": sentences, "values": shown}


def _change(context: Context, substitution: Substitutions) -> dict[str, Any]:
    baseline, shares = contributions(context.scorer, substitution)
    evidence = [
        {**_evidence(context, name, substitution), "contribution": shares.get(name)}
        for name in context.plugins.features
    ]
    evidence.sort(key=lambda e: (e["contribution"] is None, -abs(e["contribution"] or 0)))
    wild, mutant, position = substitution.wild[0], substitution.mutant[0], substitution.position[0]
    return {
        "hgvsp": f"p.{THREE_LETTERS[wild]}{position + 1}{THREE_LETTERS[mutant]}",
        "wild": LETTERS[wild],
        "position": int(position) + 1,
        "mutant": LETTERS[mutant],
        "score": int(context.scorer(substitution).score[0]) / SCALE,
        "baseline": baseline,
        "evidence": [e for e in evidence if e["sentences"] or e["values"] or e["contribution"]],
    }


def explanation(
    context: Context, variant: str, found: Annotations, assembly: Assembly
) -> dict[str, Any]:
    """The row of `sapannot score` for one variant, with `notes` in words and the evidence for each
    of its missense `changes`: one, or several where the codon is unknown."""
    row, hit = as_dicts([variant], KEYS, fields(found, assembly))[0], found.main[0]
    # The scored changes of all hits are the rows of `substitutions`, in order.
    first, last = np.append(found.first_change, len(found.change_scores))[hit : hit + 2]
    scored = np.flatnonzero(found.change_scores >= 0)
    rows = np.flatnonzero((scored >= first) & (scored < last))
    rows = rows[np.argsort(-found.change_scores[scored[rows]], kind="stable")][:MOST_CHANGES]
    return {
        **row,
        "assembly": assembly.name,
        "model": context.scorer.model.predictor,
        "notes": {name: NOTES[name] for name in note_names(int(found.hits.notes[hit]))},
        "changes": [_change(context, found.substitutions[[row]]) for row in rows],
        "method": METHOD,
    }
