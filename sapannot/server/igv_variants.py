"""Variants as igv.js wants them: with a colour, and with the rows of their pop-up."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from html import escape
from textwrap import shorten
from typing import Any

from sapannot.report.ranking import in_words
from sapannot.server.das_features import Kind, present
from sapannot.tracks import colours
from sapannot.tracks.wording import IN_FRAME, POP_UP, TRUNCATING

#: The columns that `igv_variants` reads.
SHOWN = {*POP_UP, "name", "label", "allele"}
# Ranks beside those of scores, which are the scores themselves.
_TRUNCATING_RANK, _IN_FRAME_RANK, _LOWEST_RANK = 2, 0.5, -1
_LONGEST_DISEASES, _LONGEST_LABEL = 100, 30
_NOT_IN_LABEL = re.compile(r"[^\w/*=?]")


def severity(effect: str | None, score: float | None, truncating: bool) -> tuple[float, str]:
    """The rank by which the worst is drawn on top, and the colour."""
    effects = set((effect or "").split("|"))
    if effects <= TRUNCATING or truncating:
        return _TRUNCATING_RANK, colours.TRUNCATING
    if score is not None:
        return score, colours.on_white(score)
    if effects & (TRUNCATING | IN_FRAME):
        return _IN_FRAME_RANK, colours.UNSCORED
    return _LOWEST_RANK, colours.GREY


def _html(key: str, value: Any) -> str:
    """igv.js puts a row into its pop-up as HTML, inside an attribute too."""
    if key == "link":
        return f"<a href='{escape(value)}'>Explanation</a>"
    if isinstance(value, float):
        return f"{value:.3f}"
    if key == "disease":
        value = shorten(value.replace("|", "; "), _LONGEST_DISEASES, placeholder=" …")
    elif key in ("effect", "note", "acmg"):
        value = "|".join(map(in_words, value.split("|")))
    return escape(str(value).replace("|", " or " if key in ("effect", "candidates") else ", "))


def _each_once(convert: Callable[[Any], Any], values: Sequence[Any]) -> list[Any]:
    converted = {value: convert(value) for value in set(values) if value is not None}
    return list(map(converted.get, values))


def igv_variants(
    columns: dict[str, list[Any]], contig: str, labelled: bool
) -> list[dict[str, Any]]:
    """From the columns of one table, whose rows are all variants, or all of one other kind."""
    kind, nothing = Kind[columns["type"][0]], [None] * len(columns["type"])
    score, highest, effect, truncating, label, allele = (
        columns.get(name, nothing)
        for name in ("score", "score_max", "effect", "truncating", "label", "allele")
    )
    worst = [most if one is None else one for one, most in zip(score, highest, strict=True)]
    values = {**columns, "variant": columns["id"], "id": columns.get("name", nothing)}
    if kind <= Kind.unclassified:
        values["score_max"] = [
            most if one is None else None for one, most in zip(score, highest, strict=True)
        ]
    else:
        # The score of a residue or a bin is its highest, and that of a sample is its mean.
        values |= {"score": nothing, "variant": nothing}
        values["score_max"] = nothing if kind == Kind.sample else score
    rows = {
        POP_UP[key]: _each_once(partial(_html, key), values[key]) for key in POP_UP if key in values
    }
    ranks, shades = zip(*map(cache(severity), effect, worst, truncating), strict=True)
    texts = (
        (one or other or "").removeprefix("p.") * labelled
        for one, other in zip(label, allele, strict=True)
    )
    # igv.js shows every plain property in the pop-up, and no nested one.
    drawn = [
        {"rank": rank, "label": text and _NOT_IN_LABEL.sub("", text)[:_LONGEST_LABEL]}
        for rank, text in zip(ranks, texts, strict=True)
    ]
    return present({**rows, "color": shades, "drawn": drawn, **bed_columns(columns, contig)})


def bed_columns(columns: dict[str, list[Any]], contig: str) -> dict[str, list[Any]]:
    start = [one - 1 for one in columns["start"]]
    return {"chr": [contig] * len(start), "start": start, "end": columns["end"]}
