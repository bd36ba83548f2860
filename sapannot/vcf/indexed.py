"""One region of an indexed VCF. htslib finds where it starts, and the rest is read in bulk.

For half a million records that takes 0.03 s; pysam's lines take 0.27 s, and cyvcf2's records 1.6 s.
"""

import os
from collections.abc import Iterator
from functools import partial
from itertools import takewhile

from sapannot.chunks import gather_lines, read_chunks
from sapannot.errors import DataError
from sapannot.files import StrPath, display_name, open_binary
from sapannot.genes.contigs import human_contig
from sapannot.vcf.header import Header
from sapannot.vcf.region import Region


def index_of(path: StrPath) -> str:
    for index in (f"{os.fspath(path)}.tbi", f"{os.fspath(path)}.csi"):
        if os.path.isfile(index):
            return index
    remedy = "`bcftools index` makes one for BCF, and for VCF that `bgzip` compressed"
    raise DataError(f"{display_name(path)}: has no index; {remedy}")


def indexed_contigs(path: StrPath) -> dict[str, int]:
    """The number of records on each contig that has any, in the order of the index."""
    import pysam.bcftools

    index_of(path)
    try:
        lines = str(pysam.bcftools.index("--stats", os.path.abspath(path))).splitlines()
    except pysam.SamtoolsError:
        raise DataError(f"{path}: its index has no counts; run `bcftools index -f`") from None
    return {contig: int(count) for contig, _, count in (line.split("\t") for line in lines)}


def _starts_in(region: Region, line: bytes) -> bool:
    contig, position, *_ = *line.split(b"\t", 2), b""
    on_contig = contig.decode("latin-1") == region.contig
    return on_contig and position.isdigit() and region.start < int(position) <= region.end


def _last_line(chunk: bytes) -> bytes:
    return chunk[chunk.rfind(b"\n", 0, -1) + 1 :]


def _rest_of(region: Region, path: str, virtual_offset: int) -> Iterator[bytes]:
    """The records from an offset within the region to its end; an indexed file is sorted."""
    block, within = divmod(virtual_offset, 1 << 16)
    with open_binary(path, offset=block) as stream:
        stream.read(within)
        for chunk in read_chunks(stream, path):
            if _starts_in(region, _last_line(chunk)):
                yield chunk
                continue
            lines = [line for line in chunk.split(b"\n") if line.strip() and line[:1] != b"#"]
            inside = list(takewhile(partial(_starts_in, region), lines))
            yield from gather_lines(inside, b"\n")
            if len(inside) < len(lines):
                return


def region_chunks(path: StrPath, header: Header, region: Region) -> Iterator[bytes]:
    """The records that overlap a region."""
    import pysam

    declared = human_contig(region.contig) in map(human_contig, header.contig_lengths)
    # An absolute path, as htslib would fetch a name that looks like a URL.
    path = os.path.abspath(path)
    with pysam.TabixFile(path, index=index_of(path), encoding="latin-1") as file:
        if not (spelled := region.spelled_as(list(file.contigs), path, declared)):
            return
        try:
            for text in gather_lines(file.fetch(*spelled), header.line_end.decode()):
                yield (chunk := text.encode("latin-1"))
                # Until then, only htslib knows which of the earlier records reach into the region.
                if _starts_in(spelled, _last_line(chunk)):
                    yield from _rest_of(spelled, path, file.tell())
                    return
        except ValueError as error:
            raise DataError(f"{path}: corrupt, or newer than its index: {error}") from None
