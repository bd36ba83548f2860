"""The index.html of an export: the genome view, on the files beside it."""

from collections.abc import Mapping
from pathlib import Path

from sapannot import __version__
from sapannot.report.page import STATIC
from sapannot.report.templating import template
from sapannot.tracks import colours
from sapannot.tracks.browsers import IGV_HASH, IGV_URL, Files
from sapannot.tracks.wording import POP_UP

LOCAL_IGV = "igv.min.js"


def export_page(
    files: Files, opening: str, loci: Mapping[str, str], hub: bool, local_igv: bool
) -> str:
    """`loci` are the places that the page offers, by their titles."""
    static = Path(__file__).with_name("static")
    return template("sapannot.server", "export.html").render(
        version=__version__,
        files=files,
        # The page finds its files wherever the folder is, whatever --url says.
        configuration=files._replace(url="").igv(),
        opening=opening,
        loci=loci,
        hub=hub,
        labels=POP_UP,
        colours=colours,
        script=LOCAL_IGV if local_igv else IGV_URL,
        integrity=not local_igv and IGV_HASH,
        base_style=(STATIC / "base.css").read_text("utf-8"),
        inline=lambda name: (static / name).read_text("utf-8"),
    )
