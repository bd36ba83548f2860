"""Reads names in protein terms, and compares them with what a change of bases does."""

from collections.abc import Sequence
from itertools import pairwise

from sapannot.consequence import hgvs, translation
from sapannot.consequence.effects import IN_CODONS, NOTE, Change, Effect, Outcome, bits
from sapannot.lists.edits import UNCHANGED, ResidueEdit, residue_edits
from sapannot.lists.readings import Refusal, unreadable
from sapannot.lists.subjects import Option
from sapannot.residues import LETTERS

_SILENT = bits(Effect.synonymous_variant, Effect.stop_retained_variant)
# Older names put a frameshift at the first codon that it touches, and not the first that changes.
_FRAMESHIFT_SLACK = 10


def fits(protein: str, edits: Sequence[ResidueEdit]) -> bool:
    """Whether a sequence with its stop has the residues that some edits name."""
    return all(
        0 <= one.first <= one.last < len(protein)
        and protein[one.first] + protein[one.last] == one.wilds
        for one in edits
    )


def mismatch(protein: str, edits: Sequence[ResidueEdit], option: Option) -> Refusal:
    """Says what the protein has, for edits that do not fit it."""
    edit = next(one for one in edits if not fits(protein, [one]))
    if edit is UNCHANGED:
        return unreadable(cause="p.= names no position")
    at = edit.last if protein[edit.first : edit.first + 1] == edit.wilds[0] else edit.first
    if not 0 <= at < len(protein) - 1:
        words = f"{option.label} has {len(protein) - 1} residues; check the position and isoform."
        return Refusal("past_end", str(len(protein) - 1), words, option.protein)
    found, choices = hgvs.residue_range(protein, at, at + 1), tuple[str, ...]()
    words = f"{option.gene} has {found} on {option.label}; check the position and the isoform."
    later = edit._replace(first=edit.first + 1, last=edit.last + 1)
    if len(edits) == 1 and edit.kind == "SUB" and not edit.ending and fits(protein, [later]):
        change = f"{edit.wilds[0]}{at + 2}{edit.new}"
        found += f" (try {change})"
        words += f" Older names leave the first methionine out: try {option.gene} {change}."
        choices = (f"{option.label}:{change}",)
    return Refusal("wild_type_mismatch", found, words, option.protein, choices)


def _replacement(protein: str, edit: ResidueEdit) -> tuple[int, int, str]:
    """The residues from one position to another, and what they become."""
    if edit.kind == "INS":
        return edit.last, edit.last, edit.new
    old = protein[edit.first : edit.last + 1]
    return edit.first, edit.last + 1, old * 2 if edit.kind == "DUP" else edit.new


def _applied(protein: str, edits: Sequence[ResidueEdit]) -> str:
    for start, end, new in sorted((_replacement(protein, one) for one in edits), reverse=True):
        protein = protein[:start] + new + protein[end:]
    return "".join(protein.partition("*")[:2])


def _changes(protein: str, edits: Sequence[ResidueEdit]) -> list[Change] | None:
    """None unless each residue becomes one other."""
    found = []
    for edit in edits:
        start, end, new = _replacement(protein, edit)
        if len(new) != end - start or edit.ending == "FS":
            return None
        for at, residue in enumerate(new, start):
            if at or protein[0] != "M":
                mutant = LETTERS.find(residue)
                found.append(Change.of(at, LETTERS.index(protein[at]), mutant))
            else:
                found.append(Change.of_start(residue == "M"))
    found.sort(key=lambda change: change.position)
    return [one for one in found if one.effect <= Effect.missense_variant] or found[:1]


def outcome_of(protein: str, edits: Sequence[ResidueEdit]) -> Outcome:
    """What edits that fit a protein do to it, named as the engine names it."""
    edit, *others = edits = sorted(edits)
    last, ranges = edits[-1], [_replacement(protein, one)[:2] for one in edits]
    if any(a[1] > b[0] for a, b in pairwise(ranges)) or (edit.new == "?" and protein[0] != "M"):
        raise unreadable(cause="These changes do not make one protein")
    if changes := _changes(protein, edits):
        name = hgvs.changes_name(changes, f"extTer{last.length or '?'}")
        stop = min((3 * c.position for c in changes if c.effect == Effect.stop_gained), default=-1)
        worst, notes = (
            min(c.effect for c in changes),
            NOTE["multiple_residues"] * (len(changes) > 1),
        )
        return Outcome(bits(worst), notes, tuple(changes), protein=name, stop=stop)
    if others:
        raise unreadable("give each change apart", "Only substitutions can be listed together")
    start, end, new = _replacement(protein, edit)
    if edit.first == 0 and edit.kind not in ("INS", "DUP"):
        return Outcome(bits(Effect.start_lost), protein="p.Met1?")
    if edit.ending == "FS":
        site, new = hgvs.residue_range(protein, edit.first, edit.first + 1), edit.new[:1]
        name = f"p.{site}{hgvs.residues(new)}fs" + f"Ter{edit.length}" * bool(edit.length)
        stop = 3 * (edit.first + int(edit.length) - 1) if edit.length.isdigit() else -1
        return Outcome(bits(Effect.frameshift_variant), protein=name, stop=stop)
    if end == len(protein) and not new.endswith("*"):
        added = new and f"ins{hgvs.residues(new)}"
        name = f"p.{hgvs.residue_range(protein, start, end)}del{added}"
        return Outcome(bits(Effect.stop_lost), protein=name + f"extTer{edit.length or '?'}")
    return translation.in_frame(protein, start, end, new)


def _same(protein: str, given: Sequence[ResidueEdit], own: Sequence[ResidueEdit]) -> bool:
    one, two = given[0], own[0]
    if "?" in (one.new, two.new):
        return one.first == two.first == 0
    if "FS" not in (one.ending, two.ending) and "EXT" not in (one.ending, two.ending):
        return _applied(protein, given) == _applied(protein, own)
    if not all(edit.ending or edit.new.endswith("*") or "*" in edit.wilds for edit in (one, two)):
        return False
    if one.first == two.first and one.kind == two.kind:
        return not (one.new and two.new) or one.new == two.new
    return one.kind != "SUB" or two.kind != "SUB" or 0 < two.first - one.first <= _FRAMESHIFT_SLACK


def agrees(protein: str, edits: Sequence[ResidueEdit], outcome: Outcome, indel: bool) -> bool:
    """Whether a name in protein terms may tell of the outcome of a change of bases."""
    if edits[0] is UNCHANGED:
        return bool(outcome.effects & _SILENT) or not outcome.effects & IN_CODONS
    if not all(0 <= one.first <= one.last < len(protein) for one in edits):
        return False
    if outcome.changes and not outcome.notes & NOTE["multiple_residues"]:
        edit, *others = edits
        for effect, position, wild, mutant in outcome.changes:
            new = LETTERS[mutant] if effect != Effect.start_lost else edit.new
            if (position, LETTERS[wild] * 2, new) == (edit.first, edit.wilds, edit.new):
                return not others and edit.ending != "FS"
        return False
    if not fits(protein, edits) and "X" not in protein:
        return False
    if not (names := list(filter(None, (outcome.protein, *outcome.candidates)))):
        # The engine names no protein at a splice site or among unknown bases; others do.
        return indel or bool(outcome.effects & IN_CODONS)
    owns = (residue_edits(name.removeprefix("p.")) for name in names)
    return any(not own or _same(protein, edits, own) for own in owns)
