"""An explanation as lines for a terminal."""

import textwrap
from collections.abc import Iterator
from typing import Any

_WIDTH, _BAR = 96, 10


def _wrapped(text: str, opening: str) -> str:
    plain = "".join(c if c.isprintable() else " " for c in text)
    indents: dict[str, Any] = {"initial_indent": opening, "subsequent_indent": " " * len(opening)}
    return textwrap.fill(plain, _WIDTH, break_on_hyphens=False, **indents)


def _part_lines(parts: list[dict[str, Any]]) -> Iterator[str]:
    yield f"  {'part':<9}{'log-odds':>8}  {'':<{_BAR}}  score  from the mean log-odds of"
    largest = max(1, *(abs(part["log_odds"]) for part in parts))
    for part in parts:
        step = part["log_odds"]
        bar = ("+" if step > 0 else "-") * round(_BAR * abs(step) / largest)
        opening = f"  {part['part']:<9}{step:+8.2f}  {bar:<{_BAR}}  {part['score']:.3f}  "
        yield _wrapped(part["about"], opening)


def _evidence_lines(line: dict[str, Any]) -> Iterator[str]:
    weight = line["weight"]
    heading = weight["words"] if weight else "not counted"
    yield _wrapped(line["sentence"], f"  {heading:>13}  ")
    if weight:
        yield _wrapped(f"[{weight['basis']}]", " " * 17)


def _value_lines(plugin: dict[str, Any]) -> Iterator[str]:
    share = plugin["contribution"]
    role = "not used by this model" if share is None else f"Shapley value {share:+.2f}"
    yield f"  {plugin['plugin']:<18}{role}"
    for value in plugin["values"]:
        yield _wrapped(str(value["value"]), f"      {value['name']} = ")


def _change_lines(change: dict[str, Any], protein: str, with_values: bool) -> Iterator[str]:
    parent = f" of {change['protein']}, the same residue," * (change["protein"] != protein)
    yield f"\n{change['hgvsp']}{parent} scores {change['score']:.3f}"
    yield from _part_lines(change["parts"])
    if change["lines"]:
        yield "\nEvidence, weighed apart from the score"
    for line in change["lines"]:
        yield from _evidence_lines(line)
    if with_values:
        yield "\nFeatures"
        for plugin in change["evidence"]:
            yield from _value_lines(plugin)


def explanation_lines(found: dict[str, Any], with_values: bool) -> Iterator[str]:
    """`found` is from `explanation`. `with_values` adds the value of each feature."""
    names = ("gene", "protein", "transcript", "hgvsc", "hgvsp")
    yield "  ".join([found["variant"], *filter(None, map(found.get, names))]) + "\n"
    keys = ["effect", "score", "class", "confidence", "acmg", "candidates", "other"]
    if found["score"] is None:
        keys[1] = "score_max"
    for key in keys:
        if (value := found[key]) is not None:
            yield f"  {key:<12}{value:{'.3f' if isinstance(value, float) else ''}}"
    width = max([11, *map(len, found["annotations"])])
    for key in found["annotations"]:
        value = found[key]
        words = value.replace("|", "; ") if isinstance(value, str) else format(value, ".10g")
        yield _wrapped(words, f"  {key:<{width}} ")
    for note, words in found["notes"].items():
        words += "; settle it once with `sapannot setup`" * (note == "codon_unknown")
        yield _wrapped(f"{note}: {words}", f"  {'note':<12}")
    for change in found["changes"]:
        yield from _change_lines(change, found["protein"], with_values)
    closing = f"{found['method']} {found['weighing']}"
    yield "\n" + _wrapped(closing if found["changes"] else "Nothing here has a score.", "")
