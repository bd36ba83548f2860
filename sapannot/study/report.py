"""What a study found, as JSON and as one page of HTML."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from sapannot import __version__
from sapannot.report.templating import template

THEIR_WAY, UNSEEN = "their way", "unseen genes"
Row = Mapping[str, Any]


@dataclass
class Table:
    """`name` is its key in the JSON. A cell is text, a number or None."""

    name: str
    caption: str
    rows: Sequence[Row]


@dataclass
class Plot:
    """A value of each series at each label, as `lines` or `bars`. `marks` are the paper's."""

    kind: str
    title: str
    label_axis: str
    value_axis: str
    labels: Sequence[str]
    series: Mapping[str, Sequence[float | None]]
    marks: Mapping[str, Sequence[float | None]] = field(default_factory=dict)
    #: Values that the axis must hold, so that several plots can share one. Bars start at the first.
    extent: Sequence[float] = (0,)
    #: Labels that continue no series, so that no line leads to them.
    apart: Sequence[str] = ()


@dataclass
class Section:
    title: str
    text: str
    tables: Sequence[Table]
    plots: Sequence[Plot] = ()


@dataclass
class Verdict:
    outcome: str
    evidence: str

    @classmethod
    def of(cls, difference: float, margin: float, evidence: str) -> "Verdict":
        """For a claim that a difference is above 0; within `margin` it may be chance."""
        if math.isnan(difference):
            return cls("not tested", "no data")
        clear = "holds" if difference > 0 else "fails"
        return cls(clear if abs(difference) > margin else "unclear", evidence)


@dataclass
class Finding:
    claim: str
    paper: str
    their_way: Verdict
    unseen_genes: Verdict


@dataclass
class Report:
    """The page explains those of `terms` that it uses."""

    title: str
    source: str
    findings: Sequence[Finding]
    sections: Sequence[Section]
    terms: Mapping[str, str] = field(default_factory=dict)


def _finite(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    if isinstance(value, float):
        return float(f"{value:.5g}") if math.isfinite(value) else None
    return value


def _content(report: Report, settings: Row) -> dict[str, Any]:
    content = {"sapannot": __version__, "settings": dict(settings), **asdict(report)}
    del content["terms"]
    return _finite(content)


def as_json(report: Report, settings: Row) -> str:
    content = _content(report, settings)
    tables = (table for section in content.pop("sections") for table in section["tables"])
    return json.dumps(content | {"tables": {t["name"]: t["rows"] for t in tables}}, indent=1)


def _cell(value: Any, digits: int = 3) -> str:
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < value < 1e-4 else f"{value:z.{digits}f}"
    return "\N{EN DASH}" if value is None else f"{value:,}" if isinstance(value, int) else value


def _style(rows: Sequence[Row], name: str) -> dict[str, Any]:
    """How one column of a table is set."""
    cells = [row[name] for row in rows]
    large = any(isinstance(cell, float) and abs(cell) > 1 for cell in cells)
    text = any(isinstance(cell, str) for cell in cells)
    return {"kind": "text" if text else "number", "digits": 2 if large else 3}


def as_html(report: Report, settings: Row) -> str:
    # Matplotlib is slow to import, and `study --help` has no use for it.
    from sapannot.study.plots import as_svg

    filters: dict[str, Any] = {
        "cell": _cell,
        "style": _style,
        "svg": lambda plot: as_svg(Plot(**plot)),
    }
    content = _content(report, settings)
    words = set(re.findall(r"\w+", json.dumps(content)))
    terms = {term: meaning for term, meaning in report.terms.items() if term in words}
    return template("sapannot.study", "report.html", filters).render(content, terms=terms)
