"""The plain engine: what one allele does to one transcript. The array paths are held to it.

It checks REF, shifts the allele 3', judges splice sites and the start codon by the sequence that
results, and names the change. Positions are loci; see `genes.transcript`.
"""

from collections.abc import Iterator
from typing import NamedTuple

from sapannot.consequence import hgvs, translation
from sapannot.consequence.alleles import trim
from sapannot.consequence.effects import (
    CODING,
    IN_CODONS,
    JUNCTION_BASES,
    NOTE,
    REF_IN_DOUBT,
    REF_MISMATCH,
    SPLICE_REGION,
    SPLICE_SITE,
    SPLICE_SITES,
    Effect,
    Outcome,
    bits,
)
from sapannot.consequence.shifting import Reach, reach
from sapannot.genes.codons import reverse_complement
from sapannot.genes.mapper import FLANK
from sapannot.genes.transcript import Transcript

# An indel that unknown bases part from an exon is named there once this many known bases agree,
# which they do by chance once in 65,536 times.
CONVINCING = 8
START_LOST = Outcome(bits(Effect.start_lost), protein="p.Met1?")
START_RETAINED = Outcome(bits(Effect.start_retained_variant), protein="p.Met1=")
_STILL = Reach()


class _Edit(NamedTuple):
    """The loci from `start` to `end` become `new`. For an insertion the two are equal."""

    start: int
    end: int
    new: str

    def shifted(self, steps: int) -> "_Edit":
        turn = steps % len(self.new) if self.new else 0
        return _Edit(self.start + steps, self.end + steps, self.new[turn:] + self.new[:turn])


