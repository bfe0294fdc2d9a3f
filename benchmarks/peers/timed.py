"""Runs a command, and prints its wall seconds and the CPU seconds of all its descendants. Linux only."""

import ctypes
import os
import resource
import subprocess
import sys
import time
from contextlib import suppress

PR_SET_CHILD_SUBREAPER = 36


def main(command: list[str]) -> None:
    # A process that outlives its parent becomes our child, so its CPU time counts too.
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        sys.exit("Cannot adopt the command's orphans, so their CPU time would be missed.")
    start = time.perf_counter()
    subprocess.run(command, stdout=sys.stderr, check=True)
    wall = time.perf_counter() - start
    with suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(wall, usage.ru_utime + usage.ru_stime)


if __name__ == "__main__":
    main(sys.argv[1:])
