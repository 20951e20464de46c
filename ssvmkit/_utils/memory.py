"""How much memory this process can still take."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import psutil

MEMBERSHIP = Path("/proc/self/cgroup")
CONTROL_GROUPS = Path("/sys/fs/cgroup")
# The file with a group's limit, and the kinds of use that cannot give way, as cached files can.
_VERSION_1 = "memory.limit_in_bytes", ("total_rss", "total_shmem")
_VERSION_2 = "memory.max", ("anon", "shmem")


def free_memory() -> int:
    """Return the machine's free bytes, or fewer under a container's, job's or shell's limit."""
    rooms = [psutil.virtual_memory().available, *_room_in_groups(), *_room_in_process()]
    return max(0, min(rooms))


def _room_in_groups() -> Iterator[int]:
    for group, (limit_file, kinds) in _control_groups():
        with contextlib.suppress(OSError, ValueError):  # no such file, or the limit is "max"
            limit = int((group / limit_file).read_text())
            usage = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
            yield limit - sum(int(usage.get(kind, 0)) for kind in kinds)


def _control_groups() -> Iterator[tuple[Path, tuple[str, tuple[str, str]]]]:
    """Yield the folders of our Linux control groups and of those around them, with the version.

    A container may see its own group as the root, which is therefore always among them.
    """
    with contextlib.suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "memory" in controllers.split(","):
                own, version = Path(path.lstrip("/")), _VERSION_1 if controllers else _VERSION_2
                for group in (own, *own.parents):
                    yield CONTROL_GROUPS / controllers / group, version


def _room_in_process() -> Iterator[int]:
    """Yield what `ulimit -v` and `ulimit -d` leave, on the systems that enforce them."""
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        used = process.memory_info()
        for kind, n_bytes in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                yield limit - n_bytes
