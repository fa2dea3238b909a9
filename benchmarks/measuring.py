"""What the benchmarks share: timing, percentiles and a cache."""

import os
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "labquorum-benchmarks"


def percentile(values, share):
    ordered = sorted(values)
    return ordered[min(len(ordered) - 1, int(share * len(ordered)))]


def median_ms(seconds):
    return 1000 * percentile(seconds, 0.5)


class Stopwatch:
    """CPU and wall seconds, by name."""

    def __init__(self):
        self.cpu, self.wall = defaultdict(list), defaultdict(list)

    @contextmanager
    def __call__(self, name):
        cpu, wall = time.process_time(), time.perf_counter()
        yield
        self.add(name, time.process_time() - cpu, time.perf_counter() - wall)

    def add(self, name, cpu, wall):
        self.cpu[name].append(cpu)
        self.wall[name].append(wall)


async def timed(awaitable):
    """The seconds that it took, and what it gave."""
    began = time.perf_counter()
    result = await awaitable
    return time.perf_counter() - began, result
