"""What the lengths of contigs tell of the assembly."""

from collections.abc import Mapping, Sequence

from sapannot.errors import DataError
from sapannot.genes.assembly import Assembly
from sapannot.genes.contigs import MITOCHONDRION, UCSC_MITOCHONDRION, plain_contig


def by_lengths(
    assemblies: Sequence[Assembly], lengths: Mapping[str, int], name: str
) -> list[Assembly]:
    """The assemblies that contig lengths allow; none if the lengths say nothing."""
    allowed, conflict = [], None
    for assembly in assemblies:
        numbers = {contig: assembly.contig_number(contig) for contig in lengths}
        known = {
            contig: assembly.contig_lengths[number]
            for contig, number in numbers.items()
            if number >= 0
            and assembly.contig_lengths[number]
            and assembly.contigs[number] not in (MITOCHONDRION, UCSC_MITOCHONDRION)
        }
        wrong = [contig for contig, length in known.items() if lengths[contig] != length]
        if wrong:
            conflict = wrong[0]
        elif known:
            allowed.append(assembly)
    if conflict and not allowed:
        names = " or ".join(assembly.name for assembly in assemblies)
        raise DataError(
            f"{name}: not on {names}: contig {conflict} is {lengths[conflict]} bases long;"
            " lift the variants over, or make a pack for this assembly with `sapannot build`"
        )
    return allowed


def with_mitochondrion(assembly: Assembly, lengths: Mapping[str, int], name: str) -> Assembly:
    """The assembly with the mitochondrial sequence that these lengths name."""
    usual, older = map(assembly.contig_number, (MITOCHONDRION, UCSC_MITOCHONDRION))
    for contig, length in lengths.items():
        if plain_contig(contig) != MITOCHONDRION or usual < 0:
            continue
        if older >= 0 and length == assembly.contig_lengths[older]:
            return assembly.with_mitochondrion(UCSC_MITOCHONDRION)
        if assembly.contig_lengths[usual] not in (0, length):
            raise DataError(
                f"{name}: {contig} is {length} bases long, unlike that of {assembly.name}"
            )
    return assembly


def matching_contigs(assembly: Assembly, lengths: Mapping[str, int]) -> dict[int, str]:
    """The names of the sequences that are contigs of the assembly, by the contig's number.

    The length tells the two mitochondrial sequences apart.
    """
    matches = {}
    views = [assembly.with_mitochondrion(one) for one in (MITOCHONDRION, UCSC_MITOCHONDRION)]
    for name, length in lengths.items():
        for view in views:
            number = view.contig_number(name)
            if number >= 0 and assembly.contig_lengths[number] == length:
                matches[number] = name
    return matches
