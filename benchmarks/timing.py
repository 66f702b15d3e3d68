"""Stopwatches for calls and for commands."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

# A child's peak memory starts from its parent's, so a small go-between starts the command and reports on it.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - started, peak / 1e9)
"""


def seconds(work: Callable[..., object], *arguments: object) -> float:
    """How long one call takes."""
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def command(*words: object, **options: object) -> dict[str, float]:
    """Run ``biovnn`` from a cold start, and give its seconds and its peak gigabytes."""
    flags = [part for name, value in options.items() for part in (f"--{name.replace('_', '-')}", value)]
    line = [sys.executable, "-c", MEASURE, Path(sys.executable).with_name("biovnn"), *words, *flags]
    result = subprocess.run(list(map(str, line)), capture_output=True, text=True, check=False)
    if result.returncode:
        raise RuntimeError(result.stderr)
    return dict(zip(["seconds", "gigabytes"], map(float, result.stdout.split()), strict=True))
