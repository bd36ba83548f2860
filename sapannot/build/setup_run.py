"""The run of `sapannot setup`, for each kind of file. Each function yields lines to report."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from sapannot.build import download, setup
from sapannot.errors import DataError
from sapannot.genes.assembly import Assembly
from sapannot.genes.settled import save_bases, settled_files, with_file


def _save(bases: setup.Bases, kind: str, origin: str, failed: int = 0) -> Iterator[str]:
    file, assembly = save_bases(*bases, kind, origin), bases.assembly
    for other in settled_files(assembly):
        try:
            assembly = with_file(assembly, other)
        except DataError as error:
            yield f"{error}; it is set aside as {other.replace(other.with_suffix('.damaged')).name}"
    exact, still_open = setup.exact_genes(assembly)
    rejected = f"; {failed:,} sequences were not used, as they make another protein" * bool(failed)
    counts = f"{exact:,} genes are exact, {still_open:,} stay open{rejected}"
    yield f"{assembly.name}: {counts}; in {file}"


def set_up_genome(assemblies: list[Assembly], path: str) -> Iterator[str]:
    yield from _save(setup.from_genome(assemblies, path), "genome", f"fasta:{Path(path).name}")


def set_up_transcripts(assemblies: list[Assembly], path: Path, origin: str = "") -> Iterator[str]:
    for bases, failed in [setup.from_transcripts(one, path, path.name) for one in assemblies]:
        yield from _save(bases, "transcripts", origin or f"cds:{path.name}", failed)


def set_up_download(assemblies: list[Assembly], mirror: str) -> Iterator[str]:
    with TemporaryDirectory() as folder:
        address = f"{mirror.rstrip('/')}/{download.PATH}"
        yield f"downloading {address}"
        file = Path(folder, Path(download.PATH).name)
        if (md5 := download.download(address, file)) != download.MD5:
            yield f"warning: its MD5 is {md5}, not {download.MD5}; each sequence is checked"
        yield from set_up_transcripts(assemblies, file, f"mane-{download.RELEASE}")
