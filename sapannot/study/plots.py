"""Draws the plots of a report, as SVG to stand inside its page."""

import io
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

if TYPE_CHECKING:
    from sapannot.study.report import Plot

# Okabe and Ito's colours stay apart in the common kinds of colour blindness.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#4a4a4a")
_STYLE = {
    "svg.fonttype": "none",
    # Without a salt the ids are random, and two runs would differ.
    "svg.hashsalt": "sapannot",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e2e6eb",
    "legend.frameon": False,
}
_PAPER: Mapping[str, Any] = {"marker": "D", "linestyle": "", "markerfacecolor": "#ffffff99"}
_INCHES, _MOST_TICKS = 5.0, 13


def _numbers(values: Sequence[float | None]) -> np.ndarray:
    numbers = np.array(values, float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _lines(axes: Axes, plot: "Plot") -> None:
    at = np.arange(len(plot.labels))
    joined = np.isin(plot.labels, plot.apart, invert=True)
    for colour, (name, values) in zip(_COLOURS, plot.series.items(), strict=False):
        heights = _numbers(values)
        axes.plot(at[joined], heights[joined], "o-", color=colour, markersize=4, label=name)
        axes.plot(at[~joined], heights[~joined], "o", color=colour, markersize=4)
        if name in plot.marks:
            axes.plot(at, _numbers(plot.marks[name]), color=colour, **_PAPER)
    axes.update_datalim([(0, value) for value in plot.extent])
    step = len(at) // _MOST_TICKS + 1
    axes.set_xticks(at[::step], plot.labels[::step])
    axes.set(xlabel=plot.label_axis, ylabel=plot.value_axis)
    axes.grid(axis="y")


def _bars(axes: Axes, plot: "Plot") -> None:
    at, base, height = np.arange(len(plot.labels)), plot.extent[0], 0.76 / len(plot.series)
    for number, (name, values) in enumerate(plot.series.items()):
        middles = at + (number - (len(plot.series) - 1) / 2) * height
        axes.barh(
            middles, _numbers(values) - base, height, base, color=_COLOURS[number], label=name
        )
        if all(isinstance(value, int) for value in values):
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    for values in plot.marks.values():
        axes.plot(_numbers(values), at, color="black", **_PAPER)
    axes.axvline(base, color="black", linewidth=0.8)
    axes.set_yticks(at, plot.labels)
    axes.set(xlabel=plot.value_axis, ylabel=plot.label_axis, ylim=(len(at) - 0.4, -0.6))
    axes.grid(axis="x")


def as_svg(plot: "Plot") -> str:
    lines = plot.kind == "lines"
    height = 3.6 if lines else max(1.1 + len(plot.labels) * (0.1 + 0.1 * len(plot.series)), 1.7)
    # A user's matplotlibrc must not change a report.
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure((_INCHES, height), layout="constrained")
        axes = figure.subplots()
        (_lines if lines else _bars)(axes, plot)
        if plot.marks:
            axes.plot([], [], color="black", label="the paper", **_PAPER)
        if plot.marks or len(plot.series) > 1:
            figure.legend(loc="outside lower center", ncols=3, columnspacing=1, handletextpad=0.4)
        text = io.StringIO()
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=unsigned)
    return "<svg" + text.getvalue().partition("<svg")[2]
