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
from sapannot.server.das_features import Kind
from sapannot.server.igv_variants import igv_variant
from sapannot.server.marks import marked_variants
from sapannot.server.served_tracks import MOST_LISTED, Budget, Segment, ServedTrack
from sapannot.server.site import (
    assembly_named,
    segment_of,
    site,
    track_named,
    user_tracks,
    visible_tracks,
    whole_number,
)
from sapannot.server.user_vcf import UserTrack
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
def track_list() -> list[dict[str, Any]]:
    return [
        {"name": s.name, "assembly": s.assembly and s.assembly.name, "description": s.description}
        for s in visible_tracks()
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


def _das_features(track: ServedTrack, segment: Segment, *choices: Any) -> list[dict[str, Any]]:
    load.announce(track.changes(segment))
    tables = track.das_features(segment, Budget(), *choices)
    found = (das_feature for table in tables for das_feature in table.dicts(request.url_root))
    return sorted(found, key=lambda das_feature: das_feature["start"])


@routes.get("/region/<track_name>/<region>")
def region_features(track_name: str, region: str) -> dict[str, Any]:
    track = track_named(track_name)
    segment = segment_of(track, Region.parse(region[:200]))
    bins = whole_number("bins", request.args["bins"]) if "bins" in request.args else 0
    where = {"segment": segment.name, "start": segment.start + 1, "end": segment.end}
    return {"source": track_name, **where, "features": _das_features(track, segment, bins)}


def _count_truncating(track: UserTrack, segment: Segment, found: list[dict[str, Any]]) -> None:
    """A bin's highest score says nothing of its stops and frameshifts, which have none."""
    bins = [das_feature for das_feature in found if das_feature["type"] == Kind.summary.name]
    # A record belongs to the bin in which it starts, however far another one reaches.
    edges = pairwise([*(das_feature["start"] - 1 for das_feature in bins), segment.end])
    for das_feature, (start, end) in zip(bins, edges, strict=True):
        das_feature["truncating"] = track.truncating(segment._replace(start=start, end=end)) or None


@routes.get("/igv/<track_name>/<any(variants, highest, mean):what>")
def igv(track_name: str, what: str) -> list[dict[str, Any]]:
    """For `sourceType: "custom"`, which may ask past either end and for fractions of a base."""
    track, contig = track_named(track_name), request.args.get("chr", "")
    track = track.called if isinstance(track, UserTrack) else track
    try:
        start, end = (int(float(request.args[key])) for key in ("start", "end"))
    except (KeyError, ValueError, OverflowError):
        raise UsageError("give chr, and start and end as numbers") from None
    segment = segment_of(track, Region(contig))
    segment = segment._replace(start=max(start, 0), end=min(end + 1, segment.end))
    if segment.start >= segment.end:
        return []
    if what == "variants":
        many = track.changes(segment) > MOST_LISTED // 5
        found = _das_features(track, segment, _IGV_BINS * many)
        if isinstance(track, UserTrack):
            _count_truncating(track, segment, found)
        shown = [igv_variant(das_feature, track.private) for das_feature in found]
    else:
        # A sample has no highest score.
        kinds, key = ([Kind.summary], "score") if what == "highest" else (tuple(Kind)[-2:], "mean")
        found = [f for f in _das_features(track, segment, _IGV_BINS, kinds) if key in f]
        shown = [{"value": das_feature[key]} for das_feature in found]
    return [
        {**properties, "chr": contig, "start": das_feature["start"] - 1, "end": das_feature["end"]}
        for das_feature, properties in zip(found, shown, strict=True)
    ]
