"""Times `sapannot serve` on loopback: genes, wide views, pages, many clients, and a large VCF.

python benchmarks/server.py [--seconds 30] [--clients 32] [--region 22]

Times are the CPU time that the server uses between a request and its reply, so beside other
requests they include the wait for those. It needs Linux.
"""

import argparse
import ctypes
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import numpy as np

import sapannot
from sapannot.genes.codons import NO_BASE
from sapannot.server.protein import locus
from sapannot.server.served_tracks import MOST_SCORED
from sapannot.tracks.saturation import coding_blocks

COMMAND = [sys.executable, "-m", "sapannot"]
DAS_FEATURES = "/das/sapannot_GRCh38/features?segment="
VARIANT = "/api/variant/BRAF:V600E"


def fetch(connection, path):
    connection.request("GET", path)
    reply = connection.getresponse()
    body = reply.read()
    if reply.status != 200:
        raise OSError(f"{path}: status {reply.status}")
    return body


class Server:
    def __init__(self, process):
        line = next(line for line in process.stderr if "serving on" in line)
        self.port, self._status = int(re.search(r":(\d+)/", line)[1]), f"/proc/{process.pid}/status"
        self._clock, self.connection = ctypes.c_int(), self.connect()
        ctypes.CDLL(None).clock_getcpuclockid(process.pid, ctypes.byref(self._clock))

    def connect(self):
        return HTTPConnection("127.0.0.1", self.port, timeout=60)

    def cpu_seconds(self):
        return time.clock_gettime(self._clock.value)

    def megabytes(self, measure):
        return int(re.search(rf"{measure}:\s*(\d+)", Path(self._status).read_text())[1]) / 1024

    def cost(self, path):
        """The CPU seconds that a request takes, and its reply."""
        start = self.cpu_seconds()
        body = fetch(self.connection, path)
        return self.cpu_seconds() - start, body

    def show(self, title, *paths):
        print(f"{title}: {1000 * np.median([self.cost(path)[0] for path in paths]):.1f} ms")


