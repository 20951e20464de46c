"""Running an experiment's trials: in parallel, and each only once."""

import itertools
import json
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import joblib
from sklearn.utils import Bunch
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from paper_figures import provenance
from paper_figures.data import DataSet
from ssvmkit._utils.files import replacing
from ssvmkit.datasets import DataUnavailableError

Row = dict[str, Any]
Trial = Callable[..., Row]


class Lab:
    """Gives an experiment its data, runs its trials and keeps their results.

    Attributes:
        quick: Whether to use small samples and few repetitions.
    """

    def __init__(self, name: str, store: Path, quick: bool, data_home: Path | None = None) -> None:
        self.name, self.store, self.quick, self.data_home = name, store, quick, data_home
        self.sources: list[Row] = []
        self.trials: dict[str, list[Row]] = {}

    def load(self, data_set: DataSet) -> Bunch:
        """Return a public data set or, if it cannot be had, its stand-in."""
        source = {"name": data_set.name}
        try:
            data = data_set.fetch(data_home=self.data_home)
            source |= {"credit": data.credit, "terms": data.terms}
        except DataUnavailableError as error:
            print(f"{self.name}: using a stand-in for {data_set.name}. {error}", file=sys.stderr)
            data = data_set.make_stand_in()
            source |= {"stand_in": data_set.stand_in, "missing": str(error)}
        self.sources.append(source)
        return data

    def run(self, label: str, trial: Trial, *data: Any, **grid: Iterable[Any]) -> None:
        """Call `trial(*data, **settings)` for each combination of the settings in `grid`.

        A trial returns a dict of numbers, strings and arrays, and depends on its arguments alone.
        Its result is saved as it arrives, under a hash of those, the code and the versions.
        """
        source = provenance.source_digest(self.name)
        basis = joblib.hash(
            (source, provenance.kernel_digest(), provenance.versions(), trial.__name__, data)
        )
        combinations = (dict(zip(grid, v, strict=True)) for v in itertools.product(*grid.values()))
        settings = {joblib.hash((basis, each)): each for each in combinations}
        rows = {key: row for key in settings if (row := self._saved(key))}
        calls = [
            joblib.delayed(_attempt)(key, self.name, source, trial, each, *data)
            for key, each in settings.items()
            if key not in rows
        ]
        self.store.mkdir(parents=True, exist_ok=True)
        with tqdm(desc=f"{self.name}: {label}", total=len(settings), initial=len(rows)) as bar:
            for key, text in joblib.Parallel(return_as="generator_unordered", batch_size=1)(calls):
                write_text(self.store / f"{key}.json", text)
                rows[key] = json.loads(text)
                bar.update()
        self.trials[label] = [rows[key] for key in settings]

    def record(self) -> Row:
        """Return the raw results, with where they came from."""
        return {
            "experiment": self.name,
            "quick": self.quick,
            "data": self.sources,
            "versions": provenance.versions(),
            "source_digest": provenance.source_digest(self.name),
            "trials": self.trials,
        }

    def _saved(self, key: str) -> Row | None:
        try:
            return json.loads((self.store / f"{key}.json").read_text(encoding="utf-8"))
        except (FileNotFoundError, ValueError):  # not run yet, or damaged
            return None


def _attempt(
    key: str, name: str, source: str, trial: Trial, settings: Row, *data: Any
) -> tuple[str, str]:
    """Run a trial on a worker, on one thread, and return its row as JSON. It writes nothing."""
    if provenance.source_digest(name) != source:
        raise RuntimeError("a worker has other code than the driver: give them the same checkout")
    began = time.thread_time()
    with (
        threadpool_limits(1),
        joblib.parallel_config(backend="sequential"),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always", UserWarning)
        result = trial(*data, **settings)
    row = settings | result
    row["cpu_seconds"] = time.thread_time() - began
    row["warnings"] = [f"{each.category.__name__}: {each.message}" for each in caught]
    return key, json.dumps(row, allow_nan=False, default=lambda array: array.tolist())


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
