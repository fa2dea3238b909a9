"""Who may do what, under Mattermost's default roles."""

from adapters.sandbox.model import Channel, Team, User
from adapters.sandbox.state import State


def acts_for(user: User, user_id: str) -> bool:
    return user.is_admin or user.id == user_id


def in_channel(user: User, channel: Channel | None) -> bool:
    """May read, post, react, upload and click. System admins may everywhere, also in others' direct channels."""
    return channel is not None and (user.is_admin or user.id in channel.members)


def in_team(user: User, team: Team | None) -> bool:
    return user.is_admin or (team is not None and user.id in team.members)


def full_team_member(user: User, team: Team | None) -> bool:
    """May add people to the team, and create, find and join its channels."""
    return in_team(user, team) and not user.is_guest


def team_admin(user: User, team: Team | None) -> bool:
    member = team.members.get(user.id) if team else None
    return user.is_admin or (member is not None and member.is_admin and not user.is_guest)


def manages_channel(user: User, channel: Channel) -> bool:
    """May add and remove members, and archive it."""
    return in_channel(user, channel) and not user.is_guest


def sees_channel(state: State, user: User, channel: Channel) -> bool:
    """May look up the channel or a single post in it, which a public channel allows to its whole team."""
    if in_channel(user, channel):
        return True
    return channel.type == "O" and full_team_member(user, state.teams.get(channel.team_id))


def reaches_post(state: State, user: User, post_id: str) -> bool:
    """May act in the post's channel. Only a system admin gets far enough to learn that a post is unknown."""
    post = state.posts.get(post_id)
    return user.is_admin or (post is not None and in_channel(user, state.channels[post.channel_id]))


def sees_user(state: State, user: User, other_id: str) -> bool:
    if not user.is_guest or user.id == other_id:
        return True
    return any(other_id in channel.members for channel in state.channels_of(user))


def holds_tokens(user: User) -> bool:
    return user.is_admin or "system_user_access_token" in user.roles.split()
