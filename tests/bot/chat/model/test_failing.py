"""However the model fails, the person gets the reader's question."""

import pytest
from starlette.responses import JSONResponse, Response

from bot.chat.model import fallback
from bot.chat.wording.catalogue import catalogue
from bot.service.listening import bind
from tests.bot.chat.model.mock import ASKED, MONDAY, SERVED, UNREAD, calls, says
from tests.support.basics import eventually

READERS_QUESTION = catalogue("en")["ask.unread"]
NO_QUOTA = {"error": {"code": "insufficient_quota", "message": f"No quota for: {UNREAD}"}}


def proposing(**changes):
    return calls("propose_booking", **MONDAY | changes)


async def test_errors_and_nonsense(proposer, model, logs):
    failures = [
        ([JSONResponse(NO_QUOTA, 429, {"Retry-After": "1"})], "http_429"),
        ([JSONResponse(NO_QUOTA, 401)], "http_401"),
        ([Response(UNREAD, 503)], "http_503"),
        ([Response("<html>Sign in</html>", media_type="text/html")], "bad_response"),
        ([Response(b'{"choices": [\xff', media_type="application/json")], "request_failed"),
        *(([JSONResponse(body)], "bad_response") for body in ({}, [], None, {"choices": []}, {"choices": [7]})),
        ([says()], "no_tool_called"),
        ([says(text=None)], "no_tool_called"),
        *(([says(("propose_booking", text))], "bad_arguments") for text in ('{"instrument": ', "[1]", "null", "{}")),
        ([proposing(start="Monday")], "bad_arguments"),
        ([proposing(start="9999-12-31T23:59")], "bad_arguments"),
        ([proposing(start="2027-03-14T02:30")], "bad_arguments"),
        ([proposing(minutes=-5)], "bad_arguments"),
        ([calls("list_instruments")] * 5, "too_many_looks"),
    ]
    trial = proposer()
    for responses, _ in failures:
        model.will(*responses)
        assert ((await trial.say(UNREAD)).text, list(model.script)) == (READERS_QUESTION, [])
    assert [each["reason"] for each in logs.events("model_failed")] == [reason for _, reason in failures]
    assert len(model.requests) == sum(len(responses) for responses, _ in failures)  # None was sent twice.
    assert "zorble" not in logs.getvalue()
    model.will(proposing())
    assert (await trial.say(UNREAD)).outcome == "pending"


async def test_down(proposer, logs):
    with bind("127.0.0.1", 0) as closed_again:
        url = f"http://127.0.0.1:{closed_again.getsockname()[1]}/v1"
    assert (await proposer(model_url=url).say(UNREAD)).text == READERS_QUESTION
    [event] = logs.events("model_failed")
    assert (event["reason"], event["model_asked"], "model" in event) == ("request_failed", ASKED, False)


async def test_slow(proposer, model, logs, monkeypatch):
    assert fallback.LIMIT_SECONDS == 20
    monkeypatch.setattr(fallback, "LIMIT_SECONDS", 0.2)
    model.will_hang()
    assert (await proposer().say(UNREAD)).text == READERS_QUESTION
    assert [each["reason"] for each in logs.events("model_failed")] == ["too_slow"]


async def test_nobody_else_waits(lab, model, monkeypatch):
    monkeypatch.setattr(fallback, "LIMIT_SECONDS", 600)
    answer = model.will_hang()
    post = await lab.sam.post(await lab.sam.direct(lab.labops), UNREAD)
    await eventually(lambda: model.requests, "the model to be asked")

    async def outcome(who, bot, text):
        other = await who.post(await who.direct(bot), text)

        async def outcomes():
            return [each.outcome for each in await lab.said_in(other.channel) if each.reply_to == other.id]

        return await eventually(outcomes, "an answer while the model hangs")

    model.will(proposing(instrument="INS-02"))
    assert await outcome(lab.ana, lab.labops, UNREAD) == ["pending"]
    await eventually(lambda: lab.said_in(lab.desk_channel), "the card")
    assert await outcome(lab.rao, lab.desk, "A1 1") == ["booked"]
    assert await lab.said_in(post.channel) == []
    answer.set_result(proposing())
    assert (await lab.only_reply_to(post)).outcome == "pending"


@pytest.mark.parametrize("effort", ["low", None])
async def test_the_log_names_the_model_that_answered_and_the_effort_that_was_sent(logs, model, idle_lab, effort):
    lab = idle_lab
    lab.options |= model.settings | {"model_reasoning_effort": effort}
    await lab.start()
    model.will(proposing(), says(model='x"\n{"event": "committed"}'))
    replies = [await lab.ask(lab.sam, text) for text in (UNREAD, "mine", UNREAD)]
    await eventually(lambda: len(logs.events("post_handled")) >= 3, "the log")
    handled = {each["post_id"]: each for each in logs.events("post_handled")}
    named = [(handled[each.reply_to].get("model"), handled[each.reply_to].get("reasoning_effort")) for each in replies]
    assert named == [(SERVED, effort or "default"), (None, None), (ASKED, effort or "default")]
    assert [(each["model"], each.get("reasoning_effort")) for each in model.requests] == [(ASKED, effort)] * 2
