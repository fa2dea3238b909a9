"""Everyday calls with 100,000 bookings in the ledger, taking turns with the same calls with 1,000.

Each goes through the write path, so its reply is worded, its picture drawn, and both stored.
"""

import argparse
from datetime import timedelta

from benchmarks import history
from benchmarks.measuring import Stopwatch, median_ms
from ledger.booking.desk import Queue
from ledger.booking.requests.tools import CancelMyProposal, MyRequests
from ledger.booking.week import ShowWeek
from tests.support.ledgers import DATABASES
from tests.support.talk import Talk

_WAITING = 10  # Requests in the queue.
_CALLS = ("propose", "nearest slot", "mine", "queue", "the week's picture")


def one_round(talk, watch, number, waiting):
    instrument, name, slot = history.free_slot(number)
    with watch("propose"):
        waiting.append((name, talk.pending(name, instrument, slot)))
    taken, _, when = history.booking(number % 300)
    with watch("nearest slot"):
        assert talk.ask(name, taken, when).nearest
    with watch("mine"):
        assert talk.member(name, MyRequests()).booked
    with watch("queue"):
        assert talk.desk(Queue()).asks
    with watch("the week's picture"):
        talk.member(name, ShowWeek(instrument=instrument, day=history.TODAY + timedelta(days=number % 14)))
        assert talk.reply.outgoing.files
    if len(waiting) > _WAITING:
        name, request = waiting.pop(0)
        talk.member(name, CancelMyProposal(request=request))


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--database", choices=DATABASES, default="sqlite")
    parser.add_argument("--bookings", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=100)
    options = parser.parse_args()
    with (
        history.story_with(1000, options.database) as few,
        history.story_with(options.bookings, options.database) as many,
    ):
        sides = [(Talk(story.ledger, story.url), Stopwatch(), []) for story in (few, many)]
        for number in range(options.rounds):
            for talk, watch, waiting in sides[:: 1 if number % 2 else -1]:
                one_round(talk, watch, number, waiting)
    print(f"Median wall time on {options.database}, with 1000 and with {options.bookings} bookings")
    for call in _CALLS:
        short, long = (median_ms(watch.wall[call]) for _, watch, _ in sides)
        print(f"{call:20} {short:7.2f} ms {long:7.2f} ms   {long / short:.2f} times")


if __name__ == "__main__":
    main()
