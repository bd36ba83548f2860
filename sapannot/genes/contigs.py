"""The spellings of contig names."""

MITOCHONDRION = "MT"
# UCSC's hg19 has an older mitochondrial sequence, two bases longer and with other coordinates.
UCSC_MITOCHONDRION = "MT_HG19"
# Its length, and how much further on its protein-coding genes lie.
UCSC_LENGTH, UCSC_SHIFT = 16571, 1


def plain_contig(name: str) -> str:
    """One spelling for `1`, `chr1` and `Chr1`, and for `M`, `MT` and `chrM`."""
    plain = name.strip().upper().removeprefix("CHR")
    return MITOCHONDRION if plain == "M" else plain
