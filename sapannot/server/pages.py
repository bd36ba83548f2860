"""The pages: search, a protein, a variant, and the genome."""

from contextlib import suppress
from typing import Any

import numpy as np
from flask import Blueprint, Response, abort, redirect, render_template, request, send_file, url_for

from sapannot.errors import UsageError
from sapannot.genes.assembly import Assembly
from sapannot.lists.spellings import match_variant
from sapannot.report.explanation import LONGEST_VARIANT
from sapannot.residues import AMINO_ACIDS
from sapannot.scoring.calibration import SCALE
from sapannot.server import protein
from sapannot.server.api import SHADES, explained, protein_named
from sapannot.server.site import assembly_named, segment_of, site, source_named, user_tracks
from sapannot.vcf.region import Region

routes = Blueprint("pages", __name__)
IGV_URL = "https://cdn.jsdelivr.net/npm/igv@3.8.10/dist/igv.min.js"
IGV_HASH = "sha384-b/GRD1DJ3Dgldpe6xYBLC9PzuduzTcS8Mm+lklLhsxW/fSCZgZnEyZib80jgh1li"
_FLANK, _MOST_SUGGESTED = 20, 12


def _assembly() -> Assembly:
    return assembly_named(request.args.get("assembly"))


def _page(name: str, **values: Any) -> str:
    return render_template(f"{name}.html", assembly=_assembly().name, **values)


def _go(page: str, **values: Any) -> Any:
    return redirect(url_for(f".{page}", assembly=_assembly().name, **values))


@routes.app_template_filter()
def shade(score: float) -> str:
    return SHADES[round(100 * score)]


@routes.get("/")
def home() -> str:
    return _page("home", tracks=user_tracks())


def _similar(name: str) -> list[int]:
    """The proteins that a name may mean, or else those of the gene symbols that start with it."""
    pack = site().pack
    if proteins := pack.lookup(name)[1]:
        return proteins
    starting = np.flatnonzero(np.strings.startswith(pack.genes, name.upper().encode()))
    return starting[np.argsort(pack.genes[starting])][:_MOST_SUGGESTED].tolist()


@routes.get("/search")
def search() -> Any:
    query, pack = " ".join(request.args.get("q", "")[: LONGEST_VARIANT + 1].split()), site().pack
    if not query:
        return _go("home")
    if match_variant(query):
        return _go("variant", text=query)
    if (found := pack.find(query)) is not None:
        return _go("protein_page", name=pack.accession(found))
    with suppress(UsageError):
        if _assembly().contig_number(Region.parse(query).contig) >= 0:
            return _go("genome", locus=query)
    choices = [(pack.gene(one), pack.accession(one)) for one in _similar(query)]
    page = _page("search", query=query[:100], choices=choices, kind=pack.lookup(query)[0])
    return page, 200 if choices else 404


@routes.get("/protein/<name>")
def protein_page(name: str) -> str:
    number, pack, assembly = protein_named(name), site().pack, _assembly()
    transcript = assembly.protein_transcript[number]
    return _page(
        "protein",
        gene=pack.gene(number),
        accession=pack.accession(number),
        length=pack.lengths[number],
        transcript=transcript >= 0 and assembly.transcripts[transcript].decode(),
        locus=protein.locus(assembly, number),
        tracks=user_tracks(),
    )


@routes.get("/variant/<path:text>")
def variant(text: str) -> tuple[str, int]:
    found, extra = explained(text, _assembly()), {}
    number = site().pack.find(found["protein"] or "")
    if found["changes"] and number is not None:
        position = found["changes"][0]["position"] - 1
        scores = site().proteins.scores(number, np.array([position]))[0].tolist()
        extra = {
            "locus": protein.locus(_assembly(), number, position),
            "stored": site().pack.sequence(number)[position],
            "others": [
                (a, s / SCALE) for s, a in sorted(zip(scores, AMINO_ACIDS, strict=True)) if s >= 0
            ],
        }
    status = 200 if found["effect"] or "not_coding" in found["notes"] else 404
    return _page("variant", found=found, **extra), status


@routes.get("/genome")
def genome() -> str:
    assembly = _assembly()
    source = source_named(f"sapannot_{assembly.name}")
    first = source.example()
    opening = Region(first.name, 0, first.start + 2_000_000)
    region = Region.parse(request.args["locus"][:200]) if "locus" in request.args else opening
    region = region._replace(start=max(region.start - _FLANK, 0), end=region.end + _FLANK)
    segment = segment_of(source, region)
    script = url_for(".local_igv") if site().settings.igv else IGV_URL
    return _page(
        "genome",
        locus=f"{segment.name}:{segment.start + 1}-{segment.end}",
        script=script,
        integrity=not site().settings.igv and IGV_HASH,
    )


@routes.get("/igv.js")
def local_igv() -> Response:
    file = site().settings.igv or abort(404, "the server was not started with --igv")
    return send_file(file, "text/javascript")
