"""Signing up and in, looking users up, and changing them."""

from collections.abc import Iterable
from dataclasses import replace

from starlette.responses import Response

from adapters.sandbox import accounts
from adapters.sandbox.errors import ApiError, bad_body, found, require
from adapters.sandbox.model import Token, User
from adapters.sandbox.permissions import acts_for, in_channel, in_team, sees_user
from adapters.sandbox.routing import OK, Call, Routes, json_response, token_of
from adapters.sandbox.websocket import announce_typing
from adapters.sandbox.wire import Fields, Json

routes = Routes()
_ROLES = {"system_user", "system_admin", "system_guest", "system_user_access_token"}


@routes.add("POST /users", 201, public=True)
def create_user(call: Call) -> Json:
    given, first = call.fields("user"), not call.state.users
    if not (first or call.state.settings["TeamSettings.EnableOpenServer"] or (call.caller and call.caller.is_admin)):
        raise ApiError(403, "api.user.create_user.no_open_server", "This server does not allow open sign-ups.")
    user = User(username="", email="", password=given.get("password", ""))
    accounts.check_password(user.password)
    user = replace(user, roles="system_admin system_user" if first else "system_user", **_profile(given))
    accounts.register(call.state, user)
    return user.wire(private=True)


@routes.add("POST /users/login", public=True)
def login(call: Call) -> Response:
    given = call.fields("login")
    name, password = given.get("login_id", "").lower(), given.get("password", "")
    user = next((user for user in call.state.users.values() if name in (user.username, user.email)), None)
    if not password:
        raise ApiError(400, "api.user.login.blank_pwd.app_error", "The password may not be blank.")
    if user and user.is_bot:
        raise ApiError(401, "api.user.login.bot_login_forbidden.app_error", "A bot cannot log in.")
    if user and user.delete_at:
        raise ApiError(401, "api.user.login.inactive.app_error", "The account has been deactivated.")
    if user is None or user.password != password:
        raise ApiError(401, "api.user.login.invalid_credentials_email_username", "Wrong name or password.")
    token = Token(user_id=user.id)
    call.state.tokens[token.secret] = token
    response = json_response(user.wire(private=True))
    response.headers["Token"] = token.secret
    return response


@routes.add("POST /users/logout", public=True)
def logout(call: Call) -> Json:
    if (token := call.state.tokens.get(token_of(call.request))) and not token.description:
        del call.state.tokens[token.secret]
        call.state.hub.sign_out({token.secret})
    return OK


@routes.add("GET /users")
def list_users(call: Call) -> list[Json]:
    ids: Iterable[str] = call.state.users
    if team_id := call.query("in_team"):
        require(in_team(call.user, team := call.state.teams.get(team_id)))
        ids = team.members if team else ()
    elif channel_id := call.query("in_channel"):
        ids = call.joined_channel(channel_id).members
    users = [call.state.users[user_id] for user_id in ids]
    if call.flag("active") or call.flag("inactive"):
        users = [user for user in users if bool(user.delete_at) == call.flag("inactive")]
    return call.page_of(_visible(call, users))


@routes.add("POST /users/ids")
def users_by_ids(call: Call) -> list[Json]:
    return _visible(call, map(call.state.users.get, call.strings("user_ids")))


@routes.add("POST /users/usernames")
def users_by_names(call: Call) -> list[Json]:
    return _visible(call, map(call.state.user_named, call.strings("usernames")))


@routes.add("GET /users/username/{username}")
def user_by_name(call: Call) -> Json:
    user = call.state.user_named(call.path["username"])
    require(sees_user(call.state, call.user, user.id if user else ""))
    return found(user, "app.user.get_by_username.app_error", "user").wire(private=user is call.user)


@routes.add("GET /users/{user_id}")
def get_user(call: Call) -> Json:
    require(sees_user(call.state, call.user, call.id("user_id")))
    user = call.state.user(call.id("user_id"))
    return user.wire(private=user is call.user)


