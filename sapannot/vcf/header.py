"""Reads a VCF header, and writes it again with sapannot's lines."""

import codecs
import re
from collections.abc import Iterable, Sequence
from io import BufferedIOBase

from sapannot.chunks import LONGEST_LINE, whole_line
from sapannot.errors import DataError
from sapannot.genes.references import ContigLengths
from sapannot.output.fields import KEYS, Key
from sapannot.vcf.scan import FIXED_COLUMNS

# The fixed keys, and those of features.
OUR_KEY = "|".join([*(key.info for key in KEYS), r"SAP_\w+\.\w+"]).encode()
_OUR_LINE = re.compile(rb"##sapannot=|##INFO=<ID=(?:%s)," % OUR_KEY)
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
        for line in lines:
            self.line_count += 1
            if line.isspace() or _OUR_LINE.match(line):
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
    def line_end(self) -> bytes:
        return b"\r\n" if self.lines[-1].endswith(b"\r\n") else b"\n"

    def annotated(self, keys: Sequence[Key], provenance: str) -> bytes:
        ours = [f"##sapannot={provenance}"]
        for key in keys:
            about = " ".join(key.description.replace("\\", "\\\\").replace('"', '\\"').split())
            ours.append(f'##INFO=<ID={key.info},Number=A,Type={key.type},Description="{about}">')
        end = self.line_end
        return b"".join([*self.lines[:-1], *(line.encode() + end for line in ours), self.lines[-1]])


def _why_not_header(line: bytes) -> str:
    if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "it is UTF-16; save it as UTF-8"
    if b"\r#" in line:
        return "its lines end in a bare carriage return; save it with Unix or Windows line ends"
    if line.upper().startswith(b"#CHROM"):
        return "the #CHROM line must name the eight fixed columns, separated by tabs"
    return f"expected the header, found {line[:40].decode('latin-1').strip()!r}"
