"""The docs site builds without a warning, needs no network, and covers the whole API."""

import inspect
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import ssvmkit

pytest.importorskip("mkdocs")
yaml = pytest.importorskip("yaml")

ROOT = Path(__file__).parents[1]


def public_names(module):
    for name in module.__all__:
        found = getattr(module, name)
        yield from public_names(found) if inspect.ismodule(found) else [f"{module.__name__}.{name}"]


def test_site(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    pages = {page.name: page.read_text(encoding="utf-8") for page in tmp_path.glob("*.html")}

    assert [name for name in public_names(ssvmkit) if f'id="{name}"' not in pages["api.html"]] == []
    assert "<mfrac>" in pages["mathematics.html"]
    for name, text in pages.items():
        assert not re.findall(r'<(?:script|link|img)[^>]*="(?:https?:)?//[^"]*', text), name
        assert not re.findall(r"<m[a-z]+[^>]*>\\[a-zA-Z]+", text), f"unknown LaTeX in {name}"
        assert "$$" not in text, f"a formula in {name} needs blank lines around it"


def test_citation_names_this_version():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert citation["version"] == project["version"] == ssvmkit.__version__