@contextmanager
def serving(*arguments):
    command = [*COMMAND, "serve", "--port", "0", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()


def typical_proteins(assembly, count):
    """Within 5% of the median length: some whose bases are all known, and some with none."""
    pack, groups = assembly.pack, {True: [], False: []}
    typical = abs(pack.lengths / np.median(pack.lengths) - 1) < 0.05
    for protein in np.flatnonzero(typical & (assembly.protein_transcript >= 0)).tolist():
        places = assembly.mapper.coding_places(assembly.protein_transcript[protein])
        known = np.mean(assembly.dna.at(places) != NO_BASE)
        if not 0.1 < known < 1:
            groups[known == 1].append(protein)
    return groups[True][:count], groups[False][:count]


def time_genes(server, title, segments):
    """Each gene is asked for once, after requests for the stylesheet, which scores nothing."""
    trivial, genes, counts = [], [], []
    for segment in segments:
        trivial += [server.cost("/das/sapannot_GRCh38/stylesheet")[0] for _ in range(3)]
        seconds, body = server.cost(DAS_FEATURES + segment)
        genes.append(seconds)
        counts.append(body.count(b"<FEATURE "))
    gene, base = np.median(genes), np.median(trivial)
    print(
        f"{title}: {1000 * gene:.1f} ms for {np.median(counts):.0f} features, against"
        f" {1000 * base:.2f} ms: {gene / base:.1f} times (medians of {len(genes)} genes)"
    )


def time_pages(server, assembly, proteins):
    pack, regions = assembly.pack, [locus(assembly, one) for one in proteins]
    server.show("a typical gene as JSON", *(f"/api/region/sapannot_GRCh38/{r}" for r in regions))
    views = ("chr={}&start={}&end={}".format(*re.split("[:-]", region)) for region in regions)
    server.show("in the genome view", *(f"/api/igv/sapannot_GRCh38/variants?{v}" for v in views))
    server.show("its heat map", *(f"/api/protein/{pack.accession(one)}" for one in proteins))
    server.show("titin's heat map", "/api/protein/TTN")
    names = sapannot.Substitutions.saturating(pack, proteins)[1000::7000].names()
    server.show("a variant's page", *(f"/variant/{name}" for name in names))


def load(server, paths, clients, seconds):
    deadline = time.monotonic() + seconds

    def client(seed):
        connection, draw, replies, errors = server.connect(), random.Random(seed), 0, 0
        while time.monotonic() < deadline:
            try:
                fetch(connection, draw.choice(paths))
                replies += 1
            except (OSError, HTTPException) as error:
                print(error, file=sys.stderr)
                connection.close()
                errors += 1
        return replies, errors

    start = server.cpu_seconds()
    with ThreadPoolExecutor(clients) as pool:
        results, memory = pool.map(client, range(clients)), []
        for _ in range(6):
            time.sleep(seconds / 6)
            # This leaves out the mapped pack, whose pages the kernel shares and may drop.
            memory.append(f"{server.megabytes('RssAnon'):.0f}")
        replies, errors = np.sum(list(results), axis=0)
    rate = replies / (server.cpu_seconds() - start)
    print(
        f"{clients} clients for {seconds:g} s: {replies:,} replies, {rate:.0f} for each CPU second,"
        f" {errors} errors; MB over time: {' '.join(memory)}"
    )


def time_light(server, title, busy):
    """A variant's data, asked for again and again for as long as `busy` says."""
    times = []
    while not times or busy():
        times.append(server.cost(VARIANT)[0])
    print(
        f"the wait for a variant {title}: median {1000 * np.median(times):.0f} ms, longest"
        f" {1000 * max(times):.0f} ms, of {len(times)}"
    )


def time_beside_others(server):
    def for_seconds(seconds):
        deadline = time.monotonic() + seconds
        return lambda: time.monotonic() < deadline

    repeated = DAS_FEATURES + ";segment=".join(["7:140734597,140924703"] * 100)
    server.show("BRAF's segment 100 times", repeated)
    shifted = DAS_FEATURES + ";segment=".join(f"7:{140734597 - n},140924703" for n in range(100))
    server.show("100 segments that each hold BRAF", shifted)
    time_light(server, "alone", for_seconds(2))
    with ThreadPoolExecutor(8) as pool:
        asked = [pool.submit(fetch, server.connect(), shifted) for _ in range(8)]
        time_light(server, "beside 8 of those", lambda: not all(one.done() for one in asked))
    with ExitStack() as stack:
        for _ in range(8):
            stalled = stack.enter_context(closing(server.connect()))
            stalled.request("GET", "/tracks/sapannot_GRCh38.vcf.gz")
        time_light(server, "beside 8 downloads that stall", for_seconds(5))


def time_large_vcf(region):
    with tempfile.TemporaryDirectory() as folder:
        export = [*COMMAND, "export", "--region", region, "-o", folder]
        subprocess.run(export, check=True, capture_output=True)
        vcf = Path(folder, "sapannot_GRCh38.vcf.gz").rename(Path(folder, "large.vcf.gz"))
        with serving(vcf) as server:
            seconds, held = server.cpu_seconds(), server.megabytes("RssAnon")
            about = json.loads(server.cost("/api/sources")[1])[-1]["description"]
            print(f"loading {about}: {seconds:.1f} s, and it then holds {held:.0f} MB")
            server.show("a page of its list", "/api/list/large?q=missense&sort=gene&page=99")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--region", default="22", help="the large VCF has all its missense SNVs")
    options = parser.parse_args()
    assembly = sapannot.Annotator().assembly("GRCh38")
    groups = typical_proteins(assembly, 100)
    known, unknown = ([locus(assembly, p).replace("-", ",") for p in group] for group in groups)
    widest = coding_blocks(assembly).places(np.array(MOST_SCORED // 3))
    with serving() as server:
        server.show("chromosome 1 in bins, as the first request", f"{DAS_FEATURES}1;maxbins=1000")
        server.show("the widest range that is scored", f"{DAS_FEATURES}1:1,{widest};maxbins=1000")
        time_genes(server, "a typical gene", known)
        time_genes(server, "one with unknown codons", unknown)
        time_pages(server, assembly, groups[0])
        paths = [DAS_FEATURES + segment for segment in known + unknown]
        paths += [f"{DAS_FEATURES}{contig};maxbins=1000" for contig in range(1, 23)]
        paths += ["/das/sources", "/variant/BRAF:V600E", "/api/protein/TP53"] * 10
        load(server, paths, options.clients, options.seconds)
        time_beside_others(server)
    time_large_vcf(options.region)


if __name__ == "__main__":
    main()
