import json
import time

import pytest
from websockets.exceptions import ConnectionClosedError

from adapters.sandbox import hub


@pytest.mark.parametrize(("written", "first"), [(128, "posted"), (129, "hello")])
async def test_only_the_last_128_events_are_replayed(site, written, first):
    old = await site.bot.listen()
    for _ in range(written):
        await site.ada.say("old")
    await old.ping()
    site.faults.cut_sockets()
    await site.ada.say("queued")
    await (new := await site.bot.resume(old, 1)).ping()
    assert (new.seen[0]["event"], new.messages()[-1]) == (first, "queued")
    assert new.seen[-2]["seq"] == (1 if first == "hello" else 129)


@pytest.mark.parametrize(("missed", "delivered"), [(255, 255), (257, 0)])
async def test_an_overflowing_send_queue_is_forgotten(site, missed, delivered):
    old = await site.bot.listen()
    site.faults.cut_sockets()
    for _ in range(missed):
        await site.ada.say()
    await (new := await site.bot.resume(old, 1)).ping()
    assert len(new.messages()) == delivered


async def test_an_idle_stream_is_swept(site, monkeypatch):
    old = await site.bot.listen()
    site.faults.cut_sockets()
    monkeypatch.setattr(hub, "monotonic", lambda: time.monotonic() + 601)
    assert (await (await site.bot.resume(old, 1)).next())["event"] == "hello"


async def test_resuming_from_zero_brings_neither_hello_nor_replay(site):
    old = await site.bot.listen()
    site.faults.cut_sockets()
    await (new := await site.bot.resume(old, 0)).ping()
    assert len(new.seen) == 1


@pytest.mark.parametrize("text", ["{", '{"seq": "1"}', json.dumps({"seq": 1, "action": "x" * 8192})], ids=len)
async def test_bad_input_ends_the_connection(site, text):
    socket = await site.bot.listen()
    await socket.ws.send(text)
    with pytest.raises(ConnectionClosedError):
        await socket.next()


async def test_a_revoked_token_still_hears_and_is_quoted(site):
    socket = await site.bot.listen()
    await site.admin.call("POST /users/tokens/revoke", {"token_id": site.token_id})
    await site.ada.say()
    assert site.bot.token in (await socket.ping())["error"]["message"]
    assert socket.messages() == ["hi"]


@pytest.mark.parametrize(
    ("text", "notifies"),
    [("@ADA.", True), ("[@ada](x)", True), ("&commat;ada", True), ("```\n@ada\n```", False), ("@adam", False)],
)
async def test_mentions_are_scanned_in_decoded_markdown(site, text, notifies):
    socket = await site.bot.listen()
    await site.bot.say(text)
    assert (site.ada.id in (await socket.event("posted"))["data"].get("mentions", "")) == notifies
