"""VCF in all its forms, as a header and chunks of text."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from sapannot.errors import DataError
from sapannot.files import StrPath, display_name, open_binary
from sapannot.formats.chunks import Chunk, gather_lines, read_chunks
from sapannot.formats.region import Region
from sapannot.formats.vcf_header import Header
from sapannot.genome.contigs import plain_contig


class Vcf(NamedTuple):
    name: str
    header: Header
    chunks: Iterator[Chunk]
    #: Whether the chunks are spans of a plain file.
    mapped: bool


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


def _indexed_chunks(path: StrPath, header: Header, region: Region) -> Iterator[bytes]:
    import pysam

    declared = plain_contig(region.contig) in map(plain_contig, header.contig_lengths)
    # An absolute path, as htslib would fetch a name that looks like a URL.
    path = os.path.abspath(path)
    with pysam.TabixFile(path, index=index_of(path), encoding="latin-1") as file:
        if spelled := region.spelled_as(list(file.contigs), path, declared):
            try:
                for chunk in gather_lines(file.fetch(*spelled), header.line_end.decode()):
                    yield chunk.encode("latin-1")
            except ValueError as error:
                raise DataError(f"{path}: corrupt, or newer than its index: {error}") from None


def _bcf_region(path: StrPath, region: Region) -> list[str]:
    """The options that make bcftools read one region."""
    import pysam

    index_of(path)
    pysam.set_verbosity(0)
    try:
        with pysam.VariantFile(os.path.abspath(path)) as file:
            contigs = list(map(str, file.header.contigs))
            spelled = region.spelled_as(contigs, os.fspath(path), declared=False)
    except (OSError, ValueError) as error:
        raise DataError(f"{path}: cannot read the BCF header: {error}") from None
    contig, start, end = spelled or region
    return ["--regions", f"{{{contig}}}:{start + 1}-{end}"]


def _bcf_as_text(stack: ExitStack, path: StrPath, stream: Any, region: Region | None) -> Any:
    import shutil
    import tempfile

    from sapannot.formats.bcf import viewed

    failure = f"{display_name(path)}: cannot read the BCF"
    options = _bcf_region(path, region) if region else []
    if path == "-" or not os.path.isfile(path):
        # htslib cannot take over a pipe whose first bytes have been read.
        copy = stack.enter_context(tempfile.NamedTemporaryFile(suffix=".bcf"))  # noqa: SIM115
        shutil.copyfileobj(stream, copy)
        copy.flush()
        path = copy.name
    return stack.enter_context(viewed(path, failure, "-Ov", *options))


@contextmanager
def open_vcf(path: StrPath, region: Region | None = None) -> Iterator[Vcf]:
    """A plain, gzip, BGZF or BCF file or pipe, or one region of an indexed file."""
    name = display_name(path)
    with ExitStack() as stack:
        stream = stack.enter_context(open_binary(path, progress=True))
        if bcf := stream.peek(3).startswith(b"BCF"):
            stream = _bcf_as_text(stack, path, stream, region)
        header = Header.read(stream, name)
        if region:
            index_of(path)
            name = f"{name} ({region.contig}, counted from the region)"
        indexed = region and not bcf and _indexed_chunks(path, header, region)
        yield Vcf(name, header, indexed or read_chunks(stream, name), stream.seekable())
