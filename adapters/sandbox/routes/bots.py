"""Bot accounts."""

from adapters.sandbox import accounts, membership, posting
from adapters.sandbox.errors import ApiError, found, require
from adapters.sandbox.model import Post, User
from adapters.sandbox.routing import Call, Routes
from adapters.sandbox.wire import Json

routes = Routes()


@routes.add("POST /bots", 201)
def create_bot(call: Call) -> Json:
    given = call.fields("bot")
    require(call.user.is_admin and not call.user.is_bot)
    if not call.state.settings["ServiceSettings.EnableBotAccountCreation"]:
        raise ApiError(403, "api.bot.create_disabled", "Bot creation has been disabled.")
    name = given.get("username", "").lower()
    bot = User(
        username=name,
        email=f"{name}@localhost",
        first_name=given.get("display_name", ""),
        description=given.get("description", ""),
        owner_id=call.user.id,
    )
    accounts.register(call.state, bot)
    channel = membership.direct_channel(call.state, bot, call.user)
    greeting = "Add me to the teams and channels where you want me."
    posting.create(
        call.state, Post(user_id=bot.id, channel_id=channel.id, type="add_bot_teams_channels", message=greeting)
    )
    return bot.bot_wire()


@routes.add("GET /bots")
def list_bots(call: Call) -> list[Json]:
    require(call.user.is_admin)
    bots = (user for user in call.state.users.values() if user.is_bot)
    return call.page_of(bot.bot_wire() for bot in bots if not bot.delete_at or call.flag("include_deleted"))


@routes.add("GET /bots/{bot_user_id}")
def get_bot(call: Call) -> Json:
    return _bot(call, include_deleted=call.flag("include_deleted")).bot_wire()


@routes.add("POST /bots/{bot_user_id}/enable")
def enable_bot(call: Call) -> Json:
    accounts.set_active(call.state, bot := _bot(call), True)
    return bot.bot_wire()


@routes.add("POST /bots/{bot_user_id}/disable")
def disable_bot(call: Call) -> Json:
    accounts.set_active(call.state, bot := _bot(call), False)
    return bot.bot_wire()


def _bot(call: Call, *, include_deleted: bool = True) -> User:
    """The bot in the path. To those who may not manage it, it does not exist."""
    bot = call.state.users.get(call.id("bot_user_id"))
    visible = bot and bot.is_bot and call.user.is_admin and (include_deleted or not bot.delete_at)
    return found(bot if visible else None, "store.sql_bot.get.missing.app_error", "bot")
