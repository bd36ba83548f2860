"""Keeps every output from replacing an input.

Whatever an argument of a run names counts as its input, so no option has to be listed here.
"""

import os
import re
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from sapannot.errors import UsageError

StrPath = str | os.PathLike[str]
_INDEXES = ("", ".tbi", ".csi", ".fai", ".gzi")
_ARCHIVE = rb'(?s)SAPANNOT.{8}\{"format": \d+, "kind": "(\w+)"'
# The output of the present run, and the text of its other arguments.
_run: ContextVar[tuple[StrPath | None, tuple[str, ...]]] = ContextVar("run", default=(None, ()))
_data_descriptor = 1


def standard_output() -> int:
    """The descriptor on which data leaves the process."""
    return _data_descriptor


def move_standard_output() -> None:
    global _data_descriptor
    _data_descriptor = os.dup(1)


def display_name(path: StrPath) -> str:
    return "standard input" if path == "-" else os.fspath(path)


def _names(value: Any) -> Iterator[str]:
    """All text in some arguments that may name a file, as FILE or as FILE:KEYS."""
    if isinstance(value, str | os.PathLike):
        yield (name := os.fspath(value))
        if ":" in name:
            yield name.rpartition(":")[0]
    elif isinstance(value, Mapping | list | tuple | set):
        for one in value.values() if isinstance(value, Mapping) else value:
            yield from _names(one)
    elif hasattr(value, "settings"):
        yield from _names([getattr(value, "files", None), value.settings])


def _identity(path: StrPath | int) -> tuple[int, int] | None:
    """Pipes and devices have none, as they lose nothing."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _holds(folder: StrPath | None, path: StrPath) -> bool:
    if not (folder and os.path.isdir(folder)):
        return False
    return os.path.realpath(path).startswith(os.path.join(os.path.realpath(folder), ""))


def _stored_kind(path: StrPath) -> str:
    with open(path, "rb") as file:
        return found[1].decode() if (found := re.match(_ARCHIVE, file.read(80))) else ""


def run_inputs() -> tuple[str, ...]:
    """The arguments of this run but its output, to check a name that was made from that."""
    return _run.get()[1]


def refuse_overwrite(output: StrPath, *inputs: Any) -> None:
    """Stop if the output is, under any name, one of `inputs` or another argument of the run."""
    if not (written := _identity(standard_output() if output == "-" else output)):
        return
    main, names = _run.get()
    others = list(names)
    # A second output, such as a file of statistics, is itself one of the arguments.
    if output != "-" and os.fspath(output) in others:
        others.remove(os.fspath(output))
    given = list(_names(inputs))
    for name in (*given, *others):
        files = [0] if name == "-" else [name + index for index in _INDEXES]
        if written in map(_identity, files):
            raise UsageError(f"the output would replace the input {display_name(name)}")
    # Without a named output, any folder may hold the default one.
    for name in (*given, *others) if main else given:
        if output != "-" and _holds(name, output) and not _holds(main, output):
            raise UsageError(f"the output would replace {output}, in the input folder {name}")


def refuse_replacing(output: StrPath, kind: str = "") -> None:
    """A model, or a file of a pack or a set-up, gives way only to one of its `kind`, as a run reads
    them also when no argument names them. Files of no such kind must not replace an input."""
    if not kind:
        refuse_overwrite(output)
    if _identity(output) and os.access(output, os.R_OK) and _stored_kind(output) not in ("", kind):
        raise UsageError(f"the output would replace {output}, which is sapannot's own data")


@contextmanager
def guarding(output: StrPath | None, *arguments: Any) -> Iterator[None]:
    """A run, in which nothing that `arguments` name is replaced. They may be nested."""
    if output:
        refuse_overwrite(output, *arguments)
    # A command has named all that the functions below it will.
    token = _run.set(_run.get() if run_inputs() else (output, tuple(_names(arguments))))
    try:
        yield
    finally:
        _run.reset(token)
