"""Timing, memory sampling and table printing for the benchmarks."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

VSMDB = [sys.executable, "-m", "vsmdb"]
MB = 10**6


class Usage(NamedTuple):
    seconds: float
    private_mb: float  # peak RssAnon
    resident_mb: float  # peak RSS, which counts mapped files
    scratch_mb: float  # peak disk use beyond what was there at the end

    def __str__(self) -> str:
        return f"{self.private_mb:,.0f} MB (RSS {self.resident_mb:,.0f}, scratch disk {self.scratch_mb:,.0f})"


def benchmark_arguments(description: str | None, jobs: str, *path_options: str) -> argparse.Namespace:
    """The folders `shared` and `work`, which is made, and the list of jobs `only`. Paths are absolute."""

    def absolute(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=description)
    for name in ("shared", "work", *path_options):
        parser.add_argument(name, type=absolute)
    parser.add_argument("--only", default=jobs, type=lambda text: text.split(","))
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    return arguments


def timed(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def median_seconds(work: Callable[[Any], Any], inputs: Iterable[Any]) -> float:
    return statistics.median(timed(lambda item=item: work(item)) for item in inputs)


def mean_seconds(work: Callable[[Any], Any], inputs: Sequence[Any]) -> float:
    return timed(lambda: [work(item) for item in inputs]) / len(inputs)


def run(*command: object, **streams: Any) -> float:
    """The seconds that a whole process takes."""
    return timed(
        lambda: subprocess.run(list(map(str, command)), check=True, **{"stdout": subprocess.DEVNULL} | streams)
    )


def watch(disk: Path, *command: object) -> Usage:
    """Run a process, sampling its memory and the use of `disk` every 10 ms. Linux only."""
    started, peaks, least_free = time.perf_counter(), {"RssAnon": 0, "VmHWM": 0}, _free_bytes(disk)
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(OSError):
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                if (name := line.partition(":")[0]) in peaks:
                    peaks[name] = max(peaks[name], int(line.split()[1]) * 1024)
        least_free = min(least_free, _free_bytes(disk))
        time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    seconds = time.perf_counter() - started
    return Usage(seconds, peaks["RssAnon"] / MB, peaks["VmHWM"] / MB, max(_free_bytes(disk) - least_free, 0) / MB)


def shown(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def print_header(*columns: str) -> None:
    print()
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_race(job: str, ours: float, peer: str, theirs: float) -> None:
    print_row(job, shown(ours), peer, shown(theirs), f"{theirs / ours:.1f}")


def _free_bytes(path: Path) -> int:
    status = os.statvfs(path)
    return status.f_bfree * status.f_frsize
