"""As much of BCF as finds its records and their places (VCF specification, 6.2 and 6.3)."""

import re
import struct
from array import array
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from sapannot.extents import BgzfFile

#: A record starts with the sizes of its two parts, its contig's number and its 0-based position.
HEAD = np.dtype([("shared", "<u4"), ("samples", "<u4"), ("contig", "<i4"), ("position", "<i4")])
_MAGIC = b"BCF\2\2"
_CONTIG = re.compile(rb"##contig=<(?=(?:.*?,)??ID=([^,>]+))(?:.*,IDX=(\d+))?")


def read_header(file: BgzfFile) -> bytes:
    """The magic, the length of the text, and the text; nothing if the file is not BCF 2.2."""
    if not (opening := file.extent(0, 9).read()).startswith(_MAGIC):
        return b""
    return file.extent(0, 9 + int.from_bytes(opening[5:], "little")).read()


def contig_names(lines: Iterable[bytes]) -> list[str]:
    """By their number in records, which is their IDX, or else follows the order of the lines."""
    names: dict[int, str] = {}
    for found in filter(None, map(_CONTIG.match, lines)):
        names[int(found[2] or len(names))] = found[1].decode("latin-1")
    return [names.get(number, "") for number in range(max(names, default=-1) + 1)]


def record_starts(text: bytes) -> np.ndarray:
    """Where each whole record starts, and where the last ends. Each tells only where the next is,
    so this loop cannot be done on arrays."""
    starts, at, sizes = array("q"), 0, struct.Struct("<II").unpack_from
    add = starts.append
    with suppress(struct.error):
        while True:
            add(at)
            shared, samples = sizes(text, at)
            at += shared + samples + 8
    found = np.frombuffer(starts, np.int64)
    # Too short a record is damage, and ends the whole ones.
    whole = (found[1:] <= len(text)) & (np.diff(found) >= HEAD.itemsize)
    return found[: np.append(whole, False).argmin() + 1]
