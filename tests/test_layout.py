"""The rooms import one way, host and plugins keep apart, and type checkers see the public API."""

import ast
import re
import subprocess
import sys
import tomllib

import pytest
from conftest import ROOT

import sapannot
import sapannot.study
from sapannot.report.annotated import with_genes
from sapannot.scoring.features import Features
from sapannot.server.protein import lanes

# These also name columns of the output, the model that runs unasked, or commands of DAS.
EVERYDAY_WORDS = {"default", "gene", "interaction", "known", "structure", "table"}


def nodes(folder):
    for file in (ROOT / folder).rglob("*.py"):
        yield from ((file.relative_to(ROOT), one) for one in ast.walk(ast.parse(file.read_text())))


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


def test_the_host_imports_and_names_no_built_in_plugin(pack):
    registry = sapannot.Registry()
    columns = [column.name for column in Features(registry, pack).every_column()]
    names = "|".join(set(registry.origins) - EVERYDAY_WORDS)
    named = re.compile(
        rf"""sapannot_plugins|["']({names})["']|{"|".join(map(re.escape, columns))}"""
    )
    files = [
        file for file in (ROOT / "sapannot").rglob("*") if file.suffix in (".py", ".html", ".js")
    ]
    found = [(file.name, match[0]) for file in files for match in named.finditer(file.read_text())]
    assert len(columns) > 100 and len(files) > 100 and not found


def test_reports_find_annotation_plugins_by_what_they_declare():
    registry = sapannot.Registry()
    for plugin in map(registry.annotations.pop, list(registry.annotations)):
        plugin.name = f"renamed_{plugin.name}"
        registry.annotations[plugin.name] = plugin
    context = with_genes(sapannot.Annotator(plugins=registry))
    assert "loeuf" in [key.column for key in context.keys]
    assert lanes(context, context.pack.find("HBB"))[-1]["column"] == "renamed_known.known"


def test_built_in_plugins_import_only_the_public_api():
    public = {"sapannot": sapannot.__all__, "sapannot.study": sapannot.study.__all__}
    imported = [
        (file, node.module, name.name)
        for file, node in nodes("plugins")
        if isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] == "sapannot"
        for name in node.names
    ]
    private = [one for one in imported if one[2] not in public.get(one[1], ())]
    assert len(imported) > 100 and not private


def test_the_wheel_lists_every_package():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    packages = {
        ".".join([name, *file.parent.relative_to(ROOT / folder).parts])
        for name, folder in settings["package-dir"].items()
        for file in (ROOT / folder).rglob("__init__.py")
    }
    assert packages == set(settings["packages"])


def test_a_type_checker_sees_the_public_api(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "use.py").write_text("import sapannot\nsapannot.Annotator(nonsense=1).scroe()\n")
    command = [sys.executable, "-m", "mypy", tmp_path / "use.py"]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert 'argument "nonsense"' in said and 'no attribute "scroe"' in said
