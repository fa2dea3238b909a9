"""Mattermost's JSON, parsed once into the few facts that we use."""

from typing import Annotated, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, AliasPath, BaseModel, BeforeValidator, ConfigDict, Field

from ledger.core.values import UserId, UserText, storable

# Ids go into URL paths unescaped, so nothing else may pass for one.
_ID = Field(pattern=r"^[a-z0-9]{26}$")
Id = Annotated[str, _ID]
OptionalId = Annotated[str, Field(pattern=r"^([a-z0-9]{26})?$")]
WireUserId = Annotated[UserId, _ID]
Millis = Annotated[int, Field(ge=0, lt=2**53)]
_Loose = Annotated[dict[str, Any], BeforeValidator(lambda value: value if isinstance(value, dict) else {})]
_Text = Annotated[UserText, BeforeValidator(lambda value: UserText(value) if isinstance(value, str) else value)]

# The author's id on such a post is a person's, but that person did not write it.
_MARKERS = ("from_bot", "from_webhook", "from_oauth_app", "from_plugin", "override_username")


class Wire(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore", hide_input_in_errors=True)


class Post(Wire):
    id: Id
    user: WireUserId = Field(alias="user_id")
    channel: Id = Field(alias="channel_id")
    root: OptionalId = Field("", alias="root_id")
    text: _Text = Field(UserText(""), alias="message")
    created_at: Millis = Field(alias="create_at")
    edited_at: Millis = Field(0, alias="edit_at")
    deleted_at: Millis = Field(0, alias="delete_at")
    type: str = ""
    remote_id: str | None = None
    raw_props: _Loose = Field({}, alias="props", repr=False)

    @property
    def automated(self) -> bool:
        marked = any(self.raw_props.get(name) not in (None, "", "false", False) for name in _MARKERS)
        return marked or bool(self.remote_id)

    @property
    def by_ai(self) -> bool:
        """Mattermost's assistant wrote it in this person's name, or reworded it. Nothing tells which."""
        return bool(self.raw_props.get("ai_generated_by"))

    @property
    def labquorum(self) -> dict[str, str]:
        """Anyone can set these on a post of their own, so they count only on the bots' posts."""
        ours = self.raw_props.get("labquorum")
        return {name: value for name, value in ours.items() if isinstance(value, str)} if isinstance(ours, dict) else {}


class PostPage(Wire):
    order: Annotated[list[str], BeforeValidator(lambda value: value or [])] = []
    posts: _Loose = {}
    hidden_until: Millis = Field(0, alias="first_inaccessible_post_time")


class User(Wire):
    id: WireUserId
    username: Annotated[str, AfterValidator(str.lower), AfterValidator(storable)]
    is_bot: bool = False
    deleted_at: Millis = Field(0, alias="delete_at")
    remote_id: str | None = None
    roles: str = ""
    raw_timezone: _Loose = Field({}, alias="timezone", repr=False)

    @property
    def may_act(self) -> bool:
        return not (self.is_bot or self.deleted_at or self.remote_id)

    @property
    def timezone(self) -> str | None:
        automatic = self.raw_timezone.get("useAutomaticTimezone") in ("true", True)
        name = self.raw_timezone.get("automaticTimezone" if automatic else "manualTimezone")
        try:
            return ZoneInfo(name).key if name and isinstance(name, str) else None
        except (ZoneInfoNotFoundError, ValueError, OSError):
            return None


class Team(Wire):
    id: Id
    name: str


class Channel(Wire):
    id: Id
    name: str
    type: str
    deleted_at: Millis = Field(0, alias="delete_at")
    last_post_at: Millis = 0

    @property
    def is_direct(self) -> bool:
        return self.type == "D"

    @property
    def is_group(self) -> bool:
        return self.type == "G"


class Site(Wire):
    """The server's public settings."""

    version: str = Field("", alias="Version")
    signing_key: str = Field("", alias="AsymmetricSigningPublicKey")
    edit_seconds: str = Field("-1", alias="PostEditTimeLimit")


class Callback(Wire):
    """What Mattermost sends when a button is clicked. Anyone can send one, so none of it is believed yet."""

    user: WireUserId = Field(alias="user_id")
    post: Id = Field(alias="post_id")
    channel: Id = Field(alias="channel_id")
    trigger_id: str = Field("", repr=False)
    card: str = Field("", validation_alias=AliasPath("context", "card"), pattern=r"^[A-Za-z0-9]{0,20}$")
    secret: str = Field("", validation_alias=AliasPath("context", "secret"), repr=False)


class Uploaded(Wire):
    file_id: str = Field(validation_alias=AliasPath("file_infos", 0, "id"))
