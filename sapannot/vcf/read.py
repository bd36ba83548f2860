"""VCF in all its forms, as a header and chunks of text."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from sapannot.chunks import Chunk, read_chunks
from sapannot.errors import DataError
from sapannot.files import StrPath, display_name, open_binary
from sapannot.vcf.header import Header
from sapannot.vcf.indexed import index_of, region_chunks
from sapannot.vcf.region import Region


class Vcf(NamedTuple):
    name: str
    header: Header
    chunks: Iterator[Chunk]
    #: Whether the chunks are spans of a plain file.
    mapped: bool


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

    from sapannot.output.bcf import viewed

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
        indexed = region and not bcf and region_chunks(path, header, region)
        yield Vcf(name, header, indexed or read_chunks(stream, name), stream.seekable())
