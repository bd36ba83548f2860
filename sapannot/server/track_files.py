"""The files that today's browsers read, by byte ranges. No name in a request is used as a path."""

from collections.abc import Callable, Iterator
from functools import partial
from mmap import mmap
from typing import Any

import numpy as np
from flask import Blueprint, Response, abort, jsonify, request
from werkzeug.exceptions import RequestedRangeNotSatisfiable

from sapannot.arrays import offsets_of
from sapannot.genes.assembly import Assembly
from sapannot.genes.lengths import matching_contigs
from sapannot.server.load import computed_reply
from sapannot.server.site import assembly_named, site, track_named, user_tracks
from sapannot.tracks.browsers import REFERENCE_FILES, SNV_WINDOW, Files
from sapannot.tracks.colours import DELETERIOUS

routes = Blueprint("tracks", __name__, url_prefix="/tracks")
# htslib asks for all the rest of a file and hangs up when it has enough, so a reply is cut off here
# and not refused.
MOST_COMPUTED_BYTES = 64 << 20
_BINARY, _PIECE = "application/octet-stream", 1 << 20


def _ranged(size: int, read: Callable[[int, int], Any], slow: bool = True) -> Response:
    """A file whose bytes are made on request."""
    headers, start, end, status = {"Accept-Ranges": "bytes"}, 0, size, 200
    if request.range and len(request.range.ranges) == 1:
        if not (asked := request.range.range_for_length(size)):
            raise RequestedRangeNotSatisfiable(size)
        (start, end), status = asked, 206
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    headers["Content-Length"] = str(end - start)
    end = min(end, start + MOST_COMPUTED_BYTES) if slow else end
    response = computed_reply(read(start, end), end - start) if slow else Response(read(start, end))
    response.status_code, response.mimetype = status, _BINARY
    response.headers.update(headers)
    return response


def _bytes(data: bytes | mmap) -> Response:
    def read(start: int, end: int) -> Iterator[bytes]:
        return (data[at : min(at + _PIECE, end)] for at in range(start, end, _PIECE))

    return _ranged(len(data), read, slow=False)


@routes.get("/<track_name>.vcf.gz", defaults={"ending": ""})
@routes.get("/<track_name>.vcf.gz.tbi", defaults={"ending": ".tbi"})
def vcf(track_name: str, ending: str) -> Response:
    track = track_named(track_name)
    if track.private:
        return _bytes(site().track_files[track.name][ending])
    live = site().live_vcf(track.assembly or abort(404, "a track on proteins has no VCF"))
    return _bytes(live.index) if ending else _ranged(live.size, live.read)


class _Fasta:
    """The user's genome with a line for each contig, under the pack's names. What it lacks is N."""

    def __init__(self, assembly: Assembly) -> None:
        if assembly.name != site().fasta_assembly:
            abort(404, f"the server was not started with a --fasta of {assembly.name}")
        self.genome, names = site().context.genome, site().contig_names(assembly)
        given = matching_contigs(assembly, self.genome.lengths)
        self._contigs = [
            (f">{name}\n".encode(), given.get(n), assembly.contig_lengths[n])
            for n, name in names.items()
        ]
        self._offsets = offsets_of(np.array([len(title) + n + 1 for title, _, n in self._contigs]))
        self.size = int(self._offsets[-1])
        self.index = "".join(
            f"{name}\t{length}\t{offset + len(title)}\t{length}\t{length + 1}\n"
            for name, (title, _, length), offset in zip(
                names.values(), self._contigs, self._offsets, strict=False
            )
        ).encode()

    def read(self, start: int, end: int) -> Iterator[bytes]:
        while start < end:
            number = self._offsets.searchsorted(start, "right") - 1
            title, contig, length = self._contigs[number]
            at = start - int(self._offsets[number]) - len(title)
            count = min(end - start, length - at, _PIECE)
            if at < 0 or at == length:
                piece = title[at:][: end - start] if at < 0 else b"\n"
            elif contig:
                with self.genome.opened() as file:
                    piece = file.fetch(contig, at, at + count).encode()
            else:
                piece = b"N" * count
            start += len(piece)
            yield piece


def _live_track(url: str, track_name: str, what: str, **settings: Any) -> dict[str, Any]:
    query = {"url": f"{url}api/igv/{track_name}/{what}?chr=$CHR&start=$START&end=$END"}
    # Each view is asked for anew, as the server pools scores to fit it.
    live = {"sourceType": "custom", "source": query, "expandQuery": False, "disableCache": True}
    return {**settings, **live, "searchable": False}


def igv_configuration(files: Files, url: str) -> dict[str, Any]:
    """Live tracks, which unlike the VCFs have wide views, and residues whose codon is unknown."""
    bars = partial(_live_track, url, files.scores, type="wig", min=0, max=1, height=56)
    rows = partial(_live_track, url, what="variants", type="annotation", displayMode="EXPANDED")
    rows = partial(rows, height=84, expandedRowHeight=16, margin=26)
    return files.igv([
        bars("highest", name="Highest score", color=DELETERIOUS, windowFunction="max"),
        bars("mean", name="Mean score", color="#64748b"),
        rows(files.scores, name="Possible missense", visibilityWindow=SNV_WINDOW),
        *(rows(vcf, name=vcf) for vcf in files.vcfs),
    ])  # fmt: skip


@routes.get("/<name>")
def reference(name: str) -> Response:
    known = next((a for a in site().pack.assemblies if name.startswith(f"{a}.")), None)
    assembly = assembly_named(known or abort(404, "there is no such track file"))
    ending = name.removeprefix(f"{assembly.name}.")
    if ending in REFERENCE_FILES:
        return _bytes(site().reference_file(assembly, ending))
    if ending in ("fa", "fa.fai"):
        fasta = _Fasta(assembly)
        return _ranged(fasta.size, fasta.read) if ending == "fa" else _bytes(fasta.index)
    if ending not in ("igv.json", "jbrowse.json"):
        abort(404, "there is no such track file")
    url, vcfs = request.url_root, [track.name for track in user_tracks(assembly)]
    files = Files(assembly.name, f"{url}tracks/", vcfs, assembly.name == site().fasta_assembly)
    return jsonify(igv_configuration(files, url) if ending == "igv.json" else files.jbrowse())
