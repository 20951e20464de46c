"""MkDocs hooks that make the site whole without a network."""

import html
import importlib
import inspect
import re
from pathlib import Path

from latex2mathml.converter import convert
from mkdocs.structure.files import File
from pygments.formatters import HtmlFormatter

ROOT = Path(__file__).resolve().parents[1]
OUTSIDE_LINK = re.compile(r"\]\(\.\./([^)#]+)[^)]*\)")
WILDCARD = re.compile(r"^::: (\S+)\.\*$", re.MULTILINE)
FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)


def copy_name(path):
    """Return where the site keeps a file of the repository. Browsers show .txt in place."""
    return f"source/{path}" + ("" if path.endswith((".png", ".svg", ".pdf")) else ".txt")


def on_files(files, config):
    """Add the colours of the code, and the files of the repository that pages link to."""
    colours = HtmlFormatter().get_style_defs(".highlight")
    files.append(File.generated(config, "code.css", content=colours))
    pages = files.documentation_pages()
    for path in {path for page in pages for path in OUTSIDE_LINK.findall(page.content_string)}:
        if (ROOT / path).is_file():
            files.append(File.generated(config, copy_name(path), abs_src_path=str(ROOT / path)))


def public_entries(wildcard):
    """Expand `::: module.*`. Names are loaded lazily, so mkdocstrings cannot list them itself."""
    module = importlib.import_module(wildcard[1])
    inherited = "\n    options: { inherited_members: true }"
    shows_all = wildcard[1] in ("ssvmkit", "ssvmkit.structures")
    return "\n\n".join(
        f"::: {module.__name__}.{name}" + inherited * (shows_all or name == "Loss")
        for name in sorted(module.__all__)
        if not inspect.ismodule(getattr(module, name))
    )


def on_page_markdown(markdown, **_):
    markdown = WILDCARD.sub(public_entries, markdown)
    return OUTSIDE_LINK.sub(lambda link: f"]({copy_name(link[1])})", markdown)


def on_page_content(content, **_):
    """Turn LaTeX into MathML, which browsers draw without any script or font download."""

    def to_mathml(formula):
        tag, latex = formula[1], html.unescape(formula[2])
        latex = re.sub(r"\\arg(?![a-z])", r"\\operatorname{arg}", latex)  # latex2mathml lacks it
        mathml = convert(latex, display="block" if tag == "div" else "inline")
        return f'<{tag} class="arithmatex">{mathml}</{tag}>'

    return FORMULA.sub(to_mathml, content)
