"""Times `sapannot serve` on loopback: a gene, a whole chromosome, titin, and many clients at once.

python benchmarks/server.py [--seconds 30] [--clients 32]
"""

import argparse
import random
import re
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

import numpy as np

import sapannot
from sapannot.server.protein import locus
from sapannot.server.served_tracks import MOST_SCORED
from sapannot.tracks.saturation import coding_blocks

FEATURES = "/das/sapannot_GRCh38/features?segment="


def timed(connection, path):
    """The seconds that a request takes, and its reply."""
    start = time.perf_counter()
    connection.request("GET", path)
    reply = connection.getresponse()
    body = reply.read()
    if reply.status != 200:
        raise OSError(f"{path}: status {reply.status}")
    return time.perf_counter() - start, body


def typical_genes(assembly, count):
    """Genes within 5% of the median length, as segments: with known codons, and without."""
    length = assembly.coding_length
    typical = (abs(length / np.median(length) - 1) < 0.05) & (assembly.protein >= 0)
    known = assembly.states[assembly.codon_start[:-1] + length // 6] > 0
    groups = (assembly.protein[typical & (known == wanted)] for wanted in (True, False))
    return [[locus(assembly, one).replace("-", ",") for one in group[:count]] for group in groups]


def time_genes(connection, title, segments):
    """Each gene is asked for once, between requests for the stylesheet, which scores nothing."""
    trivial, genes, counts = [], [], []
    for segment in segments:
        trivial += [timed(connection, "/das/sapannot_GRCh38/stylesheet")[0] for _ in range(3)]
        seconds, body = timed(connection, FEATURES + segment)
        genes.append(seconds)
        counts.append(body.count(b"<FEATURE "))
    gene, base = statistics.median(genes), statistics.median(trivial)
    print(
        f"{title}: {1000 * gene:.1f} ms for {statistics.median(counts):.0f} features, against"
        f" {1000 * base:.2f} ms: {gene / base:.1f} times (medians of {len(genes)} genes)"
    )


def resident_megabytes(process):
    """Less the mapped pack, whose pages the kernel shares and may drop. Linux only."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1]) / 1024


def load(process, port, paths, clients, seconds):
    deadline = time.monotonic() + seconds

    def client(seed):
        connection, draw = HTTPConnection("127.0.0.1", port, timeout=30), random.Random(seed)
        times, errors = [], 0
        while time.monotonic() < deadline:
            try:
                times.append(timed(connection, draw.choice(paths))[0])
            except Exception as error:
                print(error, file=sys.stderr)
                connection.close()
                errors += 1
        return times, errors

    with ThreadPoolExecutor(clients) as pool:
        results, memory = pool.map(client, range(clients)), []
        for _ in range(6):
            time.sleep(seconds / 6)
            memory.append(f"{resident_megabytes(process):.0f}")
        times, errors = zip(*results, strict=True)
    times = np.concatenate(times)
    print(
        f"{clients} clients for {seconds:g} s: {len(times):,} replies, {sum(errors)} errors, median"
        f" {np.median(times):.2f} s, slowest {times.max():.2f} s; MB over time: {' '.join(memory)}"
    )


def time_light(connection, title, busy):
    """A variant's page data, asked for again and again for as long as `busy` says."""
    times = []
    while not times or busy():
        times.append(timed(connection, "/api/variant/BRAF:V600E")[0])
    print(
        f"a variant {title}: median {1000 * np.median(times):.0f} ms, slowest"
        f" {1000 * max(times):.0f} ms, of {len(times)}"
    )


def time_beside_others(connection, port):
    def for_seconds(seconds):
        deadline = time.monotonic() + seconds
        return lambda: time.monotonic() < deadline

    def heavy(path):
        return timed(HTTPConnection("127.0.0.1", port), path)[0]

    time_light(connection, "alone", for_seconds(2))
    with ExitStack() as stack:
        for _ in range(8):
            stalled = stack.enter_context(closing(HTTPConnection("127.0.0.1", port)))
            stalled.request("GET", "/tracks/sapannot_GRCh38.vcf.gz")
        time_light(connection, "beside 8 downloads that stall", for_seconds(5))
    repeated = FEATURES + ";segment=".join(["7:140734597,140924703"] * 100)
    print(f"BRAF's segment 100 times: {heavy(repeated):.2f} s")
    shifted = FEATURES + ";segment=".join(f"7:{140734597 - n},140924703" for n in range(100))
    print(f"100 segments that each hold BRAF: {heavy(shifted):.2f} s")
    with ThreadPoolExecutor(8) as pool:
        asked = [pool.submit(heavy, shifted) for _ in range(8)]
        time_light(connection, "beside 8 of those", lambda: not all(one.done() for one in asked))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--clients", type=int, default=32)
    options = parser.parse_args()
    assembly = sapannot.Annotator().assembly("GRCh38")
    known, unknown = typical_genes(assembly, 100)
    widest = coding_blocks(assembly).places(np.array(MOST_SCORED // 3))
    command = [sys.executable, "-m", "sapannot", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stderr if "serving on" in line)
            port = int(re.search(r":(\d+)/", line)[1])
            connection = HTTPConnection("127.0.0.1", port)
            seconds, body = timed(connection, f"{FEATURES}1;maxbins=1000")
            kind = re.search(rb'<TYPE id="(\w+)"', body)[1].decode()
            print(f"chromosome 1 with maxbins, as the first request: {seconds:.2f} s, as a {kind}")
            seconds = timed(connection, f"{FEATURES}1:1,{widest};maxbins=1000")[0]
            print(f"the widest range that is scored anew, 1:1-{widest}: {seconds:.2f} s")
            time_genes(connection, "a typical gene", known)
            time_genes(connection, "one with unknown codons", unknown)
            print(f"titin's heat map: {timed(connection, '/api/protein/TTN')[0]:.2f} s")
            paths = [FEATURES + segment for segment in known + unknown]
            paths += [f"{FEATURES}{contig};maxbins=1000" for contig in range(1, 23)]
            paths += ["/das/sources", "/variant/BRAF:V600E", "/api/protein/TP53"] * 10
            load(process, port, paths, options.clients, options.seconds)
            time_beside_others(connection, port)
        finally:
            process.terminate()


if __name__ == "__main__":
    main()
