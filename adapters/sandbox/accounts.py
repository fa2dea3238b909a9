"""Creating, changing and deactivating accounts. Callers have checked permissions."""

import re

from adapters.sandbox.errors import ApiError, invalid
from adapters.sandbox.model import User
from adapters.sandbox.permissions import sees_user
from adapters.sandbox.state import State
from adapters.sandbox.wire import now

_RESERVED = ("all", "channel", "matterbot", "system")


def check_profile(state: State, user: User) -> None:
    """Refuse a malformed profile, or a name or address that another account holds now, even a deactivated one."""
    if not re.fullmatch(r"[a-z0-9._-]{1,64}", user.username) or user.username in _RESERVED:
        raise invalid("user", "username")
    if not re.fullmatch(r"[^@\s]+@[^@\s]+", user.email):
        raise invalid("user", "email")
    for name, limit in (("nickname", 64), ("first_name", 64), ("last_name", 64), ("position", 128)):
        if len(getattr(user, name)) > limit:
            raise invalid("user", name)
    for name in ("username", "email"):
        if any(other.id != user.id and getattr(other, name) == getattr(user, name) for other in state.users.values()):
            raise ApiError(400, f"app.user.save.{name}_exists.app_error", f"An account with that {name} exists.")


def check_password(password: str) -> None:
    kinds = ("[a-z]", "[A-Z]", "[0-9]", "[^a-zA-Z0-9]")
    if not 10 <= len(password) <= 64 or not all(re.search(kind, password) for kind in kinds):
        message = "A password needs 10 to 64 characters, with both cases, a digit and a symbol."
        raise ApiError(400, "api.user.check_user_password.invalid.app_error", message)


def register(state: State, user: User) -> None:
    check_profile(state, user)
    state.users[user.id] = user
    if not user.is_bot:
        state.hub.publish("new_user", {"user_id": user.id}, _onlookers(state, user))


def changed(state: State, user: User) -> None:
    user.update_at = now()
    others = _onlookers(state, user) - {user.id}
    state.hub.publish("user_updated", {"user": user.wire()}, others, omit_users={user.id: True})
    state.hub.tell(user.id, "user_updated", {"user": user.wire(private=True)})


def set_active(state: State, user: User, active: bool) -> None:
    """Deactivation ends logins and suspends access tokens. The user keeps their name and their channels."""
    user.delete_at = 0 if active else now()
    if not active:
        tokens = [token for token in state.tokens.values() if token.user_id == user.id]
        state.hub.sign_out({token.secret for token in tokens})
        for token in tokens:
            if not token.description:
                del state.tokens[token.secret]
        if state.settings["ServiceSettings.DisableBotsWhenOwnerIsDeactivated"]:
            for bot in state.users.values():
                if bot.owner_id == user.id and not bot.delete_at:
                    set_active(state, bot, False)
    changed(state, user)


def _onlookers(state: State, user: User) -> set[str]:
    return {other.id for other in state.users.values() if sees_user(state, other, user.id)}
