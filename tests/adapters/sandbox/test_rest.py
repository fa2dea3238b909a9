import time

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from adapters.sandbox import posting
from adapters.sandbox.history import History
from adapters.sandbox.model import Post

FORBIDDEN = (403, "api.context.permissions.app_error")


async def test_a_team_member_outside_the_channel_may_only_look(site):
    post = (await site.ada.say())["id"]
    assert (await site.bob.call(f"GET /posts/{post}/thread"))["order"] == [post]
    for route in (
        f"GET /channels/{site.channel}/posts",
        f"GET /channels/{site.channel}/members/{site.ada.id}",
        f"POST /posts/{post}/actions/approve",
        f"POST /posts/{post}/pin",
        f"DELETE /posts/{post}",
        f"DELETE /channels/{site.channel}",
        f"GET /users/{site.ada.id}/channels",
        "GET /config",
        "POST /bots",
    ):
        assert await site.bob.refused(route, {}) == FORBIDDEN, route


async def test_an_admin_edits_in_others_direct_channels(site):
    direct = await site.ada.call("POST /channels/direct", [site.ada.id, site.bot.id])
    route = f"PUT /posts/{(await site.ada.say(channel_id=direct['id']))['id']}/patch"
    assert await site.bot.refused(route, {"message": "x"}) == FORBIDDEN
    edited = await site.admin.call(route, {"message": "A7 1"})
    assert (edited["user_id"], edited["message"]) == (site.ada.id, "A7 1")


async def test_a_released_name_is_free_and_a_deactivated_one_is_not(site):
    await site.ada.call("PUT /users/me/patch", {"username": "lovelace"})
    await site.bob.call("PUT /users/me/patch", {"username": "ada"})
    await site.admin.call(f"DELETE /users/{site.ada.id}")
    refusal = await site.bob.refused("PUT /users/me/patch", {"username": "lovelace"})
    assert refusal == (400, "app.user.save.username_exists.app_error")
    assert [user["id"] for user in await site.bot.call("POST /users/usernames", ["ada"])] == [site.bob.id]


async def test_bots_stop_with_their_owner(site):
    await site.admin.call(f"DELETE /users/{site.admin.id}")
    assert (await site.bot.refused("GET /users/me"))[0] == 401


async def test_a_guest_sees_only_those_in_their_channels(site):
    await site.admin.call("PUT /config/patch", {"GuestAccountsSettings": {"Enable": True}})
    await site.admin.call(f"DELETE /teams/{site.team}/members/{site.bob.id}")
    await site.admin.call(f"POST /users/{site.ada.id}/demote")
    assert await site.ada.refused(f"GET /users/{site.bob.id}") == FORBIDDEN
    assert (await site.bot.call(f"GET /users/{(await site.ada.say())['user_id']}"))["roles"] == "system_guest"


async def test_private_channels_are_hidden_and_archived_ones_closed(site):
    await site.ada.call("POST /channels", {"team_id": site.team, "name": "secret", "type": "P"})
    assert (await site.bob.refused("GET /teams/name/lab/channels/name/secret"))[0] == 404
    await site.admin.call(f"DELETE /channels/{site.channel}")
    refusal = await site.bot.refused("POST /posts", {"channel_id": site.channel})
    assert refusal == (400, "api.post.create_post.can_not_post_to_deleted.error")
    assert site.channel not in [channel["id"] for channel in await site.bot.call("GET /users/me/channels")]


async def test_pending_ids_are_shared_and_last_30_seconds(site, monkeypatch):
    assert len({(await site.bot.say(pending_post_id=""))["id"] for _ in range(2)}) == 2
    first = await site.bot.say(pending_post_id="key")
    assert (await site.ada.say(pending_post_id="key"))["id"] == first["id"]
    monkeypatch.setattr(posting, "monotonic", lambda: time.monotonic() + 30)
    assert (await site.ada.say(pending_post_id="key"))["id"] != first["id"]


async def test_since_lists_reacted_posts_and_edit_history(site):
    _, liked, edited = [(await site.admin.say(create_at=time))["id"] for time in (1, 2, 3)]
    await site.ada.call("POST /reactions", {"user_id": site.ada.id, "post_id": liked, "emoji_name": "+1"})
    await site.admin.call(f"PUT /posts/{edited}/patch", {"message": "new"})
    rows = {(row["original_id"] or row["id"], row["delete_at"] > 0) for row in await site.bot.history("since=10")}
    assert rows == {(liked, False), (edited, False), (edited, True)}
    assert [post["id"] for post in await site.bot.history(f"before={edited}&per_page=1")] == [liked]


def test_since_loses_arbitrary_rows_past_its_cap():
    history = History()
    for at in range(1, 10_001):
        history.add(Post(user_id="u", channel_id="c", create_at=at))
    times = [post["create_at"] for post in history.since(1)["posts"].values()]
    assert len(times) == 1000
    assert max(times) - min(times) > 1000


async def test_a_page_holds_200_at_most(site):
    for _ in range(201):
        await site.ada.say()
    assert len(await site.bot.history("per_page=500")) == 200


async def test_props_pass_through_go(site):
    post = await site.ada.say(props={"n": 2**53 + 1, "attachments": [{"text": 1}, {"text": "kept"}]})
    assert (post["props"]["n"], [each["text"] for each in post["props"]["attachments"]]) == (2**53, ["kept"])
    assert await site.ada.refused("POST /posts", {"message": 1}) == (400, "api.context.invalid_body_param.app_error")


async def test_a_file_is_private_until_posted(site):
    upload = await site.bot.call("POST /files", data={"channel_id": site.channel}, files={"files": ("a.csv", b"1,2")})
    file = upload["file_infos"][0]["id"]
    assert await site.ada.refused(f"GET /files/{file}/info") == FORBIDDEN
    await site.bot.say(file_ids=[file])
    assert (await site.ada.send(f"GET /files/{file}")).content == b"1,2"


@pytest.mark.parametrize(
    ("listed", "status"), [("", 400), ("localhost", 400), ("127.0.0.1", 200), ("a,127.0.0.0/8", 200)]
)
async def test_an_internal_callback_must_be_listed(site, listed, status):
    calls = []

    async def on_click(request):
        calls.append(await request.json())
        return web.Response()

    (app := web.Application()).router.add_post("/", on_click)
    await site.configure(AllowedUntrustedInternalConnections=listed)
    async with TestServer(app, host="127.0.0.1") as server:
        button = {"id": "go", "integration": {"url": str(server.make_url("/"))}}
        card = await site.bot.say(props={"attachments": [{"actions": [button]}]})
        reply = await site.ada.send(f"POST /posts/{card['id']}/actions/go")
    assert (reply.status_code, len(calls)) == (status, int(status == 200))
