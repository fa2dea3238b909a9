"""People leave, in each way that Mattermost has, and some come back."""

import pytest

from ledger.audit import chain as audit
from tests.bot.mcp.clients import Outside
from tests.support.basics import eventually

SLOT = "INS-02 2026-11-09 14:00-15:00"


async def by_leaving_the_channel(lab, who, *, back=False):
    await (lab.site.join if back else lab.site.leave)(lab.channel, who)


async def by_leaving_the_team(lab, who, *, back=False):
    team = lab.site.team["id"]
    if back:
        await lab.admin.call(f"POST /teams/{team}/members", {"team_id": team, "user_id": who.id})
        await lab.site.join(lab.channel, who)
    else:
        await lab.admin.call(f"DELETE /teams/{team}/members/{who.id}")


async def by_deactivation(lab, who, *, back=False):
    await lab.site.set_active(who, back)


async def while_the_bot_is_down(lab, who, *, back=False):
    await lab.stop()
    await by_leaving_the_channel(lab, who, back=back)
    await lab.start()


@pytest.fixture(params=[by_leaving_the_channel, by_leaving_the_team, by_deactivation, while_the_bot_is_down])
def go(request, lab):
    async def move(who, *, back=False):
        kind = "members_returned" if back else "members_left"
        before = len(lab.events(kind))
        await request.param(lab, who, back=back)
        await eventually(lambda: len(lab.events(kind)) > before, kind)

    return move


async def test_what_a_leaver_holds_rests_and_is_all_there_when_they_are_back(lab, go):
    sam = lab.sam
    booked, _ = await lab.request(text=f"book {SLOT}")
    await lab.tell_desk("A1 1")
    pending, card = await lab.request()
    await lab.tell_desk(f"train @{sam.name} INS-03")
    feed, agent = await lab.feed_of(sam), Outside(lab).proposer(sam)

    await go(sam)
    assert await lab.status_of(feed) == 404
    assert (await agent.call("lab_state"))["code"] == "not_member"
    assert (await lab.tell_desk(f"{card.card} 1")).code == "card_closed"
    assert (await lab.tell_desk(f"approve {pending.request}")).code == "former_member"
    assert (await lab.tell_desk("approve all")).card is None
    await lab.restart()
    [told] = [each.text for each in await lab.told_by_desk() if "has left" in each.text]
    held = (booked.request, pending.request, "Flow cytometer", "Calendar links", agent.name)
    assert [each for each in held if each not in told] == []

    await go(sam, back=True)
    assert await lab.status_of(feed) == 200
    assert "code" not in await agent.call("lab_state")
    await lab.rao.click((await lab.cards())[-1], "approve")
    assert {each.request for each in lab.bookings()} == {booked.request, pending.request}
    assert (await lab.ask(sam, "book INS-03 2026-11-10 09:00-10:00")).outcome == "pending"
    lab.read(audit.verify)


async def test_a_managers_cards_pass_to_the_next_approver(lab, go):
    await lab.by_card(f"manager @{lab.ana.name} INS-01")
    waiting = await lab.ask(lab.sam, "book INS-01 2026-11-09 09:00-10:00")

    await go(lab.ana)
    later, _ = await lab.request()
    assert [each.request for each in await lab.cards() if each.outcome == "card"] == [waiting.request, later.request]
    assert "has left" in (await lab.tell_desk("approvers")).text

    await go(lab.ana, back=True)
    again = await lab.ask(lab.sam, "book INS-01 2026-11-10 09:00-10:00")
    assert (await lab.cards(lab.ana))[-1].request == again.request
    assert "is back" in (await lab.told_by_desk())[-1].text


async def test_every_order_that_takes_something_away_works_on_a_former_member(lab, go):
    sam = lab.sam
    await lab.request(text=f"book {SLOT}")
    await lab.tell_desk("A1 1")
    await lab.request()
    await lab.tell_desk(f"train @{sam.name} INS-03")
    await lab.by_card(f"manager @{sam.name} INS-04")
    await lab.by_card(f"deputy @{sam.name} until 2026-12-01")
    feed = await lab.feed_of(sam)
    await go(sam)

    for order in ("untrain @{} INS-03", "revoke feeds @{}", "remove manager @{} of INS-04", "remove deputy @{}"):
        assert (reply := await lab.tell_desk(order.format(sam.name))).outcome == "info", reply
    assert (await lab.tell_desk("decline R2 has left")).outcome == "declined"
    assert (await lab.tell_desk(f"{(await lab.tell_desk('cancel R1 has left')).card} 1")).outcome == "cancelled"
    assert (await lab.tell_desk(f"train @{sam.name} INS-03")).code == "former_member"

    await go(sam, back=True)
    assert (await lab.status_of(feed), lab.bookings()) == (404, [])
    assert (await lab.ask(sam, "book INS-03 2026-11-10 09:00-10:00")).code == "training_required"
    assert sam.name not in (await lab.tell_desk("approvers")).text


