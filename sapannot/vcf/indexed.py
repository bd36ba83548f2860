"""One region of an indexed VCF. htslib finds where it starts, and the rest is read in bulk.

For half a million records that takes 0.03 s; pysam's lines take 0.27 s, and cyvcf2's records 1.6 s.
"""

import os
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from typing import Any

from sapannot.chunks import gather_lines, read_chunks, read_lines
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


def _surely_in(region: Region, chunk: bytes) -> int:
    """The start of a line before which all are in the region; an indexed file is sorted."""

    def line_start(at: int) -> int:
        return chunk.rfind(b"\n", 0, at) + 1

    def outside(at: int) -> bool:
        return not _starts_in(region, chunk[line_start(at) : chunk.index(b"\n", at)])

    comment = (b"\n" + chunk).find(b"\n#") if b"#" in chunk else -1
    return line_start(bisect_left(range(len(chunk) if comment < 0 else comment), True, key=outside))


def _rest_of(region: Region, path: str, virtual_offset: int, size: int) -> Iterator[bytes]:
    """The records from an offset within the region to its end."""
    block, within = divmod(virtual_offset, 1 << 16)
    with open_binary(path, offset=block) as stream:
        stream.read(within)
        even = iter(partial(read_lines, stream, path, size), b"")
        for chunk in even if size else read_chunks(stream, path):
            if _starts_in(region, _last_line(chunk)):
                yield chunk
                continue
            inside, ended = [chunk[: (cut := _surely_in(region, chunk))]], False
            for line in BytesIO(chunk[cut:]):
                if line.strip() and line[:1] != b"#":
                    if ended := not _starts_in(region, line):
                        break
                    inside.append(line)
            if any(inside):
                yield b"".join(inside)
            if ended:
                return


def open_tabix(path: StrPath) -> Any:
    import pysam

    # An absolute path, as htslib would fetch a name that looks like a URL.
    path = os.path.abspath(path)
    return pysam.TabixFile(path, index=index_of(path), encoding="latin-1")


def fetched_chunks(
    file: Any, path: str, region: Region, line_end: str, size: int = 0
) -> Iterator[bytes]:
    """The records that overlap a region of a file from `open_tabix`, in chunks of about `size`
    bytes or else of the usual size."""
    try:
        for text in gather_lines(file.fetch(*region), line_end):
            yield (chunk := text.encode("latin-1"))
            # Until then, only htslib knows which of the earlier records reach into the region.
            if _starts_in(region, _last_line(chunk)):
                yield from _rest_of(region, path, file.tell(), size)
                return
    except ValueError as error:
        raise DataError(f"{path}: corrupt, or newer than its index: {error}") from None


def region_chunks(path: StrPath, header: Header, region: Region) -> Iterator[bytes]:
    """The records that overlap a region."""
    declared = human_contig(region.contig) in map(human_contig, header.contig_lengths)
    with open_tabix(path := os.path.abspath(path)) as file:
        if spelled := region.spelled_as(list(file.contigs), path, declared):
            yield from fetched_chunks(file, path, spelled, header.line_end.decode())
