"""Incoming webhooks, which let anyone who has the URL post under the id of the hook's owner."""

import re
from urllib.parse import parse_qs

from starlette.responses import Response

from adapters.sandbox import membership, posting
from adapters.sandbox.attachments import with_markdown_links
from adapters.sandbox.errors import ApiError, found, require
from adapters.sandbox.model import Channel, Hook, Post
from adapters.sandbox.permissions import in_channel, team_admin
from adapters.sandbox.routing import OK, Call, Routes
from adapters.sandbox.state import State
from adapters.sandbox.wire import Fields, Json, decode

routes = Routes()


@routes.add("POST /hooks/incoming", 201)
def create_hook(call: Call) -> Json:
    given = call.fields("incoming_webhook")
    channel = call.state.channel(given.get("channel_id", ""))
    require(team_admin(call.user, call.state.teams.get(channel.team_id)))
    require(channel.type == "O" or in_channel(call.user, channel))
    owner = call.state.user(given.get("user_id", "") or call.user.id)
    _require_enabled(call.state, "api")
    texts = given.texts("display_name", "description", "username", "icon_url")
    locked = given.get("channel_locked", False)
    hook = Hook(user_id=owner.id, channel_id=channel.id, team_id=channel.team_id, channel_locked=locked, **texts)
    call.state.hooks[hook.id] = hook
    return hook.wire()


@routes.add("DELETE /hooks/incoming/{hook_id}")
def delete_hook(call: Call) -> Json:
    hook = found(call.state.hooks.get(call.id("hook_id")), "app.webhooks.get_incoming.app_error", "webhook")
    require(team_admin(call.user, call.state.teams.get(hook.team_id)))
    del call.state.hooks[hook.id]
    return OK


@routes.add("POST /hooks/{hook_id}", public=True, prefix="")
def post_by_hook(call: Call) -> Response:
    state, given = call.state, _payload(call)
    _require_enabled(state, "web")
    text, attachments = given.get("text", ""), given.optional("attachments", list)
    if not text and attachments is None:
        raise ApiError(400, "web.incoming_webhook.text.app_error", "No text specified.")
    if (hook := state.hooks.get(call.path["hook_id"])) is None:
        raise ApiError(400, "web.incoming_webhook.invalid.app_error", "Invalid webhook.")
    channel = _target(state, hook, given.get("channel", ""))
    if hook.channel_locked and channel.id != hook.channel_id:
        raise ApiError(403, "web.incoming_webhook.channel_locked.app_error", "The webhook is locked to its channel.")
    if channel.type != "O" and not in_channel(state.users[hook.user_id], channel):
        raise ApiError(403, "web.incoming_webhook.permissions.app_error", "The webhook's owner may not post there.")
    kind = "slack_attachment" if attachments else given.get("type", "")
    if kind.startswith("system_"):
        raise ApiError(400, "api.context.invalid_param.app_error", "Invalid post.type parameter.")
    props = _props(state, hook, given) | ({"attachments": attachments} if attachments else {})
    text = with_markdown_links(re.sub(r"<!(channel|here|all)>", r"@\1", text))
    # Text too long for one post is split, not refused.
    for start in range(0, len(text) or 1, posting.MAX_MESSAGE):
        message = text[start : start + posting.MAX_MESSAGE]
        posting.create(
            state, Post(user_id=hook.user_id, channel_id=channel.id, message=message, type=kind, props=props)
        )
    return Response("ok", headers={"Content-Type": "text/plain"})


def _require_enabled(state: State, layer: str) -> None:
    if not state.settings["ServiceSettings.EnableIncomingWebhooks"]:
        raise ApiError(501, f"{layer}.incoming_webhook.disabled.app_error", "Incoming webhooks are disabled.")


def _payload(call: Call) -> Fields:
    is_form = call.request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded")
    payload = decode(parse_qs(call.body.decode(errors="replace")).get("payload", [""])[0] if is_form else call.body)
    if not isinstance(payload, dict):
        raise ApiError(400, "model.incoming_hook.parse_data.app_error", "Unable to parse incoming data.")
    return Fields(payload, "payload")


def _target(state: State, hook: Hook, name: str) -> Channel:
    if not name:
        return state.channels[hook.channel_id]
    if name.startswith("@"):
        if (other := state.user_named(name[1:])) is None:
            raise ApiError(400, "web.incoming_webhook.user.app_error", "No such user.")
        return membership.direct_channel(state, state.users[hook.user_id], other)
    channel = state.channel_named(hook.team_id, name.removeprefix("#"))
    return found(
        None if channel and channel.delete_at else channel, "web.incoming_webhook.channel.app_error", "channel"
    )


def _props(state: State, hook: Hook, given: Fields) -> Json:
    reserved = ("override_username", "override_icon_url")
    props = {key: value for key, value in (given.optional("props", dict) or {}).items() if key not in reserved}
    if state.settings["ServiceSettings.EnablePostUsernameOverride"]:
        props["override_username"] = given.get("username", "") or hook.username or "webhook"
    if state.settings["ServiceSettings.EnablePostIconOverride"] and (
        icon := given.get("icon_url", "") or hook.icon_url
    ):
        props["override_icon_url"] = icon
    return props | {"from_webhook": "true", "webhook_display_name": hook.display_name}
