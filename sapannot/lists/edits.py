"""The grammar of what follows `c.`, `g.`, `m.` and `p.`, after hgvs-nomenclature.org."""

import re
from typing import NamedTuple

from sapannot.residues import LETTERS, STOP, THREE_LETTERS, UNKNOWN

RESIDUE_CODES = {
    name.upper(): code for names in (LETTERS, THREE_LETTERS) for code, name in enumerate(names)
}
# In variant names, X is the older spelling of a stop.
RESIDUE_CODES["X"] = RESIDUE_CODES["STOP"] = STOP
del RESIDUE_CODES[THREE_LETTERS[UNKNOWN].upper()]
RESIDUE = f"(?:{'|'.join(map(re.escape, sorted(RESIDUE_CODES, key=len, reverse=True)))})"

_POSITION = r"(\*|-)?(\d{1,12})([+-]\d{1,7})?"
_BASES = r"[ACGT]+"
_BASE_EDIT = re.compile(
    rf"{_POSITION}(?:_{_POSITION})?(?:([ACGTN]+)[>/]({_BASES})"
    rf"|(DEL|DUP|INV)({_BASES}|\d{{1,5}})?(?:(?<!DUP)(?<!INV)INS({_BASES}))?|INS({_BASES}))"
)
_ANNOVAR = re.compile(r"^([ACGT])(\d+)([ACGT])$")
_STOP_AT = r"(?:TER|\*|X|STOP)?(\d{1,6}|\?)?"
_RESIDUE_EDIT = re.compile(
    rf"({RESIDUE})(\d{{1,9}})(?:_({RESIDUE})(\d{{1,9}}))?"
    rf"(?:(DELINS|DEL|DUP|INS)([A-Z*]*?)|({RESIDUE}|[=?])?)(?:(FS|EXT){_STOP_AT})?"
)


class Position(NamedTuple):
    """`region` is `-` before the start codon and `*` after the stop."""

    region: str
    number: int
    distance: int

    def __str__(self) -> str:
        return f"{self.region}{self.number}" + f"{self.distance:+}" * bool(self.distance)


class BaseEdit(NamedTuple):
    """`kind` is DEL, which `new` bases may replace, or DUP, INV or INS. `old` has the bases that
    the name gives, and N for each that it only counts."""

    first: Position
    last: Position
    kind: str
    old: str
    new: str


class ResidueEdit(NamedTuple):
    """Positions are 0-based, and residues have one letter. `kind` is SUB, DEL, DELINS, DUP or INS.
    `ending` is FS or EXT, and `length` tells where the new stop is, if the name does."""

    first: int
    last: int
    wilds: str
    kind: str
    new: str
    ending: str = ""
    length: str = ""


#: `p.=`
UNCHANGED = ResidueEdit(-1, -1, "", "SUB", "")


def _listed(text: str) -> list[str]:
    return [part.strip("() ") for part in text.upper().strip("()").strip("[]").split(";")]


def _base_edit(text: str) -> BaseEdit | None:
    if not (match := _BASE_EDIT.fullmatch(_ANNOVAR.sub(r"\2\1>\3", text))):
        return None
    *ends, ref, alt, kind, old, new, inserted = match.groups("")
    first, last = (
        Position(region, int(number), int(distance or 0))
        for region, number, distance in (ends[:3], ends[3:] if ends[4] else ends[:3])
    )
    if inserted:
        return BaseEdit(first, last, "INS", "", inserted)
    if new and kind != "DEL":
        return None
    old = "N" * int(old) if old.isdigit() else old
    return BaseEdit(first, last, kind or "DEL", ref or old, alt or new)


def base_edits(text: str) -> tuple[BaseEdit, ...]:
    """Those of one allele; none if any is in no known spelling."""
    edits = list(map(_base_edit, _listed(text)))
    return () if None in edits else tuple(filter(None, edits))


def _letters(text: str, three: bool) -> str | None:
    """A run of residues is in the style of the name's first, as `ALA` may be one or three."""
    names = re.findall(r"\*|STOP|X$|.{1,3}", text) if three else list(text)
    codes = [RESIDUE_CODES.get(name, -1) for name in names]
    return None if -1 in codes else "".join([LETTERS[code] for code in codes])


def _residue_edit(text: str) -> ResidueEdit | None:
    if text.startswith("DELTA"):
        text = f"{text[5:]}DEL"
    if not (match := _RESIDUE_EDIT.fullmatch(text)):
        return None
    wild, at, other, to, kind, run, mutant, ending, length = match.groups("")
    wilds = "".join([LETTERS[RESIDUE_CODES[name]] for name in (wild, other or wild)])
    first, last = int(at) - 1, int(to or at) - 1
    if not kind:
        if not (mutant or ending == "FS") or (to and mutant != "=") or last < first:
            return None
        new = (
            wilds[0] if mutant == "=" else (mutant and _letters(mutant, len(mutant) > 1)) or mutant
        )
        if (new == "?" and first) or (ending == "EXT" and wilds[0] != "*"):
            return None
        return ResidueEdit(first, first, wilds[0] * 2, "SUB", new, ending, length)
    letters = _letters(run, len(wild) > 1 or len(other) > 1)
    if letters is None or last < first or (kind == "INS" and last != first + 1):
        return None
    if kind in ("DEL", "DUP"):
        # Older names repeat the residues.
        if letters and (len(letters), letters[0] + letters[-1]) != (last - first + 1, wilds):
            return None
        return ResidueEdit(first, last, wilds, kind, "", ending, length)
    return ResidueEdit(first, last, wilds, kind, letters, ending, length) if letters else None


def residue_edits(text: str) -> tuple[ResidueEdit, ...] | None:
    """Those of one allele: none for `p.?`, and None if any is in no known spelling."""
    parts = _listed(text)
    if parts in (["?"], ["0"], ["0?"], ["="]):
        return (UNCHANGED,) if parts == ["="] else ()
    edits = list(map(_residue_edit, parts))
    return None if None in edits else tuple(filter(None, edits))
