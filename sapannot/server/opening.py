"""Where a genome view opens when it is given no place."""

from collections.abc import Sequence

from sapannot.genes.assembly import Assembly
from sapannot.genes.places import contig_and_position, place_of
from sapannot.server import protein
from sapannot.server.user_vcf import UserTrack
from sapannot.tracks.saturation import coding_blocks
from sapannot.vcf.region import Region

_FLANK = 100
# A gene and a residue that most geneticists know, with a whole exon of scores around it.
_GENE, _RESIDUE = "BRAF", 600


def opening_locus(assembly: Assembly, tracks: Sequence[UserTrack]) -> str:
    """Around the highest score of the user's variants, or else in a coding exon."""
    place = max((track.called.worst() for track in tracks), default=(0, -1))[1]
    number = assembly.pack.find(_GENE) if place < 0 else None
    if number is not None and (codon := protein.locus(assembly, number, _RESIDUE - 1)):
        region = Region.parse(codon)
        place = place_of(assembly.contig_number(region.contig), region.start)
    if place < 0:
        place = int(coding_blocks(assembly).start[0])
    contig, position = contig_and_position(place)
    return f"{assembly.contigs[contig]}:{max(position - _FLANK, 0) + 1}-{position + _FLANK + 1}"
