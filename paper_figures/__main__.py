"""python -m paper_figures [NAME ...] [--quick] [--data DIR] [--out DIR] [--jobs N]"""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from joblib import parallel_config

from paper_figures import pages
from paper_figures.experiments import NAMES, experiment
from paper_figures.lab import Lab


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m paper_figures",
        description="Regenerate the papers' tables and figures. An interrupted run resumes.",
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"{', '.join(NAMES)}; by default, all")
    add("--quick", action="store_true", help="small samples and few repetitions")
    add("--data", type=Path, metavar="DIR", help="a folder of data sets, searched first")
    add("--out", type=Path, metavar="DIR", help="default: output/figures, or output/figures-quick")
    add("--jobs", type=int, default=-1, metavar="N", help="trials at once; default: one a core")
    add("--scheduler", metavar="ADDRESS", help="run the trials on this Dask cluster")
    add("--redraw", action="store_true", help="only remake tables and figures from saved results")
    options = parser.parse_intermixed_args(arguments)
    options.names = list(dict.fromkeys(options.names)) or NAMES
    options.out = options.out or Path("output", "figures-quick" if options.quick else "figures")
    for name in options.names:
        if name not in NAMES:
            parser.error(f"there is no experiment {name!r}: choose from {', '.join(NAMES)}")
        if options.redraw and not (options.out / name / pages.RESULTS).is_file():
            parser.error(f"--redraw needs {options.out / name / pages.RESULTS}: run {name} first")
    if options.jobs == 0:
        parser.error("--jobs must not be 0")
    if options.data and not options.data.is_dir():
        parser.error(f"--data must be a folder, got {options.data}")
    if options.out.exists() and not options.out.is_dir():
        parser.error(f"--out must be a folder, got the file {options.out}")
    return options


@contextmanager
def workers(jobs: int, scheduler: str | None) -> Iterator[None]:
    """Make joblib use this machine's cores, or a Dask cluster's."""
    if scheduler is None:
        with parallel_config(n_jobs=jobs):
            yield
        return
    try:
        from distributed import Client

        client = Client(scheduler)
    except ImportError:
        sys.exit("--scheduler needs Dask: install ssvmkit[dask]")
    except (OSError, ValueError) as error:
        sys.exit(f"cannot use the Dask scheduler at {scheduler}: {error}")
    with client, parallel_config(backend="dask", n_jobs=jobs):
        yield


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse(arguments)
    with workers(options.jobs, options.scheduler):
        for name in options.names:
            folder = options.out / name
            if options.redraw:
                record = json.loads((folder / pages.RESULTS).read_text(encoding="utf-8"))
            else:
                lab = Lab(name, options.out / ".trials", options.quick, options.data)
                experiment(name).measure(lab)
                record = lab.record()
            pages.write_experiment(record, folder)
            pages.write_index(options.out)
    print(f"Wrote {options.out / pages.INDEX}")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from the finished trials.", file=sys.stderr)
        sys.exit(130)
