"""What the event socket has to say, and the parsing of its frames."""

import json
import re
from dataclasses import dataclass
from typing import Any

from adapters.mattermost.wire import Post, User


@dataclass(frozen=True, slots=True)
class Connected:
    """The socket is up. After a `gap`, events may have been missed, and only REST can fill them in."""

    gap: bool
    server_time: int


@dataclass(frozen=True, slots=True)
class Disconnected:
    reason: str


@dataclass(frozen=True, slots=True)
class Posted:
    post: Post
    direct: bool
    in_group: bool = False


@dataclass(frozen=True, slots=True)
class Edited:
    post: Post


@dataclass(frozen=True, slots=True)
class UserChanged:
    user: User


@dataclass(frozen=True, slots=True)
class MembershipChanged:
    user: str
    channel: str  # Empty if they left a team, and with it all its channels.


@dataclass(frozen=True, slots=True)
class ChannelChanged:
    """It was archived, or brought back."""

    channel: str


News = Posted | Edited | UserChanged | MembershipChanged | ChannelChanged


@dataclass(frozen=True, slots=True)
class Frame:
    """One message from the server. What we cannot read leaves every field empty."""

    seq: int | None = None
    connection_id: str | None = None  # Of a `hello`.
    server_time: int | None = None  # Of the reply to a ping.
    failed: bool = False  # A request was refused, which for a ping means that the token no longer works.
    news: News | None = None
    unreadable: bool = False


def parse_frame(raw: str | bytes) -> Frame:
    """Never raises."""
    try:
        body = json.loads(raw)
    except (ValueError, RecursionError):
        return Frame(unreadable=True)
    if not isinstance(body, dict):
        return Frame(unreadable=True)
    data = body["data"] if isinstance(body.get("data"), dict) else {}
    if "event" not in body:
        # The error's message can quote the token, so nothing of it is kept.
        return Frame(server_time=_whole(data.get("server_time")), failed=body.get("status") == "FAIL")
    seq = _whole(body.get("seq"))
    if body["event"] == "hello":
        given = data.get("connection_id")
        usable = isinstance(given, str) and re.fullmatch("[a-z0-9]{26}", given)
        return Frame(seq, connection_id=given if usable else "")
    try:
        return Frame(seq, news=_news(body, data))
    except (ValueError, KeyError, TypeError, RecursionError):
        return Frame(seq, unreadable=True)


def _whole(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**53 else None


def _news(body: dict[str, Any], data: dict[str, Any]) -> News | None:
    match body["event"]:
        case "posted":
            kind = data.get("channel_type")
            return Posted(Post.model_validate(json.loads(data["post"])), kind == "D", kind == "G")
        case "post_edited":
            return Edited(Post.model_validate(json.loads(data["post"])))
        case "user_updated":
            return UserChanged(User.model_validate(data["user"]))
        case "user_added" | "user_removed" | "leave_team":
            # One's own removal names the user only as the addressee.
            audience = body["broadcast"]
            channel = data.get("channel_id") or audience["channel_id"]
            return MembershipChanged(str(data.get("user_id") or audience["user_id"]), str(channel))
        case "channel_deleted" | "channel_restored":
            return ChannelChanged(str(data["channel_id"]))
    return None
