"""One account's calls to the REST API."""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import partialmethod
from itertools import count
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx2
import structlog
from mattermostdriver import Driver
from pydantic import BaseModel, ValidationError

from adapters.mattermost.errors import MattermostError, Rejected, Unreachable, seconds_in, too_late_to_edit, unreachable
from adapters.mattermost.wire import Channel, Post, PostPage, Site, Team, Uploaded, User
from ledger.core.values import UserId

TIMEOUT_SECONDS = 15
_PAGE = 200
_AT_ONCE = 16
_EXACT_FOR_SECONDS = 60
# Long enough for a conversation to need one TLS handshake. Mattermost hangs up after 60.
_KEEP_OPEN_SECONDS = 45

W = TypeVar("W", bound=BaseModel)

log = structlog.get_logger()


class Server:
    """Where Mattermost is, whom we trust to vouch for it, and how its clock stands to ours."""

    def __init__(self, url: str, ca_file: Path | None = None) -> None:
        self.url = url
        self.tls: ssl.SSLContext | None = None
        if url.startswith("https"):
            self.tls = ssl.create_default_context()
            try:
                if ca_file:
                    self.tls.load_verify_locations(ca_file)
            except OSError as error:
                raise MattermostError(f"LQ_MATTERMOST_CA_FILE: {ca_file} is not a readable PEM certificate.") from error
        self.has_answered = False  # As Mattermost would, so the address is no typo.
        self.hidden_until = 0  # The newest post that a list has left out, as the free edition does with old ones.
        self._reading: tuple[int, float] | None = None  # The server's time, and when that was by the steady clock.
        self._exact_until = 0.0
        self._quiet_until = 0.0

    @property
    def has_told_the_time(self) -> bool:
        return self._reading is not None

    def now(self) -> int:
        """The server's time in milliseconds. Once it is known, setting this computer's clock does not change it."""
        if self._reading is None:
            return round(time.time() * 1000)
        server_time, at = self._reading
        return server_time + round((time.monotonic() - at) * 1000)

    def set_clock(self, server_time: int) -> None:
        self._reading, self._exact_until = (server_time, time.monotonic()), time.monotonic() + _EXACT_FOR_SECONDS

    def guess_clock(self, date: str) -> None:
        """From a `Date` header, while no socket tells the exact time. A proxy may have put its own there."""
        if time.monotonic() >= self._exact_until:
            with suppress(ValueError, OverflowError):
                self._reading = (round(parsedate_to_datetime(date).timestamp() * 1000), time.monotonic())

    def keep_quiet(self, seconds: float) -> None:
        """The rate limit is per address, so one bot's 429 holds for both."""
        self._quiet_until = max(self._quiet_until, time.monotonic() + seconds)

    async def wait_out_rate_limit(self) -> None:
        while True:  # Another 429 may lengthen the wait meanwhile.
            if (left := self._quiet_until - time.monotonic()) <= 0:
                return
            await asyncio.sleep(left)


@dataclass(frozen=True, slots=True)
class Button:
    id: str
    label: str
    url: str
    card: str
    secret: str = field(repr=False)


