"""The file format of packs and models: named arrays and a JSON description, and never code.

Eight bytes of magic, the length of the JSON as a little-endian 64-bit number, the JSON, and then
each array uncompressed at a multiple of 64 bytes, so that opening a file only maps it.
Only nearly empty arrays of tracks are deflated. Checksums end the file.
"""

import json
import math
import mmap
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn

import numpy as np

from sapannot.errors import DataError
from sapannot.files import StrPath, replacing
from sapannot.pack.checksums import append_checksums, is_intact

MAGIC = b"SAPANNOT"
FORMAT_VERSION = 2
# The kinds of file that are as in version 1 keep its number, so that older releases read them.
_UNCHANGED = ("model", "track", "summary")
_ALIGNMENT = 64
# A track's array that deflates to less than this share, as those of sparse sites do, is stored so.
_SPARSE = 0.04
#: What Python and NumPy raise on a description that is not what it should be.
MALFORMED = (
    *(ValueError, LookupError, TypeError, AttributeError),
    *(OverflowError, RecursionError, SyntaxError),
)


class Archive(NamedTuple):
    meta: dict[str, Any]
    arrays: dict[str, np.ndarray]


def damaged(path: StrPath, cause: object) -> DataError:
    remedy = "`sapannot verify` checks all of sapannot's data, or the pack or file that it is given"
    return DataError(f"{path}: cut short or corrupt: {cause}; {remedy}")


class _Stored(dict):
    """A damaged file without checksums may lack any key."""

    path: StrPath = ""

    def __missing__(self, key: str) -> NoReturn:
        raise damaged(self.path, f"it lacks {key!r}")


def _aligned(size: int) -> int:
    return size + -size % _ALIGNMENT


def _plain(arrays: Mapping[str, Any]) -> dict[str, np.ndarray]:
    plain = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    for name, array in plain.items():
        if array.dtype.kind not in "biufSU":
            raise DataError(f"cannot store {name!r}: only arrays of numbers or text can be stored")
    return plain


def digest(arrays: Mapping[str, Any]) -> str:
    """A short name for the content of some arrays."""
    import hashlib

    summary = hashlib.sha256()
    for name, array in sorted(_plain(arrays).items()):
        summary.update(name.encode() + array.tobytes())
    return summary.hexdigest()[:12]


def write_archive(
    path: StrPath, kind: str, meta: Mapping[str, Any], arrays: Mapping[str, Any]
) -> None:
    blocks, layout, offset = [], {}, 0
    for name, array in _plain(arrays).items():
        block = array.tobytes()
        layout[name] = [array.dtype.str, array.shape, offset]
        if kind == "track" and len(packed := zlib.compress(block, 1)) < len(block) * _SPARSE:
            block = packed
            layout[name].append(len(packed))
        blocks.append(block)
        offset += _aligned(len(block))
    version = 1 if kind in _UNCHANGED else FORMAT_VERSION
    header = {"format": version, "kind": kind, "checksums": "at the end"}
    header |= {"meta": meta, "arrays": layout}
    text = json.dumps(header).encode()
    with replacing(path, kind) as unfinished, open(unfinished, "w+b") as file:
        opening = MAGIC + len(text).to_bytes(8, "little") + text
        for block in (opening, *blocks):
            file.write(block)
            file.write(bytes(-len(block) % _ALIGNMENT))
        append_checksums(file)


def _inflated(block: bytes, dtype: np.dtype, count: int) -> np.ndarray:
    # A buffer of the right size saves a third of the time. Deflate shrinks 1,032 times at most.
    size = min(count * dtype.itemsize, 1032 * len(block))
    return np.frombuffer(zlib.decompress(block, bufsize=size), dtype)


def read_archive(path: StrPath, kind: str) -> Archive:
    """The description and the read-only arrays of a file, which must be of this kind."""
    with open(path, "rb", buffering=0) as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise DataError(f"{path}: not a sapannot {kind} file")
        # All of a model is used in every run, so all of it is worth checking.
        if is_intact(file, path, in_full=kind == "model") is False:
            raise damaged(path, "its checksum differs")
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        end = 16 + int.from_bytes(content[8:16], "little")
        header = json.loads(content[16:end])
        if header["format"] > FORMAT_VERSION:
            raise DataError(f"{path}: format {header['format']} needs a newer sapannot")
        if header["kind"] != kind:
            raise DataError(f"{path}: holds a {header['kind']}, not a {kind}")
        meta, arrays = _Stored(**header["meta"]), _Stored()
        meta.path = arrays.path = path
        at = start = _aligned(end)
        for name, (dtype, shape, offset, *packed) in header["arrays"].items():
            # Arrays lie end to end, so this notices most wrong numbers where no checksum does.
            if at != start + offset or min(shape, default=0) < 0:
                raise ValueError(f"the array {name!r} is out of place")
            if packed:
                flat = _inflated(content[at : at + packed[0]], np.dtype(dtype), math.prod(shape))
            else:
                flat = np.frombuffer(content, dtype, math.prod(shape), at)
            arrays[name] = flat.reshape(shape)
            at += _aligned(packed[0] if packed else flat.nbytes)
        return Archive(meta, arrays)
    except (*MALFORMED, zlib.error) as error:
        raise damaged(path, error) from None
