"""How much memory this process can still take."""

import contextlib
from pathlib import Path

import psutil

MEMBERSHIP = Path("/proc/self/cgroup")
CONTROL_GROUPS = Path("/sys/fs/cgroup")


def free_memory() -> int:
    """Return the machine's free bytes, or fewer inside a container or batch job with a limit."""
    free = psutil.virtual_memory().available
    for group in _control_groups():
        with contextlib.suppress(OSError, ValueError):  # no such file, or the limit is "max"
            limit = int((group / "memory.max").read_text())
            usage = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
            free = min(free, max(0, limit - int(usage["anon"])))  # cached files would give way
    return free


def _control_groups() -> list[Path]:
    """Return the folders of our Linux control group (version 2) and of those around it."""
    with contextlib.suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            if line.startswith("0::/"):
                own = Path(line.removeprefix("0::/"))
                return [CONTROL_GROUPS / group for group in (own, *own.parents)]
    return []
