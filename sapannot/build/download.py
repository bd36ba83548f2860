"""Fetches the sequences of MANE's transcripts."""

import hashlib
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from sapannot.errors import DataError
from sapannot.progress import progress_bar

NCBI = "https://ftp.ncbi.nlm.nih.gov"
RELEASE = "1.5"
PATH = f"refseq/MANE/MANE_human/release_{RELEASE}/MANE.GRCh38.v{RELEASE}.refseq_rna.fna.gz"
MD5 = "f4e69d96b9c9d2698541c41452bc16b9"


def download(address: str, target: Path) -> str:
    """Returns the file's MD5."""
    summary = hashlib.md5(usedforsecurity=False)
    try:
        with urlopen(address, timeout=60) as reply, open(target, "wb") as file:
            size = int(reply.headers.get("Content-Length", 0))
            with progress_bar(target.name, size or None, "B") as bar:
                while block := reply.read(1 << 16):
                    summary.update(block)
                    bar.update(file.write(block))
            if file.tell() < size:
                raise OSError("the connection closed early")
    except (OSError, ValueError, HTTPException) as error:
        raise DataError(
            f"cannot download {address}: {error}; --cds or --fasta works offline"
        ) from None
    return summary.hexdigest()
