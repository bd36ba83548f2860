"""The ranked list of each VCF: its page, its rows as JSON, and its download."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from flask import Blueprint, Response, abort, render_template, request, url_for

from sapannot.errors import UsageError
from sapannot.report.annotated import Values, typed
from sapannot.report.page import PAGE_ROWS, STATIC, TEMPLATES, list_frame, list_settings
from sapannot.report.ranking import Tier, judged
from sapannot.report.table import as_table
from sapannot.report.tally import columns_of
from sapannot.server.load import computed_reply
from sapannot.server.marks import RESIDUE
from sapannot.server.ranked import SORTS, View
from sapannot.server.site import track_named, whole_number
from sapannot.server.user_vcf import UserTrack

routes = Blueprint(
    "lists",
    __name__,
    static_folder=STATIC,
    static_url_path="/static/list",
    template_folder=TEMPLATES,
)
_ROW_BYTES = 300


def _track(name: str) -> UserTrack:
    track = track_named(name)
    return track if isinstance(track, UserTrack) else abort(404, "only a VCF has a ranked list")


def _ranks(track: UserTrack) -> np.ndarray:
    given = request.args
    tier = whole_number("tier", given["tier"]) if "tier" in given else 0
    sort = given.get("sort", "rank")
    if tier > max(Tier) or sort not in SORTS:
        raise UsageError(f"tier goes from 1 to {max(Tier)}, and sort is one of {', '.join(SORTS)}")
    return track.stored.ranking.ranks(
        View(given.get("q", "")[:100], tier, sort, "reverse" in given)
    )


def _rows(track: UserTrack, ranks: np.ndarray) -> Iterator[Values]:
    stored, ranking = track.stored, track.stored.ranking
    for rank in map(int, ranks):
        values = stored.alleles(int(ranking.offset[rank]))[ranking.alt[rank] - 1]
        tier, _, reason = judged(values)
        yield {"rank": str(rank + 1), "tier": str(tier.value), "reason": reason, **values}


def _links(row: Values, assembly: str) -> dict[str, str]:
    contig = row["variant"].removesuffix(f"-{row['pos']}-{row['ref']}-{row['alt']}")
    links = {"Variant": url_for("pages.variant", text=row["variant"], assembly=assembly)}
    if "protein" in row:
        at = RESIDUE.match(row.get("hgvsp", row.get("candidates", "")))
        where: dict[str, Any] = {"name": row["protein"], "assembly": assembly, "at": at and at[1]}
        links["Protein"] = url_for("pages.protein_page", **where)
    links["Genome"] = url_for("pages.genome", locus=f"{contig}:{row['pos']}", assembly=assembly)
    return links


@routes.get("/list/<track_name>")
def page(track_name: str) -> str:
    track = _track(track_name)
    context = track.context
    return render_template(
        "list.html",
        **list_frame(context),
        track=track,
        assembly=track.assembly.name,
        tally=track.stored.ranking.tally,
        hint="Gene, effect or disease",
        download=url_for(".download", track_name=track_name),
        settings={**list_settings(context), "url": url_for(".rows", track_name=track_name)},
    )


@routes.get("/api/list/<track_name>")
def rows(track_name: str) -> dict[str, Any]:
    track = _track(track_name)
    ranks = _ranks(track)
    pages = max(-(-len(ranks) // PAGE_ROWS), 1)
    number = min(whole_number("page", request.args.get("page", "1")), pages)
    shown = [
        {
            **row,
            **{key: int(row[key]) for key in ("rank", "tier", "pos")},
            **{key: value for key, value in typed(row, track.context.keys).items() if key in row},
            "links": _links(row, track.assembly.name),
        }
        for row in _rows(track, ranks[(number - 1) * PAGE_ROWS : number * PAGE_ROWS])
    ]
    return {"total": len(ranks), "page": number, "pages": pages, "rows": shown}


@routes.get("/api/list/<track_name>.tsv")
def download(track_name: str) -> Response:
    track = _track(track_name)
    ranks, columns = _ranks(track), columns_of(track.context.keys)
    cells = ([row.get(column, "") for column in columns] for row in _rows(track, ranks))
    table = as_table(columns, track.context.keys, cells, track.stored.provenance)
    response = computed_reply(table, _ROW_BYTES * len(ranks))
    response.mimetype = "text/tab-separated-values"
    response.headers["Content-Disposition"] = f'attachment; filename="{track.name}.tsv"'
    return response
