"""Every path and heading that the docs link to, or that the code cites, exists."""

import re

import pytest

from tests.compatibility.surface import pages, prose, quoted
from tests.snippets import ROOT

PAGES = [*pages(ROOT), ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md"]
CITING = ("src", "deploy", "tools", "benchmarks", "examples", "features", "migrations")
SOURCE_ROOTS = (ROOT, ROOT / "src", ROOT / "src" / "adapters")

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def headings(page):
    return re.findall(r"^#+ (.*)$", prose(page.read_text(encoding="utf-8")), re.MULTILINE)


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings(page)}


def links(page):
    """Yield the file and the anchor of each relative link."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page.read_text(encoding="utf-8"))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@every_page
def test_links_lead_somewhere(page):
    assert [
        (path, anchor) for path, anchor in links(page) if not path.exists() or (anchor and anchor not in anchors(path))
    ] == []


@pytest.mark.parametrize("page", [page for page in PAGES if page.name != "CHANGELOG.md"], ids=lambda page: page.stem)
def test_quoted_paths_exist(page):
    in_the_repository = rf"(dfo_\w+|docs|tests|{'|'.join(CITING)})/[\w./*-]*"
    paths = [span for span in quoted(page.read_text(encoding="utf-8")) if re.fullmatch(in_the_repository, span)]
    assert [path for path in paths if not any(any(root.glob(path)) for root in SOURCE_ROOTS)] == []


def test_the_readme_leads_to_every_page():
    assert set(ROOT.glob("docs/**/*.*")) <= {path for path, _ in links(ROOT / "README.md")}


def test_pages_and_headings_that_the_code_cites_exist():
    files = [file for folder in CITING for file in (ROOT / folder).rglob("*") if "__pycache__" not in file.parts]
    text = "\n".join(file.read_text(encoding="utf-8", errors="replace") for file in files if file.is_file())
    cited = set(re.findall(r"(?:'([^'\n]+)' in )?\b(docs/[\w/-]+\.\w+)", text))
    assert ("A lost position", "docs/runbooks/recovery.md") in cited
    assert [
        (heading, path)
        for heading, path in cited
        if not (ROOT / path).exists() or (heading and heading not in headings(ROOT / path))
    ] == []