class _Transport:
    """An asynchronous `client_cls`. The driver's endpoint methods return what it returns, so they can be awaited."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._server: Server = options["server"]
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self.http = httpx2.AsyncClient(
            base_url=f"{self._server.url}/api/v4",
            headers={"Authorization": f"Bearer {options['token']}"},
            timeout=TIMEOUT_SECONDS,
            limits=httpx2.Limits(keepalive_expiry=_KEEP_OPEN_SECONDS),
            verify=self._server.tls or False,  # Without https there is nothing to verify.
            trust_env=False,  # A `.netrc` entry would replace the token.
        )

    async def request(self, method: str, endpoint: str, options: object = None, params: Any = None, **form: Any) -> Any:
        async with self._slots:
            await self._server.wait_out_rate_limit()
            try:
                async with asyncio.timeout(2 * TIMEOUT_SECONDS):
                    reply = await self.http.request(method, endpoint, json=options, params=params, **form)
            except (httpx2.HTTPError, OSError) as error:
                raise unreachable(self._server.url, error) from error
        try:
            body = reply.json()
        except (ValueError, RecursionError):
            body = None
        if reply.is_success and body is not None:
            self._server.has_answered = True
            self._server.guess_clock(reply.headers.get("Date", ""))
            return body
        if reply.is_success or reply.is_redirect:
            raise Unreachable(
                f"{self._server.url} answered with {reply.status_code}, but not as Mattermost would. "
                "Set LQ_MATTERMOST_URL to the site's own address, with the right scheme and any sub-path."
            )
        wait = seconds_in(reply.headers.get("Retry-After"))
        if reply.status_code == 429 and wait:
            self._server.keep_quiet(wait)
        error_id = str(body.get("id", ""))[:100] if isinstance(body, dict) else ""
        self._server.has_answered |= bool(error_id) or reply.status_code == 429
        raise Rejected(f"{method} {endpoint}", reply.status_code, error_id, wait)

    get = partialmethod(request, "GET")
    post = partialmethod(request, "POST")
    put = partialmethod(request, "PUT")
    delete = partialmethod(request, "DELETE")


class Client:
    """Every method raises `MattermostError`; a look-up of something that does not exist returns None."""

    def __init__(self, server: Server, token: str) -> None:
        self.server, self.token = server, token
        self.driver = Driver({"server": server, "token": token}, client_cls=_Transport)
        self._me: User | None = None
        self._direct: dict[UserId, str] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.driver.client.http.aclose()

    async def me(self) -> User:
        self._me = self._me or parse(User, await self.driver.users.get_user("me"))
        return self._me

    async def site(self) -> Site:
        return parse(Site, await self.driver.client.get("/config/client", params={"format": "old"}))

    async def user(self, user: UserId) -> User | None:
        return await _optional(User, self.driver.users.get_user(_segment(user)), malformed_too=True)

    async def user_named(self, username: str) -> User | None:
        return await _optional(User, self.driver.users.get_user_by_username(_segment(username)), malformed_too=True)

    async def team_named(self, name: str) -> Team | None:
        return await _optional(Team, self.driver.teams.get_team_by_name(_segment(name)), malformed_too=True)

    async def channel(self, channel: str) -> Channel | None:
        return await _optional(Channel, self.driver.channels.get_channel(channel))

    async def channel_named(self, team: str, name: str) -> Channel | None:
        call = self.driver.channels.get_channel_by_name(team, _segment(name))
        return await _optional(Channel, call, malformed_too=True)

    async def channels(self) -> list[Channel]:
        """Those that this account is in, in every team, and its direct channels."""
        listed = await self.driver.client.get(f"/users/{(await self.me()).id}/channels")
        return [parse(Channel, each) for each in listed]

    async def is_member(self, channel: str, user: UserId) -> bool:
        try:
            await self.driver.channels.get_channel_member(channel, user)
        except Rejected as error:
            if error.status == 404 and error.error_id:
                return False
            raise
        return True

    async def members(self, channel: str) -> list[User]:
        """Deactivated ones too. Someone may be missed if another leaves between two pages."""
        found: list[User] = []
        for number in count():
            page = await self.driver.users.get_users({"in_channel": channel, "page": number, "per_page": _PAGE})
            found += [parse(User, each) for each in page]
            if len(page) < _PAGE:
                break
        return found

    async def direct_channel(self, user: UserId) -> str:
        if user not in self._direct:
            pair = [(await self.me()).id, user]
            self._direct[user] = parse(Channel, await self.driver.channels.create_direct_message_channel(pair)).id
        return self._direct[user]

    async def post(self, post: str) -> Post | None:
        return await _optional(Post, self.driver.posts.get_post(_segment(post)), malformed_too=True)

    async def create_post(
        self,
        channel: str,
        text: str,
        props: Mapping[str, str],
        *,
        root: str = "",
        buttons: Sequence[Button] = (),
        files: Sequence[str] = (),
    ) -> Post:
        """Within 30 seconds the server answers a repeat of `props["key"]` with the first post."""
        body = {"channel_id": channel, "root_id": root, "pending_post_id": props["key"], "file_ids": list(files)}
        return parse(Post, await self.driver.posts.create_post(body | _content(text, props, buttons)))

    async def upload(self, channel: str, name: str, content: bytes) -> str:
        """The file's id, for one post in that channel."""
        answer = await self.driver.files.upload_file(channel, {"files": (name, content)})
        return parse(Uploaded, answer).file_id

    async def rewrite_post(
        self, post: str, text: str, props: Mapping[str, str], buttons: Sequence[Button] = ()
    ) -> None:
        await self.driver.posts.patch_post(post, _content(text, props, buttons))

    async def remove_buttons(self, post: str, props: Mapping[str, str]) -> None:
        """From a post whose text can no longer be edited. Where its props cannot be either, the post is deleted."""
        try:
            await self.driver.posts.patch_post(post, {"props": _content("", props, ())["props"]})
        except Rejected as error:
            if not too_late_to_edit(error):
                raise
            await self.driver.posts.delete_post(post)

    async def is_hidden(self, root: str) -> bool:
        """The free edition hides old posts, and nobody can open the thread of one."""
        page = await _optional(PostPage, self.driver.client.get(f"/posts/{root}/thread", params={"perPage": 1}))
        return page is not None and not page.order

    async def posts_since(self, channel: str, since: int) -> AsyncIterator[Post]:
        """The live posts written at or after that time, newest first.

        The API's own `since` drops arbitrary rows past 1,000 and returns old posts that were touched, so we page back.
        Afterwards `server.hidden_until` tells whether the server kept some of them to itself.
        """
        seen: set[str] = set()
        anchor, number = "", 0
        while True:
            query = {"per_page": _PAGE, "page": number} | ({"before": anchor} if anchor else {})
            page = parse(PostPage, await self.driver.posts.get_posts_for_channel(channel, params=query))
            self.server.hidden_until = max(self.server.hidden_until, page.hidden_until)
            posts = _readable(page, channel)
            for post in posts:
                if post.created_at < since:
                    return
                if post.id not in seen and not post.deleted_at:
                    seen.add(post.id)
                    yield post
            if len(page.order) < _PAGE:
                return
            # `before` skips posts that share the anchor's millisecond, so the anchor must be later than the last.
            later = [post for post in posts if post.created_at > posts[-1].created_at]
            anchor, number = (later[-1].id, 0) if later else (anchor, number + 1)

    async def own_post_with_key(self, channel: str, key: str, since: int) -> Post | None:
        me = await self.me()
        async for post in self.posts_since(channel, since):
            if post.user == me.id and post.labquorum.get("key") == key:
                return post
        return None


