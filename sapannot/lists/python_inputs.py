"""The names of variants that a program gives: as text, as tuples, or in the columns of a table."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

from sapannot.errors import UsageError
from sapannot.lists.columns import NEEDED, Layout
from sapannot.lists.strings import Strings


def _text(value: Any) -> str:
    """Empty for None, and for the NaN and NA of data frames."""
    if isinstance(value, str):
        return value
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return "" if text in ("None", "nan", "<NA>", "NaT") else text.removesuffix(".0")


@lru_cache(64)
def _layout(titles: tuple[Any, ...]) -> Layout:
    if not (layout := Layout(list(map(str, titles)))):
        raise UsageError(f"the variants have none of these sets of columns: {NEEDED}")
    layout.check("the variants")
    return layout


def _cells(column: Any) -> Strings:
    values = column.tolist() if hasattr(column, "tolist") else list(column)
    plain = set(map(type, values)) <= {str, int}
    return Strings.of(map(str if plain else _text, values)).stripped()


def _by_columns(titles: Iterable[Any], columns: Sequence[Any]) -> Strings:
    layout = _layout(tuple(titles))
    cells = {at: _cells(columns[at]) for at in layout.used}
    if len(set(map(len, cells.values()))) > 1:
        raise UsageError("the columns of the variants differ in length")
    return layout.names_in(cells)


def _titles(item: Any) -> tuple[Any, ...] | None:
    """Those of a dictionary or a named tuple."""
    return tuple(item) if isinstance(item, Mapping) else getattr(item, "_fields", None)


def _name(item: Any) -> str:
    if isinstance(item, Iterable) and not isinstance(item, str | bytes):
        return " ".join([_text(part) or "?" for part in item])
    return _text(item)


def _by_items(items: list[Any]) -> list[str]:
    if set(map(type, items)) <= {str}:
        return items
    names: list[str] = []
    for titles, run in groupby(items, _titles):
        if titles is None:
            names += map(_name, run)
        else:
            rows = (item.values() if isinstance(item, Mapping) else item for item in run)
            names += _by_columns(titles, list(zip(*rows, strict=True)))
    return names


def names_of(variants: Any) -> Sequence[str]:
    """One for each item of an iterable, or each row of a data frame or a dictionary of columns."""
    if isinstance(variants, Mapping) or hasattr(variants, "columns"):
        titles = list(getattr(variants, "columns", variants))
        columns = [variants[title] for title in titles]
        if any(isinstance(column, str) or not isinstance(column, Iterable) for column in columns):
            return _by_items([variants])
        return _by_columns(titles, columns)
    if not isinstance(variants, Iterable) or isinstance(variants, bytes):
        return [_text(variants)]
    return _by_items(list(variants))
