"""Reads labelled variants from a table, from UniProt's humsavar.txt or from ClinVar's VCF."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

import numpy as np

from sapannot.chunks import lines_of
from sapannot.errors import DataError
from sapannot.files import StrPath, display_name, open_binary, open_text
from sapannot.lists.cells import LONGEST_LIST_LINE, open_table, plain_title
from sapannot.lists.columns import NEEDED, Layout
from sapannot.lists.strings import Strings
from sapannot.vcf.read import open_vcf

UNCERTAIN = -1
LABEL_TITLES = ("label", "clinicalsignificance", "clinical_significance")
_BATCH_ROWS = 10_000
_WORDS = {
    1: "1 1.0 1,0 true yes p lp disease deleterious pathogenic likely_pathogenic",
    0: "0 0.0 0,0 false no b lb polymorphism neutral benign likely_benign",
    UNCERTAIN: ". - na n/a nan us unclassified",
}
_LABELS = {word: label for label, words in _WORDS.items() for word in words.split()}
_DOUBT = re.compile(r"(?:vus|uncertain|conflicting).*")
# ClinVar's terms that say nothing for or against a Mendelian disease.
_ASIDE = re.compile(
    r"|low_penetrance|\w*risk_(?:factor|allele)|drug_response|association\w*|protective|affects"
    r"|confers_sensitivity|other|not_provided|no_(?:classification|interpretation)\w*"
)
_HUMSAVAR = re.compile(r"\S+\s+(\w+)\s+VAR_\d+(?:\s+(\S+)\s+(\S+))?")
_REFERENCE = re.compile(rb"##reference=(GRCh\d+)\s*")
_SIGNIFICANCE = re.compile(r"(?:^|;)CLNSIG=([^;]*)")


class Rows(Sequence[dict[str, str]]):
    """The cells of a table, kept by column. Each row reads as a dictionary."""

    def __init__(self, columns: Mapping[str, Strings], count: int) -> None:
        self.columns, self._count = columns, count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, row: Any) -> Any:
        row = range(self._count)[row]
        return {title: column[row] for title, column in self.columns.items()}

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows({title: column[rows] for title, column in self.columns.items()}, len(rows))


class LabelFile(NamedTuple):
    """By row: its line, its variant in a spelling of `sapannot score`, its label and its cells.
    `skipped` holds the lines that cannot be of use, by cause. `assembly` is the declared one."""

    lines: np.ndarray
    variants: Strings
    labels: np.ndarray
    rows: Rows
    skipped: dict[str, list[int]]
    assembly: str = ""

    @classmethod
    def of(cls, entries: Iterable[tuple[int, str, int]]) -> "LabelFile":
        """From the line, the variant and the label of each row."""
        lines, variants, labels = [*zip(*entries, strict=True)] or [()] * 3
        numbers = np.array(lines, np.intp), Strings.of(variants), np.array(labels, np.intp)
        return cls(*numbers, Rows({}, len(lines)), {})

    def definite(self) -> "LabelFile":
        """Without the rows whose label is UNCERTAIN."""
        if len(unsure := self.lines[self.labels == UNCERTAIN]):
            self.skipped["without a definite label"] = unsure.tolist()
        kept = np.flatnonzero(self.labels != UNCERTAIN)
        columns = self.lines[kept], self.variants[kept], self.labels[kept], self.rows.take(kept)
        return LabelFile(*columns, self.skipped, self.assembly)


@lru_cache(1 << 10)
def _label(text: str) -> int | None:
    """None if the text is no known label. Several terms are definite only if they agree."""
    word = text.strip().lower().replace(" ", "_").replace("%2c", ",")
    if word in _LABELS:
        return _LABELS[word]
    terms = (term.strip("_") for term in re.split("[/|,;]", word))
    labels = {
        UNCERTAIN if _DOUBT.fullmatch(term) else _LABELS.get(term)
        for term in terms
        if not _ASIDE.fullmatch(term)
    }
    return None if None in labels else labels.pop() if len(labels) == 1 else UNCERTAIN


def _known_label(text: str, path: StrPath, line: int, advice: str) -> int:
    if (label := _label(text)) is None:
        raise DataError(f"{path}, line {line}: {text!r} is no label; {advice}")
    return label


def _table(path: StrPath, measure: str) -> LabelFile:
    advice = "use 1 or 0, pathogenic or benign, or leave it empty"
    wanted = LABEL_TITLES if measure == "label" else [plain_title(measure)]

    def measured(titles: list[str]) -> list[str]:
        return [title for one in wanted for title in titles if plain_title(title) == one]

    def accepts(titles: list[str]) -> bool:
        return bool((measured(titles) or not measure) and Layout(titles))

    needed = f"{measure}, and: {NEEDED}" if measure else NEEDED
    with open_table(path, accepts, needed) as (titles, rows):
        (layout := Layout(titles)).check(display_name(path))
        column = measured(titles)[0] if measure else ""
        if column and titles.count(column) > 1:
            raise DataError(f"{display_name(path)}: two columns are read as {measure!r}")
        lines, labels = list[int](), list[int]()
        # The text of the variants and of each column.
        texts = [bytearray() for _ in range(len(titles) + 1)]
        while batch := list(islice(rows, _BATCH_ROWS)):
            numbers, cells = zip(*batch, strict=True)
            columns = list(map(Strings.of, zip(*cells, strict=True)))
            for text, own in zip(
                texts, [layout.names_in(dict(enumerate(columns))), *columns], strict=True
            ):
                text += own.text
            lines += numbers
            if measure == "label":
                given = zip(columns[titles.index(column)], numbers, strict=True)
                labels += [_known_label(text, path, line, advice) for text, line in given]
    variants, *columns = (Strings.lines(bytes(text)) for text in texts)
    named = dict(zip(titles, columns, strict=True))
    named |= {measure: named[column]} if measure else {}
    numbered = np.array(lines, np.intp), variants, np.array(labels or [0] * len(lines), np.intp)
    return LabelFile(*numbered, Rows(named, len(lines)), {})


def _humsavar(path: StrPath) -> Iterator[tuple[int, str, int]]:
    advice = "humsavar has LP/P, LB/B and US, or Disease, Polymorphism and Unclassified"
    with open_text(path) as file:
        for line, text in enumerate(file, 1):
            if match := _HUMSAVAR.match(text):
                if not match[3]:
                    raise DataError(f"{path}, line {line}: cut short: it has no category")
                label = _known_label(match[3], path, line, advice)
                yield line, f"{match[1]}:{match[2]}", label


def _clinvar(path: StrPath) -> LabelFile:
    entries, skipped = [], dict[str, list[int]]()
    with open_vcf(path) as vcf:
        for line, record in enumerate(lines_of(vcf.chunks), vcf.header.line_count + 1):
            if not record.strip():
                continue
            if len(cells := record.rstrip(b"\r").decode("latin-1").split("\t", 8)) < 8:
                raise DataError(f"{path}, line {line}: {len(cells)} columns, where a VCF has 8")
            info, match = cells[7], _SIGNIFICANCE.search(cells[7])
            if match and match[1][:1].isdigit():
                cause = "CLNSIG is a number, as in ClinVar's old layout; use a current release"
                raise DataError(f"{path}, line {line}: {cause}")
            label = _label(match[1]) if match else None
            # Most of ClinVar's millions of records go here, without being mapped.
            if label is None or label == UNCERTAIN:
                cause = "without a definite label" if match else "without CLNSIG"
                skipped.setdefault(cause, []).append(line)
            elif "MC=SO:" in info and "missense_variant" not in info:
                skipped.setdefault("not missense", []).append(line)
            else:
                entries.append((line, "-".join(cells[:2] + cells[3:5]), label))
        declared = next(filter(None, map(_REFERENCE.fullmatch, vcf.header.lines)), None)
    assembly = declared[1].decode() if declared else ""
    return LabelFile.of(entries)._replace(skipped=skipped, assembly=assembly)


def top_lines(path: StrPath) -> list[str]:
    with open_text(path) as file:
        return list(islice(iter(lambda: file.readline(LONGEST_LIST_LINE), ""), 200))


def read_label_file(path: StrPath, measure: str) -> LabelFile:
    """With another `measure` than `label`, a table with that column, whose labels are all 0;
    an empty one asks for no column."""
    if not os.path.isfile(path):
        # Telling the format takes a first reading, and a pipe can be read only once.
        with open_binary(path) as stream, NamedTemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            copy.flush()
            try:
                return read_label_file(copy.name, measure)
            except DataError as error:
                raise DataError(str(error).replace(copy.name, display_name(path))) from None
    top = top_lines(path)
    if "".join(top).lstrip().startswith(("##fileformat=VCF", "BCF\2")):
        return _clinvar(path)
    is_humsavar = any(_HUMSAVAR.match(line) and "\t" not in line for line in top)
    return (LabelFile.of(_humsavar(path)) if is_humsavar else _table(path, measure)).definite()
