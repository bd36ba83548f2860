"""BCF to and from text, by the bcftools that pysam holds.

It runs in a process of its own, as it cannot stream to its caller; for half a million records it
takes 0.34 s to text and 0.46 s from it, and a loop over cyvcf2's records 0.98 s and 1.06 s.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from sapannot.chunks import CHUNK_BYTES, Write
from sapannot.errors import DataError
from sapannot.files import StrPath, open_binary
from sapannot.output.bgzf import bgzf_writer

_NO_BCF = "these records cannot be written as BCF, only as VCF"
_VIEW = """
import sys, pysam.bcftools
try:
    pysam.bcftools.view("--no-version", "-o", "/dev/stdout", *sys.argv[1:], catch_stdout=False)
except pysam.SamtoolsError as error:
    sys.exit(error.value.partition("stderr=")[2])
"""


def _rewound(file: IO[bytes]) -> IO[bytes]:
    """For those who read it by its descriptor, whose position Python's buffer hides."""
    file.flush()
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    return file


@contextmanager
def viewed(source: StrPath | IO[bytes], failure: str, *options: str) -> Iterator[Any]:
    """The output of `bcftools view`. If that stops, the error is `failure` and the cause."""
    # htslib would fetch a name that looks like a URL, and /dev/fd differs in another process.
    if isinstance(source, str | os.PathLike):
        path, file = os.path.realpath(source), None
    else:
        path, file = "-", _rewound(source)
    command = [sys.executable, "-P", "-c", _VIEW, *options, path]
    with (
        TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(command, stdin=file, stdout=subprocess.PIPE, stderr=log) as process,
    ):
        stream: Any = process.stdout

        def check() -> None:
            if not stream.peek(1) and process.wait():
                log.seek(0)
                causes = (line for line in log if line.strip() and not line.startswith("[W::"))
                raise DataError(f"{failure}: {next(causes, 'htslib stopped').strip()}") from None

        try:
            yield stream
        except DataError:
            # Text that ends too early may be the converter's doing.
            check()
            raise
        else:
            check()
        finally:
            process.kill()


def _copy(stream: Any, write: Write) -> None:
    while block := stream.read(CHUNK_BYTES):
        write(block)


def _declare_all(source: IO[bytes], target: IO[bytes], failure: str) -> None:
    """Copy a VCF, with the contigs and keys of its records in its header, as htslib infers them."""
    import cyvcf2

    cyvcf2.cyvcf2.set_htslib_log_level(0)
    try:
        reader = cyvcf2.VCF(f"/dev/fd/{_rewound(source).fileno()}", lazy=True)
        for _ in reader:
            pass
    except Exception as error:  # cyvcf2 raises nothing more specific.
        raise DataError(f"{failure}: {error}") from None
    with open_binary(f"/dev/fd/{_rewound(source).fileno()}") as old, bgzf_writer(target) as write:
        while old.readline().startswith(b"##"):
            pass
        write(reader.raw_header.encode())
        _copy(old, write)


@contextmanager
def as_bcf(source: IO[bytes]) -> Iterator[Any]:
    """The inflated BCF of a VCF."""
    # Even uncompressed BCF comes in BGZF blocks.
    with viewed(source, _NO_BCF, "-Ou") as pipe, open_binary(f"/dev/fd/{pipe.fileno()}") as stream:
        yield stream


def convert_to_bcf(source: IO[bytes], target: Path, jobs: int) -> None:
    """`source` is a VCF in BGZF."""

    def convert(text: IO[bytes]) -> None:
        with open(target, "wb") as file, bgzf_writer(file, jobs) as write, as_bcf(text) as stream:
            _copy(stream, write)

    try:
        convert(source)
    except DataError:
        # BCF must declare every contig and key, and finding those left out is slow.
        with TemporaryFile(dir=target.parent) as declared:
            _declare_all(source, declared, _NO_BCF)
            convert(declared)
