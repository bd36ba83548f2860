"""The rooms import one way, and type checkers see the public API."""

import re
import subprocess
import sys

import pytest
from conftest import ROOT


def test_each_room_imports_only_from_those_above_it():
    table = (
        (ROOT / "docs/architecture.md").read_text().partition("## Rooms")[2].partition("\n## ")[0]
    )
    rows = [line.split("|")[1] for line in table.splitlines() if line.startswith("| `")]
    rank = {name: at for at, row in enumerate(rows) for name in re.findall(r"`(\w+)", row)}
    upward = [
        (str(file.relative_to(ROOT)), used)
        for file in (ROOT / "sapannot").rglob("*.py")
        for used in re.findall(r"^ *from sapannot\.(\w+)", file.read_text(), re.M)
        if rank.get(used, -1)
        > rank.get(file.relative_to(ROOT / "sapannot").parts[0].removesuffix(".py"), 99)
    ]
    assert len(rank) > 15 and not upward


def test_a_type_checker_sees_the_public_api(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "use.py").write_text("import sapannot\nsapannot.Annotator(nonsense=1).scroe()\n")
    command = [sys.executable, "-m", "mypy", tmp_path / "use.py"]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert 'argument "nonsense"' in said and 'no attribute "scroe"' in said