def parse(kind: type[W], body: object) -> W:
    try:
        return kind.model_validate(body)
    except ValidationError as error:
        raise Unreachable(f"Mattermost's answer was not a {kind.__name__}. Check LQ_MATTERMOST_URL.") from error


def _readable(page: PostPage, channel: str) -> list[Post]:
    """One post that we cannot read must not close its whole channel to us."""
    posts = []
    for each in page.order:
        try:
            posts.append(Post.model_validate(page.posts.get(each)))
        except ValidationError:
            log.warning("post_unreadable", post_id=each[:26], channel_id=channel)
    return posts


async def _optional(kind: type[W], call: Awaitable[object], *, malformed_too: bool = False) -> W | None:
    """None if Mattermost has no such thing, or with `malformed_too` if it says that nothing can have that name."""
    try:
        return parse(kind, await call)
    except Rejected as error:
        if error.error_id and (error.status == 404 or (malformed_too and error.status == 400)):
            return None
        raise


def _segment(name: str) -> str:
    """The driver escapes nothing, and a name such as `../posts` would reach another endpoint."""
    return quote(name, safe="", errors="replace").replace(".", "%2E") if name.strip(".") else "%20"


def _content(text: str, props: Mapping[str, str], buttons: Sequence[Button]) -> dict[str, Any]:
    # A patch replaces the props whole, and would otherwise drop the mark that tells other bots to keep quiet.
    whole: dict[str, Any] = {"labquorum": dict(props), "from_bot": "true"}
    if buttons:
        actions = [
            {
                "id": button.id,
                "type": "button",
                "name": button.label,
                "style": "primary" if button is buttons[0] else "default",
                "integration": {"url": button.url, "context": {"card": button.card, "secret": button.secret}},
            }
            for button in buttons
        ]
        whole["attachments"] = [{"actions": actions}]
    return {"message": text, "props": whole}
