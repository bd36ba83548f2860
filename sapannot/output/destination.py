"""Where annotated text goes: the format by the file's extension, and its index."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from sapannot.chunks import Piece, Write
from sapannot.errors import DataError, UsageError
from sapannot.extents import Extent
from sapannot.files import StrPath, open_output, replacing
from sapannot.guard import refuse_overwrite, run_inputs


class OutputFormat(NamedTuple):
    table: bool
    compressed: bool
    bcf: bool
    maf: bool = False

    @classmethod
    def of(cls, path: StrPath) -> "OutputFormat":
        name = os.fspath(path).lower()
        plain = name.removesuffix(".gz").removesuffix(".bgz")
        if plain.endswith((".csv", ".xlsx", ".xls", ".json", ".zst", ".bz2", ".xz", ".zip")):
            raise UsageError(f"{path}: cannot write this format; use .vcf, .tsv, .gz or .bcf")
        table, maf = plain.endswith((".tsv", ".txt", ".maf")), plain.endswith(".maf")
        return cls(table, plain != name, plain.endswith(".bcf"), maf)


def _write_plain(file: IO[bytes], *pieces: Piece) -> None:
    for piece in pieces:
        if isinstance(piece, Extent):
            piece.copy_to(file)
        else:
            file.write(piece)


def _write_index(source: Path, index: Path, bcf: bool) -> None:
    import pysam.bcftools

    try:
        pysam.bcftools.index("-f", "-c" if bcf else "-t", "-o", str(index), str(source))
    except pysam.SamtoolsError:
        raise DataError("cannot index the output: sort the input with `bcftools sort`") from None


@contextmanager
def with_index(path: StrPath, write_index: bool) -> Iterator[Path]:
    """A name to write BGZF or BCF under. It and its index appear only once complete, and an
    earlier file's index goes, as it would send readers to the wrong records."""
    form, indexes = OutputFormat.of(path), [f"{path}.csi", f"{path}.tbi"]
    for name in indexes:
        refuse_overwrite(name, run_inputs())
    with ExitStack() as stack:
        if write_index:
            index = stack.enter_context(replacing(indexes.pop(0 if form.bcf else 1)))
        if os.path.exists(path) and not os.path.isfile(path) and not write_index:
            target = Path(path)
        else:
            target = stack.enter_context(replacing(path))
        yield target
        if write_index:
            _write_index(target, index, form.bcf)
    for name in indexes:
        Path(name).unlink(missing_ok=True)


@contextmanager
def open_annotated(path: StrPath, write_index: bool = False, jobs: int = 1) -> Iterator[Write]:
    """A function that writes text to `path`, which appears only once it is complete."""
    form = OutputFormat.of(path)
    if write_index and (form.table or not (form.compressed or form.bcf)):
        raise UsageError("--write-index needs -o with a name that ends in .vcf.gz or .bcf")
    if not (form.compressed or form.bcf):
        with open_output(path) as plain:
            yield partial(_write_plain, plain)
        return
    from tempfile import TemporaryFile

    from sapannot.output.bgzf import bgzf_writer

    with (
        with_index(path, write_index) as target,
        TemporaryFile(dir=target.parent) if form.bcf else open(target, "wb") as file,
    ):
        with bgzf_writer(file, jobs) as write:
            yield write
        if form.bcf:
            from sapannot.output.bcf import convert_to_bcf

            convert_to_bcf(file, target, jobs)
