"""Answers that arrive together, in threads of one process and in two processes."""

import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from ledger.core.errors import StorageFault
from ledger.core.storage import database as statements
from ledger.core.storage import engines
from ledger.mail import outbox
from tests.ledger.cards.answering import at_once
from tests.support.ledgers import open_story


def notices(story, request):
    letters = (each.outgoing for each in story.read(outbox.waiting))
    return [each.props["outcome"] for each in letters if each.props.get("request") == request and not each.card]


def twenty_clicks_make_one_booking(story, race):
    request = story.pending("ana", "confocal", "Tue 14:00-15:00")

    assert Counter(race([story.card_for(request)] * 20)) == {"Booked": 1, "CardIsClosed": 19}

    assert [each.request for each in story.bookings()] == [request]
    assert len(story.events("committed")) == len(story.events("card_closed")) == 1
    assert notices(story, request) == ["booked"]
    story.verify()


def one_of_two_rivals_is_booked(story, race):
    for day in ("Wed", "Thu", "Fri", "Sat", "Sun"):
        rivals = (
            story.pending("ana", "furnace", f"{day} 14:00-15:00"),
            story.pending("ben", "furnace", f"{day} 14:30-15:30"),
        )

        results = race([story.card_for(each) for each in rivals])

        assert sorted(results) == ["Booked", "CardIsClosed"]
        winner, loser = rivals if results[0] == "Booked" else reversed(rivals)
        assert [each.request for each in story.bookings() if each.request in rivals] == [winner]
        assert story.events("lost")[-1]["data"] == {"request": loser, "revision": 1, "winner": winner}
        assert (notices(story, winner), notices(story, loser)) == (["booked"], ["declined"])
    story.verify()


@pytest.mark.parametrize("scene", [twenty_clicks_make_one_booking, one_of_two_rivals_is_booked])
def test_in_one_process(story, scene):
    scene(story, lambda cards: at_once(story, [story.click(card) for card in cards]))


def test_in_two_processes(story):
    command = [sys.executable, "-m", "tests.ledger.cards.answering", story.url]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    def race(cards):
        half = len(cards) // 2
        for process, share in zip(both, (cards[:half], cards[half:]), strict=True):
            print(*share, file=process.stdin, flush=True)
        assert [process.stdout.readline() for process in both] == ["ready\n"] * 2
        for process in both:
            print("go", file=process.stdin, flush=True)
        return [result for process in both for result in process.stdout.readline().split()]

    with ExitStack() as stack:
        both = [stack.enter_context(subprocess.Popen(command, cwd=Path(__file__).parents[3], **pipes)) for _ in "ab"]
        for process in both:
            stack.callback(process.kill)
        twenty_clicks_make_one_booking(story, race)
        one_of_two_rivals_is_booked(story, race)


def test_twenty_proposals_get_twenty_numbers(story):
    with ThreadPoolExecutor(20) as threads:
        requests = threads.map(
            lambda number: story.pending(f"student{number}", "furnace", "Tue 09:00-10:00"), range(20)
        )
    assert set(requests) == {f"R{number}" for number in range(1, 21)}
    story.verify()


def test_a_writer_that_never_gets_its_turn_gives_up_and_can_try_again(story, monkeypatch):
    for each in (engines, statements):
        monkeypatch.setattr(each, "LOCK_WAIT_SECONDS", 0.05)
    with open_story(story.url, create=False) as other:
        with story.ledger.write(), pytest.raises(StorageFault, match="lock"), other.ledger.write():
            pass
        assert other.pending("ana", "furnace", "Tue 09:00-10:00") == "R1"


def test_a_reader_keeps_its_snapshot_while_another_writes(story):
    with story.ledger.read() as tx:
        before = tx.last_number("R")
        story.pending("ana", "furnace", "Tue 09:00-10:00")
        assert tx.last_number("R") == before == 0
