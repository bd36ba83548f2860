"""Reads a PED file: family, individual, father, mother, sex and phenotype."""

from collections.abc import Sequence
from typing import NamedTuple

from sapannot.errors import DataError
from sapannot.files import StrPath, display_name, open_text

_MALE, _FEMALE, _UNAFFECTED, _AFFECTED = "1", "2", "1", "2"
_UNKNOWN = ("0", "-9", ".", "NA")


class Person(NamedTuple):
    """The parents are numbers of the VCF's samples. None stands for unknown, or not in the VCF."""

    father: int | None = None
    mother: int | None = None
    male: bool | None = None
    affected: bool = False


def _rows(path: StrPath) -> dict[str, list[str]]:
    """Father, mother, sex and phenotype by individual."""
    rows: dict[str, list[str]] = {}
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip() or line.startswith("#"):
                continue
            # A sample's name may have a space where tabs part the columns.
            cells = [cell.strip() for cell in line.split("\t" if line.count("\t") >= 5 else None)]
            where = f"{display_name(path)}, line {number}"
            if len(cells) < 6:
                raise DataError(
                    f"{where}: a PED file has six columns: family, individual, father, mother,"
                    " sex and phenotype"
                )
            _, name, father, mother, sex, phenotype = cells[:6]
            if sex not in (_MALE, _FEMALE, *_UNKNOWN):
                raise DataError(f"{where}: sex is 1 for male, 2 for female or 0, not {sex[:20]!r}")
            if phenotype not in (_UNAFFECTED, _AFFECTED, *_UNKNOWN):
                raise DataError(
                    f"{where}: phenotype is 2 for affected, 1 for not or 0, not {phenotype[:20]!r}"
                )
            if name in rows or name in (father, mother) or father == mother not in _UNKNOWN:
                raise DataError(f"{where}: {name[:60]} is listed twice, or has impossible parents")
            rows[name] = [father, mother, sex, phenotype]
    return rows


def read_pedigree(path: StrPath, samples: Sequence[str]) -> dict[int, Person]:
    """The people who are samples of the VCF, by their number there."""
    rows, numbers = _rows(path), {name: number for number, name in enumerate(samples)}
    people = {}
    for name, (father, mother, sex, phenotype) in rows.items():
        for parent, wrong, role in ((father, _FEMALE, "father"), (mother, _MALE, "mother")):
            if parent in rows and rows[parent][2] == wrong:
                raise DataError(
                    f"{display_name(path)}: {parent}, the {role} of {name}, has the other sex;"
                    " the father's column comes first"
                )
        if name in numbers:
            one, two = (None if p in _UNKNOWN else numbers.get(p) for p in (father, mother))
            male = {_MALE: True, _FEMALE: False}.get(sex)
            people[numbers[name]] = Person(one, two, male, phenotype == _AFFECTED)
    if not people:
        listed = ", ".join(samples[:5]) or "none"
        raise DataError(f"{display_name(path)}: names no sample of the VCF, which has {listed}")
    return people
