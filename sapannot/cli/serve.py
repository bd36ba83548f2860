"""Serve the scores, and a track for each VCF, to genome browsers, with pages that explain them."""

import ctypes
import logging
import re
import socket
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace

import waitress

from sapannot.cli.options import context_of, say
from sapannot.cli.tracks import add_tracks, local_igv, user_sources
from sapannot.errors import DataError
from sapannot.report.annotated import with_genes
from sapannot.server.app import LONGEST_BODY, create_app
from sapannot.server.load import MOST_CONNECTIONS
from sapannot.server.site import LOOPBACK_NAMES, Settings, Site

EXAMPLE = "out.vcf --port 8080"
_STALLED_SECONDS, _SWITCH_SECONDS = 120, 0.0005
# From glibc's malloc.h.
_M_ARENA_MAX = -8


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError(f"{text!r} is no port from 0 to 65535")
    return int(text)


def _origin(text: str) -> str:
    if not re.fullmatch(r"\*|https?://[^/\s]+/?", text):
        raise ArgumentTypeError(f"{text!r} is no origin such as https://igv.org, nor *")
    return text.rstrip("/").lower()


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
    parser.add_argument("--port", type=_port, default=8000, help="8000; 0 takes any free one")
    about = "a further host name that requests may use"
    parser.add_argument("--allow-host", action="append", default=[], metavar="NAME", help=about)
    about = "a site whose pages may read the tracks of your VCFs, or * for all"
    repeated = {"action": "append", "default": [], "metavar": "ORIGIN", "type": _origin}
    parser.add_argument("--allow-origin", help=about, **repeated)  # type: ignore[arg-type]
    add_tracks(parser)


def _prepare_for_threads() -> None:
    # A light request waits this long for a heavy one at each of its many system calls.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # glibc would give many of the threads a heap of their own, which doubles the memory.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 2)
    # Waitress would warn of each request that waits for a thread.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)


def run(options: Namespace) -> None:
    igv, context, host = local_igv(options), context_of(options), options.host
    shared = host not in LOOPBACK_NAMES
    hosts = [host, *options.allow_host]
    settings = Settings(options.email, hosts, shared, options.allow_origin, igv)
    tracks = user_sources(with_genes(context), options)
    _prepare_for_threads()
    app = create_app(Site(context, tracks, settings))
    try:
        server = waitress.create_server(
            app,
            host=host,
            port=options.port,
            threads=MOST_CONNECTIONS,
            connection_limit=MOST_CONNECTIONS,
            ident="sapannot",
            max_request_body_size=LONGEST_BODY,
            max_request_header_size=LONGEST_BODY,
            outbuf_overflow=16 << 20,
            outbuf_high_watermark=1 << 20,
            # A client that is dropped or hangs up is no error of the server.
            log_socket_errors=False,
            # A proxy on this machine may say that the client spoke HTTPS.
            trusted_proxy="127.0.0.1",
            trusted_proxy_headers={"x-forwarded-proto"},
        )
    except (OSError, ValueError) as error:
        raise DataError(f"cannot listen on {host}, port {options.port}: {error}") from None
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        # Waitress never gives up on a client that stops reading in the middle of a reply.
        stalled = socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * _STALLED_SECONDS
        server.adj.socket_options = [*server.adj.socket_options, stalled]
    if shared and tracks:
        say(f"warning: whoever can reach {host} can read the variants of your VCFs")
    # A name such as localhost may stand for several addresses.
    listening = getattr(server, "effective_listen", None)
    for address, port in listening or [(server.effective_host, server.effective_port)]:
        say(f"serving on http://{f'[{address}]' if ':' in address else address}:{port}/")
    server.run()
