"""NEMO in a process of its own, with a history that is kept for the day's other runs."""

import json
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from datetime import UTC, datetime

from benchmarks import peers
from benchmarks.measuring import CACHE
from ledger.core.values import stamp


@contextmanager
def nemo_with(name, bookings):
    """Yields a function that makes one of the calls in `nemo_calls.py`, and returns its CPU and wall seconds."""
    kept = CACHE / f"nemo-{name}-{datetime.now(UTC).date()}.db"

    def start(path):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = subprocess.Popen([*peers.command(peers.NEMO, "nemo_calls.py"), path], cwd=folder, **pipes)
        rows = [[instrument, holder, stamp(slot.start), stamp(slot.end)] for instrument, holder, slot in bookings()]
        print(json.dumps(rows), file=process.stdin, flush=True)
        assert int(process.stdout.readline()) == len(rows)
        return process

    def call(*what):
        print(json.dumps(what), file=nemo.stdin, flush=True)
        return [float(each) for each in nemo.stdout.readline().split()]

    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        if not kept.exists():
            start(f"{folder}/new.db").communicate()
            shutil.move(f"{folder}/new.db", kept)
        with start(shutil.copy(kept, folder)) as nemo:
            yield call
