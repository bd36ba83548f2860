"""Where an exported score track has scores."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION, Ranges


def scored_locus(bigwig: Path, names: Mapping[int, str], blocks: Ranges) -> str | None:
    """The extent of some blocks on the first contig on which the bigWig has a score for them."""
    import pyBigWig

    with closing(pyBigWig.open(str(bigwig))) as scores:
        for number, contig in names.items():
            here = blocks.within(number << CONTIG_SHIFT, number + 1 << CONTIG_SHIFT)
            if here.bases:
                start, end = int(here.start[0]) & LAST_POSITION, int(here.end[-1]) & LAST_POSITION
                if scores.stats(contig, start, end, type="max") != [None]:
                    return f"{contig}:{start + 1}-{end}"
    return None