@routes.add("PUT /users/{user_id}/patch")
def patch_user(call: Call) -> Json:
    given = call.fields("user")
    require(acts_for(call.user, call.id("user_id")))
    if (user := call.state.users.get(call.id("user_id"))) is None:
        raise bad_body("user_id")
    changes = _profile(given)
    if user is call.user and changes.get("email", user.email) != user.email:
        _confirm_password(user, given.get("password", ""))
    accounts.check_profile(call.state, replace(user, **changes))
    for name, value in changes.items():
        setattr(user, name, value)
    accounts.changed(call.state, user)
    return user.wire(private=True)


@routes.add("DELETE /users/{user_id}")
def deactivate_user(call: Call) -> Json:
    require(acts_for(call.user, call.id("user_id")))
    return _set_active(call, False)


@routes.add("PUT /users/{user_id}/active")
def update_active(call: Call) -> Json:
    if (active := call.fields("active").optional("active", bool)) is None:
        raise bad_body("active")
    if not call.user.is_admin and (active or call.id("user_id") != call.user.id):
        raise ApiError(403, "api.user.update_active.permissions.app_error", "Only a system admin may do that.")
    return _set_active(call, active)


@routes.add("PUT /users/{user_id}/roles")
def update_roles(call: Call) -> Json:
    roles = call.fields("roles").get("roles", "")
    require(call.user.is_admin)
    if not _ROLES.issuperset(roles.split()):
        raise ApiError(400, "app.role.check_roles_exist.role_not_found", "No such role.")
    return _set_roles(call, roles)


@routes.add("POST /users/{user_id}/demote")
def demote_to_guest(call: Call) -> Json:
    # The real server wants a licence too. This one acts as if it had it, so that guests can be tested.
    if not call.state.settings["GuestAccountsSettings.Enable"]:
        raise ApiError(501, "api.team.demote_user_to_guest.disabled.error", "Guest accounts are disabled.")
    require(call.user.is_admin)
    return _set_roles(call, "system_guest")


@routes.add("POST /users/{user_id}/promote")
def promote_to_user(call: Call) -> Json:
    require(call.user.is_admin)
    if not call.state.user(call.id("user_id")).is_guest:
        raise ApiError(501, "api.user.promote_guest_to_user.no_guest.app_error", "The user is not a guest.")
    return _set_roles(call, "system_user")


@routes.add("POST /users/{user_id}/typing")
def typing(call: Call) -> Json:
    given = call.fields("typing_request")
    require(acts_for(call.user, call.id("user_id")))
    user, channel_id = call.state.user(call.id("user_id")), given.get("channel_id", "")
    require(in_channel(user, call.state.channels.get(channel_id)))
    announce_typing(call.state, user, channel_id, given.get("parent_id", ""))
    return OK


def _profile(given: Fields) -> Json:
    texts = ("username", "email", "nickname", "first_name", "last_name", "position", "locale")
    profile: Json = {name: given.optional(name, str) for name in texts}
    profile |= {name: given.string_map(name) for name in ("timezone", "notify_props")}
    profile |= {name: profile[name].lower() for name in ("username", "email") if profile[name]}
    return {name: value for name, value in profile.items() if value is not None}


def _confirm_password(user: User, password: str) -> None:
    if not password:
        raise bad_body("password")
    if password != user.password:
        raise ApiError(401, "api.user.check_user_password.invalid.app_error", "Wrong password.")


def _visible(call: Call, users: Iterable[User | None]) -> list[Json]:
    seen = {user for user in users if user and sees_user(call.state, call.user, user.id)}
    return [user.wire() for user in sorted(seen, key=lambda user: user.username)]


def _set_active(call: Call, active: bool) -> Json:
    if not call.user.is_admin and not call.state.settings["TeamSettings.EnableUserDeactivation"]:
        raise ApiError(401, "api.user.update_active.not_enable.app_error", "You cannot deactivate yourself.")
    accounts.set_active(call.state, call.state.user(call.id("user_id")), active)
    return OK


def _set_roles(call: Call, roles: str) -> Json:
    user = call.state.user(call.id("user_id"))
    user.roles = roles
    accounts.changed(call.state, user)
    return OK
