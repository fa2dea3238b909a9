"""Channels of all four kinds, and their members."""

import re

from adapters.sandbox import membership
from adapters.sandbox.errors import ApiError, bad_body, found, invalid, require
from adapters.sandbox.model import TOWN_SQUARE, Channel, Member
from adapters.sandbox.permissions import (
    acts_for,
    full_team_member,
    in_channel,
    in_team,
    manages_channel,
    sees_channel,
    sees_user,
)
from adapters.sandbox.posting import system_post
from adapters.sandbox.routing import OK, Call, Routes
from adapters.sandbox.wire import Json, is_id, now

routes = Routes()


@routes.add("POST /channels", 201)
def create_channel(call: Call) -> Json:
    given, user = call.fields("channel"), call.user
    channel = Channel(creator_id=user.id, **given.texts("team_id", "name", "display_name", "type", "header", "purpose"))
    if channel.type in ("D", "G"):
        raise ApiError(400, "api.channel.create_channel.direct_channel.app_error", "Use the route for that kind.")
    require(full_team_member(user, call.state.teams.get(channel.team_id)))
    if not channel.team_id:
        raise ApiError(400, "app.channel.create_channel.no_team_id.app_error", "A channel needs a team.")
    call.state.team(channel.team_id)
    if len(channel.display_name) > 64:
        raise invalid("channel", "display_name")
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,62}[a-z0-9]", channel.name):
        raise invalid("channel", "2_or_more")
    if channel.type not in ("O", "P"):
        raise invalid("channel", "type")
    if call.state.channel_named(channel.team_id, channel.name):
        raise ApiError(400, "store.sql_channel.save_channel.exists.app_error", "A channel with that name exists.")
    call.state.channels[channel.id] = channel
    channel.members[user.id] = Member(user=user, is_admin=True)
    system_post(
        call.state, channel, user, "join_channel", f"{user.username} joined the channel.", username=user.username
    )
    call.state.hub.tell(user.id, "channel_created", {"channel_id": channel.id, "team_id": channel.team_id})
    return channel.wire()


@routes.add("POST /channels/direct", 201)
def create_direct(call: Call) -> Json:
    if len(ids := _user_ids(call)) != 2:
        raise bad_body("user_ids")
    require(call.user.id in ids or call.user.is_admin)
    if not all(user_id in call.state.users for user_id in ids):
        raise ApiError(400, "api.channel.create_direct_channel.invalid_user.app_error", "No such user.")
    return membership.direct_channel(call.state, call.state.users[ids[0]], call.state.users[ids[1]]).wire()


@routes.add("POST /channels/group", 201)
def create_group(call: Call) -> Json:
    if not 3 <= len(ids := {*_user_ids(call), call.user.id}) <= 8:
        raise ApiError(400, "api.channel.create_group.bad_size.app_error", "A group has 3 to 8 members.")
    if not ids <= call.state.users.keys():
        raise ApiError(400, "api.channel.create_group.bad_user.app_error", "No such user.")
    return membership.group_channel(call.state, [call.state.users[user_id] for user_id in ids]).wire()


@routes.add("GET /channels/{channel_id}")
def get_channel(call: Call) -> Json:
    channel = call.state.channel(call.id("channel_id"))
    require(sees_channel(call.state, call.user, channel))
    return channel.wire()


@routes.add("GET /teams/name/{team_name}/channels/name/{channel_name}")
def channel_by_names(call: Call) -> Json:
    team = call.state.team_named(call.path["team_name"].lower())
    return _named(call, found(team, "app.team.get_by_name.missing.app_error", "team").id)


@routes.add("GET /teams/{team_id}/channels/name/{channel_name}")
def channel_by_name(call: Call) -> Json:
    return _named(call, call.id("team_id"))


@routes.add("GET /teams/{team_id}/channels")
def public_channels(call: Call) -> list[Json]:
    require(full_team_member(call.user, call.state.teams.get(call.id("team_id"))))
    channels = sorted(call.state.channels.values(), key=lambda channel: channel.display_name)
    wanted = (call.id("team_id"), "O", 0)
    return call.page_of(each.wire() for each in channels if (each.team_id, each.type, each.delete_at) == wanted)


@routes.add("GET /users/{user_id}/channels")
def channels_of_user(call: Call) -> list[Json]:
    return [channel.wire() for channel in _joined(call)]


