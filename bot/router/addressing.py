"""Whom a post is for. That depends on the post alone, never on which socket brought it."""

import re
from collections.abc import Mapping

from ledger.mail.inbox import Incoming
from ledger.mail.outbox import Address
from ledger.tools import Role

_QUOTED = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|^[ \t]*>[^\n]*", re.DOTALL | re.MULTILINE)
_MENTION = re.compile(r"(?<![A-Za-z0-9_@])[@＠]([A-Za-z0-9][A-Za-z0-9._-]*)")


def named_bot(post: Incoming, names: Mapping[Role, str]) -> Role | None:
    """The bot whose direct channel it is in, or else the first that it names outside quotes and code."""
    return Role(post.direct_with) if post.direct_with else bot_mentioned(post.text.raw, names)


def bot_mentioned(text: str, names: Mapping[Role, str]) -> Role | None:
    mentions = (_bot_called(mention[1], names) for mention in _MENTION.finditer(_QUOTED.sub(" ", text)))
    return next((role for role in mentions if role), None)


def is_for_someone_else(text: str) -> bool:
    return _MENTION.match(text.lstrip()) is not None


def without_bots(text: str, names: Mapping[Role, str]) -> str:
    return _MENTION.sub(lambda mention: " " if _bot_called(mention[1], names) else mention[0], text)


def answer_address(post: Incoming, bot: Role) -> Address:
    """In the channel an answer goes in the thread, whose root is never a reply. Direct messages are not threaded."""
    direct = post.direct_with is not None
    return Address(
        bot=bot, reader=post.user, channel=post.channel, root="" if direct else post.root or post.post, direct=direct
    )


def _bot_called(word: str, names: Mapping[Role, str]) -> Role | None:
    spellings = (word.lower(), word.lower().rstrip("._-"))
    return next((role for role, name in names.items() if name in spellings), None)