class _Judge:
    """Judges the edits that one allele may be. `given` has REF's bases by locus."""

    def __init__(self, transcript: Transcript, given: dict[int, str]) -> None:
        self._transcript, self.given = transcript, given

    def broken_site(self, edit: _Edit) -> Effect | None:
        found = None
        for donor, acceptor in self._transcript.introns_near(edit.start, edit.end):
            if edit.start < acceptor and edit.end > acceptor - SPLICE_SITE:
                return Effect.splice_acceptor_variant
            if edit.start < donor + SPLICE_SITE and edit.end > donor:
                found = Effect.splice_donor_variant
        return found

    def depth(self, edit: _Edit) -> int:
        """How far an edit lies inside an intron, from 1; 0 if it touches an exon."""
        for donor, acceptor in self._transcript.introns_near(edit.start, edit.end):
            if donor <= edit.start < acceptor and donor < edit.end <= acceptor:
                return min(edit.start - donor, acceptor - edit.end) + 1
        return 0

    def is_near(self, edit: _Edit) -> bool:
        inside = edit.end > self._transcript.starts[0] and edit.start < self._transcript.ends[-1]
        return inside and self.depth(edit) <= FLANK

    def _near_junction(self, edit: _Edit) -> bool:
        return any(
            edit.end > donor - JUNCTION_BASES and edit.start < acceptor + JUNCTION_BASES
            for donor, acceptor in self._transcript.introns_near(edit.start, edit.end)
        )

    def _spliced(self, edit: _Edit) -> tuple[int, int]:
        """Where an exonic edit starts and ends, in bases from the start codon."""
        base, distance = self._transcript.position(edit.start)
        start = base + distance - self._transcript.cds_start
        return start, start + edit.end - edit.start

    def _coding_ref(self) -> dict[int, str]:
        transcript, found = self._transcript, {}
        for locus, letter in self.given.items():
            base, distance = transcript.position(locus)
            if not distance:
                found[base - transcript.cds_start] = letter
        return found

    def outside(self, edit: _Edit) -> Effect | None:
        """The effect of an edit that changes no coding base."""
        if (site := self.broken_site(edit)) is not None:
            return site
        if depth := self.depth(edit):
            return Effect.splice_region_variant if depth <= SPLICE_REGION else Effect.intron_variant
        start, end = self._spliced(edit)
        if end > 0 and start < self._transcript.cds_end - self._transcript.cds_start:
            return None
        if self._near_junction(edit):
            return Effect.splice_region_variant
        return Effect.five_prime_utr_variant if end <= 0 else Effect.three_prime_utr_variant

    def in_doubt(self, edit: _Edit) -> Outcome:
        """Where the transcript is not the genome's sequence, only the region can be told."""
        transcript, effect = self._transcript, self.outside(edit)
        first = transcript.bases[block := transcript.block_near(edit.start)]
        last = (*transcript.bases, transcript.cds_end)[block + 1]
        coding = first < transcript.cds_end and last >= transcript.cds_start
        if effect is None or (coding and not self.depth(edit) and self.broken_site(edit) is None):
            effect = Effect.coding_sequence_variant
        return Outcome(bits(effect), NOTE["transcript_differs"])

    def substitution(self, start: int, old: str, new: str) -> Outcome:
        """Each changed base counts by itself, so a splice site between two survives."""
        edits = [_Edit(at, at + 1, new[at - start]) for at in range(start, start + len(old))]
        edits = [edit for edit, base in zip(edits, old, strict=True) if edit.new != base]
        effects = {edit: self.outside(edit) for edit in edits if self.is_near(edit)}
        coding = [edit for edit, effect in effects.items() if effect is None]
        worst = min((effect for effect in effects.values() if effect is not None), default=None)
        if not coding or worst in (Effect.splice_acceptor_variant, Effect.splice_donor_variant):
            return Outcome(0 if worst is None else bits(worst))
        alt = {self._spliced(edit)[0]: edit.new for edit in effects if not self.depth(edit)}
        outcome = translation.substitution(self._transcript, self._coding_ref(), alt)
        return outcome.noting(NOTE["near_splice"] * any(map(self._near_junction, effects)))

    def _placed(self, edit: _Edit) -> Outcome:
        if (effect := self.outside(edit)) is not None:
            return Outcome(bits(effect))
        start, end = self._spliced(edit)
        if start < 3:
            outcome = START_LOST
        else:
            # REF adds something only where the pack lacks bases.
            around = self._transcript.known[start - 2 : end + 2]
            ref = self._coding_ref() if "N" in around else {}
            outcome = translation.indel(self._transcript, ref, start, end, edit.new)
        return outcome.noting(NOTE["near_splice"] * self._near_junction(edit))

    def indel(self, edit: _Edit, back: int, forward: int) -> Outcome:
        """For an edit that can move so many bases either way. It counts where it is furthest 3'
        and spares the splice sites and the start codon, if it can."""

        def spared() -> Iterator[_Edit]:
            moved = (_Edit(edit.start + n, edit.end + n, "") for n in range(forward, -back - 1, -1))
            return (one for one in moved if self.broken_site(one) is None)

        def placed(at: _Edit) -> Outcome:
            return self._placed(edit.shifted(at.start - edit.start))

        if (last := next(spared(), None)) is None:
            return self._placed(edit.shifted(forward))
        outcome = placed(last)
        if not back and not forward:
            return outcome
        if outcome.protein == START_LOST.protein:
            upstream = any(self._spliced(one)[1] <= 0 or self.depth(one) for one in spared())
            return START_RETAINED.noting(outcome.notes) if upstream else outcome
        if outcome.effects & CODING:
            return outcome
        first = next((one for one in spared() if self.outside(one) is None), None)
        if first and not self.depth(last):
            # It lies after the stop codon, which it only seems to change.
            return placed(first)
        if first and edit.new:
            # The insertion repeats a donor site, and either copy may be used.
            return translation.either([outcome, placed(first)])
        return outcome


def _check(stored: str, ref: str, alt: str) -> int:
    """The note for a REF that disagrees with the stored bases."""
    if ref == stored.upper():
        return 0
    wrong = [at for at, base in enumerate(stored.upper()) if base != ref[at] and base != "N"]
    if not wrong:
        return 0
    borrowed = all(stored[at].islower() for at in wrong)
    if len(ref) == len(alt):
        # A borrowed base may be the other allele of a common variant.
        borrowed &= all(alt[at] == stored[at].upper() for at in wrong)
    return NOTE["ref_unconfirmed" if borrowed and len(wrong) == 1 else "ref_mismatch"]


def _substitution(judge: _Judge, transcript: Transcript, start: int, old: str, new: str) -> Outcome:
    outcome, bridges = judge.substitution(start, old, new), []
    for at in range(1, len(old) - 1):
        base, distance = transcript.position(start + at)
        coding = not distance and transcript.cds_start <= base < transcript.cds_end
        bridges += [at] * (coding and (base - transcript.cds_start) % 3 == 1)
    pieces = [(start + a, start + b, text) for a, b, text in hgvs.substituted(old, new, bridges)]
    unnamed = any(text.startswith("N>") for *_, text in pieces)
    return outcome if unnamed else outcome._replace(dna=hgvs.dna_name(transcript, pieces))


