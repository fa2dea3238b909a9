"""A system admin's calls, for setting a site up. Each raises `MattermostError`; all but `new_token` can be repeated."""

from collections.abc import Mapping

import httpx2

from adapters.mattermost.errors import MattermostError, Rejected, unreachable
from adapters.mattermost.rest import Client, Server, parse
from adapters.mattermost.wire import Channel, Team, User, Wire
from ledger.core.values import UserId


class _Token(Wire):
    token: str


def _anonymous(server: Server) -> Client:
    client = Client(server, "")
    del client.driver.client.http.headers["Authorization"]
    return client


async def check_site(server: Server) -> None:
    """Raises unless a Mattermost server answers there. It sends no token, so the address may be a mistaken one."""
    async with _anonymous(server) as client:
        try:
            version = (await client.site()).version
        except Rejected as error:
            if error.status >= 500 or error.status == 429:
                raise
            version = ""
    if not version:
        raise MattermostError(
            f"{server.url} is not a Mattermost site. Set LQ_MATTERMOST_URL to the address of the lab's channel, "
            "as a browser shows it."
        )


async def sign_up_first(server: Server, username: str, email: str, password: str) -> None:
    """Make a new site's first account, which becomes its system admin. A site that has accounts is left alone."""
    async with _anonymous(server) as client:
        public = await client.driver.client.get("/config/client", params={"format": "old"})
        if public.get("NoAccounts") == "true":
            await client.driver.users.create_user({"username": username, "email": email, "password": password})


async def log_in(server: Server, username: str, password: str) -> str:
    """Returns a session's token."""
    async with _anonymous(server) as client:
        try:
            # The token comes in a header, which the driver's own call does not hand back.
            reply = await client.driver.client.http.post(
                "/users/login", json={"login_id": username, "password": password}
            )
        except (httpx2.HTTPError, OSError) as error:
            raise unreachable(server.url, error) from error
    if not reply.is_success or "Token" not in reply.headers:
        raise Rejected(f"Logging in as {username}", reply.status_code)
    return str(reply.headers["Token"])


class Admin:
    """An `ensure_` method returns what has that name already, unchanged, or else makes it."""

    def __init__(self, client: Client) -> None:
        self._client, self._driver = client, client.driver

    async def patch_config(self, section: str, values: Mapping[str, object]) -> bool:
        """True if anything had to change."""
        current = (await self._driver.client.get("/config")).get(section, {})
        changes = {name: value for name, value in values.items() if current.get(name) != value}
        if changes:
            await self._driver.client.put("/config/patch", {section: changes})
        return bool(changes)

    async def ensure_team(self, name: str, title: str) -> Team:
        return await self._client.team_named(name) or parse(
            Team, await self._driver.teams.create_team({"name": name, "display_name": title, "type": "I"})
        )

    async def ensure_channel(self, team: str, name: str, title: str) -> Channel:
        body = {"team_id": team, "name": name, "display_name": title, "type": "O"}
        return await self._client.channel_named(team, name) or parse(
            Channel, await self._driver.channels.create_channel(body)
        )

    async def ensure_user(self, username: str, email: str, password: str) -> User:
        body = {"username": username, "email": email, "password": password}
        user = await self._client.user_named(username) or parse(User, await self._driver.users.create_user(body))
        if user.is_bot:
            raise MattermostError(f"@{username} is a bot's name. Choose another for the person.")
        return user

    async def ensure_bot(self, username: str, title: str, description: str = "") -> User:
        """Refuses a person's account, lest a token be made for it, and a bot that someone has switched off."""
        bot = await self._client.user_named(username)
        if bot is None:
            body = {"username": username, "display_name": title, "description": description}
            try:
                made = await self._driver.client.post("/bots", body)
            except Rejected as error:
                if error.error_id != "api.bot.create_disabled":
                    raise
                raise MattermostError(
                    "This server makes no bots. Turn on ServiceSettings.EnableBotAccountCreation (System Console > "
                    "Integrations > Bot Accounts), and try again."
                ) from None
            return parse(User, {"id": made.get("user_id"), "username": made.get("username"), "is_bot": True})
        if not bot.is_bot:
            raise MattermostError(f"@{username} is a person's account. Choose another name for the bot.")
        if bot.deleted_at:
            raise MattermostError(f"@{username} is disabled. Enable it under Integrations > Bot Accounts.")
        return bot

    async def new_token(self, bot: UserId, description: str) -> str:
        """Mattermost shows a token only once, so each call makes another. Earlier ones go on working."""
        return parse(_Token, await self._driver.client.post(f"/users/{bot}/tokens", {"description": description})).token

    async def teams_of(self, user: UserId) -> list[Team]:
        return [parse(Team, each) for each in await self._driver.client.get(f"/users/{user}/teams")]

    async def channels_of(self, user: UserId, team: str) -> list[Channel]:
        """For a member of that team. Direct channels are among them."""
        return [parse(Channel, each) for each in await self._driver.client.get(f"/users/{user}/teams/{team}/channels")]

    async def add_member(self, team: str, channel: str, user: UserId) -> None:
        await self._driver.teams.add_user_to_team(team, {"team_id": team, "user_id": user})
        await self._driver.channels.add_user(channel, {"user_id": user})
