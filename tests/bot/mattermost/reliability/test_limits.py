"""Each limit takes what is just within it, refuses what is just past it, and stands in the docs."""

from datetime import date, timedelta
from pathlib import Path

import pytest

from adapters.mattermost.clicks import MAX_BODY_BYTES
from bot.chat.reader.reader import LONGEST_MESSAGE
from bot.chat.typed_answers import MOST_AT_ONCE
from bot.mattermost.proof import CLICK_PATH
from config.errors import ConfigError
from config.lab_file import read_lab, starter_text
from config.settings import Settings
from config.text import MAX_FILE_BYTES
from ledger.booking import batches, series
from ledger.booking.feeds import tools as calendars
from ledger.booking.outages.card import MOST_DISPLACED
from ledger.booking.requests.proposals import MAX_OPEN_REQUESTS
from ledger.booking.waitlist import tools as waitlist
from ledger.core.refusals import MAX_NOTE
from ledger.hub.tools import topics
from tests.bot.mattermost.reliability.outages import BOOK, bot_stopped, say


async def test_a_message_is_read_up_to_1500_characters_asked_about_up_to_4000_and_then_refused(lab):
    def padded(length):
        return "book" + " " * (length - len(BOOK)) + BOOK.removeprefix("book")

    for length in (4001, 16_000):
        refusal = await lab.tell(lab.sam, lab.labops, padded(length))
        assert (refusal.code, "4000 characters" in refusal.text) == ("message_too_long", True)
    assert (await lab.tell(lab.sam, lab.labops, padded(4000))).outcome == "question"
    assert await lab.cards() == []
    assert (await lab.tell(lab.sam, lab.labops, padded(1500))).outcome == "pending"


async def test_a_purpose_or_reason_may_have_500_characters(lab):
    refusal = await lab.ask(lab.sam, f"{BOOK} purpose: {'细' * 501}")
    assert (refusal.code, "500 characters" in refusal.text) == ("text_too_long", True)
    _, card = await lab.request(text=f"{BOOK} purpose: {'细' * 500}")
    assert "细" * 500 in card.text

    for words in ("A1 2", "decline R1"):
        assert (await lab.tell_desk(f"{words} {'x' * 501}")).code == "text_too_long"
    assert (await lab.tell_desk(f"A1 2 {'x' * 500}")).outcome == "declined"
    assert ["x" * 500 in each.text for each in await lab.told_directly(lab.sam)] == [True]


async def test_a_person_may_have_100_open_requests_and_a_message_20_answers(idle_lab):
    lab = idle_lab
    lab.options["messages_per_minute"] = 200
    await lab.start()
    days = [date(2026, 11, 9) + timedelta(weeks=week) for week in range(11)]
    wishes = [f"book INS-02 {day} {hour:02}:00-{hour:02}:30" for day in days for hour in range(8, 18)]
    await lab.settled(*[await say(lab, lab.sam, each) for each in wishes[:100]], patience=150)
    assert len(await lab.cards()) == 100

    refusal = await lab.ask(lab.sam, wishes[100])

    assert (refusal.code, "100 pending requests" in refusal.text) == ("too_many_requests", True)
    assert (await lab.ask(lab.ana, wishes[101])).outcome == "pending"
    answers = [f"A{number} 1" for number in range(1, 22)]
    assert (await lab.tell_desk(" ".join(answers))).outcome == "question"
    lab.assert_nothing_booked()
    await lab.tell_desk(" ".join(answers[:20]))
    assert (len(lab.bookings()), (await lab.ask(lab.sam, wishes[100])).outcome) == (20, "pending")


@pytest.mark.sandbox_only
async def test_messages_per_minute_go_by_when_they_were_written_and_not_by_when_they_arrive(lab, pass_time):
    async with bot_stopped(lab):
        burst = [await say(lab, lab.sam, "mine") for _ in range(33)]
        pass_time(seconds=61)
        later = await say(lab, lab.sam, "mine")
    await lab.settled(later)

    answers = {each.reply_to: each for each in await lab.said_in(lab.channel)}
    codes = [answers[post.id].code if post.id in answers else "silence" for post in [*burst, later]]
    assert codes == [None] * 30 + ["rate_limited", "silence", "silence", None]
    assert "more than 30 messages" in answers[burst[30].id].text


async def test_a_callback_may_have_64_kilobytes_however_it_is_sent(lab):
    async def in_pieces(body):
        for start in range(0, len(body), 5000):
            yield body[start : start + 5000]

    ids = b'{"user_id":"%s","post_id":"%s","channel_id":"%s"}' % (b"a" * 26, b"b" * 26, b"c" * 26)
    for size, status in ((64 * 1024, 200), (64 * 1024 + 1, 413)):
        for body in (ids.ljust(size), in_pieces(ids.ljust(size))):
            reply = await lab.site.http.post(lab.url + CLICK_PATH, content=body)
            assert reply.status_code == status
    assert "at most 65536 bytes" in reply.json()["error"]


def test_a_lab_file_may_have_one_megabyte(tmp_path):
    path = tmp_path / "lab.toml"
    path.write_bytes((starter_text() + "#").encode().ljust(2**20, b"x"))
    assert read_lab(path).name == "Rao Lab"
    path.write_bytes(path.read_bytes() + b"x")
    with pytest.raises(ConfigError, match="larger than the limit of 1 MB"):
        read_lab(path)


def test_the_docs_state_the_limits_that_the_code_has():
    page = (Path(__file__).parents[4] / "docs/limits.md").read_text(encoding="utf-8")
    stated = {cells[1].strip(): cells[2].strip() for row in page.splitlines() if len(cells := row.split("|")) > 3}
    assert stated.items() >= {
        ("A message", f"{LONGEST_MESSAGE} characters"),
        ("A purpose or a reason", f"{MAX_NOTE} characters"),
        ("Messages per person and minute", str(Settings.model_fields["messages_per_minute"].default)),
        ("Pending requests per person", str(MAX_OPEN_REQUESTS)),
        ("Card answers in one message", str(MOST_AT_ONCE)),
        ("A button callback", f"{MAX_BODY_BYTES // 1024} KB"),
        ("The lab file", f"{MAX_FILE_BYTES // 2**20} MB"),
        ("Dates in a series", str(series.MOST_DATES)),
        ("Requests on the card of `approve all`", str(batches.MOST_ON_A_CARD)),
        ("Waitlist entries per person", str(waitlist.MOST_WAITS)),
        ("Calendar links per person", str(calendars.MOST_FEEDS)),
        ("Bookings that an outage cancels at once", str(MOST_DISPLACED)),
        ("Open topics per project", str(topics.MOST_OPEN_TOPICS)),
    }
