"""Creating, editing and deleting posts, with the events that follow. Callers have checked permissions."""

import re
from dataclasses import replace
from time import monotonic

from adapters.sandbox.attachments import stored_props
from adapters.sandbox.errors import ApiError, invalid
from adapters.sandbox.mentions import mentioned
from adapters.sandbox.model import Channel, Post, User
from adapters.sandbox.state import State
from adapters.sandbox.wire import Json, encode, new_id, now

MAX_MESSAGE = 16383
MAX_PROPS = 800_000
PENDING_SECONDS = 30
_TYPES = ("", "me", "slack_attachment", "add_bot_teams_channels")
_HASHTAG = re.compile(r"(?<![\w#])#[^\W\d_][\w.-]*[^\W_]")


def already_created(state: State, pending_id: str) -> Post | None:
    """The post made under this key in the last 30 seconds, by anyone and in any channel."""
    expires, post = state.pending_posts.get(pending_id, (0, None))
    if post is None or expires <= monotonic():
        return None
    if post.delete_at:
        raise ApiError(500, "api.post.deduplicate_create_post.failed_to_get", "The original post is gone.")
    return post


def create(state: State, post: Post, pending_id: str = "") -> Json:
    """Store and announce a post, and return it as its author sees it."""
    channel, author = state.channels[post.channel_id], state.users[post.user_id]
    root = _root_of(state, post)
    if post.type not in _TYPES and not post.type.startswith(("custom_", "system_")):
        raise invalid("post", "type")
    post.props = stored_props(post.props | ({"from_bot": "true"} if author.is_bot else {}))
    _check_size(post.message, post.props)

    post.hashtags = " ".join(_HASHTAG.findall(post.message))
    for file in post.files:
        file.post_id = post.id
    if root:
        post.replies = root.replies
        root.replies.append(post)
        root.update_at = post.create_at
    state.posts[post.id] = post
    state.histories[channel.id].add(post)
    _count(channel, post)
    if pending_id:
        state.pending_posts[pending_id] = (monotonic() + PENDING_SECONDS, post)
    shown = post.wire() | {"pending_post_id": pending_id}
    state.announce(channel, "posted", _posted(state, post, channel) | {"post": encode(shown)})
    return shown


def system_post(state: State, channel: Channel, author: User, kind: str, message: str, **props: str) -> None:
    create(state, Post(user_id=author.id, channel_id=channel.id, type=f"system_{kind}", message=message, props=props))


def ephemeral(state: State, user_id: str, post: Post) -> Json:
    """Show a post to one user without storing it."""
    post.type, post.props, post.update_at = "system_ephemeral", stored_props(post.props), 0
    state.hub.tell(user_id, "ephemeral_message", {"post": encode(post.wire())}, channel_id=post.channel_id)
    return post.wire()


def edit(
    state: State, post: Post, *, message: str | None = None, props: Json | None = None, is_pinned: bool | None = None
) -> None:
    """Replace the parts given, leaving the old version behind as a deleted row with an id of its own."""
    channel, at = state.channels[post.channel_id], now()
    message = post.message if message is None else message
    props = post.props if props is None else stored_props(props)
    limit = state.settings["ServiceSettings.PostEditTimeLimit"]
    if post.type.startswith("system_"):
        raise ApiError(400, "api.post.update_post.system_message.app_error", "A system message cannot be edited.")
    is_limited = message != post.message or (state.newest and props != post.props)
    if limit != -1 and at > post.create_at + limit * 1000 and is_limited:
        raise ApiError(400, "api.post.update_post.permissions_time_limit.app_error", "It is too late to edit this.")
    if channel.delete_at:
        raise ApiError(400, "api.post.update_post.can_not_update_post_in_deleted.error", "The channel is archived.")
    _check_size(message, props)

    old = replace(post, id=new_id(), original_id=post.id, update_at=at, delete_at=at)
    state.posts[old.id] = old
    state.histories[channel.id].add(old)
    if message != post.message or props.get("attachments") != post.props.get("attachments"):
        post.edit_at = at
    post.message, post.props, post.hashtags = message, props, " ".join(_HASHTAG.findall(message))
    post.is_pinned = post.is_pinned if is_pinned is None else is_pinned
    post.update_at = channel.last_post_at = at
    if post.root_id:
        state.posts[post.root_id].update_at = at
    state.announce(channel, "post_edited", {"post": encode(post.wire())})


def delete(state: State, post: Post, by: User) -> None:
    """Delete a post and its replies. Only the post itself is announced."""
    channel, at = state.channels[post.channel_id], now()
    # 6.6.1 announces the row as it was before: `delete_at` is 0, and the buttons' context is not stripped.
    data = {"post": encode(post.row())}
    admins = {user_id for user_id, member in channel.members.items() if member.user.is_admin}
    state.hub.publish("post_deleted", data, channel.members.keys() - admins, channel_id=channel.id)
    state.hub.publish("post_deleted", data | {"delete_by": by.id}, admins, channel_id=channel.id)
    for gone in [post] if post.root_id else [post, *post.replies]:
        state.histories[channel.id].delete(gone, at)
        gone.props = gone.props | {"deleteBy": by.id}
        for file in gone.files:
            file.delete_at = at
    post.replies[:] = [reply for reply in post.replies if not reply.delete_at]


def _root_of(state: State, post: Post) -> Post | None:
    if not post.root_id:
        return None
    root = state.live_post(post.root_id)
    if root and root.channel_id != post.channel_id:
        raise ApiError(400, "api.post.create_post.channel_root_id.app_error", "The root is in another channel.")
    if root is None or root.root_id:
        raise ApiError(400, "api.post.create_post.root_id.app_error", "Invalid RootId parameter.")
    return root


def _check_size(message: str, props: Json) -> None:
    if len(message) > MAX_MESSAGE:
        raise ApiError(400, "model.post.is_valid.msg.app_error", "Invalid message.")
    if len(encode(props)) > MAX_PROPS:
        raise invalid("post", "props")


def _count(channel: Channel, post: Post) -> None:
    counted = not post.type.startswith(("system_join", "system_leave", "system_add", "system_remove"))
    channel.last_post_at = max(channel.last_post_at, post.create_at)
    channel.total_msg_count += counted
    if not post.root_id:
        channel.last_root_post_at = max(channel.last_root_post_at, post.create_at)
        channel.total_msg_count_root += counted


def _posted(state: State, post: Post, channel: Channel) -> Json:
    sender = f"@{state.users[post.user_id].username}"
    data: Json = {
        "channel_display_name": sender if channel.type == "D" else channel.display_name,
        "channel_name": channel.name,
        "channel_type": channel.type,
        "sender_name": sender,
        "set_online": True,
        "team_id": channel.team_id,
    }
    override = post.props.get("override_username")
    may_override = state.settings["ServiceSettings.EnablePostUsernameOverride"] and channel.type != "D"
    if post.type.startswith("system_"):
        data["sender_name"] = "System"
    elif may_override and post.props.get("from_webhook") == "true" and isinstance(override, str):
        data["sender_name"] = override
    # 6.6.1 tells every member about everyone who is mentioned.
    if ids := mentioned(post, channel, state.hub.online()):
        data["mentions"] = encode(ids)
    if post.files:
        data["otherFile"] = "true"
    if any(file.mime_type.startswith("image/") for file in post.files):
        data["image"] = "true"
    return data
