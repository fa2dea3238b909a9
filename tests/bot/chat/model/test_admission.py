"""What never reaches a model, and what it can do with the rest."""

from tests.bot.chat.model.mock import MONDAY, UNREAD, calls

AMBIGUOUS = (
    "book confocal or hplc tomorrow 2-4pm",
    "book confocal tomorrow or monday 2-4pm",
    "book the uplc tomorrow 2-4pm",
    "book confocal tomorrow 2-4pm for 3 hours",
    "book confocal tomorrow 10-12am",
    "book confocal 2027-03-14 02:30-04:00",
    "book confocal 2027-11-07 01:30-03:00",
    "book confocal 2026-11-31 14:00-15:00",
    "book confocal every monday 9-10",
    "book hplc 2027-03-14 2:30am for 1 hour after lunch",
    "book hplc next saturday late afternoon",
    "book hplc monday 2-4pm for 3 hours later",
    "book hplc monday at 2pm for 2-3 hours",
    "预约共聚焦或者液相 明天下午2点到4点",
    "预约共聚焦 明天还是后天 下午2点到4点",
    "预约共聚焦 2027年3月14日 02:30-04:00",
)


async def test_it_never_settles_an_ambiguity_even_beside_an_unread_word(proposer, model):
    trial = proposer()
    for text in (*AMBIGUOUS, *(f"{each} zorble" for each in AMBIGUOUS)):
        assert ((await trial.say(text)).outcome, model.heard) == ("question", []), text
    await trial.say(UNREAD)
    assert model.heard == [UNREAD]


async def test_nor_does_it_pick_among_the_choices_that_the_reader_named(proposer, model):
    trial = proposer()
    question = await trial.say("book confocal tomorrow 2-4pm for 3 hours")
    assert ((await trial.say(UNREAD, answering=True)).text, model.heard) == (question.text, [])


async def test_what_the_reader_understood_stays_here(proposer, model):
    trial = proposer()
    outcomes = {
        "book confocal tomorrow 2-4pm": "pending",
        "book confocal tomorrow at 2pm": "question",
        "don't book the confocal tomorrow 2-4pm": "info",
        "book confocal tomorrow 2-4pm for @ana": "refused",
        "confocal tomorrow 9-10am for A549 2 plates": "pending",
        "zorble " * 1000: "refused",
    }
    assert ({text: (await trial.say(text)).outcome for text in outcomes}, model.heard) == (outcomes, [])


async def test_card_replies_strangers_and_chatter_never_reach_it(lab, model):
    reply, card = await lab.request()
    outsider = await lab.site.new_person("eve")
    refused = [
        await lab.tell(lab.sam, lab.desk, UNREAD),
        await lab.only_reply_to(await lab.sam.post(lab.channel, f"@{lab.desk.name} {UNREAD}")),
        await lab.tell(outsider, lab.labops, UNREAD),
        await lab.tell(lab.sam, lab.labops, f"A1 2 {UNREAD}"),
        await lab.tell(lab.rao, lab.labops, f"A1 2 {UNREAD}"),
    ]
    assert [each.code for each in refused] == ["not_owner", "not_owner", "not_member", "not_owner", "wrong_channel"]
    for root in ("", reply.root):
        assert await lab.replies_to(await lab.sam.post(lab.channel, UNREAD, root)) == []
    assert (await lab.tell_desk(f"A1 1 {UNREAD}")).outcome == "question"
    assert (await lab.tell_desk(f"2 {UNREAD}", card.id)).outcome == "declined"
    assert model.requests == []
    await lab.tell_desk("blorp")
    assert model.heard == ["blorp"]
    assert "zorble" not in repr(model.requests)


async def test_it_can_look_and_then_show_ask_or_propose(proposer, model):
    trial = proposer()
    model.will(calls("list_instruments"), calls("show_result"))
    assert await trial.say(UNREAD) == await trial.say("instruments")
    model.will(calls("check_availability", **MONDAY), calls("propose_booking", **MONDAY | {"instrument": "confocal"}))
    assert (await trial.say(UNREAD)).props["instrument"] == "INS-01"
    model.will(calls("ask", kind="which_day"))
    assert (await trial.say("那个东西咕噜一下")).text.startswith("这句话我没看懂")
    model.will(calls("ask", kind="for_someone_else"))
    assert (await trial.say(UNREAD)).code == "not_owner"
