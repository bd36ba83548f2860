"""The spellings of contig names."""

MITOCHONDRION = "MT"
# UCSC's hg19 has an older mitochondrial sequence, two bases longer and with other coordinates.
UCSC_MITOCHONDRION = "MT_HG19"
# Its length, and how much further on its protein-coding genes lie.
UCSC_LENGTH, UCSC_SHIFT = 16571, 1
# PLINK's codes, and its names for the pseudoautosomal regions, which it gives X's positions.
_PLINK = {"23": "X", "24": "Y", "26": MITOCHONDRION} | dict.fromkeys(
    ("25", "XY", "PAR1", "PAR2"), "X"
)


def plain_contig(name: str) -> str:
    """One spelling for `1`, `chr1` and `Chr1`, and for `M`, `MT` and `chrM`."""
    plain = name.strip().upper().removeprefix("CHR")
    return MITOCHONDRION if plain == "M" else plain


def human_contig(name: str) -> str:
    """The same with PLINK's codes, which in other species are chromosomes of their own."""
    return _PLINK.get(plain := plain_contig(name), plain)
