"""Opening files: compressed or not, standard streams, and writing without losing anything."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from sapannot.errors import DataError
from sapannot.guard import StrPath as StrPath
from sapannot.guard import display_name as display_name
from sapannot.guard import move_standard_output, refuse_replacing, standard_output
from sapannot.guard import refuse_overwrite as refuse_overwrite
from sapannot.progress import progress_bar

# The empty block that ends every BGZF file (SAM specification, 4.1.2).
BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


class _Source(io.RawIOBase):
    """Reads a file or pipe, shows progress, and keeps its first and last bytes."""

    def __init__(self, file: Any, bar: Any) -> None:
        self._file, self._bar, self._given = file, bar, 0
        self.head = self._unread = self.tail = file.read(len(BGZF_END))
        self.compressed = self.head.startswith(b"\x1f\x8b")

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._given

    def fileno(self) -> int:
        return int(self._file.fileno())

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        held = min(len(view), len(self._unread))
        view[:held], self._unread = self._unread[:held], self._unread[held:]
        count = self._file.readinto(view[held:])
        last = view[held : held + count][-len(BGZF_END) :]
        self.tail = (self.tail + last)[-len(BGZF_END) :]
        self._bar.update(held + count)
        self._given += held + count
        return held + count


def require_end_marker(path: StrPath, tail: bytes, head: bytes = BGZF_END) -> None:
    """BGZF that is cut between two blocks is still valid gzip, so only the marker tells."""
    if head[12:14] == b"BC" and tail != BGZF_END:
        raise DataError(f"{display_name(path)}: cut short: the BGZF end marker is missing")


@contextmanager
def inflating(source: Any, name: str) -> Iterator[io.BufferedReader]:
    import gzip

    from isal import igzip, igzip_lib

    try:
        yield io.BufferedReader(igzip._GzipReader(source, 1 << 17))  # type: ignore[arg-type]
    except (EOFError, igzip_lib.IsalError, gzip.BadGzipFile) as error:  # type: ignore[misc]
        raise DataError(f"{name}: cut short or corrupt: {error}") from None


@contextmanager
def open_binary(
    path: StrPath, progress: bool = False, offset: int = 0
) -> Iterator[io.BufferedReader]:
    """The bytes of a file, or of standard input for `-`, inflated if they are gzip or BGZF.

    `offset` is where to start, such as at a block of BGZF.
    """
    with ExitStack() as stack:
        file = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        if offset:
            file.seek(offset)
        size = os.fstat(file.fileno()).st_size or None
        bar = stack.enter_context(progress_bar(display_name(path), size, "B", progress))
        source = _Source(file, bar)
        if not source.compressed:
            yield io.BufferedReader(source)
            return
        if file.seekable() and size:
            last = os.pread(file.fileno(), len(BGZF_END), max(size - len(BGZF_END), 0))
            require_end_marker(path, last, source.head)
        with inflating(source, display_name(path)) as reader:
            yield reader
        if not file.peek(1):  # type: ignore[union-attr]
            require_end_marker(path, source.tail, source.head)


@contextmanager
def open_text(path: StrPath) -> Iterator[io.TextIOWrapper]:
    """The text of a file, which may be compressed, have any line ends or a byte-order mark."""
    with open_binary(path) as stream:
        yield io.TextIOWrapper(stream, "utf-8-sig", "replace")


@contextmanager
def replacing(path: StrPath, kind: str = "") -> Iterator[Path]:
    """A temporary name beside `path`, which takes its place only if the block succeeds. `kind`
    is that of an archive."""
    refuse_replacing(path, kind)
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise DataError(f"{path}: the folder {target.parent} does not exist")
    temporary = target.with_name(f".{os.urandom(6).hex()}.{target.name}")
    try:
        # A private file stays private, also while it is being written.
        temporary.touch(target.stat().st_mode & 0o777 if target.exists() else 0o666)
        yield temporary
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def open_output(path: StrPath) -> Iterator[IO[bytes]]:
    """Standard output for `-`, a pipe or device as it is, and a file all at once or not at all."""
    with ExitStack() as stack:
        if path == "-":
            refuse_overwrite(path)
            yield stack.enter_context(open(standard_output(), "wb", closefd=False))
            return
        if os.path.isfile(path) or not os.path.exists(path):
            path = stack.enter_context(replacing(path))
        yield stack.enter_context(open(path, "wb"))


def reserve_standard_output() -> None:
    """Keep standard output for data: what plugins or libraries print goes to standard error."""
    move_standard_output()
    os.dup2(2, 1)
    sys.stdout = sys.stderr
