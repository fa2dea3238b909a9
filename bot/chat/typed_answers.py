"""Recognises a typed answer to a card. Whatever only resembles one is asked about, and decides nothing."""

import re
import unicodedata
from dataclasses import dataclass, field

from ledger.cards.terms import Option
from ledger.core.refusals import Refusal
from ledger.core.values import Handle, UserText

MOST_AT_ONCE = 20

_OPTIONS = dict(zip("123", Option, strict=True))
_HANDLE = r"(?<![a-z0-9_-])(?P<card>a[0-9]{1,12})"
# A digit that begins a time, a range or a longer number is no option.
_ALONE = r"(?![0-9a-z]|[.:/-][0-9])"
_ANSWER = re.compile(rf"[\s`,;、]*{_HANDLE}[ \t,:=-]+(?P<option>[0-9]){_ALONE}", re.IGNORECASE)
_INSIDE = re.compile(rf"{_HANDLE}[\s,:=-]+[123]{_ALONE}", re.IGNORECASE)
_VERDICT = (
    r"(?:yes|no|ok|okay|approved?|declined?|later|not now|close|cancel|scrap|好的?|批准|同意|驳回|拒绝|暂缓|[0-9]+)"
)
_WORDY = re.compile(rf"[\s`]*(?:{_VERDICT}\s*(?:card\s*)?)?{_HANDLE}[\s,:]*{_VERDICT}?[\s`.!?。]*", re.IGNORECASE)
_BARE = re.compile(rf"[\s`]*(?P<option>[0-9]){_ALONE}")
# What follows these is a purpose or a reason, in which `A7 1` may well be a place on a plate.
_FREE_TEXT = re.compile(r"purpose\s*:|用途\s*:|(?:decline|reject|驳回|拒绝)\s*r[0-9]", re.IGNORECASE)
_TRIMMINGS = " \t\r\n`.!。,;"


@dataclass(frozen=True, slots=True)
class Choice:
    card: Handle
    option: Option
    reason: UserText | None = None


class WrongPlace(Refusal):
    """A card is answered where it was put: in the direct messages with the desk."""

    code = "wrong_channel"
    card: Handle


@dataclass(frozen=True, slots=True)
class Unclear:
    card: Handle
    in_a_sentence: bool = field(default=False, compare=False)  # Where it may as well be a cell line or a well.


def parse(text: str) -> tuple[Choice, ...] | Unclear | None:
    """None if it is not a card reply at all."""
    plain = _narrow(text)
    if first := _ANSWER.match(plain):
        return _choices(text, plain) or Unclear(_handle(first))
    if wordy := _WORDY.fullmatch(" ".join(plain.split())):
        return Unclear(_handle(wordy))
    inside = _INSIDE.search(_FREE_TEXT.split(plain, maxsplit=1)[0])
    return Unclear(_handle(inside), in_a_sentence=True) if inside else None


def is_bare_number(text: str) -> bool:
    """In a card's thread, that answers the card."""
    return _BARE.match(_narrow(text)) is not None


def _choices(text: str, plain: str) -> tuple[Choice, ...] | None:
    choices: list[Choice] = []
    position = 0
    while answer := _ANSWER.match(plain, position):
        option, position, reason = _OPTIONS.get(answer["option"]), answer.end(), None
        if option is None or len(choices) == MOST_AT_ONCE:
            return None
        if option is Option.DECLINE and not _ANSWER.match(plain, position):
            # A reason ends at a line that is an answer. One within its own line may only be talk of that card.
            following = _INSIDE.search(plain, position)
            end = following.start() if following else len(plain)
            if following and not plain[position:end].rstrip(" \t`").endswith("\n"):
                return None
            if plain[position:end].strip() == "?":
                return None
            if plain[position:end].strip(_TRIMMINGS):
                reason = UserText(text[position:end].lstrip(" \t\r\n,:;.-，：；。").strip())
            position = end
        choices.append(Choice(_handle(answer), option, reason))
    repeated = len({each.card for each in choices}) < len(choices)
    return None if repeated or plain[position:].strip(_TRIMMINGS) else tuple(choices)


def _narrow(text: str) -> str:
    """Full-width characters as ASCII, one for one, so that positions still fit the original."""
    if text.isascii():
        return text
    return "".join(plain if len(plain := unicodedata.normalize("NFKC", each)) == 1 else each for each in text)


def _handle(found: re.Match[str]) -> Handle:
    return Handle(found["card"].upper())
