"""The time and the peak memory of one corrpipe command. Linux only."""

import re
import subprocess
import sys
import time
from collections.abc import Sequence

from benchmarks.harness import Row

#: The headings of what `command` returns.
USAGE = {"seconds": "Seconds", "peak GB": "Peak memory, GB"}
# The process reports its own high-water mark, since getrusage would count what its parent held at the fork.
_PROGRAM = """
import atexit
atexit.register(lambda: print(open("/proc/self/status").read()))
from corrpipe.cli import main
main()
"""


def command(arguments: Sequence[str], folder: str) -> Row:
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _PROGRAM, *arguments], cwd=folder, capture_output=True, text=True
    )
    seconds = time.perf_counter() - start
    if done.returncode:
        raise SystemExit(done.stderr)
    return {"seconds": seconds, "peak GB": int(re.findall(r"VmHWM:\s*(\d+)", done.stdout)[0]) * 1024 / 1e9}
