"""Reactions, which move a post's `update_at` without editing it."""

import re

from adapters.sandbox.errors import ApiError, invalid, require
from adapters.sandbox.model import Post
from adapters.sandbox.permissions import acts_for
from adapters.sandbox.routing import OK, Call, Routes
from adapters.sandbox.wire import Json, encode, is_id, now

routes = Routes()


@routes.add("POST /reactions")
def add_reaction(call: Call) -> Json:
    given = call.fields("reaction")
    user_id, post_id, emoji = (given.get(key, "") for key in ("user_id", "post_id", "emoji_name"))
    if not (is_id(user_id) and is_id(post_id) and 0 < len(emoji) <= 64):
        raise ApiError(400, "api.reaction.save_reaction.invalid.app_error", "The reaction is not valid.")
    if user_id != call.user.id:
        raise ApiError(403, "api.reaction.save_reaction.user_id.app_error", "You cannot react for another user.")
    post = _open_post(call, post_id, "save")
    if not re.fullmatch(r"[A-Za-z0-9_+-]+", emoji):
        raise invalid("reaction", "emoji_name")
    times = {"create_at": now(), "update_at": now(), "delete_at": 0}
    reaction = {"user_id": user_id, "post_id": post_id, "emoji_name": emoji, **times, "remote_id": ""}
    post.reactions.setdefault((user_id, emoji), reaction)
    _announce(call, post, "reaction_added", reaction)
    return reaction


@routes.add("GET /posts/{post_id}/reactions")
def list_reactions(call: Call) -> list[Json] | None:
    return list(call.reachable_post(call.id("post_id")).reactions.values()) or None


@routes.add("DELETE /users/{user_id}/posts/{post_id}/reactions/{emoji_name}")
def remove_reaction(call: Call) -> Json:
    post = _open_post(call, call.id("post_id"), "delete")
    require(acts_for(call.user, call.id("user_id")))
    if reaction := post.reactions.pop((call.id("user_id"), call.path["emoji_name"]), None):
        _announce(call, post, "reaction_removed", reaction)
    return OK


def _open_post(call: Call, post_id: str, verb: str) -> Post:
    post = call.reachable_post(post_id)
    if call.state.channels[post.channel_id].delete_at:
        raise ApiError(403, f"api.reaction.{verb}.archived_channel.app_error", "The channel is archived.")
    return post


def _announce(call: Call, post: Post, event: str, reaction: Json) -> None:
    post.update_at = now()
    call.state.announce(call.state.channels[post.channel_id], event, {"reaction": encode(reaction)})
