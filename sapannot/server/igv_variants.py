"""Features as igv.js wants them: with a colour, and with the rows of their pop-up."""

import re
from html import escape
from textwrap import shorten
from typing import Any

from sapannot.tracks import colours
from sapannot.tracks.wording import IN_FRAME, POP_UP, TRUNCATING

# Ranks beside those of scores, which are the scores themselves.
_TRUNCATING_RANK, _IN_FRAME_RANK, _LOWEST_RANK = 2, 0.5, -1
_LONGEST_DISEASES = 100


def _severity(das_feature: dict[str, Any]) -> tuple[float, str]:
    """The rank by which the worst is drawn on top, and the colour."""
    effects = set(das_feature.get("effect", "").split("|"))
    if effects <= TRUNCATING or das_feature.get("truncating"):
        return _TRUNCATING_RANK, colours.TRUNCATING
    if (score := das_feature.get("score", das_feature.get("score_max"))) is not None:
        return score, colours.on_white(score)
    if effects & (TRUNCATING | IN_FRAME):
        return _IN_FRAME_RANK, colours.UNSCORED
    return _LOWEST_RANK, colours.GREY


def _in_words(key: str, value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if key == "disease":
        return shorten(value.replace("|", "; "), _LONGEST_DISEASES, placeholder=" …")
    if key in ("effect", "note", "acmg"):
        value = value.replace("_variant", "").replace("_", " ")
    return str(value).replace("|", " or " if key in ("effect", "candidates") else ", ")


def _rows(das_feature: dict[str, Any]) -> dict[str, str]:
    """igv.js puts these into its pop-up as HTML, inside an attribute too."""
    values = {**das_feature, "variant": das_feature["id"], "id": das_feature.get("name")}
    if das_feature["type"] in ("summary", "residue"):
        values |= {"score": None, "score_max": das_feature.get("score"), "variant": None}
    elif das_feature["type"] == "sample":
        values |= {"score": None, "variant": None}
    elif "score" in das_feature:
        values["score_max"] = None
    known = (key for key in POP_UP if values.get(key) is not None)
    rows = {POP_UP[key]: escape(_in_words(key, values[key])) for key in known}
    if "link" in das_feature:
        rows[POP_UP["link"]] = f"<a href='{escape(das_feature['link'])}'>Explanation</a>"
    return rows


def igv_variant(das_feature: dict[str, Any], labelled: bool) -> dict[str, Any]:
    rank, colour = _severity(das_feature)
    label = das_feature.get("label", das_feature.get("allele", "")).removeprefix("p.") * labelled
    # igv.js shows every plain property in the pop-up, and no nested one.
    drawn = {"rank": rank, "label": re.sub(r"[^\w/*=?]", "", label)[:30]}
    return {**_rows(das_feature), "color": colour, "drawn": drawn}
