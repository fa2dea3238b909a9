"""Joining and leaving teams and channels, with the events and system posts that follow."""

import hashlib

from adapters.sandbox.errors import ApiError, found
from adapters.sandbox.model import TOWN_SQUARE, Channel, Member, Team, User
from adapters.sandbox.posting import system_post
from adapters.sandbox.state import State
from adapters.sandbox.wire import encode

DEFAULT_CHANNELS = {TOWN_SQUARE: "Town Square", "off-topic": "Off-Topic"}


def join_team(state: State, team: Team, user: User, by: User) -> Member:
    if user.id not in team.members:
        team.members[user.id] = Member(user=user)
        for name in () if user.is_guest else DEFAULT_CHANNELS:
            if (channel := state.channel_named(team.id, name)) and not channel.delete_at:
                join_channel(state, channel, user, by)
        state.hub.tell(user.id, "added_to_team", {"team_id": team.id, "user_id": user.id})
    return team.members[user.id]


def leave_team(state: State, team: Team, user: User, by: User) -> None:
    if user.id not in team.members:
        raise ApiError(400, "api.team.remove_user_from_team.missing.app_error", "The user is not in this team.")
    # No `user_removed` is sent for the channels that the user loses.
    for channel in state.channels_of(user):
        if channel.team_id == team.id:
            del channel.members[user.id]
            if channel.name == TOWN_SQUARE:
                _post_departure(state, channel, user, by, "team")
    state.hub.publish("leave_team", {"team_id": team.id, "user_id": user.id}, team.members, team_id=team.id)
    del team.members[user.id]


def join_channel(state: State, channel: Channel, user: User, by: User) -> Member:
    if user.id in channel.members:
        return channel.members[user.id]
    found(state.teams[channel.team_id].members.get(user.id), "app.team.get_member.missing.app_error", "team member")
    member = channel.members[user.id] = Member(user=user)
    state.announce(channel, "user_added", {"team_id": channel.team_id, "user_id": user.id})
    place = "team" if channel.name == TOWN_SQUARE else "channel"
    if by is user:
        message = f"{user.username} joined the {place}."
        system_post(state, channel, user, f"join_{place}", message, username=user.username)
    else:
        message = f"{user.username} added to the {place} by {by.username}."
        props = {"userId": by.id, "username": by.username, "addedUserId": user.id, "addedUsername": user.username}
        system_post(state, channel, by, f"add_to_{place}", message, **props)
    return member


def leave_channel(state: State, channel: Channel, user: User, by: User) -> None:
    if channel.name == TOWN_SQUARE and not user.is_guest:
        raise ApiError(400, "api.channel.remove.default.app_error", "Nobody can leave the default channel.")
    found(channel.members.pop(user.id, None), "app.channel.get_member.missing.app_error", "channel member")
    state.announce(channel, "user_removed", {"remover_id": by.id, "user_id": user.id})
    state.hub.tell(user.id, "user_removed", {"channel_id": channel.id, "remover_id": by.id})
    _post_departure(state, channel, user, by, "channel")


def direct_channel(state: State, creator: User, other: User) -> Channel:
    name = "__".join(sorted((creator.id, other.id)))
    if (channel := state.channel_named("", name)) is None:
        channel = _open(state, Channel(name=name, type="D", creator_id=creator.id), [creator, other])
        state.announce(channel, "direct_added", {"creator_id": creator.id, "teammate_id": other.id})
    return channel


def group_channel(state: State, users: list[User]) -> Channel:
    ids = sorted(user.id for user in users)
    name = hashlib.sha1("".join(ids).encode(), usedforsecurity=False).hexdigest()
    if (channel := state.channel_named("", name)) is None:
        title = ", ".join(sorted(user.username for user in users))[:64]
        channel = _open(state, Channel(name=name, type="G", display_name=title), users)
        state.announce(channel, "group_added", {"teammate_ids": encode(ids)})
    return channel


def _open(state: State, channel: Channel, users: list[User]) -> Channel:
    channel.members = {user.id: Member(user=user) for user in users}
    state.channels[channel.id] = channel
    return channel


def _post_departure(state: State, channel: Channel, user: User, by: User, place: str) -> None:
    name = user.username
    if by is user:
        system_post(state, channel, user, f"leave_{place}", f"{name} left the {place}.", username=name)
    elif place == "team":
        system_post(state, channel, user, "remove_from_team", f"{name} removed from the team.", username=name)
    else:
        props = {"removedUserId": user.id, "removedUsername": name}
        system_post(state, channel, by, "remove_from_channel", f"@{name} removed from the channel.", **props)
