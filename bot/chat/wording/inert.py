"""Turning text into Markdown that shows as written, notifies nobody and loads nothing."""

import re
import unicodedata
from functools import lru_cache

from ledger.core.values import UserText
from ledger.hub.texts import is_unseen

_LONGEST = 600
_ZERO_WIDTH_SPACE = "\u200b"
# The web app shows a backslash before & < $ and a backslash, and the phone needs one. So these stay as they are where
# they mean nothing to either, and otherwise the name goes in a code span.
_CANNOT_BE_ESCAPED = re.compile(r"\$|&#?\w+;|<[A-Za-z/!?]|\\(?![A-Za-z0-9])")
_MARKUP = re.compile(r"[`*\[\]>~|#!]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")
_LOST_SPACES = re.compile(r"^ +| +$|  +")
_FENCE = re.compile("`{3,}|~{3,}")
_USERNAME = re.compile(r"[a-z0-9][a-z0-9._:-]{0,63}")
# Mattermost does not reserve `here`, and ends a mention at punctuation.
_NOTIFIES_EVERYONE = re.compile(r"(all|channel|here)([._:-]|$)")


class Markup(str):
    """Markdown of our own making, which needs no escaping."""

    __slots__ = ()


def quoted(text: UserText) -> Markup:
    """A person's words go in a code span: nothing else stops personal keywords, links and images."""
    line = _one_line(text.raw).replace("`", "ˋ")
    cut = line if len(line) <= _LONGEST else line[:_LONGEST] + "…"
    return Markup(f"`{cut or '…'}`")


def exact(text: UserText) -> Markup:
    """On one line, but whole, and with a mark for every character that a code span would swallow."""
    line = _LOST_SPACES.sub(
        lambda run: "␣" * len(run[0]), spelt_out(text.raw, "↵⇥␣").replace("\n", "↵").replace("\t", "⇥")
    )
    ticks = "`" * (_longest_run("`", line) + 1)
    padded = f" {line} " if len(ticks) > 1 else line or "…"
    return Markup(ticks + padded.replace("@", "@" + _ZERO_WIDTH_SPACE) + ticks)


def block(text: UserText) -> Markup:
    """Line for line, in a fence that nothing in it can close."""
    shown = re.sub(r"(?<=\S) +$", lambda run: "␣" * len(run[0]), spelt_out(text.raw, "␣"), flags=re.MULTILINE)
    fence = min((mark * max(3, _longest_run(mark, shown) + 1) for mark in "`~"), key=len)
    return Markup(f"{fence}\n{shown}\n{fence}\n")


def cut(markup: str, room: int) -> Markup:
    """Between lines, so that no code span is left open, and with the end of the fence that it falls in."""
    kept, fence = markup[:room].rpartition("\n")[0], ""
    for line in kept.split("\n"):
        if line == fence or (not fence and _FENCE.fullmatch(line)):
            fence = "" if fence else line
    if len(kept) + len(fence) >= room and fence:
        return cut(kept, room - len(fence) - 1)
    return Markup("\n".join(filter(None, (kept, fence))) + "\n")


def _longest_run(mark: str, text: str) -> int:
    return max(map(len, re.findall(f"{mark}+", text)), default=0)


def spelt_out(text: str, marks: str = "") -> str:
    """What is invisible, moves other text about or looks like one of our marks is given by its number."""

    def shown(each: str) -> str:
        return f"⟨U+{ord(each):04X}⟩" if is_unseen(each) or each in f"⟨{marks}" else each

    return "".join(map(shown, text.replace("\r\n", "\n")))


@lru_cache(maxsize=256)
def escaped(text: str) -> Markup:
    """For the lab's own names, which should read as ordinary text."""
    if _CANNOT_BE_ESCAPED.search(text):
        return quoted(UserText(text))
    return Markup(_MARKUP.sub(r"\\\g<0>", _one_line(text)))


def username(name: str, *, notify: bool) -> Markup:
    if not _USERNAME.fullmatch(name) or _NOTIFIES_EVERYONE.match(name):
        return quoted(UserText(f"@{name}"))
    return Markup(f"@{name}" if notify else f"`@{name}`")


def _one_line(text: str) -> str:
    # Control and format characters include the ones that reverse or hide text.
    visible = "".join(each for each in " ".join(text.split()) if unicodedata.category(each) not in ("Cc", "Cf"))
    return visible.strip().replace("@", "@" + _ZERO_WIDTH_SPACE)


def in_code(text: str) -> Markup:
    """For a name that a template puts inside a code span."""
    return Markup(" ".join(text.replace("`", "'").split()))
