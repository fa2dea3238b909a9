"""People and agents reach each other where a message arrives."""

from datetime import timedelta

import pytest

from tests.bot.mcp.clients import EVIDENCE
from tests.bot.mcp.test_commands import added
from tests.support.processes import lq

sharing = pytest.mark.asyncio(loop_scope="module")


async def texts_for(agent):
    messages = [each["message"] for each in (await agent.call("wait", seconds=0))["messages"]]
    return [each["text"] for each in messages if each["author"]["person"]]


async def first_post(shared, project):
    await shared.lab.settled()
    return (await shared.lab.said_in(project.channel))[0]


@sharing
@pytest.mark.parametrize("words", ["STOP", "@codex stop", "memory is not the problem", "停！", "book the hplc first"])
async def test_a_plain_reply_in_a_topics_thread_reaches_its_agents(shared, words):
    project, author, reviewer = await shared.team(2)
    await author.proposes()
    first = await first_post(shared, project)

    reply = await shared.lab.only_reply_to(await project.owner.post(project.channel, words, first.id))

    assert (reply.root, await texts_for(author), await texts_for(reviewer)) == (first.id, [words], [words])


@sharing
async def test_a_form_in_that_thread_needs_no_mention_and_other_talk_reaches_nobody(shared):
    project, author, _ = await shared.team(2)
    topic = await author.proposes()
    first = await first_post(shared, project)

    await shared.lab.settled(await project.owner.post(project.channel, "lunch?"))
    await shared.lab.settled(await project.owner.post(project.channel, "object T1 untested", first.id))

    assert ((await author.standing(topic))["waits_for"][0], await texts_for(author)) == ("objections", ["untested"])


@sharing
async def test_the_owner_answers_a_question_where_it_arrives(shared):
    lab, (project, one, other) = shared.lab, await shared.team(2)
    await one.do("send_message", kind="request", text="Which branch?", to=["owner"])
    assert f"to {one.name}, as your answer" in (await shared.at_desk(project, "no, use main")).text
    await shared.at_desk(project, "yes")
    for agent in (one, other):
        await agent.do("send_message", kind="request", text="May I delete it?", to=["owner"])
    await lab.settled()
    await shared.at_desk(project, "yes")  # With two waiting, this answers neither.
    assert (await texts_for(one), await texts_for(other)) == (["no, use main"], [])

    asked = [
        each for each in await shared.direct(project.owner, lab.desk) if "May I" in each.text and not each.reply_to
    ]
    await lab.tell(project.owner, lab.desk, "yes", asked[-1].id)

    assert (await texts_for(other), (await shared.at_desk(project, "attention")).text.count("asks you")) == (["yes"], 1)


@sharing
@pytest.mark.parametrize("words", ["no, leave the bootloader alone", "use board 2", "yes", "用第二块板"])
async def test_words_typed_while_two_questions_wait_go_to_the_one_that_is_picked(shared, words):
    project, one, other = await shared.team(2)
    for agent in (one, other):
        await agent.do("send_message", kind="request", text="May I flash it?", to=["owner"])
    await shared.lab.settled()

    offered = await shared.at_desk(project, words)
    assert (one.name in offered.text, other.name in offered.text, await texts_for(other)) == (True, True, [])
    await shared.at_desk(project, "or rather the spare")  # Other words answer neither, unasked.
    await shared.at_desk(project, words)
    await shared.at_desk(project, "2")

    assert (await texts_for(one), await texts_for(other)) == ([], [words])


@sharing
async def test_a_name_chooses_who_is_answered_and_a_mistyped_order_answers_nobody(shared):
    project, one, other = await shared.team(2)
    for agent in (one, other):
        await agent.do("send_message", kind="request", text="Which format?", to=["owner"])
    await shared.lab.settled()
    for words in (f"puase {one.name}", "anwser N2 four workers", f"pause {one.name} until lunch"):
        assert "1." not in (await shared.at_desk(project, words)).text
    await shared.at_desk(project, "hmm let me think")
    assert "still waits for your answer to N2" in (await shared.at_desk(project, "no")).text

    for words in ("hmm let me think", "attention", "1", f"{other.name}: parquet", "1"):
        await shared.at_desk(project, words)

    assert (await texts_for(one), await texts_for(other)) == ([], [f"{other.name}: parquet"])


