"""Notices damaged files. A file ends with its checksums, or its folder's manifest has them."""

import json
import os
import struct
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple

from sapannot.errors import DataError
from sapannot.files import StrPath, replacing

MANIFEST = "sap-checksums.json"
# A file that ends with its checksums says so at its start too, so that losing them is noticed.
MARK = b'"checksums": "at the end"'
_TRAILER, _TRAILER_MAGIC = struct.Struct("<8sQII"), b"SAPCRC32"
# Opening checks a file in full up to this size, and else its start and some evenly spread samples.
_SMALL, _START, _SAMPLES, _SAMPLE_BYTES = 1 << 19, 1 << 13, 8, 256
# How many folders deep a pack's files lie.
_DEPTH = 3


class Sums(NamedTuple):
    """The size of a file less its trailer, and the CRC-32 of all that and of its samples."""

    size: int
    whole: int
    sampled: int


def _crc(blocks: Iterable[bytes]) -> int:
    crc = 0
    for block in blocks:
        crc = zlib.crc32(block, crc)
    return crc


def _sampled(file: IO[bytes], size: int) -> int:
    if size <= _SMALL:
        return zlib.crc32(os.pread(file.fileno(), size, 0))
    starts = (n * (size - _SAMPLE_BYTES) // _SAMPLES for n in range(1, _SAMPLES + 1))
    parts = [(_START, 0), *((_SAMPLE_BYTES, start) for start in starts)]
    return _crc(os.pread(file.fileno(), *part) for part in parts)


def _whole(file: IO[bytes], size: int) -> int:
    starts = range(0, size, _SMALL)
    return _crc(os.pread(file.fileno(), min(_SMALL, size - at), at) for at in starts)


def _sums(file: IO[bytes], size: int) -> Sums:
    return Sums(size, _whole(file, size), _sampled(file, size))


def append_checksums(file: IO[bytes]) -> None:
    file.flush()
    file.write(_TRAILER.pack(_TRAILER_MAGIC, *_sums(file, file.tell())))


def _own(file: IO[bytes]) -> tuple[int, Sums | None]:
    """The size of a file less its trailer, and what that holds."""
    size = os.fstat(file.fileno()).st_size
    tail = os.pread(file.fileno(), _TRAILER.size, max(size - _TRAILER.size, 0))
    if tail.startswith(_TRAILER_MAGIC) and len(tail) == _TRAILER.size:
        return size - _TRAILER.size, Sums(*_TRAILER.unpack(tail)[1:])
    return size, Sums(-1, 0, 0) if MARK in os.pread(file.fileno(), 128, 0) else None


@lru_cache(16)
def _parsed(path: str, *version: int) -> dict[str, Sums]:
    try:
        with open(path, "rb", buffering=0) as file:
            return {name: Sums(*sums) for name, sums in json.load(file).items()}
    except (ValueError, TypeError, AttributeError):
        raise DataError(f"{path}: is damaged; copy or install it again") from None


def _manifest(folder: StrPath) -> dict[str, Sums]:
    if not os.access(path := f"{folder}/{MANIFEST}", os.R_OK):
        return {}
    status = os.stat(path)
    return _parsed(path, status.st_ino, status.st_mtime_ns, status.st_size)


def _listed(path: StrPath) -> Sums | None:
    folder, name = os.path.split(os.path.abspath(path))
    for _ in range(_DEPTH):
        if listed := _manifest(folder):
            return listed.get(name)
        folder, inner = os.path.split(folder)
        name = f"{inner}/{name}"
    return None


def is_intact(file: IO[bytes], path: StrPath, in_full: bool) -> bool | None:
    """None if the file has no checksums."""
    size, own = _own(file)
    if not (sums := own or _listed(path)):
        return None
    if size != sums.size:
        return False
    return _whole(file, size) == sums.whole if in_full else _sampled(file, size) == sums.sampled


def _stored_in(folder: StrPath, prefix: str = "") -> Iterator[str]:
    for name in sorted(os.listdir(folder)):
        if name.endswith(".sap") and not name.startswith("."):
            yield prefix + name
        elif name in ("tracks", "isoforms"):
            yield from _stored_in(os.path.join(folder, name), f"{prefix}{name}/")


def write_manifest(folder: Path, anew: bool = False) -> None:
    """List the files of a folder. Unless it is done `anew`, those that are listed keep their
    checksums, so that damage to them stays noticed."""
    kept = {} if anew else _manifest(folder)
    lines = []
    for name in _stored_in(folder):
        with open(folder / name, "rb") as file:
            size, own = _own(file)
            lines.append(f"{json.dumps(name)}: {list(own or kept.get(name) or _sums(file, size))}")
    with replacing(folder / MANIFEST, "manifest") as unfinished:
        unfinished.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def content_id(folder: StrPath) -> str:
    """A name that changes with any file of a pack, but for its summaries, which no result uses."""
    listed, parts = _manifest(folder), []
    for name in (name for name in _stored_in(folder) if not name.startswith("summary-")):
        with open(f"{folder}/{name}", "rb", buffering=0) as file:
            size, own = _own(file)
            parts.append((name, own or listed.get(name) or _sampled(file, size)))
    return f"{zlib.crc32(repr(parts).encode()):08x}"


def findings(path: Path) -> Iterator[tuple[Path, str]]:
    """Each file of a folder, or one file, as `intact`, `damaged`, `missing` or `no checksum`."""
    names = sorted({*_stored_in(path), *_manifest(path)}) if path.is_dir() else None
    for one in [path] if names is None else (path / name for name in names):
        if not one.exists():
            yield one, "missing"
            continue
        with open(one, "rb") as file:
            yield (
                one,
                {True: "intact", False: "damaged", None: "no checksum"}[
                    is_intact(file, one, in_full=True)
                ],
            )
