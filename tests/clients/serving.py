"""Starts the real server on loopback, and asks it for things."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

NODE_MODULES = Path(__file__).parents[2] / "node_modules"
# Unsorted, with a sample, with text that would be markup, and with secrets that must stay here.
PATIENT = (
    """\
##fileformat=VCFv4.2
##contig=<ID=chr7,length=159345973>
##contig=<ID=chr17,length=83257441>
##commandline=caller /home/SECRET/reads.bam
##INFO=<ID=AC,Number=A,Type=Integer,Description="Allele count">
##INFO=<ID=CLIN,Number=1,Type=String,Description="Significance">
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT SECRET_SAMPLE
chr17 7675088 rs28934578 C T 50 PASS AC=1 GT 0/1
chr7 140753355 . C G,T 50 PASS AC=1,1;WHO=SECRET GT 1/2
chr7 140753336 <img/src=x/onerror=window.hacked=1>"&\x01 A T 50 PASS AC=2;CLIN=bad GT 1/1
chr7 140753337 . C T 50 PASS AC=1 GT 0/1
chr7 140755000 . T <DEL> 50 PASS END=140756000 GT 0/1
chrUn_1 5 . A C 50 PASS . GT 0/1
""".replace(" ", "\t")
    .replace("Allele\t", "Allele ")
    .replace("caller\t", "caller ")
)


def npm_file(name):
    if not (file := NODE_MODULES / name).is_file():
        pytest.skip(f"needs node_modules/{name}, which .ci/clients installs")
    return file


class Server:
    def __init__(self, port, process):
        self.port, self.process, self.url = port, process, f"http://127.0.0.1:{port}/"

    def get(self, path, status=200, method="GET", body=None, **headers):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, path, body, headers)
        reply = connection.getresponse()
        content = reply.read()
        connection.close()
        assert reply.status == status or status is None, content[:300]
        assert b"Traceback" not in content
        text = content.decode(errors="replace")
        return SimpleNamespace(status=reply.status, headers=reply.headers, body=content, text=text)

    def json(self, path, status=200, **headers):
        return json.loads(self.get(path, status, **headers).body)

    def xml(self, path, **options):
        return ElementTree.fromstring(self.get(f"/das/{path}", **options).body)

    def das_features(self, track, query):
        """Each DAS feature, with its notes and its other elements by their lower-case names."""
        return [
            {
                **{child.tag.lower(): child.text for child in feature if child.tag != "NOTE"},
                **dict(note.text.split("=", 1) for note in feature.iter("NOTE")),
                **{"link": link.get("href") for link in feature.findall("LINK")},  # noqa: B035
                **feature.attrib,
            }
            for feature in self.xml(f"{track}/features?{query}").iter("FEATURE")
        ]


@contextmanager
def serving(*arguments, env=None):
    command = [sys.executable, "-m", "sapannot", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
        try:
            said = ""
            while not (match := re.search(r"serving on http://127\.0\.0\.1:(\d+)/", said)):
                line = process.stderr.readline()
                assert line, said
                said += line
            yield Server(int(match[1]), process)
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


def patient_file(folder):
    (file := folder / "patient.vcf").write_text(PATIENT)
    return file
