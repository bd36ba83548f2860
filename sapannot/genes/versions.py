"""How far older versions of transcripts were numbered as the stored ones."""

from sapannot.pack.archive import read_archive
from sapannot.pack.store import Pack

VERSIONS_FILE = "versions.sap"
UNCHANGED = (1 << 31) - 1


def unmoved_bases(pack: Pack) -> dict[bytes, int]:
    """By id without its version: how many coding bases kept their numbers, or UNCHANGED."""
    if not (path := pack.path / VERSIONS_FILE).is_file():
        return {}
    arrays = read_archive(path, "versions").arrays
    return dict(zip(arrays["id"].tolist(), arrays["same"].tolist(), strict=True))
