"""Checking the rules and committing one booking, with 100,000 in the ledger, taking turns with NEMO."""

import argparse
from datetime import UTC, datetime, timedelta
from functools import partial

from benchmarks import history
from benchmarks.measuring import Stopwatch, median_ms
from benchmarks.peers.nemo import nemo_with
from bot.chat.sending.mail import announce
from bot.service.service import transact
from ledger.audit.signing import SigningKey
from ledger.booking.requests.card import Booked
from ledger.core.values import Slot, stamp
from tests.support.ledgers import DATABASES, PI, answering

_LEDGER, _WHOLE, _NEMO = "LabQuorum: check and commit", "LabQuorum: with its posts queued", "NEMO: check and save"


_SHIFT = datetime.now(UTC).date() - history.TODAY + timedelta(days=1)  # NEMO reads the real clock.


def _for_nemo(instrument, name, slot):
    return instrument, name, Slot(slot.start + _SHIFT, slot.end + _SHIFT)


def measure(story, nemo, rounds):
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
        theirs = _for_nemo(*wanted)[2]
        watch.add(_NEMO, *nemo("book", instrument, name, stamp(theirs.start), stamp(theirs.end)))
    return watch


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.commit", description=__doc__)
    parser.add_argument("--database", choices=DATABASES, default="sqlite", help="ours; NEMO's is always SQLite")
    parser.add_argument("--bookings", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=200)
    options = parser.parse_args()

    def past():
        return (_for_nemo(*history.booking(number)) for number in range(options.bookings))

    with history.story_with(options.bookings, options.database) as story, nemo_with(options.bookings, past) as nemo:
        watch = measure(story, nemo, options.rounds)
    print(f"{options.bookings} bookings on {options.database}; medians".ljust(60))
    for name in (_NEMO, _LEDGER, _WHOLE):
        cpu, wall = median_ms(watch.cpu[name]), median_ms(watch.wall[name])
        less = f"{median_ms(watch.cpu[_NEMO]) / cpu:.1f} times less CPU" if name != _NEMO else ""
        print(f"{name:34} {cpu:7.2f} ms CPU {wall:7.2f} ms wall  {less}")


if __name__ == "__main__":
    main()
