"""The effects of alleles longer than one base: multi-base substitutions and indels."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from sapannot.consequence.alleles import Alleles, Hits, trim
from sapannot.consequence.effects import NOTE, REF_MISMATCH, Change, Effect, Outcome
from sapannot.genes.assembly import SPLICE_SITE, Assembly
from sapannot.genes.codons import GENETIC_CODES, codon_changes, reverse_complement
from sapannot.residues import STOP, THREE_LETTERS, UNKNOWN

JUNCTION_BASES = 3


class _Edit(NamedTuple):
    """`ref`, from position `base` of the coding sequence, becomes `alt`; as the gene is read."""

    base: int
    ref: str
    alt: str

    def patterns(self, bases: str) -> Iterator[tuple[int, str]]:
        """Each codon that these bases touch, with their pattern in it, such as `..G`."""
        padded = "." * (self.base % 3) + bases.replace("N", ".")
        for at in range(0, len(padded) if bases else 0, 3):
            yield (self.base + at) // 3, padded[at : at + 3].ljust(3, ".")


def _substitution(assembly: Assembly, transcript: int, edit: _Edit) -> Outcome:
    """As many bases in as out, all within the coding sequence."""
    dna = f"_{edit.base + len(edit.ref)}delins{edit.alt}" if len(edit.ref) > 1 else ""
    codons: list[set[Change]] = []
    notes = 0
    for (codon, old), (_, new) in zip(*map(edit.patterns, edit[1:]), strict=True):
        site = assembly.site(transcript, codon)
        if site.residue == UNKNOWN and not site.state:
            return Outcome.of_effects([Effect.coding_sequence_variant], dna)
        changes, noted = codon_changes(site, old, new)
        if not changes:
            return REF_MISMATCH
        codons.append({change._replace(offset=len(codons)) for change in changes})
        notes |= noted
    changed = [c for c in codons if any(change.effect <= Effect.missense_variant for change in c)]
    if len(changed) <= 1:
        return Outcome.of_changes((changed or codons)[0], dna, notes)
    return _several_residues(
        codons[min(changed[0]).offset : min(changed[-1]).offset + 1], edit
    )._replace(dna=dna)


def _several_residues(codons: list[set[Change]], edit: _Edit) -> Outcome:
    """Translation ends at a stop, so only the codons up to the first certain one count."""
    ending = (Effect.stop_gained, Effect.start_lost)
    for count, options in enumerate(codons, 1):
        if all(change.effect in ending for change in options):
            codons = codons[:count]
            break
    if len(codons) == 1:
        return Outcome.of_changes(codons[0])
    changes = tuple(change for options in codons for change in sorted(options))
    mildest = min(max(change.effect for change in options) for options in codons)
    effects = {change.effect for change in changes if change.effect <= mildest}
    known = len(changes) == len(codons)
    notes = NOTE["multiple_residues"] | (0 if known else NOTE["codon_unknown"])
    outcome = Outcome.of_effects(effects, notes=notes)._replace(changes=changes)
    if not known:
        return outcome
    first, last = changes[0], changes[-1]
    end = f"{THREE_LETTERS[last.wild]}{edit.base // 3 + last.offset + 1}"
    new = "".join(THREE_LETTERS[change.mutant] for change in changes)
    tail = "extTer?" if last.effect == Effect.stop_lost else ""
    return outcome._replace(protein=(first.hgvs[0], f"_{end}delins{new}{tail}"))


def _indel(assembly: Assembly, transcript: int, edit: _Edit) -> Outcome:
    """A change of length, all within the coding sequence."""
    end, growth = edit.base + len(edit.ref), len(edit.alt) - len(edit.ref)
    patterns = dict(edit.patterns(edit.ref))
    first, last = edit.base // 3, (end + 2) // 3 - 1
    sites = {codon: assembly.site(transcript, codon) for codon in (first, last)}
    options = {codon: site.codons(patterns.get(codon, "...")) for codon, site in sites.items()}
    lefts = {codon[: edit.base % 3] for codon in options[first]}
    rights = {codon[end % 3 :] if end % 3 else "" for codon in options[last]}
    code = GENETIC_CODES[sites[first].mitochondrial]
    at_stop = first <= last and 3 * last + 3 >= assembly.coding_length.item(transcript)
    if first == last:
        sides = {(c[: edit.base % 3], c[end % 3 :] if end % 3 else "") for c in options[first]}
    else:
        sides = set(product(lefts, rights))
    effects = set()
    for left, right in sides:
        bases = left + edit.alt + right
        new = [code[bases[at : at + 3]] for at in range(0, len(bases) - 2, 3)]
        inframe = Effect.inframe_insertion if growth > 0 else Effect.inframe_deletion
        if first == 0 and sites[0].start and "ATG" not in (bases[:3], bases[-3:]):
            effects.add(Effect.start_lost)
        elif at_stop and first == last and new[:1] == [STOP]:
            effects.add(Effect.stop_retained_variant)
        elif growth % 3:
            whole_stop = at_stop and first == last
            effects.add(Effect.stop_lost if whole_stop else Effect.frameshift_variant)
        elif at_stop:
            effects.add(inframe if STOP in new else Effect.stop_lost)
        else:
            effects.add(Effect.stop_gained if STOP in new else inframe)
    return Outcome.of_effects(effects, notes=NOTE["codon_unknown"] if len(effects) > 1 else 0)


class _Exon(NamedTuple):
    """A coding exon in places, and whether an intron of the coding region lies to either side."""

    start: int
    end: int
    base: int
    minus: bool
    intron_left: bool
    intron_right: bool

    @classmethod
    def of(cls, assembly: Assembly, exon: int, transcript: int) -> "_Exon":
        start, length = assembly.exon_start.item(exon), assembly.exon_length.item(exon)
        base, minus = assembly.exon_base.item(exon), assembly.minus.item(transcript)
        introns = base > 0, base + length < assembly.coding_length.item(transcript)
        return cls(start, start + length, base, minus, introns[minus], introns[not minus])

    def edit(self, start: int, ref: str, alt: str) -> _Edit:
        """The part of an allele within this exon, as the gene is read."""
        first, last = max(start, self.start), min(start + len(ref), self.end)
        part = slice(first - start, max(last, first) - start)
        ref, alt = ref[part], alt[part] if len(alt) == len(ref) else alt
        if self.minus:
            return _Edit(self.base + self.end - last, *map(reverse_complement, (ref, alt)))
        return _Edit(self.base + first - self.start, ref, alt)

    def splice_effects(self, start: int, end: int) -> Iterator[Effect]:
        """The splice sites that a range breaks. An empty range is an insertion."""
        sites = Effect.splice_acceptor_variant, Effect.splice_donor_variant
        if self.intron_left and start < self.start and end > self.start - SPLICE_SITE:
            yield sites[self.minus]
        # VCF moves insertions left, so one right after an exon may lie anywhere in the site.
        if self.intron_right and start < self.end + SPLICE_SITE and max(end, start + 1) > self.end:
            yield sites[not self.minus]


def _ref_fits(assembly: Assembly, transcript: int, edit: _Edit) -> bool:
    """Whether the coding bases of REF can be right. A stored protein may differ at one codon."""
    wrong = []
    for codon, pattern in edit.patterns(edit.ref):
        site = assembly.site(transcript, codon)
        if not site.codons(pattern):
            wrong.append(site)
    if len(wrong) == 1 and len(edit.ref) > 3 * JUNCTION_BASES:
        return not wrong[0].own
    return not wrong


def _span_outcome(
    assembly: Assembly, transcript: int, exons: list[_Exon], place: int, ref: str, alt: str
) -> tuple[int, int, Outcome] | None:
    """(base, notes, outcome) of an allele on the exons of a transcript that it comes near."""
    shift, old, new = trim(ref, alt)
    start, end = place + shift, place + shift + len(old)
    splice = [effect for exon in exons for effect in exon.splice_effects(start, end)]
    if splice and shift and not new and old[-1] == ref[shift - 1]:
        # The same deletion can be placed a base to the left, where it may spare the splice site.
        start, end, old = start - 1, end - 1, old[-1] + old[:-1]
        splice = [effect for exon in exons for effect in exon.splice_effects(start, end)]
    touched = [
        exon
        for exon in exons
        if start < exon.end
        and (end > exon.start or (end == exon.start == start and exon.intron_left))
    ]
    if not (splice or touched):
        return None
    exon = (touched or exons)[0]
    edit = exon.edit(start, old, new)
    base = min(max(edit.base, 0), assembly.coding_length.item(transcript) - 1)
    if not splice and len(old) == len(new):
        outcome = _substitution(assembly, transcript, edit)
        outcome = outcome if len(edit.ref) == len(old) else outcome._replace(dna="")
    elif not all(_ref_fits(assembly, transcript, e.edit(place, ref, "")) for e in exons):
        outcome = REF_MISMATCH
    elif splice:
        outcome = Outcome.of_effects([min(splice)])
    elif len(edit.ref) < len(old):
        outcome = Outcome.of_effects([Effect.start_lost if edit.base == 0 else Effect.stop_lost])
    else:
        outcome = _indel(assembly, transcript, edit)
    near = (exon.intron_left and start < exon.start + JUNCTION_BASES) or (
        exon.intron_right and end > exon.end - JUNCTION_BASES
    )
    return base, NOTE["near_splice"] if near and not splice else 0, outcome


def span_hits(assembly: Assembly, alleles: Alleles) -> Hits:
    """The hits of the alleles in `alleles.longer`."""
    numbers = list(alleles.longer)
    places = alleles.place[numbers]
    lengths = np.array([len(ref) for ref, _ in alleles.longer.values()], np.int64)
    index, exon = assembly.overlaps(places - 1, places + lengths + 1)
    transcripts = assembly.exon_transcript[exon]
    assembly.prepare(transcripts)
    groups = defaultdict(list)
    for at, number, transcript in zip(
        *(a.tolist() for a in (index, exon, transcripts)), strict=True
    ):
        groups[numbers[at], transcript].append(_Exon.of(assembly, number, transcript))
    rows = []
    for (allele, transcript), exons in groups.items():
        place = alleles.place.item(allele)
        if found := _span_outcome(assembly, transcript, exons, place, *alleles.longer[allele]):
            rows.append((allele, transcript, assembly.protein.item(transcript), *found))
    return Hits.of(rows)
