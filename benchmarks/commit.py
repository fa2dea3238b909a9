"""Checking the rules and committing one booking, with 100,000 in the ledger, taking turns with NEMO."""

import argparse
import json
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial

from benchmarks import history, peers
from benchmarks.measuring import CACHE, Stopwatch, median_ms
from bot.chat.sending.mail import announce
from bot.service.service import transact
from ledger.audit.signing import SigningKey
from ledger.booking.requests.card import Booked
from ledger.core.values import stamp
from tests.support.ledgers import DATABASES, PI, answering

_LEDGER, _WHOLE, _NEMO = "LabQuorum: check and commit", "LabQuorum: with its posts queued", "NEMO: check and save"


@contextmanager
def nemo_with(bookings):
    """Yields a function that makes one booking. NEMO reads the real clock, so its history ends near today."""
    kept = CACHE / f"nemo-{bookings}-{datetime.now(UTC).date()}.db"
    shift = datetime.now(UTC).date() - history.TODAY + timedelta(days=1)

    def row(instrument, name, slot):
        return [instrument, name, stamp(slot.start + shift), stamp(slot.end + shift)]

    def start(path):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = subprocess.Popen([*peers.command(peers.NEMO, "nemo_bookings.py"), path], cwd=folder, **pipes)
        print(json.dumps([row(*history.booking(number)) for number in range(bookings)]), file=process.stdin, flush=True)
        assert int(process.stdout.readline()) == bookings
        return process

    def book(*what):
        print(json.dumps([row(*what)]), file=nemo.stdin, flush=True)
        return map(float, nemo.stdout.readline().split())

    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        if not kept.exists():
            start(f"{folder}/new.db").communicate()
            shutil.move(f"{folder}/new.db", kept)
        with start(shutil.copy(kept, folder)) as nemo:
            yield book


def measure(story, nemo_books, rounds):
    watch, key = Stopwatch(), SigningKey.generate()
    for number in range(rounds):
        instrument, name, slot = wanted = history.free_slot(number)
        click = story.click(story.card_for(story.pending(name, instrument, slot)))
        if number % 2:
            with watch(_LEDGER), story.ledger.write() as tx:
                result = answering(click, PI)(tx)
        else:
            with watch(_WHOLE), story.ledger.write() as tx:
                result = transact(tx, answering(click, PI), partial(announce, key))
        assert isinstance(result, Booked), result
        watch.add(_NEMO, *nemo_books(*wanted))
    return watch


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.commit", description=__doc__)
    parser.add_argument("--database", choices=DATABASES, default="sqlite", help="ours; NEMO's is always SQLite")
    parser.add_argument("--bookings", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=200)
    options = parser.parse_args()
    with history.story_with(options.bookings, options.database) as story, nemo_with(options.bookings) as nemo_books:
        watch = measure(story, nemo_books, options.rounds)
    print(f"{options.bookings} bookings on {options.database}; medians".ljust(60))
    for name in (_NEMO, _LEDGER, _WHOLE):
        cpu, wall = median_ms(watch.cpu[name]), median_ms(watch.wall[name])
        less = f"{median_ms(watch.cpu[_NEMO]) / cpu:.1f} times less CPU" if name != _NEMO else ""
        print(f"{name:34} {cpu:7.2f} ms CPU {wall:7.2f} ms wall  {less}")


if __name__ == "__main__":
    main()
