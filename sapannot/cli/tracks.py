"""The options that `serve` and `export` share."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from sapannot.cli.options import add_scoring, say
from sapannot.context import Context
from sapannot.errors import DataError
from sapannot.server.user_vcf import UserTrack, track_names


def _email(text: str) -> str:
    if not re.fullmatch(r"[^\s@]+@[^\s@]+", text):
        raise ArgumentTypeError(f"{text!r} is no e-mail address")
    return text


def add_tracks(parser: ArgumentParser) -> None:
    parser.add_argument("vcfs", nargs="*", metavar="VCF", help="variants for further tracks")
    about = "an INFO key of the VCFs to keep; the rest go, as they may tell genotypes"
    parser.add_argument("--keep-info", action="append", default=[], metavar="KEY", help=about)
    about = "the contact that DAS sources and UCSC hubs must name"
    parser.add_argument("--email", type=_email, default="unknown@example.invalid", help=about)
    about = "a local igv.min.js, for offline use"
    parser.add_argument("--igv", type=Path, metavar="FILE", help=about)
    add_scoring(parser)


def local_igv(options: Namespace) -> Path | None:
    if options.igv and not options.igv.is_file():
        raise DataError(
            f"{options.igv}: no such file; it is dist/igv.min.js of the npm package igv"
        )
    return options.igv and options.igv.absolute()


def read_tracks(context: Context, options: Namespace) -> list[UserTrack]:
    tracks = []
    keep = [key for keys in options.keep_info for key in keys.split(",") if key]
    for path, name in zip(options.vcfs, track_names(options.vcfs), strict=True):
        tracks.append(UserTrack(context, path, name, keep))
        say(f"track {name}: {tracks[-1].summary}")
    return tracks
