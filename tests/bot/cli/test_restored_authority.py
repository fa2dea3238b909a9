"""A restore brings back nothing that was revoked after its backup."""

import re
from datetime import timedelta

import pytest

from ledger.audit import chain as audit
from tests.support.processes import lq
from tests.support.restores import back_up, lose_and_restore


@pytest.fixture
async def restored(lab, tmp_path, monkeypatch):
    """At the backup there were G1 and G2, ana managed INS-01, and sam was the deputy."""
    monkeypatch.setattr("bot.operating.restoring.wall_clock", lab.clock)
    for order in ("grant everyone INS-02", "grant everyone INS-04", f"deputy @{lab.sam.name}"):
        await lab.by_card(f"{order} until 2027-06-30")
    await lab.by_card(f"manager @{lab.ana.name} INS-01")
    lab.waiting = await lab.ask(lab.rao, "book INS-01 2026-11-09 09:00-10:00")
    lab.feed = await lab.feed_of(lab.sam)
    await lose_and_restore(lab, back_up(lab.ledger, tmp_path / "backup"))
    await lab.start()
    yield lab
    lab.read(audit.verify)


async def open_confirmation(lab):
    [card] = [each for each in await lab.cards() if each.outcome == "card" and not each.request]
    return card


async def books_at_once(lab, instrument, day):
    return (await lab.ask(lab.ana, f"book {instrument} 2026-11-{day} 09:00-10:00")).outcome == "booked"


async def test_feeds_end_and_authority_waits_for_the_pi(restored):
    lab = restored
    assert await lab.status_of(lab.feed) == 404
    assert not await books_at_once(lab, "INS-02", 10)
    for approver in (lab.ana, lab.sam):
        assert (await lab.tell(approver, lab.desk, "queue")).code == "not_owner"
        assert [each for each in await lab.cards(approver) if each.outcome == "card"] == []
    assert lab.waiting.request in [each.request for each in await lab.cards() if each.outcome == "card"]

    card = await open_confirmation(lab)
    assert [each for each in ("G1", "G2", lab.ana.name, lab.sam.name, "Trainings") if each not in card.text] == []
    await lab.restart()
    await lab.rao.click(card, "approve")

    assert await books_at_once(lab, "INS-02", 11)
    assert (await lab.tell(lab.ana, lab.desk, "queue")).outcome == "info"
    assert (await lab.status_of(lab.feed), await lab.status_of(await lab.feed_of(lab.sam))) == (404, 200)


async def test_the_pi_leaves_out_what_was_revoked(restored):
    lab, first = restored, await open_confirmation(restored)
    for order in ("revoke G1", "remove deputy"):
        assert (await lab.tell_desk(order)).outcome == "info"
    assert (await lab.tell_desk(f"{first.card} 1")).code == "card_closed"
    await lab.tell_desk(f"{(await open_confirmation(lab)).card} 3")
    assert "G2" in (await lab.tell_desk("grants")).text

    await lab.by_card("confirm restore")
    assert [await books_at_once(lab, each, 10) for each in ("INS-02", "INS-04")] == [False, True]
    assert (await lab.tell(lab.sam, lab.desk, "queue")).code == "not_owner"
    assert (await lab.tell_desk("confirm restore")).code == "nothing_to_confirm"


async def test_declining_ends_all_of_it(restored):
    lab = restored
    await lab.rao.click(await open_confirmation(lab), "decline")
    assert (await lab.tell_desk("确认恢复")).code == "nothing_to_confirm"
    assert not await books_at_once(lab, "INS-04", 10)
    assert lab.ana.name not in (await lab.tell_desk("approvers")).text


async def test_the_operator_is_told_who_the_pi_is_and_the_card_follows_a_new_one(lab, tmp_path):
    await lab.by_card("grant everyone INS-02 until 2035-06-30")
    file = back_up(lab.ledger, tmp_path / "backup")
    done = await lq("restore", file, LQ_HOME=str(tmp_path / "elsewhere"))
    assert (f"@{lab.rao.name}" in done.out, "lq pi set" in done.out) == (True, True)

    await lose_and_restore(lab, file)
    assert (await lq("pi", "set", lab.ana.name, **lab.environment())).status == 0
    await lab.start()
    assert [each for each in await lab.cards() if each.outcome == "card"] == []
    [card] = await lab.cards(lab.ana)
    assert (await lab.tell(lab.ana, lab.desk, f"{card.card} 1")).outcome == "booked"


@pytest.mark.parametrize("days", [30, -2])
async def test_a_restore_under_a_wrong_clock_revives_nothing_and_loses_no_card(lab, tmp_path, monkeypatch, days):
    for order in ("grant everyone INS-02", f"deputy @{lab.sam.name}"):
        await lab.by_card(f"{order} until 2026-11-20")
    waiting = await lab.ask(lab.rao, "book INS-01 2026-11-09 09:00-10:00")
    monkeypatch.setattr("bot.operating.restoring.wall_clock", lambda: lab.clock() + timedelta(days=days))
    await lose_and_restore(lab, back_up(lab.ledger, tmp_path / "backup"))
    await lab.start()

    assert not await books_at_once(lab, "INS-02", 10)
    assert (await lab.tell(lab.sam, lab.desk, "queue")).code == "not_owner"
    assert waiting.request in [each.request for each in await lab.cards() if each.outcome == "card"]
    assert "G1" in (await open_confirmation(lab)).text
    [told] = [each.text for each in await lab.told_by_desk() if "may be lost" in each.text]
    assert told.count("6 Nov") == 2


async def test_a_calendar_file_outranks_those_from_before_the_restore(lab, tmp_path):
    async def sequence(reply):
        return int(
            re.search(r"SEQUENCE:(\d+)", (await lab.admin.send(f"GET /files/{reply.raw['file_ids'][0]}")).text)[1]
        )

    await lab.request(text="book INS-02 2026-11-09 14:00-17:00")
    await lab.tell_desk("A1 1")
    backup = back_up(lab.ledger, tmp_path / "backup")
    before = [await sequence(await lab.ask(lab.sam, "shorten R1 by 30 min")) for _ in range(3)]
    await lose_and_restore(lab, backup)
    await lab.start()
    assert max(before) < await sequence(await lab.ask(lab.sam, "cancel R1")) < 2**31


async def test_the_notice_names_the_outages_and_faults_that_are_lost(lab, tmp_path):
    backup = back_up(lab.ledger, tmp_path / "backup")
    await lab.ask(lab.sam, "fault INS-01: it leaks")
    await lab.rao.click(await lab.tell_desk("outage INS-02 2026-11-10 08:00-15:00: laser"), "approve")
    await lab.settled()
    await lose_and_restore(lab, backup)
    await lab.start()
    [told] = [each.text for each in await lab.told_by_desk() if "may be lost" in each.text]
    assert ("X1" in told, "F1" in told) == (True, True)
