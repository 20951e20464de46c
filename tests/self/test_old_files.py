"""What version 1 files hold that the released samples in tests/saving do not show."""

import json
import zipfile

import numpy as np
from numpy.testing import assert_array_equal

from ssvmkit import SELF, load, save
from ssvmkit.losses import CostMatrix


def test_a_cost_matrix_whose_labels_were_guessed_keeps_them(tmp_path):
    X, costs = np.arange(20.0)[:, None], [[0, 1, 7], [2, 0, 3], [5, 0.5, 0]]
    model = SELF(CostMatrix(costs, [0, 1, 2]), gamma=0.01, lam=0.01).fit(X, [0] * 10 + [2] * 10)
    save(model, tmp_path / "new.ssvm")
    with zipfile.ZipFile(tmp_path / "new.ssvm") as new:
        members = {name: new.read(name) for name in new.namelist()}
    document = json.loads(members["ssvmkit.json"])
    fitted = document["model"]["fitted"]
    fitted["decoder"]["loss"]["parameters"]["labels"] = None
    del fitted["scaling"], fitted["regression"]["centre"], document["model"]["parameters"]["scale"]

    document["version"] = 1
    with zipfile.ZipFile(tmp_path / "old.ssvm", "w") as old:
        for name, data in (members | {"ssvmkit.json": json.dumps(document)}).items():
            old.writestr(name, data)
    loaded = load(tmp_path / "old.ssvm")
    assert loaded.scale is False
    assert set(loaded.predict(X)) == {0, 1, 2}
    assert_array_equal(loaded.predict(X), model.predict(X))
