"""Everything the server knows, and the look-ups that fail as Mattermost's do."""

from collections import defaultdict

from cryptography.hazmat.primitives.asymmetric import ec

from adapters.sandbox.errors import ApiError, found
from adapters.sandbox.history import History
from adapters.sandbox.hub import Hub
from adapters.sandbox.model import Channel, File, Hook, Post, Team, Token, User
from adapters.sandbox.settings import DEFAULTS
from adapters.sandbox.wire import Json


class State:
    """Nothing that changes it awaits, so every change is atomic."""

    def __init__(self, *, newest: bool) -> None:
        self.newest = newest
        self.hidden_until = 0  # Posts up to this time are past the free edition's limit of messages.
        self.settings = DEFAULTS.copy()
        self.hub = Hub()
        self.signing_key = ec.generate_private_key(ec.SECP256R1())
        self.users: dict[str, User] = {}
        self.tokens: dict[str, Token] = {}  # By secret.
        self.teams: dict[str, Team] = {}
        self.channels: dict[str, Channel] = {}
        self.posts: dict[str, Post] = {}
        self.histories: defaultdict[str, History] = defaultdict(History)
        self.files: dict[str, File] = {}
        self.hooks: dict[str, Hook] = {}
        self.pending_posts: dict[str, tuple[float, Post]] = {}  # By `pending_post_id`, with when that expires.

    def bearer(self, secret: str) -> User | None:
        """Whom a token speaks for, if it is still good."""
        token = self.tokens.get(secret)
        if token is None or not token.is_active or (user := self.users[token.user_id]).delete_at:
            return None
        allowed = not token.description or user.is_bot or self.settings["ServiceSettings.EnableUserAccessTokens"]
        return user if allowed else None

    def user(self, user_id: str) -> User:
        return found(self.users.get(user_id), "app.user.missing_account.const", "user")

    def user_named(self, name: str) -> User | None:
        return next((user for user in self.users.values() if user.username == name.lower()), None)

    def team(self, team_id: str) -> Team:
        return found(self.teams.get(team_id), "app.team.get.find.app_error", "team")

    def team_named(self, name: str) -> Team | None:
        return next((team for team in self.teams.values() if team.name == name), None)

    def channel(self, channel_id: str) -> Channel:
        return found(self.channels.get(channel_id), "app.channel.get.existing.app_error", "channel")

    def channel_named(self, team_id: str, name: str) -> Channel | None:
        return next((each for each in self.channels.values() if (each.team_id, each.name) == (team_id, name)), None)

    def channels_of(self, user: User) -> list[Channel]:
        return [channel for channel in self.channels.values() if user.id in channel.members]

    def live_post(self, post_id: str) -> Post | None:
        post = self.posts.get(post_id)
        return post if post and not post.delete_at else None

    def post(self, post_id: str) -> Post:
        post = found(self.live_post(post_id), "app.post.get.app_error", "post")
        if post.create_at <= self.hidden_until:
            raise ApiError(403, "app.post.cloud.get.app_error", "The post is past the limit of messages.")
        return post

    def without_hidden(self, page: Json) -> Json:
        times = {name: post["create_at"] for name, post in page["posts"].items()}
        hidden = {name: at for name, at in times.items() if at <= self.hidden_until}
        shown = {
            "order": [name for name in page["order"] if name not in hidden],
            "posts": {name: post for name, post in page["posts"].items() if name not in hidden},
            "first_inaccessible_post_time": max(hidden.values(), default=0),
        }
        return page | shown if self.newest else page

    def announce(self, channel: Channel, event: str, data: Json) -> None:
        """Send an event to a channel's members, and to nobody else."""
        self.hub.publish(event, data, channel.members, channel_id=channel.id)
