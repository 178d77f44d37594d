"""docs/reference/python.md is the one list of what users may import."""

import pytest

import dfo_runner
import dfo_trade_engine
from tests.compatibility.surface import dotted_names, imports, pages, public_names, why_name_fails
from tests.snippets import ROOT

PUBLIC = public_names(ROOT)


def test_every_listed_name_imports():
    assert {name: why for name in PUBLIC if (why := why_name_fails(name))} == {}


@pytest.mark.parametrize("package", [dfo_runner, dfo_trade_engine], ids=lambda package: package.__name__)
def test_a_top_package_exports_just_what_is_listed(package):
    listed = {name for name in PUBLIC if name.rpartition(".")[0] == package.__name__}
    assert {f"{package.__name__}.{name}" for name in package.__all__} == listed


def test_docs_and_examples_import_only_what_is_listed():
    assert set() < imports(ROOT) <= PUBLIC


def test_docs_name_only_what_is_listed():
    named = {name for page in pages(ROOT) for name in dotted_names(page.read_text(encoding="utf-8"))}
    assert [name for name in named if not any(f"{each}.".startswith(f"{name}.") for each in PUBLIC)] == []
