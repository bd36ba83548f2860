"""The JSON API. Positions are 1-based with both ends, but for igv.js, which counts as BED does."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from operator import itemgetter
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
from sapannot.server.das_features import DasTable, Kind, present
from sapannot.server.igv_variants import SHOWN, bed_columns, igv_variants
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


def _tables(
    track: ServedTrack, segment: Segment, bins: int, kinds: Sequence[Kind] = tuple(Kind)
) -> Sequence[DasTable]:
    load.announce(track.changes(segment))
    return track.das_features(segment, Budget(), bins, kinds)


def _in_order(parts: Iterable[list[dict[str, Any]]]) -> list[dict[str, Any]]:
    return sorted(chain.from_iterable(parts), key=itemgetter("start"))


@routes.get("/region/<track_name>/<region>")
def region_features(track_name: str, region: str) -> dict[str, Any]:
    track = track_named(track_name)
    segment = segment_of(track, Region.parse(region[:200]))
    bins = whole_number("bins", request.args["bins"]) if "bins" in request.args else 0
    where = {"segment": segment.name, "start": segment.start + 1, "end": segment.end}
    found = (present(table.columns(request.url_root)) for table in _tables(track, segment, bins))
    return {"source": track_name, **where, "features": _in_order(found)}


def _variants(track: ServedTrack, segment: Segment, contig: str) -> Iterator[list[dict[str, Any]]]:
    many = track.changes(segment) > MOST_LISTED // 5
    for table in _tables(track, segment, _IGV_BINS * many):
        columns = table.columns(request.url_root, SHOWN)
        # A bin's highest score says nothing of its stops and frameshifts, which have none.
        if isinstance(track, UserTrack) and table.kind[0] == Kind.summary:
            # A record belongs to the bin in which it starts, however far another one reaches.
            edges = pairwise([*table.start.tolist(), segment.end])
            bins = (segment._replace(start=start, end=end) for start, end in edges)
            columns["truncating"] = [track.truncating(one) or None for one in bins]
        yield igv_variants(columns, contig, track.private)


def _bars(
    track: ServedTrack, segment: Segment, contig: str, what: str
) -> Iterator[list[dict[str, Any]]]:
    # A sample has no highest score.
    kinds, key = (
        ([Kind.summary], "score") if what == "highest" else ([Kind.summary, Kind.sample], "mean")
    )
    for table in _tables(track, segment, _IGV_BINS, kinds):
        if key in (columns := table.columns("", [key])):
            bars = present({"value": columns[key], **bed_columns(columns, contig)})
            yield [bar for bar in bars if "value" in bar]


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
        return _in_order(_variants(track, segment, contig))
    return _in_order(_bars(track, segment, contig, what))
