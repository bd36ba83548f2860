"""Check every byte of the stored data against its checksums: by default the embedded pack, the
shipped models, and what `sapannot setup` stored."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from sapannot.cli.options import emit, say
from sapannot.errors import DataError, UsageError
from sapannot.genes.settled import data_folder
from sapannot.pack.checksums import findings, write_manifest
from sapannot.pack.store import shared_file

EXAMPLE = "my_pack model.sap"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="a pack or a .sap file")
    renew = "first list the files of these folders as they are now, after changing them on purpose"
    parser.add_argument("--renew", action="store_true", help=renew)


def run(options: Namespace) -> None:
    if options.renew and not (options.paths and all(path.is_dir() for path in options.paths)):
        raise UsageError("--renew needs the folders whose checksums it is to renew")
    usual = [*map(shared_file, ("pack", "models", "format1")), data_folder()]
    counts: Counter[str] = Counter()
    for path in options.paths or filter(Path.is_dir, usual):
        if options.renew:
            write_manifest(path, anew=True)
        if not (found := list(findings(path))):
            say(f"{path}: holds no file of sapannot's")
        for file, finding in found:
            emit(f"{finding}\t{file}")
            counts[finding] += 1
    if bad := counts["damaged"] + counts["missing"]:
        raise DataError(
            f"{bad} of {counts.total()} files damaged or missing; install sapannot again for its"
            " own, and make others again with `sapannot build`, `train` or `setup`"
        )
    say(", ".join(f"{finding}: {count}" for finding, count in counts.items()) or "no files")
