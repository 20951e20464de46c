"""Every example in the manual runs, and every link in it leads somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

import ssvmkit

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MARKDOWN = MarkdownIt().enable("table")


def script_of(text):
    """Join a page's Python blocks, each on the lines that it has in the page."""
    lines = []
    for token in MARKDOWN.parse(text):
        if token.type == "fence" and token.info.split()[:1] == ["python"]:
            lines += [""] * (token.map[0] + 1 - len(lines)) + token.content.splitlines()
    return "\n".join(lines)


def anchors_of(page):
    tokens = MARKDOWN.parse(page.read_text(encoding="utf-8"))
    titles = [tokens[i + 1].content for i, t in enumerate(tokens) if t.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def broken_links(page):
    for block in MARKDOWN.parse(page.read_text(encoding="utf-8")):
        for token in block.children or []:
            link = token.attrs.get("href") or token.attrs.get("src")
            if link and not (parts := urlsplit(link)).scheme:
                target = page.parent / unquote(parts.path) if parts.path else page
                if not target.exists() or (
                    parts.fragment
                    and target.suffix == ".md"
                    and unquote(parts.fragment) not in anchors_of(target)
                ):
                    yield link


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if script_of(page.read_text(encoding="utf-8"))],
    ids=lambda page: page.name,
)
def test_examples_run(page, tmp_path):
    script = tmp_path / f"page-{page.stem}.py"
    script.write_text(script_of(page.read_text(encoding="utf-8")), encoding="utf-8")
    (folder := tmp_path / "empty").mkdir()
    environment = {name: value for name, value in os.environ.items() if name != "SSVMKIT_DATA"}
    environment["SSVMKIT_CACHE"] = str(tmp_path / "cache")
    environment["PYTHONPATH"] = str(Path(ssvmkit.__file__).parents[1])
    result = subprocess.run(
        [sys.executable, script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, f"(the line numbers are those of {page.name})\n{result.stderr}"
    assert "ConvergenceWarning" not in result.stderr, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert list(broken_links(page)) == []


def test_blocks_keep_their_line_numbers():
    text = "# Title\n```python\na = 1\n```\n```sh\nls\n```\n- item\n  ```python\n  b = a\n  ```\n"
    assert script_of(text).split("\n") == ["", "", "a = 1", "", "", "", "", "", "", "b = a"]


def test_broken_links_are_found(tmp_path):
    (page := tmp_path / "a.md").write_text(
        "# The `w`, again\n[a](a.md#the-w-again) [b](#gone) ![c](c.png) [d](https://example.org)"
    )
    assert list(broken_links(page)) == ["#gone", "c.png"]
