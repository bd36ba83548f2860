"""An indexed VCF or BCF, and the keys that are wanted of it."""

import os
import re
import threading
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import cyvcf2

from sapannot import Annotation, Assembly, DataError, UsageError, contigs_of, open_text

from .keys import Key

if TYPE_CHECKING:
    from sapannot import RegionReader

_TYPES: dict[str, Any] = {"Float": "float", "Integer": "int", "Flag": "int"}
_LENGTH = re.compile(r"^##contig=<(?=.*?\bID=([^,>]+))(?:.*?\blength=(\d+))?", re.MULTILINE)
_REFERENCE = re.compile(r"(?:^##reference|\bassembly)=([^,>\n]+)", re.MULTILINE)


class Source:
    def __init__(self, text: str) -> None:
        self.path, _, keys = str(text).rpartition(":")
        if not self.path or not keys:
            raise UsageError(f"--lookup {text}: name the keys too, as in gnomad.vcf.gz:AF")
        if not os.path.isfile(self.path):
            raise DataError(f"{self.path}: no such file")
        if not any(os.path.exists(self.path + end) for end in (".tbi", ".csi")):
            raise DataError(f"{self.path}: has no index; make one with `bcftools index`")
        self._local, self._contigs = threading.local(), dict[str, dict[int, str]]()
        self.keys = [self._key(key) for key in keys.split(",")]

    def _own(self, name: str, opened: Callable[[], Any]) -> Any:
        """Threads and forks would share one file's offset, so each has its own readers."""
        if getattr(self._local, "process", None) != os.getpid():
            self._local.readers, self._local.process = {}, os.getpid()
        if name not in self._local.readers:
            self._local.readers[name] = opened()
        return self._local.readers[name]

    def _opened(self) -> Any:
        try:
            return cyvcf2.VCF(os.path.abspath(self.path), lazy=True, samples=[])
        except Exception:
            raise DataError(f"{self.path}: not a VCF or BCF") from None

    @property
    def reader(self) -> Any:
        return self._own("records", self._opened)

    @property
    def bulk_reader(self) -> "RegionReader":
        from sapannot import RegionReader

        return self._own("bulk", lambda: RegionReader(self.path))

    @cached_property
    def is_text(self) -> bool:
        with open_text(os.path.abspath(self.path)) as file:
            return file.read(3) != "BCF"

    def _key(self, text: str) -> Key:
        new, _, name = text.strip().rpartition("=")
        lines = (line.info() for line in self.reader.header_iter())
        declared = {line["ID"]: line for line in lines if line["HeaderType"] == "INFO"}
        if name not in declared:
            some = ", ".join(list(declared)[:12]) + ", ..." * (len(declared) > 12)
            raise DataError(f"{self.path}: has no INFO key {name!r}, only {some or 'none'}")
        number, kind, about = (declared[name].get(k, "") for k in ("Number", "Type", "Description"))
        plain = re.sub(r"\W", "_", new or name, flags=re.ASCII)
        plain = plain if plain[0].isalpha() else f"info_{plain}"
        about = f"{name} in {os.path.basename(self.path)}: " + about.strip('"')
        typed: Any = _TYPES.get(kind if number in ("A", "R", "0", "1") else "String", "text")
        return Key(Annotation(plain, typed, about), name, kind, {"A": 0, "R": 1}.get(number))

    def contigs(self, assembly: Assembly) -> dict[int, str]:
        """Its names by the assembly's numbers. Raises if it is on another assembly."""
        if assembly.undetermined:
            raise DataError(f"--lookup {self.path}: needs the variants' assembly; give --assembly")
        if assembly.name not in self._contigs:
            header = self.reader.raw_header
            lengths = dict.fromkeys(self.reader.seqnames, 0)
            lengths |= {name: int(length or 0) for name, length in _LENGTH.findall(header)}
            words = next(iter(_REFERENCE.findall(header)), "")
            self._contigs[assembly.name] = contigs_of(assembly, self.path, lengths, words)
        return self._contigs[assembly.name]
