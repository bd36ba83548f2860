"""The JSON API. Positions are 1-based with both ends, but for igv.js, which counts as BED does."""

from itertools import pairwise
from typing import Any

from flask import Blueprint, abort, request

from sapannot.consequence.alleles import Alleles
from sapannot.context import Context
from sapannot.errors import UsageError
from sapannot.genes.assembly import Assembly
from sapannot.lists.variant_list import VariantReader
from sapannot.report.explanation import explanation, one_variant
from sapannot.residues import AMINO_ACIDS
from sapannot.scoring.annotate import Annotations
from sapannot.server import load, protein
from sapannot.server.features import Kind
from sapannot.server.igv_features import igv_variant
from sapannot.server.marks import marked_variants
from sapannot.server.site import (
    assembly_named,
    segment_of,
    site,
    source_named,
    user_tracks,
    visible_sources,
    whole_number,
)
from sapannot.server.sources import MOST_LISTED, Budget, Segment, Source
from sapannot.server.user_vcf import UserSource
from sapannot.vcf.region import Region

routes = Blueprint("api", __name__, url_prefix="/api")
_IGV_BINS = 4000


def protein_named(name: str) -> int:
    pack = site().pack
    if (found := pack.find(name, isoforms=True)) is None:
        kind, proteins = pack.lookup(name)
        stored = ", ".join(map(pack.accession, proteins))
        if kind == "other_isoform":
            abort(404, f"{name} is another isoform than the stored one, {stored}")
        abort(404, f"{name} may mean {stored}" if kind else f"no protein is named {name[:60]!r}")
    return found


def looked_up(
    context: Context, text: str, assembly: Assembly
) -> tuple[dict[str, Any], Annotations, Alleles | None]:
    """A variant's explanation, its annotations, and its allele if it is on the genome."""
    variant = one_variant(text)
    listing = next(VariantReader(assembly).read([variant]))
    scored = context.annotate(listing, assembly)
    return explanation(context, variant, scored, assembly), scored, listing.placed(assembly)


def explained(text: str, assembly: Assembly) -> dict[str, Any]:
    return looked_up(site().context, text, assembly)[0]


@routes.get("/sources")
def sources() -> list[dict[str, Any]]:
    return [
        {"name": s.name, "assembly": s.assembly and s.assembly.name, "description": s.description}
        for s in visible_sources()
    ]


@routes.get("/variant/<path:text>")
def variant(text: str) -> dict[str, Any]:
    return explained(text, assembly_named(request.args.get("assembly")))


@routes.get("/protein/<name>")
def protein_scores(name: str) -> dict[str, Any]:
    number = protein_named(name)
    load.announce(len(AMINO_ACIDS) * int(site().pack.lengths[number]))
    return protein.description(site().context, number, site().proteins.matrix(number))


@routes.get("/protein/<name>/variants")
def protein_variants(name: str) -> list[dict[str, Any]]:
    number = protein_named(name)
    return [marked_variants(track, number) for track in user_tracks()]


def _features(source: Source, segment: Segment, *choices: Any) -> list[dict[str, Any]]:
    load.announce(source.changes(segment))
    tables = source.features(segment, Budget(), *choices)
    found = (feature for table in tables for feature in table.dicts(request.url_root))
    return sorted(found, key=lambda feature: feature["start"])


@routes.get("/region/<track>/<region>")
def region_features(track: str, region: str) -> dict[str, Any]:
    source = source_named(track)
    segment = segment_of(source, Region.parse(region[:200]))
    bins = whole_number("bins", request.args["bins"]) if "bins" in request.args else 0
    where = {"segment": segment.name, "start": segment.start + 1, "end": segment.end}
    return {"source": track, **where, "features": _features(source, segment, bins)}


def _count_truncating(track: UserSource, segment: Segment, found: list[dict[str, Any]]) -> None:
    """A bin's highest score says nothing of its stops and frameshifts, which have none."""
    bins = [feature for feature in found if feature["type"] == Kind.summary.name]
    # A record belongs to the bin in which it starts, however far another one reaches.
    edges = pairwise([*(feature["start"] - 1 for feature in bins), segment.end])
    for feature, (start, end) in zip(bins, edges, strict=True):
        feature["truncating"] = track.truncating(segment._replace(start=start, end=end)) or None


@routes.get("/igv/<track>/<any(variants, highest, mean):what>")
def igv(track: str, what: str) -> list[dict[str, Any]]:
    """For `sourceType: "custom"`, which may ask past either end and for fractions of a base."""
    source, contig = source_named(track), request.args.get("chr", "")
    source = source.called if isinstance(source, UserSource) else source
    try:
        start, end = (int(float(request.args[key])) for key in ("start", "end"))
    except (KeyError, ValueError, OverflowError):
        raise UsageError("give chr, and start and end as numbers") from None
    segment = segment_of(source, Region(contig))
    segment = segment._replace(start=max(start, 0), end=min(end + 1, segment.end))
    if segment.start >= segment.end:
        return []
    if what == "variants":
        many = source.changes(segment) > MOST_LISTED // 5
        found = _features(source, segment, _IGV_BINS * many)
        if isinstance(source, UserSource):
            _count_truncating(source, segment, found)
        shown = [igv_variant(feature, source.private) for feature in found]
    else:
        # A sample has no highest score.
        kinds, key = ([Kind.summary], "score") if what == "highest" else (tuple(Kind)[-2:], "mean")
        found = [f for f in _features(source, segment, _IGV_BINS, kinds) if key in f]
        shown = [{"value": feature[key]} for feature in found]
    return [
        {**properties, "chr": contig, "start": feature["start"] - 1, "end": feature["end"]}
        for feature, properties in zip(found, shown, strict=True)
    ]
