"""A run's summary as JSON, in the layout of MultiQC's custom content."""

import json
import os
import re

from sapannot import __version__
from sapannot.consequence.effects import NOTES
from sapannot.files import StrPath
from sapannot.output.summary import Summary


def stats_json(summary: Summary, source: StrPath, output: StrPath) -> bytes:
    """One row, named after the input, or after the output where the input is a pipe."""
    path = source if os.path.isfile(source) else output
    name = re.sub(r"(\.(vcf|bcf|tsv|maf))?(\.b?gz)?$", "", os.path.basename(path))
    columns: dict[str, tuple[object, str]] = {
        "assembly": (summary.assembly or "undetermined", "The assembly of the input"),
        "records": (summary.records, "Records read"),
        "coding": (summary.coding, "Alleles in coding sequence or a splice site"),
        "scored": (summary.scored, "Alleles with a score"),
        "other_contigs": (summary.unknown_contigs.total(), "Records on contigs without genes"),
    }
    columns |= {note: (summary.notes[note], NOTES[note]) for note in NOTES if summary.notes[note]}
    for column, count in summary.annotated.items():
        columns[f"with_{column.lower()}"] = count, f"Alleles with a value for {column.lower()}"
    content = {
        "id": "sapannot",
        "section_name": "sapannot",
        "description": f"Counts from the annotation of variants by sapannot {__version__}.",
        "plot_type": "table",
        "pconfig": {"id": "sapannot_table", "title": "sapannot: summary"},
        "headers": {
            key: {"title": key.replace("_", " "), "description": about, "format": "{:,.0f}"}
            for key, (_, about) in columns.items()
        },
        "data": {"sapannot" if name == "-" else name: {k: v for k, (v, _) in columns.items()}},
    }
    return json.dumps(content, indent=1).encode() + b"\n"