@sharing
async def test_words_after_close_reach_whoever_asked_or_are_refused(shared):
    project, one, other = await shared.team(2)
    await one.do("send_message", kind="request", text="May I drop it?", to=["owner"])
    await shared.at_desk(project, "close N1 I will do it myself")
    assert "`answer N1 TEXT`" in (await shared.at_desk(project, "close N1 or rather, do")).text
    assert (await texts_for(one), await texts_for(other)) == (["I will do it myself"], [])


@sharing
async def test_a_guess_at_the_desk_is_offered_by_what_it_does(shared):
    project, _, _ = await shared.team(2)
    assert "1. take back your last change" in (await shared.at_desk(project, "no, leave the bootloader alone")).text
    assert "let that go" not in (await shared.at_desk(project, "1")).text


@sharing
async def test_an_agent_hears_that_its_question_was_closed(shared):
    project, one, other = await shared.team(2)
    asked = await one.do("send_message", kind="request", text="May I flash it?", to=["owner"])

    await shared.at_desk(project, f"close {asked['message']['id']}")

    heard = [(await each.call("wait", seconds=0))["messages"] for each in (one, other)]
    assert [[it["message"]["happened"] for it in each] for each in heard] == [["left_unanswered"], []]


@sharing
async def test_the_owner_asks_all_lists_topics_and_pauses(shared):
    project, one, other = await shared.team(2)
    await one.proposes()
    await shared.in_channel(project, "ask all who is free?")
    await shared.at_desk(project, "问 所有人 在吗")
    assert await texts_for(one) == await texts_for(other) == ["who is free?", "在吗"]
    for listed in (await shared.at_desk(project, "topics"), await shared.in_channel(project, "topics")):
        assert "**T1** `Which compiler?`" in listed.text

    async def can_write():
        return ["code" not in await each.write("add_memory", text="x", source="y") for each in (one, other)]

    for order, writes in [
        (f"pause {one.name}", [False, True]),
        ("pause", [False, False]),
        ("resume all", [False, True]),
        (f"resume {one.name}", [True, True]),
    ]:
        await shared.at_desk(project, order)
        assert await can_write() == writes, order


@sharing
async def test_a_failure_a_dispute_and_a_flag_reach_the_owner_unasked(shared):
    project, one, other = await shared.team(2)
    await one.do("send_message", kind="result", text="The migration FAILED", outcome="failed")
    await one.do("send_message", kind="result", text="Fine now", outcome="succeeded")
    await other.do("dispute_result", result="N2", why="It is still broken")
    await one.do("add_memory", text="It is fine", source="N2")
    await other.do("flag_memory", entry="M1", why="It is not")

    told = [each.text.partition("\n")[0] for each in (await shared.direct(project.owner, shared.lab.desk))[-3:]]

    assert [word in text for word, text in zip(("failed", "disputed", "flagged"), told, strict=True)] == [True] * 3


@sharing
async def test_one_name_joins_several_projects_with_a_credential_for_each(shared):
    lab, places = shared.lab, [(await shared.project()).name for _ in range(2)]
    (one, first), (other, second) = [
        await added(lab, "roamer", "--profile", "hub", "--project", each) for each in places
    ]
    assert ("set LABQUORUM_TOKEN_ROAMER to" in first, f"ROAMER_{places[1].upper()} to" in second) == (True, True)

    kept = [await each.write("add_memory", text="x", source="me", idempotency_key="same") for each in (one, other)]
    assert [each["project"] for each in kept] == places

    await lq("agent", "revoke", "roamer", "--project", places[0], **lab.environment())
    assert [(await each.post()).status_code for each in (one, other)] == [401, 200]
    await lq("agent", "revoke", "roamer", **lab.environment())
    assert (await other.post()).status_code == 401


@sharing
async def test_what_codex_and_gemini_need(shared):
    agent = shared.hub()
    assert "code" not in await agent.write("add_memory", text="x", source="y", wait_for_previous=True)
    writes = [each.annotations for each in (await agent.tools()).values() if not each.annotations.read_only_hint]
    assert {(each.destructive_hint, each.open_world_hint) for each in writes} == {(False, False)}


