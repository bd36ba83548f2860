"""What one server holds, and who may see which part of it."""

import ipaddress
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from flask import abort, current_app, g, request

from sapannot.context import Context
from sapannot.errors import UsageError
from sapannot.genes.assembly import Assembly
from sapannot.genes.settled import settled_files
from sapannot.report.annotated import with_genes
from sapannot.server.live_vcf import LiveVcf
from sapannot.server.served_tracks import GenomeTrack, ProteinTrack, Segment, ServedTrack
from sapannot.server.user_vcf import UserTrack
from sapannot.tracks.browsers import REFERENCE_FILES, contig_names
from sapannot.vcf.region import Region

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_HOST = re.compile(r"(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d{1,5})?", re.I)


class Settings(NamedTuple):
    """`hosts` are the further names that requests may use, and with `any_address` every IP address
    is one. `origins` may read the user's tracks. `igv` is a local igv.min.js."""

    email: str
    hosts: Sequence[str] = ()
    any_address: bool = False
    origins: Sequence[str] = ()
    igv: Path | None = None

    def allows_host(self, header: str) -> bool:
        """A name must be listed, since anyone's DNS can point one at this machine."""
        if not (match := _HOST.fullmatch(header)):
            return False
        name = (match[1] or match[2]).lower()
        if name in (*LOOPBACK_NAMES, *map(str.lower, self.hosts)):
            return True
        try:
            return bool(ipaddress.ip_address(name)) and self.any_address
        except ValueError:
            return False


class Site:
    def __init__(self, context: Context, tracks: Sequence[UserTrack], settings: Settings) -> None:
        self.context = context
        #: For a variant's page. Columns on genes would swell the tracks of every possible change.
        self.page_context = with_genes(context)
        self.pack = context.pack
        self.settings = settings
        self.assembly = (tracks or context.candidates("the server"))[0].assembly
        self.proteins = ProteinTrack(context.scorer, self.assembly, context.annotators)
        genomes = [
            GenomeTrack(context.scorer, context.assembly(n), context.annotators)
            for n in self.pack.assemblies
        ]
        self.tracks: dict[str, ServedTrack] = {
            s.name: s for s in (*genomes, self.proteins, *tracks)
        }
        self.track_files = {track.name: track.compressed() for track in tracks}
        self.fasta_assembly = context.options["fasta"] and context.candidates("")[0].assembly.name
        self.live_vcf = cache(lambda assembly: LiveVcf(context, assembly, contig_names(assembly)))
        self.reference_file = cache(self._reference_file)
        self._user_tracks, self._settled = tracks, self._settled_files()

    def _reference_file(self, assembly: Assembly, ending: str) -> bytes:
        return REFERENCE_FILES[ending](assembly, self.contig_names(assembly)).encode()

    def _settled_files(self) -> list[Path]:
        assemblies = map(self.context.assembly, self.pack.assemblies)
        return [file for assembly in assemblies for file in settled_files(assembly)]

    def is_stale(self) -> bool:
        """Whether `sapannot setup` has stored bases since the server read them."""
        return self._settled_files() != self._settled

    def contig_names(self, assembly: Assembly) -> dict[int, str]:
        """The contigs of the genome view. hg19's chrM is one if a VCF has records on it."""
        tracks = (track for track in self._user_tracks if track.assembly.name == assembly.name)
        return contig_names(assembly, used=[n for track in tracks for n in track.contigs.values()])


def site() -> Site:
    return current_app.extensions["sapannot"]


def origin_is_trusted() -> bool:
    """Whether the request comes from no other site's page, or from one that the user named."""
    origin, allowed = request.headers.get("Origin"), site().settings.origins
    own = origin is None or origin == f"{request.scheme}://{request.host}"
    return own or origin in allowed or "*" in allowed


def visible_tracks() -> list[ServedTrack]:
    """To other sites the user's tracks do not exist, as even their names may tell of patients."""
    tracks = [s for s in site().tracks.values() if not s.private or origin_is_trusted()]
    g.private = any(track.private for track in tracks)
    return tracks


def user_tracks(assembly: Assembly | None = None) -> list[UserTrack]:
    tracks = (track for track in visible_tracks() if isinstance(track, UserTrack))
    return [track for track in tracks if not assembly or track.assembly.name == assembly.name]


def find_track(name: str) -> ServedTrack | None:
    track = site().tracks.get(name)
    if track and not track.private:
        return track
    g.private = any(other.private for other in site().tracks.values())
    return track if origin_is_trusted() else None


def track_named(name: str) -> ServedTrack:
    return find_track(name) or abort(404, f"there is no track {name[:60]!r}")


def assembly_named(name: str | None) -> Assembly:
    """By default, that of the options or of the first VCF."""
    context = site().context
    if not (known := context.assembly_name(name or site().assembly.name)):
        abort(404, f"the pack has only the assemblies {', '.join(context.pack.assemblies)}")
    return context.assembly(known)


def segment_of(track: ServedTrack, region: Region) -> Segment:
    if not (whole := track.whole(region.contig)):
        abort(404, f"{track.name} has no segment {region.contig[:60]!r}")
    if region.start >= whole.end:
        raise UsageError(f"{whole.name} ends at {whole.end:,}")
    return whole._replace(start=region.start, end=min(region.end, whole.end))


def whole_number(name: str, text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,12}", text) or not int(text):
        raise UsageError(f"{name} must be a whole number above 0")
    return int(text)
