"""The plain engine's second half: what an edit of a coding sequence makes of the protein.

Positions count bases from the start codon, or residues from the first, and start at 0.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import product

from sapannot.consequence import hgvs
from sapannot.consequence.effects import NOTE, REF_MISMATCH, Change, Effect, Outcome, bits
from sapannot.genes.codons import GENETIC_CODES, PERHAPS_STOP, START_CODONS, read_codon
from sapannot.genes.transcript import Transcript
from sapannot.residues import LETTERS, SELENOCYSTEINE, STOP, UNKNOWN


def fits(codon: str, pattern: str) -> bool:
    return _overlaid(codon, pattern) == codon


@cache
def _overlaid(codon: str, pattern: str) -> str:
    return "".join([old if new == "N" else new for old, new in zip(codon, pattern, strict=True)])


@cache
def codon_changes(
    codons: tuple[str, ...], residue: int, mitochondrial: bool, start: bool, ref: str, alt: str
) -> tuple[tuple[Change, ...], int]:
    """The changes, at position 0, that replacing `ref` by `alt` may make in one of the possible
    `codons`, and their notes. The patterns have N where they say nothing."""
    code = GENETIC_CODES[mitochondrial]

    def read(codon: str) -> int:
        return (
            residue if (residue, codon) == (SELENOCYSTEINE, "TGA") else LETTERS.index(code[codon])
        )

    before, notes = [codon for codon in codons if fits(codon, ref)], 0
    if not before:
        before = [_overlaid(codon, ref) for codon in codons if fits(codon, alt)]
        notes = NOTE["ref_unconfirmed" if before else "ref_mismatch"]
    elif residue == UNKNOWN:
        before = [codon for codon in before if read(codon) != STOP] or before
    pairs = [(codon, _overlaid(codon, alt)) for codon in before]
    if start:
        changes = {Change.of_start(new in START_CODONS[mitochondrial]) for _, new in pairs}
    else:
        changes = {Change.of(0, read(old), read(new)) for old, new in pairs}
    return tuple(sorted(changes)), notes | NOTE["codon_unknown"] * (len(changes) > 1)


def _read_on(transcript: Transcript, bases: str, rest: int) -> str:
    """The translation of some bases and then of the transcript from `rest`, as far as the first
    codon that is or may be a stop."""
    sequence, mitochondrial, found = (
        bases + transcript.sequence[rest:],
        transcript.mitochondrial,
        [],
    )
    for at in range(0, len(sequence) - 2, 3):
        found.append(residue := read_codon(sequence[at : at + 3], mitochondrial))
        if residue == "*" or residue == PERHAPS_STOP:
            break
    return "".join(found)


def _extension(added: str) -> str:
    """For the residues from where the stop was."""
    return f"extTer{len(added) - 1}" if added.endswith("*") else "extTer?"


def _patterns(ref: Mapping[int, str], codon: int) -> str:
    return "".join([ref.get(base, "N") for base in range(3 * codon, 3 * codon + 3)])


def substitution(transcript: Transcript, ref: Mapping[int, str], alt: Mapping[int, str]) -> Outcome:
    """`alt` has the new bases by position, and `ref` the old ones and any others that REF gives."""
    codons, notes = [], 0
    for codon in sorted({base // 3 for base in alt if 0 <= base < 3 * len(transcript.stored)}):
        site = transcript.stored.item(codon), transcript.mitochondrial
        patterns = _patterns(ref, codon), _patterns({**ref, **alt}, codon)
        start = transcript.starts_translation(codon)
        changes, noted = codon_changes(transcript.codons(codon), *site, start, *patterns)
        if not changes:
            return REF_MISMATCH
        codons.append([change._replace(position=codon) for change in changes])
        notes |= noted & NOTE["ref_unconfirmed"]
        if all(change.effect in (Effect.stop_gained, Effect.start_lost) for change in changes):
            break
    altering = [one for one in codons if one[0].effect <= Effect.missense_variant] or codons[:1]
    changes = tuple(change for options in altering for change in options)
    mildest = min(options[-1].effect for options in altering)
    effects = bits(*(change.effect for change in changes if change.effect <= mildest))
    stop = min((3 * c.position for c in changes if c.effect == Effect.stop_gained), default=-1)
    notes |= NOTE["multiple_residues"] * (len(altering) > 1)
    if len(changes) > len(altering):
        return Outcome(effects, notes | NOTE["codon_unknown"], changes, stop=stop)
    extension = ""
    if changes[-1].effect == Effect.stop_lost:
        after = 3 * changes[-1].position + 3
        beyond = enumerate(transcript.sequence[after : max(alt) + 1], after)
        bases = "".join(alt.get(at, base) for at, base in beyond)
        extension = _extension("X" + _read_on(transcript, bases, after + len(bases)))
    return Outcome(
        effects, notes, changes, protein=hgvs.changes_name(changes, extension), stop=stop
    )


def _first_difference(old: str, new: str, start: int) -> int:
    """`new` starts at residue `start`. Unknown residues count as different."""
    at, last = start, min(len(old), start + len(new))
    while at < last and old[at] == new[at - start] and old[at] not in "X*":
        at += 1
    return at


def _named(effect: Effect, name: str, stop: int = -1) -> Outcome:
    unknown = "Xaa" in name or PERHAPS_STOP in name.removesuffix("Ter?")
    return Outcome(bits(effect), protein="" if unknown else f"p.{name}", stop=stop)


def _read_through(old: str, first: int, new: str, frameshift: bool) -> Outcome:
    """For an edit after which translation does not return to the old protein: `new` is all that
    follows residue `first`."""
    at, stop = _first_difference(old, new, first), len(old) - 1
    rest = new[at - first :]
    # Where the next stop is not known, it is at least this far on.
    ends = 3 * (at + len(rest) - 1)
    site, mutant = hgvs.residue_range(old, at, at + 1), hgvs.residues(rest[:1] or "X")
    if at == stop and rest == "*":
        return _named(Effect.stop_retained_variant, f"{site}=")
    if at == stop:
        lost = _named(Effect.stop_lost, site + mutant + _extension(rest))
        return lost._replace(
            effects=lost.effects | bits(Effect.stop_retained_variant) * (rest == "?")
        )
    if not frameshift:
        added = (
            _extension(rest[stop - at :]) if len(rest) > stop - at + 1 or rest[-1:] != "*" else ""
        )
        inserted = hgvs.residues(rest[: stop - at + 1] or "X")
        return _named(
            Effect.stop_lost, f"{hgvs.residue_range(old, at, stop + 1)}delins{inserted}{added}"
        )
    if rest == "*":
        return _named(Effect.frameshift_variant, f"{site}Ter", ends)
    length = f"Ter{len(rest)}" if rest[-1:] == "*" else "" if rest[-1:] == "?" else "Ter?"
    # The short form leaves the new residue out, but that must be known to differ.
    name = f"{site}{mutant}fs{length}" if length or rest[0] in "X?" else f"{site}fs"
    return _named(Effect.frameshift_variant, name, ends)


def in_frame(old: str, first: int, last: int, middle: str) -> Outcome:
    """For residues `first` to `last` that become `middle`."""
    growth, new = len(middle) - (last - first), old[:first] + middle + old[last:]
    effect = Effect.inframe_insertion if growth > 0 else Effect.inframe_deletion
    at = _first_difference(old, new[first:], first)
    if old[at] == new[at] == "*":
        return _named(Effect.stop_retained_variant, f"{hgvs.residue_range(old, at, at + 1)}=")
    end = max(last, at, at - growth)
    while min(end, end + growth) > at and old[end - 1] == new[end + growth - 1]:
        end -= 1
    inserted, stop = new[at : end + growth], -1
    if "X" in old[at : end + 1]:
        return Outcome(bits(Effect.stop_gained if "*" in inserted else effect))
    if "*" in inserted:
        inserted, effect = inserted[: inserted.index("*") + 1], Effect.stop_gained
        stop = 3 * (at + len(inserted) - 1)
        if inserted == "*":
            return _named(effect, f"{hgvs.residue_range(old, at, at + 1)}Ter", stop)
    if end > at:
        added = inserted and f"ins{hgvs.residues(inserted)}"
        return _named(effect, f"{hgvs.residue_range(old, at, end)}del{added}", stop)
    if old.endswith(inserted, 0, at):
        return _named(effect, f"{hgvs.residue_range(old, at - len(inserted), at)}dup")
    name = f"{hgvs.residue_range(old, at - 1, at + 1)}ins{hgvs.residues(inserted)}"
    return _named(effect, name, stop)


def either(outcomes: Iterable[Outcome]) -> Outcome:
    """What can be said of an indel that has one of these outcomes."""
    first, *rest = found = sorted(set(outcomes))
    if not rest:
        return first
    effects = notes = 0
    for one in found:
        effects, notes = effects | one.effects, notes | one.notes
    names = sorted({name for one in found for name in (one.protein, *one.candidates) if name})
    stop = min((one.stop for one in found if one.stop >= 0), default=-1)
    if all(one.protein == first.protein for one in rest) and first.protein:
        return first._replace(effects=effects, notes=notes, stop=stop)
    return Outcome(effects, notes, candidates=tuple(names), stop=stop)


def indel(
    transcript: Transcript, ref: Mapping[int, str], start: int, end: int, new: str
) -> Outcome:
    """The bases from `start`, which is after the start codon, to `end` become `new`. `ref` has the
    bases that REF gives, by position."""
    old, sequence = transcript.protein, transcript.sequence
    first, last = start // 3, -(-end // 3)
    before, after = start % 3, end % 3

    def codons(codon: int) -> Iterable[str]:
        if "N" not in (known := transcript.known[3 * codon : 3 * codon + 3]) or codon >= len(old):
            return [known]
        return [one for one in transcript.codons(codon) if fits(one, _patterns(ref, codon))]

    if last == first + 1:
        sides = {(one[:before], one[after:] if after else "") for one in codons(first)}
    else:
        lefts = {one[:before] for one in codons(first)} if before else {""}
        sides = set(product(lefts, {one[after:] for one in codons(last - 1)} if after else {""}))
    frameshift, found = (len(new) - (end - start)) % 3 != 0, []
    for left, right in sides:
        bases = left + new + right
        if not frameshift and last <= len(old):
            read = (
                read_codon(bases[at : at + 3], transcript.mitochondrial)
                for at in range(0, len(bases), 3)
            )
            middle = "".join(read)
            if last < len(old) or middle.endswith("*"):
                found.append(in_frame(old, first, last, middle))
                continue
        read_on = _read_on(transcript, bases, min(3 * last, len(sequence)))
        found.append(_read_through(old, first, read_on, frameshift))
    if not found:
        return REF_MISMATCH
    outcome = either(found)
    return outcome if outcome.protein else outcome.noting(NOTE["codon_unknown"])
