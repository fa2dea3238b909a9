"""Who is heard, by which bot, and where the answer goes."""

import pytest

from bot.chat.feature_list import REPLIES
from ledger.booking.requests.proposals import Pending

BOOK = "book INS-01 2026-11-09 14:00-15:00"


async def test_direct_messages_are_not_threaded_and_the_notice_follows_there(lab):
    reply = await lab.tell(lab.sam, lab.labops, BOOK)
    assert (reply.outcome, reply.root) == ("pending", "")
    await lab.tell_desk("A1 1")
    assert [(each.outcome, each.root) for each in await lab.notices(reply)] == [("booked", "")]


async def test_chatter_and_quoted_mentions_get_no_answer(lab):
    name = lab.labops.name
    for text in (BOOK, f"try `@{name} {BOOK}`", f"> @{name} {BOOK}", f"@{name}x {BOOK}", f"mail@{name} {BOOK}"):
        assert await lab.replies_to(await lab.sam.post(lab.channel, text)) == []
    assert await lab.cards() == []


async def test_other_channels_are_not_served(lab):
    elsewhere = await lab.site.new_channel("random", lab.sam, lab.labops, lab.desk)
    await lab.sam.post(elsewhere, f"@{lab.labops.name} {BOOK}")
    await lab.ask(lab.sam, "mine")
    assert (await lab.said_in(elsewhere), await lab.cards()) == ([], [])


async def test_a_post_that_names_both_bots_goes_to_the_first(lab):
    to_desk = await lab.only_reply_to(await lab.rao.post(lab.channel, f"@{lab.desk.name} @{lab.labops.name} help"))
    to_proposer = await lab.only_reply_to(await lab.rao.post(lab.channel, f"@{lab.labops.name} @{lab.desk.name} help"))
    assert (to_desk.user, to_proposer.user) == (lab.desk.id, lab.labops.id)


async def test_each_bot_points_to_the_other_for_the_others_job(lab):
    await lab.request()
    assert f"@{lab.desk.name}" in (await lab.ask(lab.rao, "approve R1")).text
    assert f"@{lab.labops.name}" in (await lab.tell_desk("book INS-02 2026-11-09 14:00-15:00")).text
    assert len(await lab.cards()) == 1


async def test_the_proposer_hears_a_person_in_their_own_thread_but_not_their_chatter(lab):
    reply, _ = await lab.request()
    lab.clock.advance(hours=3)
    for who, text in (
        (lab.sam, "thanks, fingers crossed"),
        (lab.ana, "cancel R1"),
        (lab.sam, f"@{lab.ana.name} cancel R1"),
    ):
        assert await lab.replies_to(await who.post(lab.channel, text, reply.root)) == []
    assert (await lab.only_reply_to(await lab.sam.post(lab.channel, "cancel R1", reply.root))).outcome == "cancelled"


async def test_editing_a_handled_post_brings_one_notice_and_changes_nothing(lab):
    post = await lab.sam.post(lab.channel, f"@{lab.labops.name} {BOOK}")
    reply = await lab.only_reply_to(post)
    before = lab.events()
    await lab.sam.edit(post, f"@{lab.labops.name} book INS-01 2026-11-09 16:00-17:00")
    await lab.sam.edit(post, f"@{lab.labops.name} cancel R1")
    await lab.ask(lab.sam, "mine")

    (notice,) = await lab.notices(reply)
    assert (notice.outcome, "Nothing changed" in notice.text, lab.events()) == ("info", True, before)


async def test_chatter_edited_into_a_request_is_asked_for_again(lab):
    post = await lab.sam.post(lab.channel, "hello")
    await lab.settled(post)
    await lab.sam.edit(post, f"@{lab.labops.name} {BOOK}")
    await lab.ask(lab.sam, "mine")
    assert [each.code for each in await lab.said_in(lab.channel) if each.root == post.id] == ["edited"]
    assert await lab.cards() == []


async def test_past_the_limit_comes_one_notice_then_silence_but_card_answers_pass(idle_lab):
    lab = idle_lab
    lab.options["messages_per_minute"] = 3
    await lab.start()
    await lab.request()
    posts = [await lab.rao.post(lab.desk_channel, "queue") for _ in range(6)]

    answers = [[(each.outcome, each.code) for each in await lab.replies_to(post)] for post in posts]

    assert answers == [[("info", None)]] * 3 + [[("refused", "rate_limited")], [], []]
    assert (await lab.tell_desk("A1 1")).outcome == "booked"
    assert "paused" in (await lab.tell_desk("pause all")).text
    assert (await lab.ask(lab.sam, "mine")).outcome == "info"


async def test_a_fault_of_ours_gets_one_apology_and_writes_nothing(lab, monkeypatch):
    def broken(voice, result):
        raise RuntimeError("a bug")

    monkeypatch.setitem(REPLIES, Pending, broken)
    before = lab.events()
    assert (await lab.ask(lab.sam, BOOK)).code == "internal_error"
    assert (lab.events(), (await lab.ask(lab.sam, "mine")).outcome) == (before, "info")


async def test_a_renamed_bot_answers_to_its_new_name(lab):
    await lab.admin.call(f"PUT /users/{lab.labops.id}/patch", {"username": (name := "scope" + lab.site.suffix)})
    lab.labops.name = name
    assert (await lab.ask(lab.sam, "mine")).outcome == "info"


@pytest.mark.sandbox_only
async def test_a_membership_look_up_that_fails_waits(lab):
    outsider = await lab.site.new_person("zed")
    lab.faults.fail("GET", "/members/", status=500, times=2)
    assert (await lab.tell(lab.sam, lab.labops, BOOK)).outcome == "pending"
    lab.faults.fail("GET", "/members/", status=403, times=2)
    assert (await lab.tell(outsider, lab.labops, BOOK)).code == "not_member"


async def test_a_cell_line_that_looks_like_a_cards_answer_is_left_to_the_reader(lab):
    reply = await lab.ask(lab.sam, "confocal tomorrow 9-10am for A549 2 plates")
    assert "Nothing was decided" not in reply.text
    await lab.request()
    wells = await lab.ask(lab.sam, "confocal tomorrow 11-12 for wells A1 2 and 3")
    assert (wells.outcome, "purpose:" in wells.text) == ("refused", True)
    assert (await lab.tell_desk("A41")).code == "unknown_card"


async def test_a_cards_answer_in_the_thread_of_ones_own_request_is_refused_aloud(lab):
    reply, card = await lab.request()
    answer = await lab.only_reply_to(await lab.sam.post(lab.channel, f"{card.card} 1", reply.root))
    assert (answer.outcome, answer.code) == ("refused", "not_owner")
    lab.assert_nothing_booked()
