"""Personal access tokens, for people and bots."""

from adapters.sandbox.errors import ApiError, bad_body, found, require
from adapters.sandbox.model import Token
from adapters.sandbox.permissions import acts_for, holds_tokens
from adapters.sandbox.routing import OK, Call, Routes
from adapters.sandbox.wire import Json

routes = Routes()


@routes.add("POST /users/{user_id}/tokens")
def create_token(call: Call) -> Json:
    user = call.state.user(call.id("user_id"))
    if not (description := call.fields("user_access_token").get("description", "")):
        raise bad_body("description")
    require(holds_tokens(call.user) and acts_for(call.user, user.id))
    if not user.is_bot and not call.state.settings["ServiceSettings.EnableUserAccessTokens"]:
        raise ApiError(501, "app.user_access_token.disabled", "Personal access tokens are disabled.")
    token = Token(user_id=user.id, description=description)
    call.state.tokens[token.secret] = token
    return token.wire() | {"token": token.secret}


@routes.add("GET /users/{user_id}/tokens")
def list_tokens(call: Call) -> list[Json]:
    require(holds_tokens(call.user) and acts_for(call.user, call.id("user_id")))
    return call.page_of(token.wire() for token in _personal(call) if token.user_id == call.id("user_id"))


@routes.add("GET /users/tokens")
def list_all_tokens(call: Call) -> list[Json]:
    require(call.user.is_admin)
    return call.page_of(token.wire() for token in _personal(call))


@routes.add("GET /users/tokens/{token_id}")
def get_token(call: Call) -> Json:
    return _token(call, call.id("token_id")).wire()


@routes.add("POST /users/tokens/revoke")
def revoke_token(call: Call) -> Json:
    # On 6.6.1 the token's open sockets go on receiving events.
    del call.state.tokens[_token(call, call.fields("token_id").id("token_id")).secret]
    return OK


@routes.add("POST /users/tokens/disable")
def disable_token(call: Call) -> Json:
    _token(call, call.fields("token_id").id("token_id")).is_active = False
    return OK


@routes.add("POST /users/tokens/enable")
def enable_token(call: Call) -> Json:
    _token(call, call.fields("token_id").id("token_id")).is_active = True
    return OK


def _personal(call: Call) -> list[Token]:
    return [token for token in call.state.tokens.values() if token.description]


def _token(call: Call, token_id: str) -> Token:
    require(holds_tokens(call.user))
    match = next((token for token in _personal(call) if token.id == token_id), None)
    token = found(match, "app.user_access_token.get_by_user.app_error", "token")
    require(acts_for(call.user, token.user_id))
    return token
