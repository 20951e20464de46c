"""Run the benchmarks and print a Markdown table."""

import argparse
import importlib
import math
import pkgutil
import re
import sys
import time
from collections.abc import Iterator

import joblib

import benchmarks
from benchmarks.harness import CASES, Case, Match, Skip, best_time, peak_bytes

COLUMNS = [
    "case", "size", "time, 1 thread", "all threads", "growth", "peak MB", "fastest peer",
    "its time", "ratio, 1 thread", "all threads", "target", "quality: ours / peer's",
]  # fmt: skip
# A peer this slow that starts no threads is run once, and that time stands for both columns.
SLOW_PEER_SECONDS = 3.0


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def peer_cells(match: Match, ours: list[float], result: object, cores: int) -> list[str]:
    peers = {}
    for name, run in match.peers.items():
        used = time.process_time()
        on_all, their_result = best_time(run, cores)
        serial = time.process_time() - used < 1.1 * on_all
        on_one = on_all if serial and on_all > SLOW_PEER_SECONDS else best_time(run, 1)[0]
        peers[name] = (on_one, min(on_one, on_all), their_result)
    cells, results = [""] * 5, [result]
    if peers:
        name = min(peers, key=lambda peer: peers[peer][1])
        ratios = [min(times[k] for times in peers.values()) / ours[k] for k in (0, 1)]
        target = f"{match.target:g}x" + ("" if ratios[1] >= match.target else " **missed**")
        cells = [name, duration(peers[name][1]), *(f"{r:,.1f}x" for r in ratios), target]
        results.append(peers[name][2])
    if match.quality is None:
        return [*cells, ""]
    figures = " / ".join(f"{match.quality(each):.6g}" for each in results)
    return [*cells, f"{match.quality_name} {figures}"]


def measure(case: Case, chosen: slice) -> Iterator[list[str]]:
    cores, previous = joblib.cpu_count(), None
    generated = not isinstance(case.sizes[0], str)
    for size in case.sizes[chosen] if generated else case.sizes:
        try:
            match = case.build(size)
            megabytes = peak_bytes(match.ours, cores) / 1e6  # this run also warms us up
            on_one, _ = best_time(match.ours, 1)
            on_all, result = best_time(match.ours, cores)
            against = peer_cells(match, [on_one, on_all], result, cores)
        except Skip as reason:
            print(f"skipped {case.name}, {size}: {reason}", file=sys.stderr)
            continue
        growth = ""
        if generated and previous and size == case.sizes[-1]:
            growth = f"{math.log(on_one / previous[1]) / math.log(size / previous[0]):.2f}"
        previous = size, on_one
        label = f"{size:,}" if generated else str(size)
        times = [duration(on_one), duration(on_all)]
        yield [case.name, label, *times, growth, f"{megabytes:,.1f}", *against]


def main() -> None:
    modules = [m.name for m in pkgutil.iter_modules(benchmarks.__path__) if "bench_" in m.name]
    groups = [name.removeprefix("bench_") for name in modules]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(groups)}")
    parser.add_argument("-k", default="", metavar="REGEX", help="only cases whose name matches")
    parser.add_argument("--quick", action="store_true", help="leave out the largest inputs")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(groups):
        parser.error(f"no such group: {', '.join(sorted(unknown))}")
    for group in options.groups or groups:
        importlib.import_module(f"benchmarks.bench_{group}")
    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    for case in CASES:
        if re.search(options.k, case.name):
            for row in measure(case, slice(-1 if options.quick else None)):
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
