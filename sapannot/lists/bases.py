"""Places names in terms of bases on the genome, and checks the bases that they give."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from sapannot.consequence.table import NONE
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import BASES, reverse_complement
from sapannot.genes.dna import Pages
from sapannot.genes.places import LAST_POSITION, place_of
from sapannot.genes.transcript import Transcript
from sapannot.lists.edits import BaseEdit, Position
from sapannot.lists.readings import Allele, Refusal, unreadable
from sapannot.lists.subjects import Option

_LONGEST_EDIT, _FURTHEST_FLANK = 10_000, 5_000


class _Piece(NamedTuple):
    """The loci from `start` have the bases `old`, and become `new`."""

    start: int
    old: str
    new: str


def coding_base(transcript: Transcript, position: Position) -> int:
    """From the start codon, 0-based."""
    if position.region == "*":
        return transcript.cds_end - transcript.cds_start + position.number - 1
    return -position.number if position.region else position.number - 1


def _locus(transcript: Transcript, option: Option, position: Position) -> int:
    label, protein, length = option.label, option.protein, transcript.cds_end - transcript.cds_start
    if not position.number or (not position.region and position.number > length):
        words = f"The coding sequence of {label} has {length} bases; check the transcript."
        raise Refusal("past_end", str(length), words, protein)
    if position.region and option.coding_only:
        words = "Only the coding exons of this transcript are stored; type the genome's position."
        raise Refusal("other_isoform", "", words, protein)
    base = transcript.cds_start + coding_base(transcript, position)
    block = max(bisect_right(transcript.bases, base) - 1, 0)
    locus = transcript.starts[block] + base - transcript.bases[block]
    if not transcript.starts[0] - _FURTHEST_FLANK < locus < transcript.ends[-1] + _FURTHEST_FLANK:
        words = f"c.{position} lies far outside {label}; type the position on the genome."
        raise Refusal("past_end", str(length), words, protein)
    if not transcript.aligned[block] or transcript.position(locus) != (base, 0):
        words = f"{label} is not the genome's sequence here; type the position on the genome."
        raise Refusal("transcript_differs", "", words, protein)
    if not (distance := position.distance):
        return locus
    beside = locus + (1 if distance > 0 else -1)
    for donor, acceptor in transcript.introns_near(beside, beside + 1):
        if donor <= locus + distance < acceptor and donor <= beside < acceptor:
            return locus + distance
        if donor <= beside < acceptor:
            words = f"That intron of {label} has only {acceptor - donor} bases; check the position."
            raise Refusal("no_such_intron", f"it has {acceptor - donor} bases", words, protein)
    words = f"{label} has no intron at c.{position}; check the transcript."
    raise Refusal("no_such_intron", "", words, protein)


def _piece(
    edit: BaseEdit, locus_of: Callable[[Position], int], bases_at: Callable[[int, int], str]
) -> _Piece:
    start, end = locus_of(edit.first), locus_of(edit.last) + 1
    if edit.kind == "INS":
        if end - start != 2:
            raise unreadable("an insertion needs two neighbours", "An insertion needs both sides")
        return _Piece(start + 1, "", edit.new)
    if edit.first == edit.last and edit.old.strip("N"):
        end = start + len(edit.old)
    if end <= start or len(edit.old) not in (0, end - start):
        raise unreadable("length_of_REF", "The positions do not cover the bases that are given")
    if end - start > _LONGEST_EDIT:
        words = f"Changes of over {_LONGEST_EDIT:,} bases are not annotated."
        raise Refusal("symbolic_allele", "", words)
    pairs = zip(edit.old or "N" * (end - start), bases_at(start, end).upper(), strict=True)
    old = "".join([known if base == "N" and known in BASES else base for base, known in pairs])
    new = {"DUP": old * 2, "INV": reverse_complement(old)}.get(edit.kind, edit.new)
    return _Piece(start, old, new)


def _joined(pieces: Sequence[_Piece], bases_at: Callable[[int, int], str]) -> _Piece:
    (start, old, new), *rest = sorted(pieces)
    for piece in rest:
        if not 0 <= piece.start - start - len(old) <= _LONGEST_EDIT:
            raise unreadable("give each change apart", "The changes overlap or lie far apart")
        between = bases_at(start + len(old), piece.start).upper()
        old, new = old + between + piece.old, new + between + piece.new
    if new.strip(BASES):
        words = "The bases there are not stored; type them too, as in c.5266dupC."
        raise Refusal("flank_unknown", "give the bases, as in c.5266dupC", words)
    return _Piece(start, old, new)


def on_transcript(
    transcript: Transcript, option: Option, edits: Sequence[BaseEdit]
) -> tuple[Allele, bool]:
    """The allele of a `c.` name, and whether a stored base confirms one that it gives."""
    locus_of, pieces, confirmed = partial(_locus, transcript, option), [], False
    for edit in edits:
        pieces.append(piece := _piece(edit, locus_of, transcript.inferred))
        stored = transcript.dna(piece.start, piece.start + len(edit.old))
        known = [pair for pair in zip(edit.old, stored.upper(), strict=True) if "N" not in pair]
        if any(a != b for a, b in known):
            # A base that was borrowed from an mRNA may be the other allele of a common variant.
            note = "ref_unconfirmed" if stored == piece.new.lower() else "ref_mismatch"
            found = f"c.{edit.first} is {stored.upper()[:20]}"
            words = (
                f"On {option.label}, {found} and not {edit.old[:20]}. The name may use an old"
                " numbering or another transcript; type it with its transcript."
            )
            raise Refusal(note, found, words, option.protein)
        confirmed |= bool(known)
    start, old, new = _joined(pieces, transcript.inferred)
    if transcript.minus:
        return (-start - len(old), reverse_complement(old), reverse_complement(new)), confirmed
    return (start, old, new), confirmed


def contig_number(assembly: Assembly, contig: str) -> int:
    # A column of numbers may have been saved as 7.0.
    return assembly.contig_number(contig.removesuffix(".0"))


def on_contig(contig: int, pages: Pages, edits: Sequence[BaseEdit]) -> Allele:
    """The allele of a `g.` or `m.` name."""

    def place(position: Position) -> int:
        if position.region or position.distance or not 0 < position.number < LAST_POSITION:
            raise unreadable(cause=f"{position} is no position on a chromosome")
        return place_of(contig, position.number - 1)

    if contig == NONE:
        return NONE, "", ""
    return _joined([_piece(edit, place, pages.text) for edit in edits], pages.text)
