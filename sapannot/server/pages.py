"""The pages: search, a protein, a variant, and the genome."""

from contextlib import suppress
from typing import Any

from flask import Blueprint, Response, abort, redirect, render_template, request, send_file, url_for

from sapannot.errors import UsageError
from sapannot.genes.assembly import Assembly
from sapannot.genes.contigs import MITOCHONDRION, UCSC_MITOCHONDRION, plain_contig
from sapannot.lists.one_name import OneName, read_name
from sapannot.lists.spellings import parse
from sapannot.report.explanation import LONGEST_VARIANT, one_variant
from sapannot.report.ranking import TITLES, in_words
from sapannot.server import protein, switch
from sapannot.server.api import looked_up, protein_named
from sapannot.server.opening import opening_locus
from sapannot.server.search import readings, similar_proteins
from sapannot.server.served_tracks import Segment
from sapannot.server.site import assembly_named, segment_of, site, track_named, user_tracks
from sapannot.server.variant_page import page_values
from sapannot.tracks import colours
from sapannot.tracks.browsers import IGV_HASH, IGV_URL
from sapannot.tracks.wording import LABELS, plain_words
from sapannot.vcf.region import Region

routes = Blueprint("pages", __name__)
# igv.js shows no fewer bases than this.
_NARROWEST = 40
# The arguments that hold a page's view.
_KEPT = ("q", "locus", "at", "to", "view")


def _assembly() -> Assembly:
    return assembly_named(request.args.get("assembly"))


def _page(name: str, **values: Any) -> str:
    return render_template(f"{name}.html", assembly=_assembly().name, **values)


def _go(page: str, **values: Any) -> Any:
    return redirect(url_for(f".{page}", assembly=_assembly().name, **values))


for _filter in (colours.shade, plain_words, in_words):
    routes.add_app_template_filter(_filter)


def _segment(text: str, assembly: Assembly) -> Segment:
    """A region, a gene or a protein on the genome."""
    track, pack = track_named(f"sapannot_{assembly.name}"), site().pack
    if assembly.contig_number(text) < 0 and (number := pack.find(text)) is not None:
        if not (locus := protein.locus(assembly, number)):
            abort(404, f"{text} is not placed on {assembly.name}")
        text = locus
    region = Region.parse(text)
    if assembly.contig_number(region.contig) < 0:
        abort(404, f"{text[:60]!r} is neither one gene nor a region of {assembly.name}")
    shown = site().contig_names(assembly).values()
    spelt_mt = region.contig.upper().endswith("MT")
    if (
        plain_contig(region.contig) == MITOCHONDRION
        and not spelt_mt
        and UCSC_MITOCHONDRION in shown
    ):
        region = region._replace(contig=UCSC_MITOCHONDRION)
    segment = segment_of(track, region)
    if segment.name not in shown:
        abort(404, f"no VCF is on hg19's chrM; the usual mitochondrial sequence is {MITOCHONDRION}")
    return segment


@routes.before_request
def _switch_assembly() -> Any:
    """With `?from=`, an address is of that assembly, and leads to the same view on the new one."""
    if "from" not in request.args:
        return None
    old, new = assembly_named(request.args["from"]), _assembly()
    path = dict(request.view_args or {})
    query = {key: request.args[key] for key in _KEPT if key in request.args}
    if request.endpoint == "pages.variant":
        path["text"] = switch.variant_on(new, old, path["text"])
    elif request.endpoint == "pages.genome":
        locus = query.get("locus") or opening_locus(old, user_tracks(old))
        if site().pack.find(locus) is None:
            locus = switch.region_on(new, old, _segment(locus[:200], old))
        query["locus"] = locus
    return _go(str(request.endpoint).removeprefix("pages."), **path, **query)


@routes.get("/")
def home() -> str:
    return _page("home", tracks=user_tracks(), titles=TITLES)


def _refusal(name: OneName) -> tuple[str, int]:
    page = _page("search", query=name.variant, refusal=name.refusal, variants=name.choices)
    return page, 200 if name.choices else 404


def _variant_search(name: OneName) -> Any:
    """The menu's assembly decides only between readings that are one variant."""
    if name.refusal:
        return _refusal(name)
    if name.depends:
        return _page("search", query=name.variant, readings=readings(name))
    if _assembly().name in name.assemblies:
        return _go("variant", text=name.variant)
    fitting, asked = name.assemblies[0], _assembly().name
    return redirect(url_for(".variant", text=name.variant, assembly=fitting, asked=asked))


@routes.get("/search")
def search() -> Any:
    query, pack = " ".join(request.args.get("q", "")[: LONGEST_VARIANT + 1].split()), site().pack
    if not query:
        return _go("home")
    if (found := pack.find(query, isoforms=True)) is not None:
        return _go("protein_page", name=pack.accession(found))
    with suppress(UsageError):
        if _assembly().contig_number(Region.parse(query).contig) >= 0:
            return _go("genome", locus=query)
    choices, kind = similar_proteins(query), pack.lookup(query)[0]
    if not kind and parse(query):
        return _variant_search(read_name(site().context, one_variant(query)))
    return _page("search", query=query, choices=choices, kind=kind), 200 if choices else 404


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
    found, scored, allele = looked_up(site().page_context, text, _assembly())
    name, here = read_name(site().context, found["variant"]), _assembly().name
    status = 200 if found["effect"] or "not_coding" in found["notes"] else 404
    if status == 404 and name.refusal:
        return _refusal(name)
    values = page_values(found, scored, allele, _assembly())
    if name.depends or here not in name.assemblies:
        values["elsewhere"] = readings(name, but=here)
    elif (asked := request.args.get("asked")) in {*site().pack.assemblies} - {*name.assemblies}:
        values["asked"] = asked
    return _page("variant", found=found, labels=LABELS, **values), status


@routes.get("/genome")
def genome() -> str:
    assembly = _assembly()
    text = request.args.get("locus", "").strip()[:200]
    name, number, start, end = _segment(
        text or opening_locus(assembly, user_tracks(assembly)), assembly
    )
    if (flank := (_NARROWEST - (end - start) + 1) // 2) > 0:
        start, end = max(start - flank, 0), min(end + flank, assembly.contig_lengths[number])
    script = url_for(".local_igv") if site().settings.igv else IGV_URL
    return _page(
        "genome",
        locus=f"{name}:{start + 1}-{end}",
        elsewhere=[track for track in user_tracks() if track.assembly.name != assembly.name],
        script=script,
        integrity=not site().settings.igv and IGV_HASH,
    )


@routes.get("/igv.js")
def local_igv() -> Response:
    file = site().settings.igv or abort(404, "the server was not started with --igv")
    return send_file(file, "text/javascript")
