"""Tables as Markdown and as LaTeX."""

import re
from collections.abc import Sequence

from paper_figures.findings import Table

Grid = Sequence[Sequence[str]]
_LATEX = str.maketrans(
    {symbol: "\\" + symbol for symbol in "&%$#_{}"}
    | {symbol: f"${symbol}$" for symbol in "<>|"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "±": r"$\pm$"}
)


def grid(table: Table) -> list[list[str]]:
    """Return the heading and the rows. Each published column follows our own."""
    cells = table.cells.fillna("")
    columns = [[str(cells.index.name), *map(str, cells.index)]]
    for number, name in enumerate(cells.columns):
        columns.append([str(name), *cells[name]])
        theirs = [table.published[r][number] if r in table.published else "" for r in cells.index]
        if any(theirs):
            columns.append([f"{name} (published)", *theirs])
    return [list(row) for row in zip(*columns, strict=True)]


def escape(text: str) -> str:
    """Keep Markdown from reading text as markup."""
    return re.sub(r"([\\`*_|\[\]$])", r"\\\1", " ".join(text.split())).replace("<", "&lt;")


def markdown_grid(rows: Grid) -> str:
    heading, *body = ("| " + " | ".join(map(escape, row)) + " |" for row in rows)
    return "\n".join([heading, "|---" * len(rows[0]) + "|", *body])


def markdown(table: Table) -> str:
    parts = [f"**{escape(table.title)}**", markdown_grid(grid(table)), escape(table.protocol)]
    if table.differences:
        bullets = "\n".join(f"- {escape(each)}" for each in table.differences)
        parts += ["Differences from the paper:", bullets]
    return "\n\n".join(parts) + "\n"


def latex(table: Table) -> str:
    heading, *body = ([cell.translate(_LATEX) for cell in row] for row in grid(table))
    # Two-line headings keep a table with published columns within the page.
    heading = [re.sub(r"(.*) (\(published\))", r"\\shortstack{\1\\\\\2}", h) for h in heading]
    notes = [table.protocol]
    if table.differences:
        notes += ["Differences from the paper:", *table.differences]
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table*}",
        rf"\caption{{{table.title.translate(_LATEX)}}}",
        r"\begin{center}\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\begin{{tabular}}{{l{'r' * (len(heading) - 1)}}}",
        r"\toprule",
        " & ".join(heading) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in body),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{center}",
        rf"{{\footnotesize {' '.join(notes).translate(_LATEX)}\par}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
