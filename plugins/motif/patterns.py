"""Users' motifs: PROSITE patterns, and the matrices of MEME files."""

import io
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sapannot import AMINO_ACIDS, DataError, decode_residues

from ..common.properties import BACKGROUND

#: A window matches a matrix if at most this share of random ones scores as well, as in FIMO.
P_VALUE = 1e-4
LONGEST, MOST_VARIANTS = 1000, 1_000_000
_ELEMENT = re.compile(r"(?:([A-Z])|\[([A-Z<>]+)\]|\{([A-Z]+)\})(?:\((\d{1,4})(?:,(\d{1,4}))?\))?")
_NUMBERS = re.compile(r"\s*[\d.][\d.eE+\s-]*")


class Pattern(NamedTuple):
    name: str
    longest: int
    expression: re.Pattern[str]

    def matches(self, codes: np.ndarray) -> np.ndarray:
        """The start and the end of the longest match at each place that has one, (2, matches)."""
        text, found, at = decode_residues(codes), [], 0
        while match := self.expression.search(text, at):
            found.append(match.span())
            at = match.start() + 1
        return np.array(found, np.intp).reshape(-1, 2).T


class Matrix(NamedTuple):
    """`scores` is (width, 256), by residue code."""

    name: str
    longest: int
    scores: np.ndarray
    threshold: int

    def matches(self, codes: np.ndarray) -> np.ndarray:
        total = np.zeros(max(len(codes) - self.longest + 1, 0), np.int32)
        for at, column in enumerate(self.scores):
            total += column.take(codes[at : at + len(total)])
        starts = np.flatnonzero(total >= self.threshold)
        return np.array([starts, starts + self.longest])


Motif = Pattern | Matrix


def _pattern(place: str, name: str, text: str) -> Pattern:
    """Proteins lie between stops, which stand for their termini."""
    plain = "".join(text.upper().split()).removesuffix(".")
    parts, shortest, longest, variants = [], 0, 0, 1
    for element in plain.removeprefix("<").removesuffix(">").split("-"):
        if not (match := _ELEMENT.fullmatch(element)) or int(match[4] or 0) > int(match[5] or 9999):
            raise DataError(f"{place}: {element[:40]!r} is no element of a PROSITE pattern")
        least, most = int(match[4] or 1), int(match[5] or match[4] or 1)
        letters = (match[1] or match[2] or "").replace("B", "DN").replace("Z", "EQ")
        part = f"[^{match[3] or ''}*]" if match[3] or "X" in letters else f"[{letters}]"
        for end, check in (("<", r"(?<=\*)"), (">", r"(?=\*)")):
            part = f"(?:{part}|{check})" if end in letters else part
            least *= end not in letters
        parts.append(part if (least, most) == (1, 1) else f"{part}{{{match[4] or 1},{most}}}")
        shortest = shortest + least
        longest = longest + most
        variants = variants * (most - least + 1)
    if not shortest or longest > LONGEST or variants > MOST_VARIANTS:
        limits = f"1 to {LONGEST} residues, with at most {MOST_VARIANTS:,} choices of lengths"
        raise DataError(f"{place}: a pattern must span {limits}")
    ends = r"(?<=\*)" * plain.startswith("<"), r"(?=\*)" * plain.endswith(">")
    return Pattern(name, longest, re.compile("".join(parts).join(ends)))


