"""Names by the HGVS recommendations (hgvs-nomenclature.org), with three-letter residues."""

from collections.abc import Callable, Collection, Sequence
from itertools import groupby

from sapannot.consequence.effects import Change, Effect
from sapannot.genes.codons import reverse_complement
from sapannot.genes.transcript import Transcript
from sapannot.residues import LETTERS, THREE_LETTERS

_THREE_LETTERS = str.maketrans(dict(zip(LETTERS, THREE_LETTERS, strict=True)))
#: One part of a name: its first and last position, and what follows them.
Piece = tuple[int, int, str]


def _listed(prefix: str, names: Sequence[str]) -> str:
    return prefix + (names[0] if len(names) == 1 else f"[{';'.join(names)}]")


def replacement(old: str, new: str) -> str:
    if len(old) == len(new) == 1:
        return f"{old}>{new}"
    return "inv" if new == reverse_complement(old) else f"delins{new}" if new else "del"


def substituted(old: str, new: str, bridges: Collection[int]) -> list[Piece]:
    """The parts of a change of as many bases, whose ends differ. Changes that an unchanged base
    separates are named apart, unless that base is one of the `bridges`: the middle of a codon."""
    if "N" not in old and replacement(old, new) == "inv":
        return [(0, len(old) - 1, "inv")]
    changed = list(map(str.__ne__, old, new))
    for at in bridges:
        if 0 < at < len(old) - 1 and changed[at - 1] and changed[at + 1] and new[at] != "N":
            changed[at] = True
    runs = (list(run) for differs, run in groupby(range(len(old)), changed.__getitem__) if differs)
    ranges = ((run[0], run[-1] + 1) for run in runs)
    return [(low, high - 1, replacement(old[low:high], new[low:high])) for low, high in ranges]


def joined(prefix: str, pieces: Sequence[Piece], label: Callable[[int], object]) -> str:
    names = [
        f"{label(first)}_{label(last)}{text}" if last != first else f"{label(first)}{text}"
        for first, last, text in pieces
    ]
    return _listed(prefix, names)


def dna_name(transcript: Transcript, pieces: Sequence[Piece]) -> str:
    """The `c.` name of pieces at loci. A mitochondrial gene's are named on the genome, as `m.`."""
    if transcript.mitochondrial:
        if transcript.minus:
            pieces = [(last, first, _other_strand(text)) for first, last, text in reversed(pieces)]
        return joined("m.", pieces, transcript.usual_position)

    def label(locus: int) -> str:
        base, distance = transcript.position(locus)
        if base >= transcript.cds_end:
            number = f"*{base - transcript.cds_end + 1}"
        else:
            number = str(base - transcript.cds_start + (base >= transcript.cds_start))
        return f"{number}{distance:+}" if distance else number

    return joined("c.", pieces, label)


def _other_strand(text: str) -> str:
    if ">" in text:
        return ">".join(map(reverse_complement, text.split(">")))
    word = text.rstrip("ACGTN")
    return word + reverse_complement(text[len(word) :])


def residues(sequence: str) -> str:
    return sequence.translate(_THREE_LETTERS)


def residue_range(protein: str, start: int, end: int) -> str:
    first = f"{residues(protein[start])}{start + 1}"
    return first if end == start + 1 else f"{first}_{residues(protein[end - 1])}{end}"


def after_position(effect: int, wild: int, mutant: int, extension: str = "extTer?") -> str:
    """What follows the position in the name of one residue's change."""
    if effect == Effect.start_lost:
        return "?"
    new = "=" if wild == mutant else THREE_LETTERS[mutant]
    return new + extension * (effect == Effect.stop_lost)


def changes_name(changes: Sequence[Change], extension: str) -> str:
    """The name of changes that all happen. Neighbours are one deletion and insertion."""
    names = []
    for _, group in groupby(enumerate(changes), lambda pair: pair[1].position - pair[0]):
        first, *rest = run = [change for _, change in group]
        name = f"{THREE_LETTERS[first.wild]}{first.position + 1}"
        if rest:
            name += f"_{THREE_LETTERS[run[-1].wild]}{run[-1].position + 1}delins"
            name += "".join(THREE_LETTERS[change.mutant] for change in run[:-1])
        names.append(name + after_position(run[-1].effect, *run[-1][2:], extension))
    return _listed("p.", names)
