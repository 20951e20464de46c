"""Turn each solution into the student's copy."""

import hashlib
import re
import shutil
from pathlib import Path

import jupytext
import nbformat
from nbformat import NotebookNode

HERE = Path(__file__).resolve().parent
SOLUTIONS = sorted(HERE.glob("[0-9][0-9]_*.py"))
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}

_MARKER = re.compile(r"#\s*(BEGIN|END)\s*SOLUTION", re.IGNORECASE)
BLANK = re.compile(r"^( *)# BEGIN SOLUTION\n.*?^ *# END SOLUTION$", re.MULTILINE | re.DOTALL)
PLACEHOLDER = r"\1raise NotImplementedError  # replace this line with your code"


def solution_copy(script: Path) -> NotebookNode:
    notebook = jupytext.read(script, fmt="py:percent")
    notebook.metadata = {"kernelspec": KERNEL}
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"  # random ones would make every run's files differ
        # A mistyped marker would hand the solution to the students.
        if len(_MARKER.findall(cell.source)) != 2 * len(BLANK.findall(cell.source)):
            raise ValueError(
                f"{script.name}, cell {number + 1}: each line '# BEGIN SOLUTION' needs its own "
                "line '# END SOLUTION', spelt exactly so"
            )
    return notebook


def student_copy(script: Path) -> NotebookNode:
    notebook = solution_copy(script)
    for cell in notebook.cells:
        is_answer = "answer" in cell.metadata.get("tags", [])
        cell.source = "*Your answer:*" if is_answer else BLANK.sub(PLACEHOLDER, cell.source)
    return notebook


def write_copies(folder: Path, solutions: bool = False) -> list[tuple[Path, bool]]:
    """Return each notebook's path, and whether it was written: an edited one is left alone."""
    notebooks = {folder / f"{script.stem}.ipynb": student_copy(script) for script in SOLUTIONS}
    if solutions:
        notebooks |= {folder / f"{s.stem}_solution.ipynb": solution_copy(s) for s in SOLUTIONS}
    if folder.resolve() != HERE:
        junk = shutil.ignore_patterns("__pycache__")
        shutil.copytree(HERE / "checks", folder / "checks", ignore=junk, dirs_exist_ok=True)
    return [(path, _write(notebook, path)) for path, notebook in notebooks.items()]


def _write(notebook: NotebookNode, path: Path) -> bool:
    if path.exists() and _was_edited(path):
        return False
    notebook.metadata["generated_digest"] = _digest(notebook)
    nbformat.write(notebook, path)
    return True


def _was_edited(path: Path) -> bool:
    try:
        notebook = nbformat.read(path, as_version=4)
    except (ValueError, nbformat.ValidationError):  # damaged, but perhaps still worth mending
        return True
    return notebook.metadata.get("generated_digest") != _digest(notebook)


def _digest(notebook: NotebookNode) -> str:
    return hashlib.sha256("\0".join(cell.source for cell in notebook.cells).encode()).hexdigest()
