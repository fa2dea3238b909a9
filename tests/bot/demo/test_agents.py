"""The two scripted agents, over the demo bot's own `/mcp`."""

import pytest

from tests.bot.demo.playing import visitor
from tests.support.basics import eventually


async def saying(player, where, words):
    async def found():
        return [post for post in await player.posts(where) if words in post.text]

    return (await eventually(found, f"a post that says {words}"))[0]


@pytest.mark.parametrize(
    ("language", "synthetic", "verified"), [("en", "Synthetic evidence", "Verified by"), ("zh", "虚构证据", "核实，")]
)
async def test_they_work_unaided_until_the_owner_must_decide(language, synthetic, verified):
    async with visitor(language) as player:
        await player.start_agents()  # The story's first step presses the button again.
        card = await player.first("desk", outcome="card", topic="T1")
        assert "topic_resolved" not in await player.events()

        for step in player.steps(with_agents=True):
            reply = await player.play(step)
            assert reply.outcome == step.get("outcome", "info"), (step["id"], reply)
        await saying(player, "channel", verified)
        first, *thread = await player.posts("channel")

    moves = [post for post in thread if post.props["kind"] != "notice"]
    assert [post.props["kind"] for post in moves] == ["proposal", "objection", "proposal", "review", "result"]
    assert all(post.root == first.id and "scripted-" in post.text for post in moves)
    assert all(synthetic in post.text for post in (moves[1], moves[3], moves[4], card))
    assert player.replies["adopt"].props["state"] == "resolved"
    assert player.replies["adopt"].props["hash"][:16] in player.replies["revision"].text


async def test_a_reviewer_out_of_quota_is_reported_and_nothing_is_reviewed():
    async with visitor(reviews=1) as player:
        await player.start_agents()

        alert = await player.first("desk", topic="T1")
        attention = await player.say("rao", "desk", "attention")
        agents = await player.say("rao", "desk", "agents")
        first, *thread = await player.posts("channel")
        events = await player.events()

    assert "no available reviewer" in alert.text
    assert "T1" in attention.text
    assert "out of quota" in agents.text
    assert (alert.props["state"], first.props["state"], first.props["revision"]) == ("open", "open", "2")
    assert [post.props["kind"] for post in thread] == ["proposal", "objection", "proposal"]
    assert not {"proposal_reviewed", "card_issued", "topic_resolved"} & {*events}


async def test_they_follow_what_people_do_rather_than_a_script():
    async with visitor() as player:
        await player.start_agents()
        card = await player.first("desk", outcome="card", topic="T1")

        await player.say("sam", "channel", "@labops object T1 my thesis needs those folders")
        answer = await saying(player, "channel", "I am a script")
        await player.say("rao", "desk", f"{card.card} 2 not before the thesis is in")
        await player.say("rao", "desk", "drop T1")
        card = (await player.posts("desk", outcome="card"))[-1]
        await player.say("rao", "desk", f"{card.card} 1")
        # An agent takes its messages in order, so by this answer it has dealt with the decision.
        await player.say("mei", "channel", "@labops ask scripted-author are you there?")
        await eventually(lambda: _results(player, 2), "the second answer")

        assert "O2" in answer.text
        assert not [post for post in await player.posts("channel") if "Synthetic result" in post.text]


async def _results(player, count):
    return len(await player.posts("channel", kind="result")) >= count
