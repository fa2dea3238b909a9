"""A member talks to the proposer."""

SENTENCE = "60 minutes on INS-01 between 14:00 and 17:00 on the next open day"


async def test_a_window_is_searched_and_the_reply_says_it_is_not_booked(lab):
    lab.seed()
    post = await lab.sam.post(lab.channel, f"@{lab.labops.name} {SENTENCE}")

    reply = await lab.only_reply_to(post)

    assert (reply.root, reply.user, reply.outcome) == (post.id, lab.labops.id, "pending")
    assert (reply.instrument, reply.revision) == ("INS-01", "1")
    assert (reply.start, reply.end) == ("2026-11-07T20:45:00Z", "2026-11-07T21:45:00Z")
    assert reply.text.startswith("**Pending, not booked.**")
    for fact in ("14:00–15:30", "Dr. Lena Okafor", "15 min of cleaning", "Sat 7 Nov 15:45–16:45", f"@{lab.sam.name}"):
        assert fact in reply.text
    assert f"**{reply.request}**" in reply.text
    assert [(card.request, card.user) for card in await lab.cards()] == [(reply.request, lab.desk.id)]
    assert [each.id for each in await lab.said_in(lab.channel)] == [reply.id]
    lab.assert_nothing_booked()


async def test_a_taken_slot_is_refused_with_an_offer_that_yes_takes(lab):
    lab.seed()
    refusal = await lab.ask(lab.sam, "confocal tomorrow 2-4pm")
    assert (refusal.outcome, refusal.code) == ("refused", "conflict")
    assert "Sat 7 Nov 15:45–17:45" in refusal.text
    assert await lab.cards() == []

    taken = await lab.only_reply_to(await lab.sam.post(lab.channel, "yes", refusal.root))

    assert (taken.outcome, taken.start, taken.end) == ("pending", "2026-11-07T20:45:00Z", "2026-11-07T22:45:00Z")


async def test_repeating_a_request_returns_it_with_no_second_card(lab):
    first, _ = await lab.request()
    again = await lab.ask(lab.sam, "book INS-01 2026-11-09 14:00-15:00")
    assert (again.outcome, again.request, again.revision) == ("pending", first.request, "1")
    assert len(await lab.cards()) == 1


async def test_reads_bring_no_card_and_record_no_event(lab):
    reply, _ = await lab.request()
    before = lab.events()
    expected = {
        "help booking": "`book INS-01 2026-11-07 14:00-15:00`",
        "instruments": "Flow cytometer (INS-03)",
        "training": "Mon–Sat 08:00–20:00",
        "mine": "Mon 9 Nov 14:00–15:00",
        f"status {reply.request}": "Pending, not booked",
        "free INS-01 tomorrow": "08:00–20:00 free",
        "free INS-01 2026-11-09": f"asked for by `@{lab.sam.name}`",
    }
    for words, fact in expected.items():
        answer = await lab.ask(lab.sam, words)
        assert (answer.outcome, fact in answer.text) == ("info", True), answer
    at_desk = {"help": "`queue`", "queue": "Its card is A1", "show R1": "Revision 1", "check R1": "passes every rule"}
    for words, fact in at_desk.items():
        answer = await lab.tell_desk(words)
        assert (answer.outcome, fact in answer.text) == ("info", True), answer
    assert (len(await lab.cards()), lab.events()) == (1, before)


async def test_a_move_makes_a_new_revision_with_a_new_card(lab):
    reply, old = await lab.request(text="book INS-01 2026-11-09 14:00-15:00 purpose: live cells, 9-11 of them")
    moved = await lab.ask(lab.sam, f"move {reply.request} to 2026-11-10 09:00-10:00")

    assert (moved.outcome, moved.revision, moved.start) == ("pending", "2", "2026-11-10T14:00:00Z")
    old, new = await lab.cards()
    assert (old.outcome, old.buttons) == ("info", [])
    assert (new.outcome, new.revision) == ("card", "2")
    assert "live cells, 9-11 of them" in new.text