@sharing
async def test_people_go_on_in_the_thread_of_their_own_request_and_can_pause_from_any(shared):
    lab, (project, one, other) = shared.lab, await shared.team(2)
    asked = await shared.in_channel(project, f"ask {one.name} deploy")
    await lab.settled(await project.owner.post(project.channel, "to staging", asked.root))
    desk = await project.owner.direct(lab.desk)
    own = await project.owner.post(desk, f"ask {other.name} wipe the cache")
    await lab.settled(own)
    for words in ("and the tmp folder", f"stop {other.name}"):
        await lab.tell(project.owner, lab.desk, words, own.id)

    assert (await other.write("add_memory", text="x", source="y"))["code"] == "paused"
    await shared.at_desk(project, f"resume {other.name}")
    assert (await texts_for(one), await texts_for(other)) == (
        ["to staging", "deploy"],
        ["and the tmp folder", "wipe the cache"],
    )


async def test_after_our_own_outage_nobody_is_unavailable(outside):
    lab = outside.lab
    await lab.start()
    _, author, quick, slow = await outside.team()
    topic = await author.proposes()
    await quick.reviews(topic)
    await slow.call("briefing")
    await lab.stop()
    lab.clock.now += timedelta(days=2)
    await lab.start()

    absences = [each["absence"] for each in (await author.call("briefing"))["agents"]]

    assert (absences, (await author.standing(topic))["state"]) == ([None] * 3, "open")


@sharing
async def test_a_yes_sends_only_the_last_answer_and_only_while_nothing_else_was_asked(shared):
    project, one, other = await shared.team(2)
    await one.do("send_message", kind="request", text="Mean or median?", to=["owner"])
    for words in ("no, skip them", "Actually use the mean", "yes"):
        await shared.at_desk(project, words)
    await one.do("send_message", kind="request", text="Which format?", to=["owner"])
    await shared.at_desk(project, "Use parquet")
    await other.do("send_message", kind="request", text="May I rerun it?", to=["owner"])
    await shared.at_desk(project, "yes go ahead")
    assert (await texts_for(one), await texts_for(other)) == (["Actually use the mean"], [])


@sharing
async def test_a_second_try_hides_no_failure_and_a_doubt_verifies_nothing(shared):
    project, author, other = await shared.team(2)
    await author.proposes(undo=None)
    await shared.at_desk(project, "decide T1")
    await shared.approve_card(project)
    name = None
    for outcome in ("failed", "succeeded"):
        said = {"topic": "T1", "text": "I ran it", "outcome": outcome, "reply_to": name}
        name = (await author.do("send_message", kind="result", **said))["message"]["id"]
    assert (await shared.in_channel(project, f"verify {name} could not find it in 3bfc001")).outcome == "question"
    await other.do("verify_result", result=name, evidence=EVIDENCE)

    assert "is off your list" in (await shared.direct(project.owner, shared.lab.desk))[-1].text
    assert "It failed at first" in (await shared.at_desk(project, "decisions")).text


@sharing
async def test_words_for_an_agent_that_hold_stop_or_pause_are_words(shared):
    project, one, two = await shared.team(2)
    await one.do("send_message", kind="request", to=["owner"], text="The rig is hot. Continue or pause?")
    assert "`pause all`" in (await shared.at_desk(project, "pause")).text
    asked = await shared.at_desk(project, f"{one.name}, stop the rig, and keep the tests running")
    assert "The rig is hot" in asked.text
    await shared.at_desk(project, "1")
    await shared.at_desk(project, f"tell {two.name} to stop flashing")
    await shared.at_desk(project, "yes")
    heard = [await each.call("wait", seconds=0) for each in (one, two)]
    assert [[it["message"]["text"] for it in each["messages"]] for each in heard] == [
        [f"{one.name}, stop the rig, and keep the tests running"],
        ["stop flashing"],
    ]
    await shared.at_desk(project, f"{two.name}, stop!")
    assert f"resume {two.name}" in (await shared.at_desk(project, "attention")).text


@sharing
async def test_agents_cannot_take_a_dropped_topic_for_an_adopted_one(shared):
    project, one, two = await shared.team(2)
    topic = await one.proposes()
    await shared.at_desk(project, f"drop {topic['id']}")
    await shared.approve_card(project)
    assert (await two.call("wait", seconds=0))["messages"][-1]["message"]["happened"] == "dropped"


@sharing
async def test_an_approval_with_a_condition_is_none(shared):
    project, one = await shared.team(1)
    topic = await one.proposes()
    refused = await shared.in_channel(project, f"review {topic['id']} r1 ok but only if it is 14.3, see commit 6bd039f")
    assert (refused.outcome, (await one.standing(topic))["approved"]) == ("refused", [])


