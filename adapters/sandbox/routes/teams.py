"""Teams and their members."""

import re

from adapters.sandbox import membership
from adapters.sandbox.errors import ApiError, bad_body, found, invalid, require
from adapters.sandbox.model import Channel, Team
from adapters.sandbox.permissions import acts_for, full_team_member, in_team, sees_user, team_admin
from adapters.sandbox.routing import OK, Call, Routes
from adapters.sandbox.wire import Json

routes = Routes()
_RESERVED_PREFIXES = (
    *("admin", "api", "boards", "channel", "claim", "error", "files", "help", "landing"),
    *("login", "mfa", "oauth", "playbooks", "plug", "post", "signup"),
)


@routes.add("POST /teams", 201)
def create_team(call: Call) -> Json:
    given = call.fields("team")
    if call.user.is_guest:
        raise ApiError(403, "api.team.is_team_creation_allowed.disabled.app_error", "You may not create teams.")
    texts = given.texts("name", "display_name", "type", "description")
    team = Team(email=call.user.email, allow_open_invite=given.get("allow_open_invite", False), **texts)
    if not 0 < len(team.display_name) <= 64:
        raise invalid("team", "name")
    if team.name.startswith(_RESERVED_PREFIXES):
        raise invalid("team", "reserved")
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,62}[a-z0-9]", team.name):
        raise invalid("team", "characters")
    if team.type not in ("O", "I"):
        raise invalid("team", "type")
    if call.state.team_named(team.name):
        raise ApiError(400, "app.team.save.existing.app_error", "A team with that name exists.")
    call.state.teams[team.id] = team
    for name, title in membership.DEFAULT_CHANNELS.items():
        channel = Channel(team_id=team.id, name=name, display_name=title, type="O")
        call.state.channels[channel.id] = channel
    membership.join_team(call.state, team, call.user, call.user).is_admin = True
    return team.wire()


@routes.add("GET /teams")
def list_teams(call: Call) -> list[Json]:
    require(not call.user.is_guest)
    return call.page_of(team.wire() for team in call.state.teams.values() if call.user.is_admin or _is_open(team))


@routes.add("GET /teams/name/{team_name}")
def team_by_name(call: Call) -> Json:
    team = call.state.team_named(call.path["team_name"].lower())
    return _shown(call, found(team, "app.team.get_by_name.missing.app_error", "team"))


@routes.add("GET /teams/{team_id}")
def get_team(call: Call) -> Json:
    return _shown(call, call.state.team(call.id("team_id")))


@routes.add("GET /users/{user_id}/teams")
def teams_of_user(call: Call) -> list[Json]:
    require(acts_for(call.user, call.id("user_id")))
    return [team.wire() for team in call.state.teams.values() if call.id("user_id") in team.members]


@routes.add("POST /teams/{team_id}/members", 201)
def add_member(call: Call) -> Json:
    given = call.fields("team_member")
    if given.get("team_id", "") != (team_id := call.id("team_id")):
        raise bad_body("team_id")
    if given.id("user_id") == call.user.id:
        require(call.user.is_admin or (call.state.team(team_id).allow_open_invite and not call.user.is_guest))
    else:
        require(full_team_member(call.user, call.state.teams.get(team_id)))
    team, user = call.state.team(team_id), call.state.user(given.id("user_id"))
    # The system posts of this route say that the user joined, whoever added them.
    return team.member_wire(membership.join_team(call.state, team, user, user))


@routes.add("GET /teams/{team_id}/members")
def list_members(call: Call) -> list[Json]:
    team = _joined_team(call)
    members = (member for _, member in sorted(team.members.items()))
    return call.page_of(team.member_wire(each) for each in members if sees_user(call.state, call.user, each.user.id))


@routes.add("GET /teams/{team_id}/members/{user_id}")
def get_member(call: Call) -> Json:
    team = _joined_team(call)
    require(sees_user(call.state, call.user, call.id("user_id")))
    member = team.members.get(call.id("user_id"))
    return team.member_wire(found(member, "app.team.get_member.missing.app_error", "team member"))


@routes.add("DELETE /teams/{team_id}/members/{user_id}")
def remove_member(call: Call) -> Json:
    require(call.id("user_id") == call.user.id or team_admin(call.user, call.state.teams.get(call.id("team_id"))))
    team, user = call.state.team(call.id("team_id")), call.state.user(call.id("user_id"))
    membership.leave_team(call.state, team, user, call.user)
    return OK


def _is_open(team: Team) -> bool:
    return team.type == "O" and team.allow_open_invite


def _shown(call: Call, team: Team) -> Json:
    require(_is_open(team) or in_team(call.user, team))
    return team.wire() | ({} if team_admin(call.user, team) else {"email": ""})


def _joined_team(call: Call) -> Team:
    require(in_team(call.user, call.state.teams.get(call.id("team_id"))))
    return call.state.team(call.id("team_id"))
