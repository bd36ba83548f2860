"""Reads the tables of what curators say: ClinVar's alleles, and UniProt's protein changes."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from sapannot.build.lift import Spelled
from sapannot.errors import DataError
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import BASES
from sapannot.genes.known import VERDICTS
from sapannot.genes.places import place_of
from sapannot.lists.cells import read_table
from sapannot.pack.store import Pack
from sapannot.residues import THREE_LETTERS

_CHANGE = re.compile(r"p\.({0})([1-9]\d*)({0})".format("|".join(THREE_LETTERS)))
_NUMBER = re.compile(r"(?:rs|VAR_)?(\d{1,10})(?:\|.*)?")
_CATEGORIES = {"lp/p": "pathogenic", "lb/b": "benign", "us": "uncertain"}
_NO_DISEASE = {"", ".", "not provided", "not specified"}


class Said(NamedTuple):
    """What a source says of a variant. `verdict` is an index into VERDICTS."""

    verdict: int
    id: int
    rsid: int
    diseases: tuple[str, ...]


def _number(cell: str, where: str) -> int:
    if cell in ("", ".", "-"):
        return 0
    if not (match := _NUMBER.fullmatch(cell)) or int(match[1]) >> 32:
        raise DataError(f"{where}: {cell[:30]!r} is no position or id")
    return int(match[1])


@lru_cache(1 << 10)
def _verdict(words: str) -> int | None:
    words = _CATEGORIES.get(words.lower(), words.lower()).removeprefix("likely").lstrip("_ ")
    return next((at for at, verdict in enumerate(VERDICTS) if words.startswith(verdict)), None)


@lru_cache(1 << 16)
def _diseases(cell: str) -> tuple[str, ...]:
    names = (" ".join(one.replace("_", " ").split()) for one in cell.split("|"))
    return tuple(dict.fromkeys(one for one in names if one not in _NO_DISEASE))


def _said(words: str, name: str, row: dict[str, str], where: str) -> Said | None:
    numbers, verdict = (_number(name, where), _number(row.get("dbsnp", ""), where)), _verdict(words)
    return None if verdict is None else Said(verdict, *numbers, _diseases(row.get("diseases", "")))


def clinvar_rows(path: str, assembly: Assembly) -> Iterator[tuple[Spelled, Said] | None]:
    """None for a row without a verdict, a position on the assembly or a change of bases."""
    contig_number = cache(assembly.contig_number)
    for line, row in read_table(path, ("chrom", "pos", "ref", "alt", "clinvar_id", "significance")):
        where, ref, alt = f"{path}, line {line}", row["ref"].upper(), row["alt"].upper()
        position = _number(row["pos"], where)
        place = place_of(contig_number(row["chrom"]), position - 1) if position else -1
        said = _said(row["significance"], row["clinvar_id"], row, where)
        plain = ref and alt and ref != alt and not (ref + alt).strip(BASES)
        yield ((place, ref, alt), said) if said and plain and place >= 0 else None


def uniprot_rows(path: str, pack: Pack) -> Iterator[tuple[tuple[int, int, int], Said] | None]:
    """The protein, position and new residue; None for a row that fits no protein of the pack."""
    for line, row in read_table(path, ("uniprot", "change", "ftid", "category")):
        said = _said(row["category"], row["ftid"], row, f"{path}, line {line}")
        protein, change = pack.find(row["uniprot"]), _CHANGE.fullmatch(row["change"])
        if not (said and change) or protein is None:
            yield None
            continue
        wild, position, mutant = change[1], int(change[2]) - 1, THREE_LETTERS.index(change[3])
        stored = pack.residues[pack.span(protein)][position : position + 1].tolist()
        yield ((protein, position, mutant), said) if stored == [THREE_LETTERS.index(wild)] else None
