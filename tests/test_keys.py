"""What counts in a step's key."""

import ast
import shutil
import sys

import grimp
import pytest

from earmark.config.load import make_config
from earmark.libraries import LIBRARIES
from earmark.workflow import digest
from earmark.workflow.rules import read_rules

from support import ROOT

STEPS = {rule.function.rpartition(".")[0] for rule in read_rules(make_config()).values()} - {""}


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("earmark", include_external_packages=True, cache_dir=None)


@pytest.fixture
def changed(tmp_path, monkeypatch):
    """The modules of steps whose digest changes when a line is added to a file."""
    package = shutil.copytree(ROOT / "src/earmark", tmp_path / "earmark")
    monkeypatch.setattr(digest, "PACKAGE", package)

    def forget():
        for function in (digest.code_digest, digest._module, digest._data):
            function.cache_clear()

    def digests():
        forget()
        return {(step, digest.code_digest(step)) for step in STEPS}

    def edit(name):
        before = digests()
        with (package / name).open("a") as file:
            file.write("# edited\n")
        return {step for step, _ in digests() - before}

    yield edit
    forget()


def test_the_list_of_libraries_is_complete(graph):
    imported = {name for name in graph.modules if not name.startswith("earmark")}
    assert imported - sys.stdlib_module_names == set(LIBRARIES)


@pytest.mark.parametrize("name", ["methods.clustering.kmeans", "files.tables", "errors"])
def test_an_edit_reaches_the_steps_that_grimp_finds(graph, changed, name):
    expected = graph.find_downstream_modules(f"earmark.{name}") & STEPS
    assert changed(f"{name.replace('.', '/')}.py") == expected != set()


def test_relative_and_nested_imports_count():
    code = "def f():\n    try:\n        pass\n    except OSError:\n        from ..b import c"
    assert set(digest.imports(ast.parse(code).body, "earmark.a")) == {"earmark.b", "earmark.b.c"}


@pytest.mark.parametrize("name", ["workflow/launcher.py", "cli.py", "commands.py"])
def test_the_launcher_is_in_no_key(changed, name):
    assert changed(name) == set()


def test_weights_beside_a_module_count(changed):
    assert "earmark.steps.channel" in changed("methods/channel/weights.npz")
