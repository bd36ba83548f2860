"""The names of variants that a program gives: as text, as tuples, or in the columns of a table."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from sapannot.errors import UsageError
from sapannot.lists.columns import NEEDED, Layout


def _text(value: Any) -> str:
    """Empty for None, and for the NaN and NA of data frames."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    if isinstance(value, str):
        return value
    return "" if text in ("None", "nan", "<NA>", "NaT") else text.removesuffix(".0")


@lru_cache(64)
def _layout(titles: tuple[Any, ...]) -> Layout:
    if not (layout := Layout(list(map(str, titles)))):
        raise UsageError(f"the variants have none of these sets of columns: {NEEDED}")
    layout.check("the variants")
    return layout


def _by_columns(titles: Iterable[Any], rows: Iterable[Iterable[Any]]) -> list[str]:
    return _layout(tuple(titles)).names([list(map(_text, row)) for row in rows])


def _name(item: Any) -> str:
    if isinstance(item, str):
        return item
    fields = item._asdict() if hasattr(item, "_asdict") else item
    if isinstance(fields, Mapping):
        return _by_columns(fields, [fields.values()])[0]
    if isinstance(item, Iterable) and not isinstance(item, bytes):
        return " ".join(_text(part) or "?" for part in item)
    return _text(item)


def names_of(variants: Any) -> Sequence[str]:
    """One for each item of an iterable, or each row of a data frame or a dictionary of columns."""
    if isinstance(variants, Mapping) or hasattr(variants, "columns"):
        titles = list(getattr(variants, "columns", variants))
        columns = [variants[title] for title in titles]
        if any(isinstance(column, str) or not isinstance(column, Iterable) for column in columns):
            return [_name(variants)]
        return _by_columns(titles, zip(*columns, strict=True))
    if not isinstance(variants, Iterable) or isinstance(variants, bytes):
        return [_text(variants)]
    return list(map(_name, variants))
