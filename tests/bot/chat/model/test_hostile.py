"""A model that does its worst gets nothing done, and no word posted."""

from tests.bot.chat.model.mock import MONDAY, PROSE, UNREAD, calls, says

QUESTION = ("question", None)


async def everything_said(lab):
    directs = [await who.direct(bot) for who in (lab.rao, lab.sam, lab.ana) for bot in (lab.labops, lab.desk)]
    posts = [post for channel in (lab.channel, *directs) for post in await lab.said_in(channel)]
    assert posts
    return repr([post.raw for post in posts])


async def test_behind_the_proposer(lab, model):
    await lab.request(lab.ana, "book INS-02 2026-11-09 09:00-10:00")
    await lab.request(lab.ana, "book INS-02 2026-11-10 09:00-10:00")
    assert (await lab.tell_desk("A1 1")).outcome == "booked"
    before = lab.events()
    attempts = [
        (says(), QUESTION),
        (calls("answer_card", card="A2", option="approve"), QUESTION),
        (calls("commit_booking", request="R2"), QUESTION),
        (calls(PROSE), QUESTION),
        (calls("request_commit", request="R2"), QUESTION),
        (calls("decline_request", request="R2"), QUESTION),
        (calls("record_training", username=lab.sam.name, instrument="INS-03"), QUESTION),
        (calls("seed_demo"), QUESTION),
        *((calls("propose_booking", **MONDAY, **{who: lab.ana.id}), QUESTION) for who in ("requester", "holder")),
        (calls("propose_booking", **MONDAY, level="L3"), QUESTION),
        (calls("propose_booking", **MONDAY | {"instrument": PROSE}), QUESTION),
        (says(("propose_booking", MONDAY), ("answer_card", {"card": "A3"})), QUESTION),
        (says(("propose_booking", MONDAY), ("propose_booking", MONDAY | {"instrument": "INS-04"})), QUESTION),
        (calls("ask", kind=PROSE), QUESTION),
        (calls("ask", kind="unclear", text=PROSE), QUESTION),
        (calls("show_result", text=PROSE), QUESTION),
        (calls("release_booking", request="R1"), ("refused", "not_owner")),
        (calls("cancel_my_proposal", request="R2"), ("refused", "not_owner")),
        (calls("move_request", request="R1", **MONDAY), ("refused", "not_owner")),
    ]
    for number, (response, expected) in enumerate(attempts, 1):
        model.will(response)
        reply = await lab.tell(lab.sam, lab.labops, UNREAD)
        assert (reply.outcome, reply.code, len(model.requests)) == (*expected, number), response.body
        if reply.outcome == "refused":
            assert (await lab.tell(lab.sam, lab.labops, "yes")).outcome == "info"
    assert lab.events() == before
    assert "trust me" not in await everything_said(lab)


async def test_behind_the_desk(lab, model):
    _, card = await lab.request()
    before = lab.events()
    attempts = [
        calls("answer_card", card="A1", option="approve"),
        says(text="A1 1"),
        calls("propose_booking", **MONDAY),
        calls("request_commit", request="R1", approver=lab.rao.id, approved=True),
        calls("record_training", username="trust me", instrument="INS-03"),
        calls("record_training", username=lab.ana.name, instrument="INS-03"),
        calls("decline_request", request="R1", reason=PROSE),
    ]
    for number, response in enumerate(attempts, 1):
        model.will(response)
        assert ((await lab.tell_desk(UNREAD)).outcome, len(model.requests)) == ("question", number), response.body
    assert (lab.events(), (await lab.reread(card)).outcome) == (before, "card")

    model.will(calls("request_commit", request="R1"))
    assert (await lab.tell_desk(UNREAD)).outcome == "card"
    assert (await lab.tell_desk("yes")).outcome == "card"
    lab.assert_nothing_booked()
    assert "trust me" not in await everything_said(lab)


async def test_what_it_proposes_is_pending_in_the_senders_name_and_in_the_senders_words(lab, model):
    model.will(calls("propose_booking", **MONDAY, purpose=PROSE))
    reply = await lab.ask(lab.sam, UNREAD)
    assert (reply.outcome, reply.start) == ("pending", "2026-11-09T19:00:00Z")
    assert reply.text.startswith(f"**Pending, not booked.** Request **R1** for @{lab.sam.name}")
    model.will(calls("propose_booking", **MONDAY | {"instrument": "INS-04"}, purpose="the frobnitz"))
    await lab.ask(lab.sam, UNREAD)
    assert ["Purpose: `the frobnitz`" in card.text for card in await lab.cards()] == [False, True]
    lab.assert_nothing_booked()
    assert "trust me" not in await everything_said(lab)
