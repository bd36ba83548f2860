"""What the lengths of contigs tell of the assembly."""

from collections.abc import Mapping, Sequence

from sapannot.errors import DataError
from sapannot.genes.assembly import Assembly
from sapannot.genes.contigs import MITOCHONDRION, UCSC_LENGTH, UCSC_MITOCHONDRION
from sapannot.genes.references import other_with_length

# What PLINK writes where it does not know a contig's last position is about this.
_NO_LENGTH = 2**31 - 8


def _stored_lengths(assembly: Assembly, lengths: Mapping[str, int]) -> dict[str, int]:
    """The assembly's own length for each of these contigs that it has, but the mitochondrion."""
    numbers = {contig: assembly.contig_number(contig) for contig in lengths}
    return {
        contig: assembly.contig_lengths[number]
        for contig, number in numbers.items()
        if number >= 0
        and assembly.contig_lengths[number]
        and assembly.contigs[number] not in (MITOCHONDRION, UCSC_MITOCHONDRION)
    }


def not_in_pack(name: str, cause: str) -> DataError:
    return DataError(
        f"{name}: {cause}; lift the variants over, or make a pack for this assembly with"
        " `sapannot build`"
    )


def _misfit(assemblies: Sequence[Assembly], contig: str, length: int, name: str) -> DataError:
    names, other = " or ".join(one.name for one in assemblies), other_with_length(length)
    where = f"is on {other}, not on {names}" if other else f"not on {names}"
    return not_in_pack(name, f"{where}: contig {contig} is {length} bases long")


def by_lengths(
    assemblies: Sequence[Assembly], lengths: Mapping[str, int], name: str
) -> list[Assembly]:
    """The assemblies that the true lengths of contigs allow; none if the lengths say nothing."""
    stored = [_stored_lengths(assembly, lengths) for assembly in assemblies]
    wrong = [[c for c, length in known.items() if lengths[c] != length] for known in stored]
    allowed = [
        a for a, known, bad in zip(assemblies, stored, wrong, strict=True) if known and not bad
    ]
    if not allowed and (contigs := next(filter(None, wrong), None)):
        raise _misfit(assemblies, contigs[0], lengths[contigs[0]], name)
    return allowed


def by_header_lengths(
    assemblies: Sequence[Assembly], lengths: Mapping[str, int], name: str
) -> list[Assembly]:
    """The same for a header, whose lengths may be only the last position + 1, as PLINK's are.
    Those decide nothing, unless they are too long for every assembly."""
    stored = [_stored_lengths(assembly, lengths) for assembly in assemblies]

    def is_true(contig: str, length: int) -> bool:
        own = [known[contig] for known in stored if contig in known]
        return length in own or max(own, default=0) + 1 < length < _NO_LENGTH

    true = {c: n for c, n in lengths.items() if is_true(c, n) or other_with_length(n)}
    return by_lengths(assemblies, true, name)


def with_mitochondrion(assembly: Assembly, lengths: Mapping[str, int], name: str) -> Assembly:
    """The assembly with the mitochondrial sequence that these lengths name."""
    usual, older = map(assembly.contig_number, (MITOCHONDRION, UCSC_MITOCHONDRION))
    for contig, length in lengths.items():
        if usual < 0 or assembly.contig_number(contig) != usual:
            continue
        if older >= 0 and length == assembly.contig_lengths[older]:
            return assembly.with_mitochondrion(UCSC_MITOCHONDRION)
        if (own := assembly.contig_lengths[usual]) in (0, length):
            continue
        # Beside true lengths it is a true one too; else it may be the last position + 1.
        true = any(lengths[c] == n for c, n in _stored_lengths(assembly, lengths).items())
        if true or own + 1 < length < _NO_LENGTH:
            whose = "as in UCSC's hg19, and " * (length == UCSC_LENGTH)
            raise DataError(
                f"{name}: {contig} is {length} bases long, {whose}unlike that of {assembly.name}"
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
