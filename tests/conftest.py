import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("MPLBACKEND", "Agg")
os.environ["SSVMKIT_OFFLINE"] = "1"
if "PYTEST_XDIST_WORKER" in os.environ:
    # The workers already fill the cores. Tests of threading pass n_jobs themselves.
    os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    """Return a function that finds a real data set's folder, or skips the test."""

    def find(name):
        root = os.environ.get("SSVMKIT_DATA")
        if not root or not Path(root, name).is_dir():
            pytest.skip(f"SSVMKIT_DATA has no {name}")
        return Path(root, name)

    return find
