"""Writing an experiment's folder, and the index page that gathers them all."""

import dataclasses
import json
from pathlib import Path

import matplotlib
import pandas as pd

from paper_figures import provenance, style, tables
from paper_figures.experiments import NAMES, experiment
from paper_figures.findings import SIGNIFICANCE, Claim, Picture, Table
from paper_figures.lab import Row, write_text
from paper_figures.tables import escape

INDEX, RESULTS, PAGE = "index.md", "results.json", "README.md"
INTRODUCTION = f"""\
# The papers' tables and figures

- Yu and Joachims, "Learning Structural SVMs with Latent Variables", ICML 2009.
- Ciliberto, Rudi and Rosasco, "A Consistent Regularization Approach for Structured Prediction",
  NIPS 2016.

A column marked "published" is copied from the paper. All else is computed, the verdicts too. A
comparison **holds** or **does not hold** when a two-sided paired t-test gives p < {SIGNIFICANCE},
and is **not confirmed** otherwise. Folds and runs share data, so p is only a guide.
"""


def write_experiment(record: Row, folder: Path) -> None:
    """Write the raw results, then the tables, the figures and a page that shows them."""
    folder.mkdir(parents=True, exist_ok=True)
    write_text(folder / RESULTS, json.dumps(record, indent=1) + "\n")
    module, mark = experiment(record["experiment"]), _mark(record)
    results = {label: pd.DataFrame(rows) for label, rows in record["trials"].items()}
    parts = [f"## {escape(mark + module.TITLE)}", *_data_notes(record)]
    with matplotlib.rc_context(style.SETTINGS):
        report = module.report(results)
        parts += [_write_table(t, name, folder, record) for name, t in report.tables.items()]
        parts.append(_claims(report.claims, record))
        parts += [_write_picture(p, name, folder, mark) for name, p in report.pictures.items()]
    parts.append(_footer(record))
    write_text(folder / PAGE, "\n\n".join(parts) + "\n")


def write_index(out: Path) -> None:
    """Gather every experiment in the folder, also those of earlier commands."""
    parts = [INTRODUCTION]
    for name in NAMES:
        if not ((out / name / PAGE).is_file() and (out / name / RESULTS).is_file()):
            continue
        heading, body = (out / name / PAGE).read_text(encoding="utf-8").split("\n", 1)
        record = json.loads((out / name / RESULTS).read_text(encoding="utf-8"))
        if record["source_digest"] != provenance.source_digest(name):
            heading += f"\n\n**The code has changed since these results: run `{name}` again.**"
        parts.append(f"{heading}\n{body.replace('](./', f'](./{name}/')}")
    write_text(out / INDEX, "\n".join(parts))


def _has_stand_in(record: Row) -> bool:
    return any("stand_in" in source for source in record["data"])


def _mark(record: Row) -> str:
    """Return what every title begins with, if this is not the full run on the real data."""
    marks = ["STAND-IN DATA"] * _has_stand_in(record) + ["QUICK RUN"] * record["quick"]
    return ", ".join(marks) + ": " if marks else ""


def _data_notes(record: Row) -> list[str]:
    notes = []
    for source in record["data"]:
        if "stand_in" in source:
            notes += [
                f"**{escape(source['name'])} is missing. In its place: "
                f"{escape(source['stand_in'])}.** Put the files as follows, and run again.",
                "\n".join(f"    {line}" for line in source["missing"].splitlines()),
            ]
        else:
            notes.append(escape(f"Data: {source['name']}. {source['credit']}"))
    return notes


def _write_table(table: Table, name: str, folder: Path, record: Row) -> str:
    table = dataclasses.replace(table, title=_mark(record) + table.title)
    if _has_stand_in(record):
        table.published, table.differences = {}, ["A stand-in replaces missing data."]
    if record["quick"]:
        table.differences = ["A quick run: small samples, and little tuning.", *table.differences]
    write_text(folder / f"{name}.md", text := tables.markdown(table))
    write_text(folder / f"{name}.tex", tables.latex(table))
    return f"{text}\n[Markdown](./{name}.md), [LaTeX](./{name}.tex)"


def _write_picture(picture: Picture, name: str, folder: Path, mark: str) -> str:
    title = mark + picture.title
    picture.figure.suptitle(title, parse_math=False, wrap=True)
    picture.figure.savefig(folder / f"{name}.png")
    picture.figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
    return f"![{escape(title)}](./{name}.png)\n\n{escape(picture.caption)} [PDF](./{name}.pdf)"


def _claims(claims: list[Claim], record: Row) -> str:
    text = tables.markdown_grid([["The paper's claim", "Here", "Evidence"], *claims])
    if _mark(record):
        return f"Only the full run on the real data tests the paper's claims.\n\n{text}"
    return text


def _footer(record: Row) -> str:
    rows = [row for rows in record["trials"].values() for row in rows]
    seconds = sum(row["cpu_seconds"] for row in rows)
    warned = sum(bool(row["warnings"]) for row in rows)
    return f"[Raw results](./{RESULTS}): {len(rows)} trials, {seconds:.0f} s of CPU." + (
        f" {warned} of them gave warnings, which are listed there." if warned else ""
    )
