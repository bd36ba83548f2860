"""One spelling for each allele, so that alleles from two sources can be compared."""

from sapannot.genes.dna import Pages


def normalised(pages: Pages, place: int, ref: str, alt: str) -> tuple[int, str, str]:
    """An allele without the bases that REF and ALT share, as far left as known bases carry it.

    REF's own bases outrank stored ones, so an allele that is already left-aligned needs no others.
    """
    while ref != alt:
        if ref and alt:
            if ref[-1] != alt[-1]:
                break
            ref, alt = ref[:-1], alt[:-1]
        elif (before := pages.text(place - 1, place).upper()) == (ref or alt)[-1] != "N":
            place, ref, alt = place - 1, ref and before + ref[:-1], alt and before + alt[:-1]
        else:
            break
    shared, shortest = 0, min(len(ref), len(alt))
    while shared < shortest and ref[shared] == alt[shared]:
        shared += 1
    return place + shared, ref[shared:], alt[shared:]