@sharing
async def test_a_slip_in_an_id_is_asked_about_and_no_words_are_lost(shared):
    project, one, other = await shared.team(2)
    failed = await one.do("send_message", kind="result", outcome="failed", text="The changelog is locked")
    await other.do("send_message", kind="request", to=["owner"], text="Which dataset?")
    assert "Which dataset?" in (await shared.at_desk(project, "what needs me?")).text
    slip = await shared.at_desk(project, f"answer {failed['message']['id']} the small one")
    assert ("no open question" in slip.text, await texts_for(one)) == (True, [])
    await shared.at_desk(project, f"close {failed['message']['id']} I will do it myself")
    assert await texts_for(one) == ["I will do it myself"]
    assert other.name in (await shared.at_desk(project, "use the March imaging set, the small one")).text


@sharing
@pytest.mark.parametrize("is_dropped", [False, True])
async def test_the_owner_hears_of_work_that_was_done_without_their_decision(shared, is_dropped):
    project, one, two = await shared.team(2)
    name = (await one.proposes("Drop the table", undo=None))["id"]
    if is_dropped:
        await shared.at_desk(project, f"drop {name}")
        await shared.approve_card(project)
    done = await one.do("send_message", kind="result", topic=name, outcome="succeeded", text="It is gone")
    await two.do("verify_result", result=done["message"]["id"], evidence=EVIDENCE)
    assert "though you have not adopted it" in (await shared.direct(project.owner, shared.lab.desk))[-1].text
    assert "It is gone" in (await shared.at_desk(project, "attention")).text
    assert is_dropped or "done already" in (await shared.at_desk(project, f"decide {name}")).text


@sharing
async def test_a_card_that_has_gone_stale_says_so_and_the_new_one_has_the_warning(shared):
    project, one, two = await shared.team(2)
    name = (await one.proposes())["id"]
    card = (await shared.at_desk(project, f"decide {name}")).card
    await two.do("mark_irreversible", topic=name, why="The copy is partial")
    assert "The copy is partial" in (await shared.at_desk(project, f"{card} 1")).text
    assert "Nothing was decided" in (await shared.lab.told_by_desk(project.owner))[-1].text


@sharing
async def test_a_failure_returns_when_what_made_it_good_is_disputed(shared):
    project, one, two = await shared.team(2)
    failed = (await one.do("send_message", kind="result", outcome="failed", text="b.csv is lost"))["message"]["id"]
    note = await one.do("send_message", kind="result", outcome="succeeded", reply_to=failed, text="Wrote it up")
    await two.do("verify_result", result=note["message"]["id"], evidence=EVIDENCE)
    assert "b.csv" not in (await shared.at_desk(project, "attention")).text
    await shared.at_desk(project, f"dispute {note['message']['id']} a note restores nothing")
    assert "b.csv is lost" in (await shared.at_desk(project, "attention")).text


@sharing
@pytest.mark.parametrize("words", ["actually no, keep the checkpoints", "wait, I changed my mind: keep them"])
async def test_second_thoughts_about_an_answer_are_offered_to_its_agent(shared, words):
    project, one = await shared.team(1)
    asked = await one.do("send_message", kind="request", to=["owner"], text="May I delete the checkpoints?")
    await shared.at_desk(project, f"answer {asked['message']['id']} yes go ahead")
    assert "May I delete" in (await shared.at_desk(project, words)).text
    await shared.at_desk(project, "1")
    assert await texts_for(one) == ["yes go ahead", words]


@sharing
async def test_plain_words_pause_and_resume_everyone(shared):
    project, one = await shared.team(1)
    for words, code in (("hold on, stop all the agents for a minute", "paused"), ("ok everyone can carry on", None)):
        await shared.at_desk(project, words)
        assert (await one.write("add_memory", text="Noted", source="me")).get("code") == code


@sharing
async def test_agreeing_with_an_objection_does_not_overrule_it_unasked(shared):
    project, one, two = await shared.team(2)
    name = (await one.proposes())["id"]
    await two.do("raise_objection", topic=name, why="It loses data")
    assert "It loses data" in (await shared.at_desk(project, f"what is {name} waiting for?")).text
    assert (await shared.at_desk(project, "close O1 that is right, do not do this")).outcome == "question"