async def test_a_click_right_after_someone_has_left_books_nothing(lab):
    _, card = await lab.request()
    await lab.site.leave(lab.channel, lab.sam)
    await lab.rao.send(f"POST /posts/{card.id}/actions/approve", {})
    await lab.settled()
    lab.assert_nothing_booked()


async def test_a_leavers_request_and_place_in_line_stand_in_nobodys_way(lab):
    mei = await lab.site.new_person("mei")
    await lab.site.join(lab.channel, mei)
    resting, _ = await lab.request(text=f"book {SLOT}")
    await lab.by_card("grant everyone INS-02 until 2026-12-01")
    await lab.site.leave(lab.channel, lab.sam)

    assert (await lab.ask(lab.ana, f"book {SLOT}")).outcome == "booked"
    for who in (mei, lab.rao):
        await lab.ask(who, f"waitlist {SLOT}")
    await lab.site.join(lab.channel, lab.sam)
    await lab.site.leave(lab.channel, mei)
    assert "went to someone else" in (await lab.ask(lab.sam, f"status {resting.request}")).text

    await lab.ask(lab.ana, "cancel R2")
    await eventually(lambda: lab.told_directly(lab.rao), "the offer to the next in line")
    assert await lab.told_directly(mei) == []


async def test_someone_who_left_before_the_ledger_had_a_roster_is_noticed_and_a_stranger_is_not(idle_lab):
    lab, gone = idle_lab, await idle_lab.site.new_person("gone")
    lab.train(gone, "INS-03")
    await lab.start()
    await lab.tell(await lab.site.new_person("stranger"), lab.labops, "hello")
    await lab.restart()

    [told] = await lab.told_by_desk()
    assert gone.name in told.text
    assert (await lab.tell_desk(f"untrain @{gone.name} INS-03")).outcome == "info"


async def test_the_pi_hears_of_a_leavers_standing_approval_and_waitlist_entry(lab):
    await lab.by_card(f"let @{lab.ana.name} use the HPLC until the end of March")
    await lab.rao.click((await lab.request())[1], "approve")
    await lab.ask(lab.ana, "waitlist INS-01 2026-11-09 14:00-15:00")
    await by_deactivation(lab, lab.ana)
    await eventually(lambda: lab.events("members_left"))
    [told] = [each.text for each in await lab.told_by_desk() if "has left" in each.text]
    assert ("G1" in told, "W1" in told) == (True, True)


async def test_the_pi_supervises_a_leavers_project_until_they_are_back(lab):
    outside = Outside(lab)
    project = await outside.project(lab.ana, lab.sam)
    author, _ = outside.hub(project), outside.hub(project)
    await lab.restart()
    await author.write("request_decision", topic=(await author.proposes())["id"])

    await by_deactivation(lab, lab.ana)
    await eventually(lambda: lab.events("members_left"))
    assert any("T1" in each.text for each in await lab.told_by_desk())
    card = await lab.tell_desk("decide T1")
    assert card.outcome == "card"

    await by_deactivation(lab, lab.ana, back=True)
    await eventually(lambda: lab.events("members_returned"))
    assert (await lab.tell_desk(f"{card.card} 1")).code == "card_closed"
    assert (await lab.tell(lab.ana, lab.desk, "decide T1")).outcome == "card"


async def test_the_pi_is_not_told_that_a_leaver_has_heard(lab):
    await lab.request()
    await lab.tell_desk("A1 1")
    await by_deactivation(lab, lab.sam)
    await eventually(lambda: lab.events("members_left"))
    card = await lab.tell_desk("cancel R1 he left")
    assert "please tell them" in (await lab.tell_desk(f"{card.card} 1")).text
