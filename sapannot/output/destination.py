"""Where annotated text goes: the format by the file's extension, and its index."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from sapannot.chunks import Write
from sapannot.errors import DataError, UsageError
from sapannot.files import StrPath, open_output, replacing
from sapannot.guard import refuse_overwrite, run_inputs


class OutputFormat(NamedTuple):
    table: bool
    compressed: bool
    bcf: bool

    @classmethod
    def of(cls, path: StrPath) -> "OutputFormat":
        name = os.fspath(path).lower()
        plain = name.removesuffix(".gz").removesuffix(".bgz")
        if plain.endswith((".csv", ".xlsx", ".xls", ".json", ".zst", ".bz2", ".xz", ".zip")):
            raise UsageError(f"{path}: cannot write this format; use .vcf, .tsv, .gz or .bcf")
        return cls(plain.endswith((".tsv", ".txt")), plain != name, plain.endswith(".bcf"))


def _write_index(source: Path, index: Path, bcf: bool) -> None:
    import pysam.bcftools

    try:
        pysam.bcftools.index("-f", "-c" if bcf else "-t", "-o", str(index), str(source))
    except pysam.SamtoolsError:
        raise DataError("cannot index the output: sort the input with `bcftools sort`") from None


@contextmanager
def open_annotated(path: StrPath, write_index: bool = False, jobs: int = 1) -> Iterator[Write]:
    """A function that writes text to `path`. A file and its index appear only once complete."""
    form = OutputFormat.of(path)
    if write_index and (form.table or not (form.compressed or form.bcf)):
        raise UsageError("--write-index needs -o with a name that ends in .vcf.gz or .bcf")
    indexes = [f"{path}.{end}" for end in ("csi", "tbi") if form.compressed or form.bcf]
    for name in indexes:
        refuse_overwrite(name, run_inputs())
    with ExitStack() as stack:
        target = text = path
        if write_index:
            index = stack.enter_context(replacing(indexes.pop(0 if form.bcf else 1)))
        if write_index or form.bcf:
            target = text = stack.enter_context(replacing(path))
        if form.bcf:
            text = Path(f"{target}.vcf.gz")
            stack.callback(text.unlink, missing_ok=True)
        with open_output(text) as file:
            if form.compressed or form.bcf:
                from sapannot.output.bgzf import bgzf_writer

                with bgzf_writer(file, jobs) as write:
                    yield write
            else:
                yield lambda *pieces: file.writelines(pieces)
        if form.bcf:
            from sapannot.output.bcf import convert_to_bcf

            convert_to_bcf(Path(text), Path(target), jobs)
        if write_index:
            _write_index(Path(target), index, form.bcf)
    # An earlier file's index would send readers to the wrong records.
    for name in indexes:
        Path(name).unlink(missing_ok=True)
