"""The notebooks that students get."""

import shutil
import subprocess
import sys

import nbformat
import pytest

from exercises.copies import BLANK, HERE, SOLUTIONS, student_copy, write_copies

RUN_ALL = """
import glob, json
for path in sorted(glob.glob("*.ipynb")):
    variables = {}
    try:
        for cell in json.load(open(path))["cells"]:
            if cell["cell_type"] == "code":
                exec("".join(cell["source"]), variables)
    except AssertionError as error:
        print("failed:", path, error)
"""


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course") / "week one"
    subprocess.run([sys.executable, "-m", "exercises", folder], cwd=HERE.parent, check=True)
    return folder


def test_blank_copies_run_from_their_folder_and_fail_their_checks(handout):
    result = subprocess.run(
        [sys.executable, "-c", RUN_ALL], cwd=handout, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    failures = [line for line in result.stdout.splitlines() if line.startswith("failed:")]
    assert len(failures) == 8
    assert all("has a blank" in line for line in failures)


@pytest.mark.parametrize("script", SOLUTIONS, ids=lambda script: script.stem)
def test_copy_is_valid_and_holds_no_solution(script, handout):
    notebook = nbformat.read(handout / f"{script.stem}.ipynb", as_version=4)
    nbformat.validate(notebook)
    text, solution = "\n".join(cell.source for cell in notebook.cells), script.read_text()
    for blank in BLANK.finditer(solution):
        assert "\n".join(blank[0].splitlines()[1:-1]) not in text
    assert text.count("*Your answer:*") == text.count("**Question.**") >= 2


def test_a_students_work_is_never_overwritten(handout, tmp_path):
    folder = shutil.copytree(handout, tmp_path / "copy")
    edited, damaged, *untouched = sorted(folder.glob("*.ipynb"))
    edited.write_text(work := edited.read_text().replace("raise NotImplementedError", "return 1"))
    damaged.write_text("{ cut off")
    written = dict(write_copies(folder, solutions=True))
    assert (edited.read_text(), damaged.read_text()) == (work, "{ cut off")
    assert [path for path in written if not written[path]] == [edited, damaged]
    assert all(path.read_bytes() == (handout / path.name).read_bytes() for path in untouched)
    assert "BEGIN SOLUTION" in (folder / f"{edited.stem}_solution.ipynb").read_text()


@pytest.mark.parametrize(
    "markers",
    [
        ("# BEGIN SOLUTION", ""),
        ("# begin solution", "# end solution"),
        ("#BEGIN SOLUTION", "# END SOLUTION"),
    ],
)
def test_a_mistyped_marker_is_refused(markers, tmp_path):
    (script := tmp_path / "09_new.py").write_text("# %%\n{}\nsecret = 1\n{}\n".format(*markers))
    with pytest.raises(ValueError, match=r"09_new\.py, cell 1"):
        student_copy(script)
