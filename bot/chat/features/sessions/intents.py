"""`sign in CODE` and `sign out everywhere`."""

import re
import tomllib
import unicodedata
from pathlib import Path

from bot.chat.grammar.intent import Intent
from bot.chat.grammar.message import Message
from bot.chat.grammar.reading import Say
from ledger.core.tools import Action
from ledger.people.sessions.tools import SignIn, SignOut

_FORMS = tomllib.loads(Path(__file__).with_name("forms.toml").read_text(encoding="utf-8"))


def form(message: Message) -> Action | None:
    first = next((each.start for each in message.words if not each.has("bot", "break")), 0)
    text = unicodedata.normalize("NFKC", message.whole[first:]).replace("`", "").strip(" \t\r\n.!。")
    found = re.fullmatch(_FORMS["sign_in"], text, re.IGNORECASE)
    return SignIn(code=found["code"]) if found else None


INTENTS = (
    Intent("sign_in", lambda wish, scene: Say("session.how", outcome="info"), (SignIn,), topic="calendar"),
    Intent("sign_out", lambda wish, scene: SignOut(), (SignOut,), topic="calendar"),
)
