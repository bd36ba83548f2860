"""The Flask app: its parts, its guards, and its answers to bad requests."""

import os
import sys

from flask import Flask, Response, abort, g, jsonify, make_response, render_template, request
from werkzeug.exceptions import HTTPException

from sapannot import __version__
from sapannot.errors import DataError, UsageError
from sapannot.server import api, das, lists, load, pages, track_files
from sapannot.server.site import Site, find_track, origin_is_trusted, site
from sapannot.tracks import colours
from sapannot.tracks.browsers import IGV_URL

LONGEST_BODY = 1 << 16
_DATA_PATHS = ("/das/", "/api/", "/tracks/")
_EXPOSED = ", ".join(["Accept-Ranges", "Content-Length", "Content-Range", *das.HEADERS])
# igv.js needs inline styles, and draws some icons from data URLs.
_POLICY = (
    "default-src 'self'; script-src 'self' {}; style-src 'self' 'unsafe-inline';"
    " img-src 'self' data: blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def _check_host() -> None:
    if not site().settings.allows_host(request.headers.get("Host", "")):
        g.foreign_host = True
        abort(400, "this server does not answer to that host name; start it with --allow-host NAME")


def _guarded(response: Response) -> Response:
    headers = response.headers
    headers["X-Content-Type-Options"], headers["Referrer-Policy"] = "nosniff", "no-referrer"
    script = "" if site().settings.igv else IGV_URL
    headers["Content-Security-Policy"] = _POLICY.format(script)
    headers.setdefault("Cache-Control", "no-store")
    if not request.path.startswith(_DATA_PATHS) or g.get("foreign_host"):
        return response
    if request.method == "OPTIONS" and request.view_args and "track_name" in request.view_args:
        # No view runs for a preflight, so none has told whether the track is private.
        find_track(request.view_args["track_name"])
    if not g.get("private"):
        headers["Access-Control-Allow-Origin"] = "*"
    else:
        headers["Cache-Control"] = "no-store"
        headers["Cross-Origin-Resource-Policy"] = "same-origin"
        if "Origin" in request.headers and origin_is_trusted():
            headers["Access-Control-Allow-Origin"] = request.headers["Origin"]
    headers["Vary"], headers["Access-Control-Expose-Headers"] = "Origin", _EXPOSED
    if request.method == "OPTIONS":
        headers["Access-Control-Allow-Headers"] = "Range, Content-Type, X-DAS-Version, X-DAS-Client"
        headers["Access-Control-Allow-Methods"] = "GET, HEAD, POST"
    return das.with_headers(response) if request.path.startswith("/das/") else response


def _refusal(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.code or 500, str(error.description)
    elif isinstance(error, UsageError | DataError):
        status, message = 400, str(error)
    else:
        if os.environ.get("SAPANNOT_TRACEBACK"):
            sys.excepthook(type(error), error, error.__traceback__)
        print(f"sapannot: error: {request.path[:200]!r}: {error!r}", file=sys.stderr)
        status, message = 500, "the server failed; its standard error says why"
    if request.path.startswith("/api/"):
        response = jsonify(error=message)
    elif request.path.startswith(_DATA_PATHS) or g.get("foreign_host"):
        response = Response(f"{message}\n", mimetype="text/plain")
    else:
        response = make_response(render_template("message.html", status=status, message=message))
    if isinstance(error, HTTPException):
        response.headers.extend(h for h in error.get_headers() if h[0] != "Content-Type")
    response.status_code = status
    return response


def create_app(served: Site) -> Flask:
    app = Flask(__name__)
    app.extensions["sapannot"] = served
    app.extensions["sapannot_load"] = load.Load()
    app.config["MAX_CONTENT_LENGTH"] = LONGEST_BODY
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.jinja_env.globals.update(version=__version__, site=served, colours=colours)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.before_request(_check_host)
    app.before_request(load.start_turn)
    app.after_request(_guarded)
    app.teardown_request(load.end_turn)
    app.register_error_handler(Exception, _refusal)
    for part in (api, das, lists, pages, track_files):
        app.register_blueprint(part.routes)
    return app
