"""How well genes tolerate variation, as gnomAD measures it. No model sees it."""

from sapannot.pack.archive import read_archive
from sapannot.pack.store import Pack

CONSTRAINT_FILE = "constraint.sap"
MEASURES = ("loeuf", "pli", "missense_z")


def gene_constraint(pack: Pack) -> dict[str, list[float]]:
    """The MEASURES by gene symbol, with NaN for unknown. It is empty if the pack has none."""
    if not (file := pack.path / CONSTRAINT_FILE).exists():
        return {}
    arrays = read_archive(file, "constraint").arrays
    genes = map(bytes.decode, arrays["gene"].tolist())
    return dict(zip(genes, arrays["values"].T.tolist(), strict=True))