def _indel_name(transcript: Transcript, edit: _Edit, old: str, back: int, forward: int) -> str:
    # An m. name is shifted 3' on the genome, whatever the gene's strand.
    reverse = transcript.mitochondrial and transcript.minus
    start, end, new = edit.shifted(-back if reverse else forward)
    if end > start:
        piece = start, end - 1, hgvs.replacement(old, new)
    elif back + forward >= len(new):
        first = start if reverse else start - len(new)
        piece = first, first + len(new) - 1, "dup"
    else:
        piece = start - 1, start, f"ins{new}"
    return hgvs.dna_name(transcript, [piece])


def _across_unknown(
    judge: _Judge, edit: _Edit, back: Reach, forward: Reach, outcome: Outcome
) -> Outcome:
    """Adds what an indel does if unknown bases carry it to known ones that agree: into an exon, or
    out of a splice site."""
    for how, steps in (
        (forward, (back.certain, forward.agreed)),
        (back, (back.agreed, forward.certain)),
    ):
        other = judge.indel(edit, *steps) if how.agreeing else outcome
        if other.effects & ~outcome.effects and (other.effects | outcome.effects) & CODING:
            own = outcome if outcome.effects else Outcome(bits(Effect.intron_variant))
            outcome = translation.either([own, other]).noting(NOTE["flank_unknown"])
            if how.agreeing >= CONVINCING and other.protein:
                outcome = outcome._replace(protein=other.protein, candidates=())
    return outcome


def _indel(judge: _Judge, transcript: Transcript, edit: _Edit, old: str) -> tuple[int, Outcome]:
    back = forward = _STILL
    if not (old and edit.new):
        back = reach(transcript, judge.given, old or edit.new, edit.start, forward=False)
        forward = reach(transcript, judge.given, old or edit.new, edit.end, forward=True)
    first, last = edit.shifted(-back.certain), edit.shifted(forward.certain)
    near = judge.is_near(_Edit(first.start, last.end, ""))
    if transcript.in_doubt(first.start - 1, last.end + 1):
        return last.start, judge.in_doubt(last) if near else Outcome()
    outcome = judge.indel(edit, back.certain, forward.certain) if near else Outcome()
    outcome = _across_unknown(judge, edit, back, forward, outcome)
    if not outcome.effects:
        return last.start, outcome
    may_repeat = back.certain < len(edit.new) - forward.certain <= back.possible
    may_spare = outcome.effects & SPLICE_SITES and back.possible > back.certain
    if forward.possible > forward.certain or may_repeat or may_spare:
        outcome = outcome.noting(NOTE["flank_unknown"])
    if forward.agreeing >= CONVINCING and outcome.protein:
        edit, back, forward = edit.shifted(forward.agreed), _STILL, _STILL
    name = _indel_name(transcript, edit, old, back.certain, forward.certain)
    return edit.start + forward.certain, outcome._replace(dna=name)


def judged(transcript: Transcript, place: int, ref: str, alt: str) -> tuple[int, Outcome]:
    """The locus at which an allele starts once it is shifted, and its outcome. That has no effects
    if the allele is not near the transcript. `ref` and `alt` are on the plus strand."""
    if transcript.minus:
        place, ref, alt = -place - len(ref), reverse_complement(ref), reverse_complement(alt)
    stored = transcript.dna(place, place + len(ref))
    if "N" in ref and "N" not in alt:
        ref = "".join(
            [
                known.upper() if base == "N" else base
                for base, known in zip(ref, stored, strict=True)
            ]
        )
    shift, old, new = trim(ref, alt)
    locus, edit = place + shift, _Edit(place + shift, place + shift + len(old), new)
    given = {at: base for at, base in enumerate(ref, place) if base != "N"}
    judge, doubt = _Judge(transcript, given), _check(stored, ref, alt)
    if old == new:
        return locus, Outcome()
    if len(old) != len(new):
        locus, outcome = _indel(judge, transcript, edit, old)
    elif transcript.in_doubt(edit.start, edit.end):
        outcome = judge.in_doubt(edit) if judge.is_near(edit) else Outcome()
    else:
        outcome = _substitution(judge, transcript, locus, old, new)
    if not (doubt := doubt | outcome.notes & REF_IN_DOUBT) or not outcome.effects:
        return locus, outcome
    if doubt & NOTE["ref_mismatch"]:
        effects = REF_MISMATCH.effects if outcome.effects & IN_CODONS else outcome.effects
        return locus, REF_MISMATCH._replace(effects=effects)
    # The names would be another variant's if REF and ALT were swapped.
    candidates = (
        () if outcome.changes else tuple(filter(None, (outcome.protein, *outcome.candidates)))
    )
    return locus, outcome._replace(dna="", protein="", candidates=candidates).noting(doubt)
