import json
import shutil

import numpy as np
import pytest

from paper_figures import provenance
from paper_figures.lab import Lab

calls = []
failing = set()


def total(values, seed):
    if seed in failing:
        raise KeyboardInterrupt
    calls.append(seed)
    return {"total": values.sum() + seed}


def totals(store, values=(1, 2), seeds=(0, 1, 2)):
    calls.clear()
    lab = Lab("robust", store, quick=True)
    lab.run("totals", total, np.array(values), seed=seeds)
    return [row["total"] for row in lab.record()["trials"]["totals"]]


def test_an_interrupted_run_goes_on(tmp_path):
    failing.add(2)
    with pytest.raises(KeyboardInterrupt):
        totals(tmp_path)
    failing.clear()
    assert (totals(tmp_path), calls) == ([3, 4, 5], [2])
    assert (totals(tmp_path), calls) == ([3, 4, 5], [])


def test_other_data_or_settings_are_run_again(tmp_path):
    totals(tmp_path)
    assert (totals(tmp_path, values=(1, 3)), calls) == ([4, 5, 6], [0, 1, 2])
    assert (totals(tmp_path, seeds=(7, 1)), calls) == ([10, 4], [7])


@pytest.mark.parametrize("part", ["source_digest", "kernel_digest", "versions"])
def test_other_code_is_run_again(tmp_path, monkeypatch, part):
    totals(tmp_path)
    monkeypatch.setattr(provenance, part, lambda *_: "changed")
    assert (totals(tmp_path), calls) == ([3, 4, 5], [0, 1, 2])


def test_the_digests_follow_the_files(tmp_path, monkeypatch):
    kernel = next(provenance.TOOLKIT.rglob("runtime/parallel.*.[sp][oy]*"))
    shutil.copy(kernel, tmp_path)
    (tmp_path / "module.py").write_text("x = 1")
    monkeypatch.setattr(provenance, "TOOLKIT", tmp_path)

    def digests():
        return provenance.source_digest.__wrapped__(
            "robust"
        ), provenance.kernel_digest.__wrapped__()

    before = digests()
    (tmp_path / "module.py").write_text("x = 2")
    (tmp_path / kernel.name).write_bytes(b"rebuilt")
    assert all(old != new for old, new in zip(before, digests(), strict=True))


def test_a_damaged_result_is_run_again(tmp_path):
    totals(tmp_path)
    damaged = next(tmp_path.glob("*.json"))
    seed = json.loads(damaged.read_text())["seed"]
    damaged.write_text('{"tot')
    assert (totals(tmp_path), calls) == ([3, 4, 5], [seed])


def test_a_worker_with_other_code_is_refused(tmp_path, monkeypatch):
    digests = iter(["the driver's", "a worker's"])
    monkeypatch.setattr(provenance, "source_digest", lambda name: next(digests))
    with pytest.raises(RuntimeError, match="other code than the driver"):
        totals(tmp_path)
