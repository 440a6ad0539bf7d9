"""The CPU time and peak memory of one run of `weft`, which other load barely changes."""

import os
import subprocess
import sys
from typing import NamedTuple

# The full forms of the reliability tests. With `pytest -s` they print their figures.
LONG = os.environ.get("WEFT_TEST_LONG") == "1"

# A child starts with its parent's peak memory, so the parent must be small.
LAUNCHER = """
import os, resource, sys
if cap := int(sys.argv[1]):
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


class Usage(NamedTuple):
    status: int
    seconds: float
    mebibytes: float
    stderr: str


def measure(weft, *args, cap=0):
    """`cap` bounds the address space, in bytes."""
    command = [weft.program, *args, "--device", "cpu", "--threads", 1]
    launch = [sys.executable, "-SI", "-c", LAUNCHER, *map(str, [cap, *command])]
    result = subprocess.run(launch, env=weft.env, capture_output=True, text=True, check=True)
    status, seconds, mebibytes = result.stdout.split()
    return Usage(int(status), float(seconds), float(mebibytes), result.stderr)


def process_seconds(pid):
    """The CPU time that a live process has used."""
    with open(f"/proc/{pid}/stat") as stat:
        fields = stat.read().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def process_status(pid, field):
    """A number from /proc/PID/status, where sizes are in KiB."""
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(f"{field}:"))
