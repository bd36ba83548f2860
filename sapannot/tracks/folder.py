"""The folder of an export, in which only what an earlier export wrote is replaced or removed."""

import hashlib
import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sapannot.errors import DataError, UsageError
from sapannot.files import StrPath, open_output, refuse_overwrite

# The SHA-256 of each file that an export wrote, by its name.
RECORD = ".sapannot-export.json"
# The name is fixed, so that the next export clears what a killed one left.
_STAGE = ".sapannot-export.part"


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _recorded(folder: Path) -> dict[str, str]:
    if not os.path.lexists(file := folder / RECORD):
        return {}
    with suppress(ValueError):
        record = json.loads(file.read_bytes())
        if isinstance(record, dict) and all(name == Path(name).name for name in record):
            return record
    raise DataError(f"{file}: is damaged; export to another folder")


def _earlier(folder: Path, names: Iterable[str], inputs: Sequence[StrPath | None]) -> list[Path]:
    """The files of an earlier export. Any other file that has one of `names` stops this one."""
    record = _recorded(folder)
    files = (folder / name for name in dict.fromkeys([*names, *record]))
    present = list(filter(os.path.lexists, files))
    for file in present:
        refuse_overwrite(file, *inputs)
        if file.is_symlink() or not file.is_file() or record.get(file.name) != _digest(file):
            known = file.name in record
            cause = "has changed since its export" if known else f"is not listed in {RECORD}"
            raise UsageError(
                f"{file} {cause}, so it stays; move it away, or give -o another folder"
            )
    return present


@contextmanager
def replacing_export(
    folder: Path, names: Collection[str], inputs: Sequence[StrPath | None]
) -> Iterator[Path]:
    """A folder to write in. If the block succeeds, its files take the place of all those of an
    earlier export in `folder`. `names` are the files that any such export may have."""
    _earlier(folder, names, inputs)
    stage, made = folder / _STAGE, [one for one in (folder, *folder.parents) if not one.exists()]
    shutil.rmtree(stage, ignore_errors=True)
    stage.mkdir(0o700, parents=True)
    try:
        yield stage
        record = {file.name: _digest(file) for file in sorted(stage.iterdir())}
        # An export can take minutes, in which a file may have come.
        for file in _earlier(folder, record, inputs):
            if file.name in record:
                # A private file stays private.
                shutil.copymode(file, stage / file.name)
            file.unlink()
        with open_output(folder / RECORD) as output:
            output.write(json.dumps(record, indent=1).encode() + b"\n")
        for name in record:
            (stage / name).replace(folder / name)
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        with suppress(OSError):
            for one in made:
                one.rmdir()
