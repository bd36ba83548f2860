"""Serve the scores, and a track for each VCF, to genome browsers, with pages that explain them."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from sapannot.cli.options import context_of, say, whole
from sapannot.cli.tracks import add_tracks, local_igv, read_tracks
from sapannot.report.annotated import with_genes
from sapannot.server.listen import addresses, listening
from sapannot.server.site import LOOPBACK_NAMES, Settings, Site

EXAMPLE = "out.vcf --port 8080"


def _origin(text: str) -> str:
    if not re.fullmatch(r"\*|https?://[^/\s]+/?", text):
        raise ArgumentTypeError(f"{text!r} is no origin such as https://igv.org, nor *")
    return text.rstrip("/").lower()


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
    parser.add_argument(
        "--port", type=whole(0, 65535), default=8000, help="8000; 0 takes any free one"
    )
    about = "a further host name that requests may use"
    parser.add_argument("--allow-host", action="append", default=[], metavar="NAME", help=about)
    about = "a site whose pages may read the tracks of your VCFs, or * for all"
    parser.add_argument(
        "--allow-origin", type=_origin, action="append", default=[], metavar="ORIGIN", help=about
    )
    add_tracks(parser)


def run(options: Namespace) -> None:
    igv, context, host = local_igv(options), context_of(options), options.host
    shared = host not in LOOPBACK_NAMES
    hosts = [host, *options.allow_host]
    settings = Settings(options.email, hosts, shared, options.allow_origin, igv)
    tracks = read_tracks(with_genes(context), options)
    server = listening(Site(context, tracks, settings), host, options.port)
    if shared and tracks:
        say(f"warning: whoever can reach {host} can read the variants of your VCFs")
    for address in addresses(server):
        say(f"serving on {address}")
    server.run()
