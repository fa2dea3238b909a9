"""The callback and the socket survive whatever they are sent."""

import asyncio
import json
from contextlib import asynccontextmanager
from urllib.parse import parse_qs, urlencode, urlsplit

import httpx2
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from websockets.asyncio.server import serve

from adapters.mattermost import clicks, socket
from adapters.mattermost.events import Connected, Disconnected, Edited, Posted, UserChanged, parse_frame
from adapters.mattermost.rest import Server
from bot.mattermost.proof import CLICK_PATH
from tests.support.clicks import open_forger

ID = "a" * 26
POST = {"id": ID, "user_id": ID, "channel_id": ID, "root_id": "", "message": "hello", "create_at": 1, "props": {}}
USER = {"id": ID, "username": "sam", "timezone": {"manualTimezone": "Europe/Oslo"}}
DEEP = "[" * 30_000

texts = st.text(st.characters(), max_size=30) | st.sampled_from([ID, "\ud800", "\0", "../x", "x" * 5000])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)


@st.composite
def damaged(draw, whole):
    """With one field, at any depth, replaced or left out."""
    name = draw(st.sampled_from(sorted(whole)))
    if isinstance(whole[name], dict) and whole[name] and draw(st.booleans()):
        return whole | {name: draw(damaged(whole[name]))}
    rest = {key: value for key, value in whole.items() if key != name}
    return draw(st.just(rest) | values.map(lambda value: rest | {name: value}))


def event(name, seq=1, **data):
    return {"event": name, "seq": seq, "data": data, "broadcast": {"user_id": ID}}


EVENTS = [
    event("hello", connection_id=ID),
    event("posted", post=json.dumps(POST), channel_type="D"),
    event("user_updated", user=USER),
    event("user_removed", user_id=ID),
    event("channel_deleted", channel_id=ID),
    {"status": "OK", "seq_reply": 1, "data": {"server_time": 1}},
]
frames = st.one_of(
    st.binary(),
    st.one_of(
        values,
        *map(damaged, EVENTS),
        st.builds(
            lambda name, post: event(name, post=json.dumps(post)),
            st.sampled_from(["posted", "post_edited"]),
            damaged(POST),
        ),
    ).map(json.dumps),
)


@settings(max_examples=600, deadline=None)
@given(frames)
@example(DEEP)
@example(json.dumps(event("user_updated", user=USER | {"username": "\0"})))
@example("9" * 5000)
@example(json.dumps(event("posted", post=DEEP)))
@example(json.dumps(event("posted", post=json.dumps(POST | {"message": "\ud800\0" * 500_000}))))
@example(json.dumps(event("hello", connection_id="\ud800")))
def test_any_frame_parses_into_something_that_can_be_used(raw):
    frame = parse_frame(raw)
    assert urlencode({"id": frame.connection_id or ""}).isascii()
    assert frame.seq is None or 0 <= frame.seq < 2**53
    if isinstance(frame.news, Posted | Edited):
        post = frame.news.post
        assert (post.id + post.user + post.channel + post.root).isalnum()
        assert b"\0" not in post.text.raw.encode()
        assert isinstance(post.automated, bool)
    if isinstance(frame.news, UserChanged):
        user = frame.news.user
        assert b"\0" not in (user.username + (user.timezone or "")).encode()


@asynccontextmanager
async def scripted(*scripts):
    """A server that greets each connection, answers its pings, and after the first sends the frames of its script."""
    queries, events = [], asyncio.Queue()

    async def converse(connection):
        script = [*scripts[len(queries) :], []][0]
        queries.append(parse_qs(urlsplit(connection.request.path).query))
        await connection.send(json.dumps(event("hello", 0, connection_id=ID)))
        async for _ in connection:
            await connection.send(json.dumps(EVENTS[-1]))
            while script:
                await connection.send(script.pop(0), text=True)

    async with serve(converse, "127.0.0.1", 0) as server:
        site = Server(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        task = asyncio.create_task(socket.EventSocket(site, "token", events.put_nowait, socket.Pulse()).run())
        try:
            assert (await events.get()).gap
            yield events, queries
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)


@pytest.mark.parametrize(
    "odd", ["{", DEEP, json.dumps(event("posted", post="{}")), json.dumps(event("typing", 7))], ids=len
)
async def test_an_unreadable_or_misnumbered_frame_counts_as_a_gap_before_any_later_post(odd):
    async with scripted([odd, json.dumps(EVENTS[1])]) as (events, _):
        assert await events.get() == Connected(gap=True, server_time=1)
        assert isinstance(await events.get(), Posted)


@pytest.mark.parametrize("odd", [b"x" * (socket._LARGEST_FRAME + 1), b"\xff"], ids=["oversized", "not UTF-8"])
async def test_a_frame_that_cannot_be_taken_is_not_asked_for_again(odd):
    async with scripted([odd]) as (events, queries):
        assert isinstance(await events.get(), Disconnected)
        assert ((await events.get()).gap, queries) == (True, [{}, {}])


async def test_no_damaged_callback_books_or_breaks_anything(lab, logged):
    _, card = await lab.request()
    async with open_forger(lab) as forger:
        whole = await forger.callback(card)
        needed = {name: value for name, value in whole.items() if name != "type"}
        bodies = st.binary() | (values | damaged(needed)).map(lambda body: json.dumps(body).encode())

        @settings(max_examples=200, deadline=None)
        @given(body=bodies)
        @example(body=DEEP.encode())
        @example(body=json.dumps(needed | {"trigger_id": "é" * 20_000}).encode())
        def send(http, body):
            reply = http.post(lab.url + CLICK_PATH, content=body)
            if reply.status_code == 200:
                assert (
                    "Nothing was decided" in (said := reply.json()["ephemeral_text"]) or "nothing was decided" in said
                )
            else:
                assert reply.status_code in (400, 413)

        with httpx2.Client(trust_env=False, timeout=60) as http:
            await asyncio.to_thread(send, http)
        lab.assert_nothing_booked()
        assert [line for line in logged() if line["log_level"] == "error"] == []
        assert "Booked" in await forger.send(await forger.callback(card))


async def test_a_callback_that_never_ends_is_refused(lab, monkeypatch):
    monkeypatch.setattr(clicks, "BODY_SECONDS", 0.1)
    reader, writer = await asyncio.open_connection("127.0.0.1", lab.port)
    writer.write(f"POST {CLICK_PATH} HTTP/1.1\r\nHost: lq\r\nContent-Length: 100\r\n\r\n{{".encode())
    assert b" 408 " in await reader.readline()
    writer.close()
