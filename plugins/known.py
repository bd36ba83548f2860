"""What ClinVar's submitters and UniProt's curators say of an allele, and of its residue."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from sapannot import (
    THREE_LETTERS,
    AlleleBatch,
    Annotation,
    AnnotationPlugin,
    Entry,
    Known,
    Lane,
    Ranges,
    decode_residues,
    hookimpl,
)

# How many places a contig has room for.
_PLACES_EACH = 2**32
_COLUMNS = {
    "known": "What curators say of this change: pathogenic, benign, uncertain or conflicting",
    "disease": "The diseases that curators name for this change",
    "known_id": "Its ids in ClinVar, UniProt and dbSNP",
    "known_source": "The sources of what is known, each with its date",
    "known_same_change": "Pathogenic alleles that make the same protein change (for ACMG's PS1)",
    "known_same_residue": "Other pathogenic missense changes of this residue (for ACMG's PM5)",
}


def _joined(texts: Iterable[str]) -> str:
    return "|".join(dict.fromkeys(texts))


def _verdict(entries: Sequence[Entry]) -> str:
    """Not knowing contradicts nobody."""
    verdicts = {entry.verdict for entry in entries} - {"uncertain"}
    return "conflicting" if len(verdicts) > 1 else min(verdicts, default="uncertain")


class KnownVariants(AnnotationPlugin):
    name = "known"
    description = "what ClinVar and UniProt say of an allele, and of its residue"

    def columns(self) -> list[Annotation]:
        if not Known.is_in(self.pack):
            return []
        return [Annotation(name, "text", about) for name, about in _COLUMNS.items()]

    @cached_property
    def _known(self) -> Known:
        return Known(self.assembly)

    def places(self) -> Ranges:
        return self._known.far_places()

    def _of_alleles(self, batch: AlleleBatch) -> Iterator[tuple[int, int]]:
        pairs = np.transpose(self._known.single_bases(batch.place, batch.ref, batch.alt)).tolist()
        if longer := batch.longer_at(self._known.longer_places):
            rows = list(longer)
            pairs += [(rows[at], one) for at, one in self._known.longer(list(longer.values()))]
        for row, entry in pairs:
            # Far from coding exons, a place means nothing until the assembly is known.
            sure = not self.assembly.undetermined or batch.effects[row]
            sure = sure or batch.place[row] // _PLACES_EACH == self.assembly.contig_number("MT")
            if sure and not batch.in_doubt[row]:
                yield row, entry

    def annotate(self, batch: AlleleBatch) -> dict[str, dict[int, str]]:
        known, missense = self._known, batch.missense
        own, same, beside = (defaultdict[int, list](list) for _ in range(3))
        for row, number in self._of_alleles(batch):
            own[row].append(known.entry(number))
        change, mutant, entries = known.at_residues(missense.residue)
        alike, harmful = mutant == missense.mutant[change], known.are_pathogenic(entries)
        for row, number in np.array([missense.row[change], entries]).T[alike].tolist():
            if (entry := known.entry(number)) in own.get(row, ()) or batch.in_doubt[row]:
                continue
            if not entry.of_allele or batch.place[row] < 0:
                own[row].append(entry)
            elif entry.verdict == "pathogenic":
                same[row].append(entry.id)
        wild = self.pack.residues[missense.residue[change]]
        others = np.array([missense.row[change], wild, missense.position[change] + 1, mutant]).T
        for row, old, position, new in others[harmful & ~alike].tolist():
            beside[row].append(f"p.{THREE_LETTERS[old]}{position}{THREE_LETTERS[new]}")
        values: dict[str, dict[int, str]] = {name: {} for name in _COLUMNS}
        for row, said in own.items():
            ids = [*(one.id for one in said), *(f"rs{one.rsid}" for one in said if one.rsid)]
            values["known"][row], values["known_id"][row] = _verdict(said), _joined(ids)
            values["disease"][row] = _joined(name for one in said for name in one.diseases)
            values["known_source"][row] = _joined(one.source for one in said)
        for name, lists in (("known_same_change", same), ("known_same_residue", beside)):
            values[name] = {row: _joined(names) for row, names in lists.items()}
        return values

    def lanes(self, residue: np.ndarray, position: np.ndarray) -> Iterator[Lane]:
        rows, mutants, entries = self._known.at_residues(residue)
        harmful, changes = self._known.are_pathogenic(entries), [set[str]() for _ in residue]
        wild = decode_residues(self.pack.residues[residue])
        for row, new in zip(rows[harmful].tolist(), decode_residues(mutants[harmful]), strict=True):
            changes[row].add(f"{wild[row]}{position[row] + 1}{new}")
        labels = np.array(["|".join(sorted(names)) for names in changes], object)
        about = "residues with a missense change that ClinVar or UniProt calls pathogenic"
        yield Lane("known", "Known pathogenic", about, labels, "#3d0a4f")

    def remarks(self, counts: Mapping[str, int]) -> Iterator[str]:
        if counts["known"]:
            yield f"{counts['known']:>9,} known: curators have classed these, whatever their score"


@hookimpl
def sapannot_annotations() -> list[AnnotationPlugin]:
    return [KnownVariants()]
