"""The XML of DAS features and of the stylesheet.

Bio::Das::Lite reads it with regular expressions: quotes are double, and `href` is first in LINK.
"""

import re
from collections.abc import Iterable
from html import escape
from urllib.parse import quote

from sapannot.output import text
from sapannot.output.text import Field, Part
from sapannot.server import das_features
from sapannot.server.das_features import DasTable, Kind
from sapannot.tracks.colours import DELETERIOUS, GREY, MIDDLE, NEUTRAL

_NOT_XML = re.compile("[\x01-\x1f\ud800-\udfff\ufffe\uffff]")
# The label holds one of these and the link leads to the others.
_UNSAID = {"score", "hgvsp", "hgvsc", "transcript", "refseq", "protein"}
_COLOURS = (NEUTRAL, DELETERIOUS, GREY)


def _escaped(labels: str) -> str:
    """NUL stays, as it separates the labels of a column."""
    return _NOT_XML.sub("?", escape(labels))


def plain(value: object) -> str:
    return _escaped(str(value)).replace("\0", "?")


def element(tag: str, content: str = "", /, **attributes: object) -> str:
    """`content` is XML already. Attributes that are None are left out."""
    given = "".join(f' {k}="{plain(v)}"' for k, v in attributes.items() if v is not None)
    return f"<{tag}{given}>{content}</{tag}>"


def type_element(kind: Kind, content: object) -> str:
    term = "SO:0001583" if kind <= Kind.deleterious else None
    return element("TYPE", plain(content), id=kind.name, category=kind.category, cvId=term)


_TYPES = [
    f'">{type_element(kind, kind.name)}{element("METHOD", "sapannot", id="sapannot")}<START>'
    for kind in Kind
]


def _between(before: str, field: Field, after: str, missing: str = "") -> list[Part]:
    """A field's text between two others, in the rows where it has a value."""
    first, *rest = field
    if not (missing or any(first.labels)):
        return []
    if not any(any(part.labels) for part in rest):
        labels = _escaped("\0".join(first.labels)).split("\0")
        return [Part([f"{before}{one}{after}" if one else missing for one in labels], first.codes)]
    closing = Part([after if label else "" for label in first.labels], first.codes)
    return [*text.relabelled(field, before, missing, _escaped), closing]


def das_feature_elements(table: DasTable, root: str) -> str:
    """`root` is the server's URL."""
    count, start = len(table.start), text.numerals(table.start + 1)
    end = start if (table.end == table.start + 1).all() else text.numerals(table.end)
    closing = "</SCORE><ORIENTATION>0</ORIENTATION><PHASE>-</PHASE>"
    parts = [
        *text.relabelled(table.id, '<FEATURE id="', "", _escaped),
        *text.relabelled(table.label, '" label="', "", _escaped),
        Part(_TYPES, table.kind),
        Part(text.objects(start.labels) + "</START><END>", start.codes),
        end,
        *_between("</END><SCORE>", table.values["score"], closing, f"</END><SCORE>-{closing}"),
    ]
    for name, field in table.values.items():
        if name == "score_max":
            # It tells nothing where the score itself is known.
            (score,), (highest,) = table.values["score"], field
            pairs = zip(score.labels, highest.labels, strict=True)
            field = [Part(["" if known else label for known, label in pairs], highest.codes)]
        if name not in _UNSAID:
            parts += _between(f"<NOTE>{name}=", field, "</NOTE>")
    link = f'<LINK href="{plain(quote(root, "/:[]%"))}'
    parts += _between(link, table.link, '">Explanation</LINK>')
    return text.join([*parts, das_features.constant("</FEATURE>", count)])


def _glyph(kind: Kind) -> str:
    if kind <= Kind.unclassified:
        settings = {"BGCOLOR": _COLOURS[kind], "FGCOLOR": _COLOURS[kind], "BUMP": "yes"}
        shape, height = "BOX", 8
    else:
        colours = (NEUTRAL, MIDDLE, DELETERIOUS)
        settings = {"MIN": "0", "MAX": "1", **{f"COLOR{n}": c for n, c in enumerate(colours, 1)}}
        shape, height = ("GRADIENT", 12) if kind == Kind.residue else ("HISTOGRAM", 30)
    given = "".join(element(*pair) for pair in {"HEIGHT": str(height), **settings}.items())
    return element("GLYPH", element(shape, given))


def stylesheet(kinds: Iterable[Kind]) -> str:
    categories: dict[str, str] = {}
    for kind in kinds:
        style = element("TYPE", _glyph(kind), id=kind.name)
        categories[kind.category] = categories.get(kind.category, "") + style + "\n"
    body = "".join(element("CATEGORY", types, id=name) for name, types in categories.items())
    return element("DASSTYLE", element("STYLESHEET", body, version="1.0"))
