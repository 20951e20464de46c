"""A real SIGINT ends a long compiled call.

Work is counted in the child's processor time, so a busy machine makes no difference.
"""

import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.bad_input.long_jobs import JOBS

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")

# A build with AddressSanitizer is several times slower.
WORK_BEFORE, WORK_AFTER = 0.15, 5.0 if "ASAN_OPTIONS" in os.environ else 1.0


class Child:
    def __init__(self):
        self.process = psutil.Popen(
            [sys.executable, "-m", "tests.bad_input.long_jobs"],
            cwd=Path(__file__).parents[2],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )

    def answer(self, most_work):
        """Return the child's next line, or None once it has worked this long without one."""
        limit = sum(self.process.cpu_times()[:2]) + most_work
        while sum(self.process.cpu_times()[:2]) < limit:
            if select.select([self.process.stdout], [], [], 0.01)[0]:
                return self.process.stdout.readline().decode().strip()
        return None

    def end(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture(scope="module")
def idle():
    """Children that have answered, and can take the next job without importing again."""
    children = []
    yield children
    for child in children:
        child.end()


@pytest.mark.parametrize("job", JOBS)
def test_ctrl_c_is_answered_within_a_second(idle, job):
    child = idle.pop() if idle else Child()
    try:
        child.process.stdin.write(f"{job}\n".encode())
        assert child.answer(60) == "started"
        assert child.answer(WORK_BEFORE) is None
        child.process.send_signal(signal.SIGINT)
        assert child.answer(WORK_AFTER) == "interrupted"
    except BaseException:
        child.end()
        raise
    idle.append(child)
