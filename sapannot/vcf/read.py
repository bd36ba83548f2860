"""VCF in all its forms, as a header and chunks of text."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, NamedTuple

from sapannot.chunks import Chunk, file_chunks, read_chunks
from sapannot.errors import DataError
from sapannot.extents import BgzfFile, PlainFile
from sapannot.files import StrPath, display_name, open_binary
from sapannot.vcf.header import Header
from sapannot.vcf.indexed import index_of, region_chunks
from sapannot.vcf.region import Region


class Vcf(NamedTuple):
    name: str
    header: Header
    chunks: Iterator[Chunk]
    #: Whether the chunks are extents of a file, which workers read by themselves.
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
    if _is_file(path):
        return stack.enter_context(viewed(path, failure, "-Ov", *options))
    # htslib cannot take over a pipe whose first bytes have been read.
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    return stack.enter_context(viewed(copy, failure, "-Ov"))


def _is_file(path: StrPath) -> bool:
    return path != "-" and os.path.isfile(path)


def _by_extents(stack: ExitStack, path: StrPath, reuse: bool) -> PlainFile | None:
    """None for gzip, which can be read only from its start."""
    descriptor, name = stack.enter_context(open(path, "rb")).fileno(), display_name(path)  # noqa: SIM115
    if BgzfFile.fits(descriptor):
        return BgzfFile(descriptor, name, reuse)
    return None if os.pread(descriptor, 2, 0) == b"\x1f\x8b" else PlainFile(descriptor, name)


@contextmanager
def open_vcf(path: StrPath, region: Region | None = None, reuse: bool = False) -> Iterator[Vcf]:
    """A plain, gzip, BGZF or BCF file or pipe, or one region of an indexed file. `reuse` says
    that the output is BGZF, and can take over blocks that do not change."""
    name = display_name(path)
    with ExitStack() as stack:
        stream = stack.enter_context(open_binary(path, progress=True))
        if bcf := stream.peek(3).startswith(b"BCF"):
            stream = _bcf_as_text(stack, path, stream, region)
        header = Header.read(stream, name)
        if region:
            index_of(path)
            name = f"{name} ({region.contig}, counted from the region)"
        elif not bcf and _is_file(path) and (file := _by_extents(stack, path, reuse)):
            chunks = stack.enter_context(closing(file_chunks(file, stream.tell())))
            yield Vcf(name, header, chunks, True)
            return
        indexed = region and not bcf and region_chunks(path, header, region)
        yield Vcf(name, header, indexed or read_chunks(stream, name), False)
