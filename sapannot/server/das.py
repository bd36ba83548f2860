"""The Distributed Annotation System, version 1.6, as an annotation server."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from urllib.parse import parse_qs

import numpy as np
from flask import Blueprint, Response, abort, g, request

from sapannot import __version__
from sapannot.errors import UsageError
from sapannot.output import text
from sapannot.server import load
from sapannot.server.das_features import DasTable, Kind
from sapannot.server.das_xml import das_feature_elements, element, plain, stylesheet, type_element
from sapannot.server.served_tracks import MOST_LISTED, Budget, Segment, ServedTrack
from sapannot.server.site import find_track, site, visible_tracks, whole_number

routes = Blueprint("das", __name__, url_prefix="/das")
_COMMANDS = {"sources": "1.0", "entry_points": "1.1", "types": "1.1", "features": "1.1"}
_COMMANDS["stylesheet"] = "1.1"
_TRAITS = ("error-segment", "unknown-segment", "unknown-feature", "feature-by-id", "maxbins")
_CAPABILITIES = _COMMANDS | dict.fromkeys(("dsn", *_TRAITS), "1.0")
_NOT_IMPLEMENTED = ("sequence", "dna", "link", "alignment", "structure", "interaction", "volmap")
HEADERS = {
    "X-DAS-Version": "DAS/1.6",
    "X-DAS-Status": "200",
    "X-DAS-Server": f"sapannot/{__version__}",
    "X-DAS-Capabilities": "; ".join(f"{name}/{v}" for name, v in _CAPABILITIES.items()),
}
_RANGE = re.compile(r"(-?[0-9]{1,18}),(-?[0-9]{1,18})")
_FEATURE_ID = re.compile(r"([^-:]+)[-:][A-Z]?([0-9]{1,10})")
Arguments = dict[str, list[str]]


def with_headers(response: Response) -> Response:
    """DAS's status codes are not HTTP's. Any refusal that set none is of the arguments."""
    usual = {200: 200, 404: 400, 405: 400, 500: 500}.get(response.status_code, 402)
    response.headers.update({**HEADERS, "X-DAS-Status": str(g.get("das_status", usual))})
    return response


def _refuse(das_status: int, message: str) -> Response:
    g.das_status = das_status
    abort(404 if das_status == 401 else 400, message)


def _reply(*pieces: str) -> Response:
    body = [piece.encode() for piece in ('<?xml version="1.0" encoding="UTF-8"?>\n', *pieces, "\n")]
    return Response(b"".join(body), content_type="application/xml; charset=utf-8")


def _arguments() -> Arguments:
    given = b"&".join([request.query_string, request.get_data()]).decode(errors="replace")
    return parse_qs(given.strip().replace(";", "&"), keep_blank_values=True)


def _coordinates(track: ServedTrack) -> str:
    name, _, start, end = track.example()
    test = f"{name}:{start + 1},{end}"
    if not (assembly := track.assembly):
        system = {"source": "Protein Sequence", "authority": "UniProt", "test_range": test}
        return element("COORDINATES", "UniProt,Protein Sequence", uri="uniprot", **system)
    human = re.fullmatch(r"(GRCh)(\d+)", assembly.name)
    system = {"source": "Chromosome", "authority": assembly.name}
    system |= {"authority": human[1], "version": human[2], "taxid": "9606"} if human else {}
    title = f"GRCh_{human[2]},Chromosome,Homo sapiens" if human else f"{assembly.name},Chromosome"
    return element("COORDINATES", plain(title), uri=assembly.name, **system, test_range=test)


def _described(tracks: Iterable[ServedTrack]) -> Response:
    made = datetime.fromtimestamp((site().pack.path / "proteins.sap").stat().st_mtime, UTC)
    entries = []
    for track in tracks:
        url, name = f"{request.url_root}das/{track.name}", track.name
        version = _coordinates(track)
        for trait in (*_COMMANDS, *_TRAITS):
            query = f"{url}/{trait}" if trait in _COMMANDS else None
            version += "\n" + element("CAPABILITY", type=f"das1:{trait}", query_uri=query)
        body = element("MAINTAINER", email=site().settings.email)
        body += element("VERSION", version, uri=name, created=f"{made:%Y-%m-%dT%H:%M:%SZ}")
        entries.append(element("SOURCE", body, uri=name, title=name, description=track.description))
    return _reply(element("SOURCES", "\n".join(entries)))


@routes.route("/", methods=["GET", "POST"])
@routes.route("/sources", methods=["GET", "POST"], strict_slashes=False)
def das_sources() -> Response:
    return _described(visible_tracks())


@routes.route("/dsn", methods=["GET", "POST"], strict_slashes=False)
def dsn() -> Response:
    entries = (
        element("SOURCE", plain(track.name), id=track.name, version=__version__)
        + element("MAPMASTER", plain(f"{request.url_root}das/{track.name}"))
        + element("DESCRIPTION", plain(track.description))
        for track in visible_tracks()
    )
    return _reply(element("DASDSN", "\n".join(element("DSN", entry) for entry in entries)))


def _entry_points(track: ServedTrack, arguments: Arguments) -> Response:
    points = track.entry_points()
    first, last = 1, len(points)
    if "rows" in arguments:
        low, _, high = arguments["rows"][-1].partition("-")
        first, last = (whole_number("each end of rows=FIRST-LAST", end) for end in (low, high))
        if first > min(last, len(points)):
            raise UsageError(f"rows must be a range within 1-{len(points)}")
    points, strand = points[first - 1 : last], "+" if track.assembly else None
    body = "".join(
        "\n" + element("SEGMENT", plain(name), id=name, start=1, stop=length, orientation=strand)
        for name, length in points
    )
    rows = {"total": len(track.entry_points()), "start": first, "end": first + len(points) - 1}
    return _reply(element("DASEP", element("ENTRY_POINTS", body, href=request.url, **rows)))


def _segment(track: ServedTrack, given: str, content: Callable[[Segment], list[str]]) -> list[str]:
    """A SEGMENT with its content, or what stands in its place."""
    name, colon, ends = given.strip().partition(":")
    if not name:
        raise UsageError("a segment needs a name, as in segment=7:140753300,140753400")
    if not (whole := track.whole(name)):
        return [element("UNKNOWNSEGMENT", id=name[:200])]
    match = _RANGE.fullmatch(ends)
    if colon and not match:
        _refuse(405, f"{given[:60]!r} is no segment; write it as ID or ID:START,STOP")
    start, stop = map(int, match.groups()) if match else (1, whole.end)
    if not 1 <= start <= min(stop, whole.end):
        return [element("ERRORSEGMENT", id=name, start=start, stop=stop)]
    stop = min(stop, whole.end)
    opening, closing = element("SEGMENT", "\0", id=name, start=start, stop=stop).split("\0")
    segment = whole._replace(start=start - 1, end=stop)
    load.announce(track.changes(segment))
    return [opening, "\n", *content(segment), closing]


def _each_once(names: list[str], budget: Budget, reply: Callable[[str], list[str]]) -> list[str]:
    """The reply to each name in turn. What is asked for again is not worked out again."""
    replies = {}
    for name, copies in Counter(names).items():
        budget.copies = copies
        replies[name] = reply(name)
    return [piece for name in names for piece in replies[name]]


def _kinds(track: ServedTrack, arguments: Arguments) -> list[Kind]:
    types, categories = (set(filter(None, arguments.get(key, ()))) for key in ("type", "category"))
    kinds = (kind for kind in track.kinds if not types or kind.name in types)
    return [kind for kind in kinds if not categories or kind.category in categories]


def _document(tag: str, pieces: Iterable[str]) -> Response:
    opening, closing = element(tag, element("GFF", "\0", href=request.url)).split("\0")
    return _reply(opening, "\n", *pieces, closing)


def _types(track: ServedTrack, arguments: Arguments) -> Response:
    kinds, segments = _kinds(track, arguments), arguments.get("segment", [])
    budget, uncounted = Budget(len(segments)), [type_element(kind, "") + "\n" for kind in kinds]

    def counted(segment: Segment) -> list[str]:
        if not (changes := track.changes(segment)):
            return []
        if not budget.spend(changes, MOST_LISTED):
            return uncounted
        counts = Counter(kind for table in track.listed(segment) for kind in table.kind.tolist())
        return [type_element(kind, counts[kind]) + "\n" for kind in kinds if counts[kind]]

    pieces = _each_once(segments, budget, lambda given: _segment(track, given, counted))
    return _document("DASTYPES", pieces or [element("SEGMENT", "".join(uncounted))])


def _by_id(track: ServedTrack, name: str, budget: Budget, kinds: Sequence[Kind]) -> list[str]:
    match, tables = _FEATURE_ID.match(name), list[DasTable]()
    if match and (whole := track.whole(match[1])) and 0 < (at := int(match[2])) <= whole.end:
        segment = whole._replace(start=at - 1, end=at)
        load.announce(track.changes(segment))
        for table in track.das_features(segment, budget, kinds=kinds):
            if len(rows := np.flatnonzero([one == name for one in text.rows(table.id)])):
                tables.append(table.take(rows))
    if not (match and tables):
        return [element("UNKNOWNFEATURE", id=name[:200])]
    body = "".join(das_feature_elements(table, request.url_root) for table in tables)
    return [element("SEGMENT", body, id=match[1], start=at, stop=tables[0].end[0])]


def _das_features(track: ServedTrack, arguments: Arguments) -> Response:
    segments, ids = arguments.get("segment", []), arguments.get("feature_id", [])
    if not (segments or ids):
        raise UsageError("features needs segment=ID:START,STOP or feature_id=ID")
    bins = whole_number("maxbins", arguments["maxbins"][-1]) if "maxbins" in arguments else 0
    budget, kinds = Budget(len(segments) + len(ids)), _kinds(track, arguments)

    def listed(segment: Segment) -> list[str]:
        tables = track.das_features(segment, budget, bins, kinds)
        return [das_feature_elements(table, request.url_root) for table in tables]

    pieces = _each_once(ids, budget, lambda name: _by_id(track, name, budget, kinds))
    pieces += _each_once(segments, budget, lambda given: _segment(track, given, listed))
    return _document("DASGFF", pieces)


_HANDLERS: dict[str, Callable[[ServedTrack, Arguments], Response]] = {
    "sources": lambda track, _: _described([track]),
    "entry_points": _entry_points,
    "types": _types,
    "features": _das_features,
    "stylesheet": lambda track, _: _reply(stylesheet(track.kinds)),
}


@routes.route("/<track_name>", methods=["GET", "POST"], strict_slashes=False)
@routes.route("/<track_name>/<command>", methods=["GET", "POST"], strict_slashes=False)
def answer(track_name: str, command: str = "sources") -> Response:
    if not (track := find_track(track_name)):
        return _refuse(401, f"there is no source {track_name[:60]!r}; /das/sources lists them")
    if command not in _HANDLERS:
        status = 501 if command in _NOT_IMPLEMENTED else 400
        return _refuse(status, f"the commands of a source are {', '.join(_HANDLERS)}")
    return _HANDLERS[command](track, _arguments())