async def test_cancel_withdraws_a_request_and_closes_its_card(lab):
    reply, card = await lab.request()
    assert (await lab.ask(lab.sam, f"cancel {reply.request}")).outcome == "cancelled"
    card = await lab.reread(card)
    assert (card.outcome, card.buttons) == ("info", [])
    assert (await lab.tell_desk(f"{card.card} 1")).code == "card_closed"
    lab.assert_nothing_booked()


async def test_cancel_releases_ones_own_booking(lab):
    reply, card = await lab.request()
    await lab.rao.click(card, "approve")
    assert (await lab.ask(lab.sam, f"cancel {reply.request}")).outcome == "cancelled"
    assert lab.bookings() == []


async def test_nobody_can_cancel_or_move_anothers_request_or_booking(lab):
    reply, card = await lab.request()
    for _ in ("pending", "booked"):
        before = lab.events()
        for who in (lab.ana, lab.rao):
            for words in (f"cancel {reply.request}", f"move {reply.request} to 2026-11-10 09:00-10:00"):
                refusal = await lab.ask(who, words)
                assert (refusal.outcome, refusal.code) == ("refused", "not_owner")
        assert lab.events() == before
        await lab.tell_desk(f"{card.card} 1")
    assert len(lab.bookings()) == 1


async def test_each_rule_is_named_when_it_refuses(lab):
    rules = {
        "book INS-03 2026-11-09 14:00-15:00": "training_required",
        "book INS-01 2026-11-09 09:00-15:00": "too_long",
        "book INS-01 2027-03-01 09:00-10:00": "beyond_horizon",
        "book INS-02 2026-11-08 09:00-10:00": "outside_hours",
        "book INS-02 2026-11-09 19:00-21:00": "outside_hours",
        "book INS-02 2027-07-05 09:00-10:00": "closed",
        "book INS-02 2026-11-05 09:00-10:00": "in_the_past",
        "status R99": "unknown_request",
        "book INS-02 2026-11-09 09:00-10:00 purpose: " + "x" * 501: "text_too_long",
        "book INS-02 2026-11-09 09:00-10:00 " + "please " * 600: "message_too_long",
    }
    assert {words: (await lab.ask(lab.sam, words)).code for words in rules} == rules
    assert await lab.cards() == []


async def test_what_is_not_understood_gets_a_question_and_an_example(lab):
    reply = await lab.ask(lab.sam, "frobnicate the whatsit")
    assert (reply.outcome, "`" in reply.text) == ("question", True)
    assert await lab.cards() == []


async def test_the_desk_records_training_and_the_member_can_then_ask(lab):
    assert (await lab.tell_desk(f"train @{lab.sam.name} INS-03")).outcome == "info"
    assert (await lab.ask(lab.sam, "book INS-03 2026-11-09 14:00-15:00")).outcome == "pending"
    assert (await lab.ask(lab.ana, "book INS-03 2026-11-10 14:00-15:00")).code == "training_required"
    assert (await lab.tell_desk("train @nobody-at-all INS-03")).code == "unknown_member"
    await lab.tell_desk(f"untrain @{lab.sam.name} INS-03")
    assert (await lab.ask(lab.sam, "book INS-03 2026-11-10 14:00-15:00")).code == "training_required"


async def test_times_are_also_given_in_the_readers_own_zone(lab):
    zone = {"useAutomaticTimezone": "false", "manualTimezone": "Europe/Berlin", "automaticTimezone": "Asia/Tokyo"}
    await lab.sam.call(f"PUT /users/{lab.sam.id}/patch", {"timezone": zone})
    reply, card = await lab.request()
    assert "Mon 9 Nov 14:00–15:00 (Mon 9 Nov 20:00–21:00 your time, Europe/Berlin)" in reply.text
    assert "Berlin" not in card.text


async def test_replies_follow_the_message_and_notices_the_readers_last_language(lab):
    reply, card = await lab.request(text="明天下午两点到三点用液相")
    assert (reply.text.startswith("**待审批"), "approve this booking" in card.text) == (True, True)
    await lab.rao.click(card, "approve")
    (notice,) = await lab.notices(reply)
    assert notice.text.startswith("**已约上")
    assert "you have booked" in (await lab.ask(lab.sam, "what have I got booked?")).text
