"""What the comparisons in load/ and play/ share. They need Linux."""

import ctypes
import subprocess
import time
from pathlib import Path

# The servers and the other clients are built and installed here.
TOOLS = Path(__file__).resolve().parent.parent / "target/bench-tools"


def node_modules(*packages: str) -> str:
    """Installs packages, each given as NAME@VERSION, and returns the value for NODE_PATH."""
    modules = TOOLS / "node_modules"
    if not all((modules / package.split("@")[0]).exists() for package in packages):
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", TOOLS, *packages], check=True)
    return str(modules)


def sample(pid: int) -> tuple[float, int]:
    """A process's CPU seconds so far, and its peak resident size in KB."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return time.clock_gettime(clock.value), int(status["VmHWM"].split()[0])


def conclude(short: list[str]) -> int:
    """Prints the rows that miss their goals, and returns the exit code."""
    print("short of goal: " + ", ".join(short) if short else "every row meets its goal")
    return 1 if short else 0