@routes.add("GET /users/{user_id}/teams/{team_id}/channels")
def channels_of_user_in_team(call: Call) -> list[Json]:
    require(in_team(call.user, call.state.teams.get(call.id("team_id"))))
    channels = [channel.wire() for channel in _joined(call) if channel.team_id in ("", call.id("team_id"))]
    return found(channels or None, "app.channel.get_channels.not_found.app_error", "channels")


@routes.add("DELETE /channels/{channel_id}")
def archive_channel(call: Call) -> Json:
    channel, user = _team_channel(call, "api.channel.delete_channel.type.invalid"), call.user
    require(manages_channel(user, channel))
    if channel.delete_at:
        raise ApiError(400, "api.channel.delete_channel.deleted.app_error", "The channel is already archived.")
    if channel.name == TOWN_SQUARE:
        raise ApiError(400, "api.channel.delete_channel.cannot.app_error", "The default channel cannot be archived.")
    message = f"{user.username} archived the channel."
    system_post(call.state, channel, user, "channel_deleted", message, username=user.username)
    channel.delete_at = channel.update_at = now()
    call.state.hooks = {key: hook for key, hook in call.state.hooks.items() if hook.channel_id != channel.id}
    _tell_team(call, channel, "channel_deleted", delete_at=channel.delete_at)
    return OK


@routes.add("POST /channels/{channel_id}/restore")
def restore_channel(call: Call) -> Json:
    channel = call.state.channel(call.id("channel_id"))
    require(call.user.is_admin)
    if not channel.delete_at:
        raise ApiError(400, "api.channel.restore_channel.restored.app_error", "The channel is not archived.")
    channel.delete_at, channel.update_at = 0, now()
    _tell_team(call, channel, "channel_restored")
    return channel.wire()


@routes.add("POST /channels/{channel_id}/members", 201)
def add_member(call: Call) -> Json:
    user_id = call.fields("user_id").id("user_id")
    channel = _team_channel(call, "api.channel.add_user_to_channel.type.app_error")
    if user_id != call.user.id:
        require(manages_channel(call.user, channel))
    else:
        require(sees_channel(call.state, call.user, channel))
    return channel.member_wire(membership.join_channel(call.state, channel, call.state.user(user_id), call.user))


@routes.add("GET /channels/{channel_id}/members")
def list_members(call: Call) -> list[Json]:
    channel = call.joined_channel(call.id("channel_id"))
    return call.page_of(channel.member_wire(member) for _, member in sorted(channel.members.items()))


@routes.add("GET /channels/{channel_id}/members/{user_id}")
def get_member(call: Call) -> Json:
    channel = call.joined_channel(call.id("channel_id"))
    member = channel.members.get(call.id("user_id"))
    return channel.member_wire(found(member, "app.channel.get_member.missing.app_error", "channel member"))


@routes.add("DELETE /channels/{channel_id}/members/{user_id}")
def remove_member(call: Call) -> Json:
    channel = _team_channel(call, "api.channel.remove_channel_member.type.app_error")
    user = call.state.user(call.id("user_id"))
    require(user is call.user or manages_channel(call.user, channel))
    membership.leave_channel(call.state, channel, user, call.user)
    return OK


def _team_channel(call: Call, error_id: str) -> Channel:
    if not (channel := call.state.channel(call.id("channel_id"))).team_id:
        raise ApiError(400, error_id, "That cannot be done to a direct or group channel.")
    return channel


def _user_ids(call: Call) -> list[str]:
    if not all(map(is_id, ids := call.strings("user_ids"))):
        raise bad_body("user_id")
    require(all(sees_user(call.state, call.user, user_id) for user_id in ids))
    return ids


def _named(call: Call, team_id: str) -> Json:
    match = call.state.channel_named(team_id, call.path["channel_name"].lower())
    archived = match and match.delete_at and not call.flag("include_deleted")
    secret = match and match.type != "O" and not in_channel(call.user, match)
    channel = found(None if archived or secret else match, "app.channel.get_by_name.missing.app_error", "channel")
    require(sees_channel(call.state, call.user, channel))
    return channel.wire()


def _joined(call: Call) -> list[Channel]:
    require(acts_for(call.user, call.id("user_id")))
    channels = sorted(call.state.channels_of(call.state.user(call.id("user_id"))), key=lambda channel: channel.id)
    return [channel for channel in channels if not channel.delete_at or call.flag("include_deleted")]


def _tell_team(call: Call, channel: Channel, event: str, **data: int) -> None:
    team = call.state.teams[channel.team_id]
    call.state.hub.publish(event, {"channel_id": channel.id, **data}, team.members, team_id=team.id)
