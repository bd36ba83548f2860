"""Reads a VCF header, and writes it again with sapannot's lines."""

import codecs
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from io import BufferedIOBase

from sapannot.chunks import LONGEST_LINE, whole_line
from sapannot.errors import DataError
from sapannot.genes.references import ContigLengths
from sapannot.output.fields import KEYS, Key
from sapannot.vcf.scan import FIXED_COLUMNS

# The fixed keys, and those of features.
OUR_KEY = "|".join([*(key.info for key in KEYS), r"SAP_\w+\.\w+"]).encode()
_OUR_LINE = re.compile(rb"##sapannot=|##INFO=<ID=(?:%s)," % OUR_KEY)
# The keys of annotation plugins have any name, so their lines say whose they are.
_SOURCE = ',Source="sapannot"'
CSQ_OPENING = "Consequence annotations from sapannot."
_PLUGINS_LINE = re.compile(
    rb'##INFO=<ID=(SAP_\w+|CSQ),.*(?:%s|Description="%s)' % (_SOURCE.encode(), CSQ_OPENING.encode())
)
_DECLARED = re.compile(rb"##(INFO|FORMAT)=<ID=([^,>]+)(?:.*?Number=([^,>]+))?")
_CONTIG = re.compile(
    rb"##contig=<(?=(?:.*?,)??\s*ID=([^,>]+))(?:.*?,)??\s*length=(\d{1,18})\s*[,>]"
)
COLUMNS_LINE = b"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
_COLUMNS = COLUMNS_LINE.split()


class Header:
    """The header's lines, without sapannot's own. `line_count` is how many the file had."""

    def __init__(self, lines: Iterable[bytes], name: str) -> None:
        self.lines: list[bytes] = []
        self.line_count = 0
        #: The keys that the plugins of an earlier run wrote.
        self.stale_keys: list[str] = []
        for line in lines:
            self.line_count += 1
            if stale := _PLUGINS_LINE.match(line):
                self.stale_keys.append(stale[1].decode())
            if stale or line.isspace() or _OUR_LINE.match(line):
                continue
            self.lines.append(line)
            if not line.startswith(b"##") or b"\r#" in line:
                break
        else:
            raise DataError(
                f"{name}: not a VCF: {'no #CHROM line' if self.lines else 'it is empty'}"
            )
        names = line.rstrip().split(b"\t")
        if [column.strip().upper() for column in names[:FIXED_COLUMNS]] != _COLUMNS:
            raise DataError(f"{name}, line {self.line_count}: not a VCF: {_why_not_header(line)}")
        # A FORMAT column without samples need not be filled.
        self.samples = max(len(names) - FIXED_COLUMNS - 1, 0)
        self.columns = len(names) if self.samples else FIXED_COLUMNS

    @classmethod
    def read(cls, stream: BufferedIOBase, name: str) -> "Header":
        lines = iter(lambda: stream.readline(LONGEST_LINE), b"")
        return cls((whole_line(line.removeprefix(codecs.BOM_UTF8), name) for line in lines), name)

    @property
    def contig_lengths(self) -> ContigLengths:
        matches = filter(None, map(_CONTIG.match, self.lines))
        lengths = ContigLengths({match[1].decode("latin-1"): int(match[2]) for match in matches})
        named = (line for line in self.lines if line.startswith(b"##reference="))
        lengths.reference = next(named, b"").decode("latin-1").partition("=")[2]
        return lengths

    @property
    def sample_names(self) -> list[str]:
        names = self.lines[-1].rstrip().decode(errors="replace").split("\t")
        return names[FIXED_COLUMNS + 1 :]

    @cached_property
    def numbers(self) -> dict[str, str]:
        """The Number of each declared key, by names such as `INFO/AF` and `FORMAT/AD`."""
        matches = filter(None, map(_DECLARED.match, self.lines))
        texts = ([(one or b".").decode("latin-1") for one in match.groups()] for match in matches)
        return {f"{kind}/{name}": number for kind, name, number in texts}

    @property
    def line_end(self) -> bytes:
        return b"\r\n" if self.lines[-1].endswith(b"\r\n") else b"\n"

    def annotated(self, keys: Sequence[Key], provenance: str) -> bytes:
        ours = [f"##sapannot={provenance}"]
        for key in keys:
            about = " ".join(key.description.replace("\\", "\\\\").replace('"', '\\"').split())
            listed = about.startswith(CSQ_OPENING)
            source = "" if listed or re.fullmatch(OUR_KEY, key.info.encode()) else _SOURCE
            ours.append(
                f"##INFO=<ID={key.info},Number={'.' if listed else 'A'},Type={key.type},"
                f'Description="{about}"{source}>'
            )
        end, declared = self.line_end, tuple(f"##INFO=<ID={key.info},".encode() for key in keys)
        theirs = (line for line in self.lines[:-1] if not line.startswith(declared))
        return b"".join([*theirs, *(line.encode() + end for line in ours), self.lines[-1]])


def _why_not_header(line: bytes) -> str:
    if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "it is UTF-16; save it as UTF-8"
    if b"\r#" in line:
        return "its lines end in a bare carriage return; save it with Unix or Windows line ends"
    if line.upper().startswith(b"#CHROM"):
        return "the #CHROM line must name the eight fixed columns, separated by tabs"
    return f"expected the header, found {line[:40].decode('latin-1').strip()!r}"
