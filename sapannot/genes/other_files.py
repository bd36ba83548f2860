"""Fits the contigs of a file of annotations to the assembly of a run."""

from collections.abc import Mapping

from sapannot.errors import DataError
from sapannot.genes.assembly import Assembly
from sapannot.genes.contigs import MITOCHONDRION
from sapannot.genes.lengths import by_lengths, matching_contigs
from sapannot.genes.references import named_assembly


def contigs_of(
    assembly: Assembly, name: str, lengths: Mapping[str, int], reference: str = ""
) -> dict[int, str]:
    """A file's names for the assembly's contigs, by number. It is refused if its contig lengths,
    with 0 for unknown, or else the name of its `reference` tell of another assembly."""
    stated = {contig: length for contig, length in lengths.items() if length}
    if not by_lengths([assembly], stated, name) and named_assembly(assembly.name):
        named = named_assembly(reference)
        if named not in (None, named_assembly(assembly.name)):
            raise DataError(f"{name}: is on {named}, but the variants are on {assembly.name}")
    # Without its length, chrM is taken for the usual sequence.
    usual, found = assembly.with_mitochondrion(MITOCHONDRION), {}
    for contig, length in lengths.items():
        number = usual.contig_number(contig)
        if number >= 0 and not (length and assembly.contig_lengths[number]):
            found[number] = contig
    return found | matching_contigs(assembly, stated)