def _matrix(
    place: str, name: str, rows: np.ndarray, sites: float, background: np.ndarray
) -> Matrix:
    if (
        rows.shape[1:] != (len(AMINO_ACIDS),)
        or len(rows) > LONGEST
        or abs(rows.sum(1) - 1).max() > 0.1
    ):
        cause = f"needs 1 to {LONGEST} rows of 20 amino-acid probabilities that sum to 1"
        raise DataError(f"{place}: the motif {name} {cause}")
    background = background / background.sum()
    frequencies = (rows * sites + 0.1 * background) / (sites + 0.1)
    scores = np.rint(10 * np.log2(frequencies / background)).astype(np.int32)
    chances = np.ones(1)
    for column in scores:
        chances = np.convolve(chances, np.bincount(column - column.min(), background))
    # A motif too short for any score to be that rare matches only at its best.
    common = min(np.count_nonzero(chances[::-1].cumsum() > P_VALUE), len(chances) - 1)
    padded = np.pad(scores, ((0, 0), (0, 256 - len(AMINO_ACIDS))), constant_values=-1_000_000)
    return Matrix(name, len(rows), padded, int(scores.min(1).sum() + common))


def _meme_text(file: str, text: str) -> Iterator[Motif]:
    """MEME's minimal format, and its full text output. Biopython reads the former for DNA only."""
    given = re.search(
        r"^Background letter.*\n(?:.*\):\n)?((?:\s*[A-Z] +[\d.]+)+)", text, re.MULTILINE
    )
    shares = dict(re.findall(r"([A-Z]) +(\d*\.\d+)", given[1] if given else ""))
    background = np.array([float(shares.get(letter, 0)) for letter in AMINO_ACIDS])
    lines, name = text.split("\n"), ""
    for number, line in enumerate(lines, 1):
        if line.startswith("MOTIF"):
            name = [*line.split(), "unnamed"][1]
        elif line.startswith("letter-probability matrix"):
            place, end = f"{file}, line {number}", number
            while end < len(lines) and (_NUMBERS.fullmatch(lines[end]) or not lines[end].strip()):
                end += 1
            stated = dict(re.findall(r"(w|nsites)= *(\d+)", line))
            try:
                rows = np.array([row.split() for row in lines[number:end] if row.strip()], float)
            except ValueError:
                raise DataError(f"{place}: the rows of {name} are not numbers alike") from None
            if len(rows) != int(stated.get("w", len(rows))):
                raise DataError(f"{place}: {name} has {len(rows)} rows, but w= {stated['w']}")
            sites = int(stated.get("nsites", 0)) or 20
            yield _matrix(place, name, rows, sites, background if background.all() else BACKGROUND)


def _meme_xml(file: str, text: str) -> Iterator[Motif]:
    from Bio import motifs

    try:
        record = motifs.parse(io.StringIO(text), "meme")
    except (ValueError, AttributeError, KeyError) as error:
        raise DataError(f"{file}: not MEME's XML output: {error}") from None
    for motif in record:
        rows = np.array([motif.pwm[letter] for letter in AMINO_ACIDS if letter in motif.pwm]).T
        yield _matrix(file, motif.name, rows, motif.num_occurrences, BACKGROUND)


def _prosite(file: str, text: str) -> Iterator[Motif]:
    from Bio.ExPASy import Prosite

    try:
        records = list(Prosite.parse(io.StringIO(text.rstrip() + "\n")))
    except (ValueError, IndexError, AttributeError) as error:
        raise DataError(f"{file}: not PROSITE's flat-file format: {error}") from None
    for record in records:
        if record.pattern:
            yield _pattern(f"{file}, entry {record.name}", record.name, record.pattern)


def _plain(file: str, text: str) -> Iterator[Motif]:
    for number, line in enumerate(text.split("\n"), 1):
        if words := line.partition("#")[0].split():
            yield _pattern(f"{file}, line {number}", " ".join(words[:-1]) or words[0], words[-1])


@lru_cache(maxsize=16)
def parse_motifs(file: str, text: str) -> list[Motif]:
    """The motifs in the text of a file, which `file` names."""
    readers = {r"<MEME\b": _meme_xml, r"^MEME version": _meme_text, r"^ID   ": _prosite}
    read = next((r for mark, r in readers.items() if re.search(mark, text, re.MULTILINE)), _plain)
    if not (motifs := list(read(file, text))):
        raise DataError(f"{file}: no PROSITE pattern or MEME motif; profiles are not read")
    return motifs
