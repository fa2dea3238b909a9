import asyncio

import httpx2
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus


async def test_a_failure_has_no_effect_and_runs_out(site):
    site.faults.fail("POST", "/posts$", status=429, times=2, retry_after=3)
    for _ in range(2):
        reply = await site.bot.send("POST /posts", {"channel_id": site.channel, "message": "refused"})
        assert (reply.status_code, reply.text, reply.headers["Retry-After"]) == (429, "limit exceeded\n", "3")
    await site.bot.say("taken")
    assert [post["message"] for post in await site.ada.history()] == ["taken"]


async def test_a_narrowed_failure_lasts_until_cleared(site):
    site.faults.fail(
        "POST", "/posts$", times=None, when=lambda body, token: token == site.bot.token and b'"hi"' in body
    )
    await site.ada.say("hi")
    await site.bot.say("other")
    for _ in range(3):
        assert (await site.bot.refused("POST /posts", {"channel_id": site.channel, "message": "hi"}))[0] == 500
    site.faults.clear()
    await site.bot.say("hi")
    assert site.faults.requests[-1][1:] == ("POST", "/api/v4/posts", site.bot.token)


async def test_a_lost_response_took_effect_and_repeats_once_its_key_expires(site):
    site.faults.lose_response("POST", "/posts$")
    with pytest.raises(httpx2.TransportError):
        await site.bot.say(pending_post_id="key")
    (first,) = await site.ada.history()
    assert (await site.bot.say(pending_post_id="key"))["id"] == first["id"]
    site.faults.expire_pending_ids()
    assert (await site.bot.say(pending_post_id="key"))["id"] != first["id"]


async def test_a_held_response_took_effect_and_waits_for_release(site):
    hold = site.faults.hold("POST", "/posts$")
    saying = asyncio.create_task(site.bot.say())
    await hold.reached.wait()
    (post,) = await site.ada.history()
    assert not saying.done()
    hold.release()
    assert (await saying)["id"] == post["id"]


@pytest.mark.parametrize(("forget", "first"), [(False, "posted"), (True, "hello")])
@pytest.mark.parametrize("code", [None, 1001])
async def test_cut_sockets(site, forget, first, code):
    old, spared = await site.bot.listen(), await site.ada.listen()
    site.faults.cut_sockets(forget, code, user_ids=[site.bot.id])
    with pytest.raises(ConnectionClosed) as closed:
        await old.next()
    assert (closed.value.rcvd and closed.value.rcvd.code) == code
    await site.ada.say()
    assert (await (await site.bot.resume(old, 1)).next())["event"] == first
    assert (await spared.ping())["status"] == "OK"


@pytest.mark.parametrize("status", [200, 503])
async def test_refuse_sockets(site, status):
    site.faults.refuse_sockets(status)
    with pytest.raises(InvalidStatus, match=str(status)):
        await site.bot.connect()
    site.faults.refuse_sockets(None)
    await site.bot.listen()


async def test_a_silenced_socket_stays_open_and_hears_nothing(site):
    silenced = await site.bot.listen()
    site.faults.silence_sockets()
    fresh = await site.bot.listen()
    await silenced.ws.send('{"seq": 1, "action": "ping"}')
    await site.ada.say()
    await fresh.event("posted")
    await (await silenced.ws.ping())
    site.faults.cut_sockets(close_code=1000)
    assert [frame async for frame in silenced.ws] == []


async def test_doubled_events_have_their_own_numbers(site):
    socket = await site.bot.listen()
    for on in (True, False):
        site.faults.double_events(on)
        await site.ada.say(str(on))
    await socket.ping()
    assert socket.messages() == ["True", "True", "False"]
    assert [frame["seq"] for frame in socket.seen[:-1]] == [0, 1, 2, 3]
