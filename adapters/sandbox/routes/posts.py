"""Writing, reading and clicking posts."""

import re

from adapters.sandbox import clicks, posting
from adapters.sandbox.errors import ApiError, bad_body, forbidden, invalid, require
from adapters.sandbox.history import post_list
from adapters.sandbox.model import Post
from adapters.sandbox.permissions import acts_for, in_channel, reaches_post, sees_channel, team_admin
from adapters.sandbox.routing import OK, Call, Routes
from adapters.sandbox.wire import Fields, Json, decode, encode, is_id, now

routes = Routes()
_MAX_FILE_IDS_JSON = 300


@routes.add("POST /posts", 201)
def create_post(call: Call) -> Json:
    given = call.fields("post")
    post = _draft(call, given)
    pending_id, file_ids = given.get("pending_post_id", ""), list(dict.fromkeys(given.strings("file_ids")))
    channel = call.joined_channel(post.channel_id)
    if post.type.startswith("system_"):
        raise ApiError(400, "api.context.invalid_param.app_error", "Invalid post.type parameter.")
    if channel.delete_at:
        raise ApiError(400, "api.post.create_post.can_not_post_to_deleted.error", "The channel is archived.")
    if first := posting.already_created(call.state, pending_id):
        return first.wire()
    if given.get("id", ""):
        raise ApiError(400, "app.post.save.existing.app_error", "A new post may not have an id.")
    if len(encode(file_ids)) > _MAX_FILE_IDS_JSON:
        raise invalid("post", "file_ids")
    # Files that are unknown, another's or already attached are left out without complaint.
    files = filter(None, map(call.state.files.get, file_ids))
    post.files = [file for file in files if file.user_id == call.user.id and not file.post_id]
    return posting.create(call.state, post, pending_id)


@routes.add("POST /posts/ephemeral", 201)
def create_ephemeral(call: Call) -> Json:
    given = call.fields("body")
    user_id, post = given.id("user_id"), _draft(call, Fields(given.optional("post", dict), "post"))
    require(call.user.is_admin)
    return posting.ephemeral(call.state, user_id, post)


@routes.add("GET /posts/{post_id}")
def get_post(call: Call) -> Json:
    return _readable(call).wire()


@routes.add("GET /posts/{post_id}/thread")
def get_thread(call: Call) -> Json:
    root = call.state.live_post(call.id("post_id"))
    if root and root.create_at <= call.state.hidden_until:
        return post_list([], []) | {"first_inaccessible_post_time": root.create_at}
    post = _readable(call)
    thread = call.state.histories[post.channel_id].thread(post)
    # The post asked for leads, whatever its age, so a client has to sort.
    return post_list([post, *(other for other in thread if other is not post)], [])


@routes.add("PUT /posts/{post_id}/patch")
def patch_post(call: Call) -> Json:
    given, post = call.fields("post"), _editable(call)
    message, props = given.optional("message", str), given.optional("props", dict)
    return _patch(call, post, message, props, given.optional("is_pinned", bool))


@routes.add("PUT /posts/{post_id}")
def update_post(call: Call) -> Json:
    given = call.fields("post")
    if given.get("id", "") != call.id("post_id"):
        raise bad_body("id")
    post, props = _editable(call), given.optional("props", dict) or {}
    posting.edit(
        call.state, post, message=given.get("message", ""), props=props, is_pinned=given.get("is_pinned", False)
    )
    return post.wire()


@routes.add("POST /posts/{post_id}/pin")
def pin_post(call: Call) -> Json:
    _patch(call, call.reachable_post(call.id("post_id")), is_pinned=True)
    return OK


@routes.add("POST /posts/{post_id}/unpin")
def unpin_post(call: Call) -> Json:
    _patch(call, call.reachable_post(call.id("post_id")), is_pinned=False)
    return OK


@routes.add("DELETE /posts/{post_id}")
def delete_post(call: Call) -> Json:
    post = _existing(call)
    channel = call.state.channels[post.channel_id]
    own = post.user_id == call.user.id and in_channel(call.user, channel)
    require(own or team_admin(call.user, call.state.teams.get(channel.team_id)))
    if channel.delete_at:
        raise ApiError(400, "api.post.delete_post.can_not_delete_post_in_deleted.error", "The channel is archived.")
    posting.delete(call.state, post, call.user)
    return OK


@routes.add("POST /posts/{post_id}/actions/{action_id}")
async def click_button(call: Call) -> Json:
    post, body = call.reachable_post(call.id("post_id")), decode(call.body)
    option = body.get("selected_option") if isinstance(body, dict) else None
    option = option if isinstance(option, str) else ""
    return OK | {"trigger_id": await clicks.click(call.state, call.user, post, call.path["action_id"], option)}


@routes.add("GET /channels/{channel_id}/posts")
def list_posts(call: Call) -> Json:
    return call.state.without_hidden(_page(call))


def _page(call: Call) -> Json:
    for name in ("after", "before"):
        if call.query(name) and not is_id(call.query(name)):
            raise bad_body(name)
    if not re.fullmatch(r"[+-]?[0-9]{1,18}", since := call.query("since") or "0"):
        raise bad_body("since")
    channel = call.joined_channel(call.id("channel_id"))
    if channel.delete_at and not call.state.settings["TeamSettings.ExperimentalViewArchivedChannels"]:
        raise ApiError(403, "api.user.view_archived_channels.get_posts_for_channel.app_error", "It is archived.")
    history = call.state.histories[channel.id]
    if int(since) > 0:
        return history.since(int(since))
    if not (anchor_id := call.query("after") or call.query("before")):
        return history.before(None, *call.paging())
    if (anchor := call.state.posts.get(anchor_id)) is None:
        return post_list([], [])
    return (history.after if call.query("after") else history.before)(anchor, *call.paging())


@routes.add("GET /channels/{channel_id}/pinned")
def list_pinned(call: Call) -> Json:
    channel = call.joined_channel(call.id("channel_id"))
    return post_list([post for post in call.state.histories[channel.id].live if post.is_pinned], [])


def _draft(call: Call, given: Fields) -> Post:
    backdated = given.get("create_at", 0)
    return Post(
        user_id=call.user.id,
        **given.texts("channel_id", "message", "root_id", "type"),
        is_pinned=given.get("is_pinned", False),
        props=given.optional("props", dict) or {},
        create_at=backdated if backdated and call.user.is_admin else now(),
    )


def _readable(call: Call) -> Post:
    post = call.state.post(call.id("post_id"))
    require(sees_channel(call.state, call.user, call.state.channels[post.channel_id]))
    return post


def _existing(call: Call) -> Post:
    """The post to be changed. 6.6.1 answers 403, not 404, if it is gone."""
    if (post := call.state.live_post(call.id("post_id"))) is None:
        raise forbidden()
    return post


def _editable(call: Call) -> Post:
    post = _existing(call)
    require(acts_for(call.user, post.user_id) and reaches_post(call.state, call.user, post.id))
    return post


def _patch(
    call: Call, post: Post, message: str | None = None, props: Json | None = None, is_pinned: bool | None = None
) -> Json:
    if call.state.channels[post.channel_id].delete_at:
        raise ApiError(400, "api.post.patch_post.can_not_update_post_in_deleted.error", "The channel is archived.")
    posting.edit(call.state, post, message=message, props=props, is_pinned=is_pinned)
    return post.wire()
