"""Every link within the manual leads somewhere, and so does every page that the source names."""

import re

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.anchors import anchors_plugin

from tests.support.manual import DOCS

ROOT = DOCS.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
SOURCE_FOLDERS = ["benchmarks", "competition", "scoring", "templates", "tests"]
MARKDOWN = MarkdownIt("commonmark").enable("table").use(anchors_plugin, max_level=6)


def attributes(page, names):
    return re.findall(rf' (?:{names})="([^"]*)"', MARKDOWN.render(page.read_text("utf-8")))


def leads_somewhere(link, start):
    path, _, anchor = link.partition("#")
    target = start.parent / path if path else start
    return target.exists() and (not anchor or anchor in attributes(target, "id"))


def broken_links(page):
    links = attributes(page, "href|src")
    return [link for link in links if "://" not in link and not leads_somewhere(link, page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_has_no_broken_link(page):
    assert broken_links(page) == []


def test_broken_links_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("## Is it real?\n[a](#is-it-real) [b](page.md#gone) ![c](gone.png) `[d](code.md)`")
    assert broken_links(page) == ["page.md#gone", "gone.png"]


def test_the_readme_lists_every_page():
    listed = attributes(ROOT / "README.md", "href")
    assert [page.name for page in DOCS.glob("*.md") if f"docs/{page.name}" not in listed] == []


def test_the_pages_that_the_source_names_exist():
    files = [ROOT / name for name in ("Dockerfile", "Makefile", "docker-compose.yml", "pyproject.toml")]
    for folder in SOURCE_FOLDERS:
        files += [*(ROOT / folder).rglob("*.py"), *(ROOT / folder).rglob("*.html")]
    named = {
        (file, link)
        for file in files
        for link in re.findall(r"docs/[\w-]+\.md[#\w-]*", file.read_text("utf-8"))
    }
    assert named
    assert [(file, link) for file, link in named if not leads_somewhere(link, ROOT / "README.md")] == []
