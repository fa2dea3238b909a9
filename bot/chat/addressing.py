"""Which bot a message is for. That depends on the message alone."""

import re
from collections.abc import Mapping

from bot.chat.wording.bots import Bot
from ledger.mail.inbox import Incoming

_QUOTED = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|^[ \t]*>[^\n]*", re.DOTALL | re.MULTILINE)
_MENTION = re.compile(r"(?<![A-Za-z0-9_@])[@＠]([A-Za-z0-9][A-Za-z0-9._-]*)")


def named_bot(post: Incoming, names: Mapping[Bot, str]) -> Bot | None:
    """The bot whose direct channel it is in, or else the first that it names outside quotes and code."""
    return Bot(post.direct_with) if post.direct_with else bot_mentioned(post.text.raw, names)


def bot_mentioned(text: str, names: Mapping[Bot, str]) -> Bot | None:
    mentions = (_bot_called(mention[1], names) for mention in _MENTION.finditer(_QUOTED.sub(" ", text)))
    return next((bot for bot in mentions if bot), None)


def is_for_someone_else(text: str) -> bool:
    return _MENTION.match(text.lstrip()) is not None


def _without_bots(text: str, names: Mapping[Bot, str]) -> str:
    return _MENTION.sub(lambda mention: " " if _bot_called(mention[1], names) else mention[0], text)


def _bot_called(word: str, names: Mapping[Bot, str]) -> Bot | None:
    spellings = (word.lower(), word.lower().rstrip("._-"))
    return next((bot for bot, name in names.items() if name in spellings), None)


def bare_text(post: Incoming, names: Mapping[Bot, str]) -> str:
    return _without_bots(post.text.raw, names).lstrip(" \t\r\n,:，：")


def mentioned(text: str) -> list[str]:
    return [name.lower().rstrip(".-") for name in _MENTION.findall(text)]
