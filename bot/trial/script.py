"""A script: what each person says, and when the clock moves."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import takewhile

from pydantic import TypeAdapter, ValidationError

from bot.chat.addressing import mentioned
from bot.chat.wording.bots import DEFAULT_NAMES, Bot
from bot.trial.lab import Played, TrialLab
from ledger.core.lab import Lab
from ledger.core.tools import Moment

LONGEST_POST = 16_383  # Mattermost takes no more, and the bots refuse far less.
_LINE = re.compile(
    r"@?(?P<who>[a-z][a-z0-9._-]{0,63})\s*(?:>\s*@?(?P<to>[\w-]+)\s*)?[:：](?P<text>.*)", re.IGNORECASE | re.DOTALL
)
_NEW_START = re.compile("-{3,}")
_NOBODY = ("all", "channel", "here", *DEFAULT_NAMES.values())
_BOTS = {name: bot for bot in Bot for name in (bot.value, DEFAULT_NAMES[bot])}
_NOTHING = Played(None, [], [])


async def play(trial: TrialLab, line: str) -> Played:
    """Raises `ValueError` for a line that is not one of a script."""
    if not line or line.startswith("#"):
        return _NOTHING
    if _NEW_START.fullmatch(line):
        trial.start_again()
        return _NOTHING
    found = _LINE.fullmatch(line)
    if found is None or (found["to"] or "desk").lower() not in _BOTS or found["who"].lower() in _NOBODY:
        raise ValueError("write `NAME: TEXT`, `NAME>desk: TEXT`, `now: 2026-11-09T10:00` or `---`")
    who, text = found["who"].lower(), found["text"].strip()[:LONGEST_POST]
    if who == "now":
        if (now := lab_time(text, trial.lab)) < trial.now:
            raise ValueError(
                f"it is {trial.now.astimezone(trial.lab.zone):%Y-%m-%dT%H:%M} already; begin earlier with --now"
            )
        return await trial.set_clock(now)
    trial.admit(people_in([line]))
    return await trial.say(who, text, _BOTS[(found["to"] or "proposer").lower()])


def people_in(lines: Iterable[str]) -> Iterator[str]:
    """Who speaks or is @-named, up to the next `---`."""
    for line in takewhile(lambda each: not _NEW_START.fullmatch(each), lines):
        if (found := _LINE.fullmatch(line)) and (who := found["who"].lower()) != "now":
            named = (who, *mentioned(found["text"][:LONGEST_POST]))
            yield from (name for name in named if name not in _NOBODY and len(name) <= 64)


def lab_time(text: str, lab: Lab) -> datetime:
    """Raises `ValueError`."""
    try:
        return TypeAdapter[datetime](Moment).validate_python(
            datetime.fromisoformat(text.strip()), context={"zone": lab.zone}
        )
    except ValidationError as error:
        raise ValueError(f"{error.errors()[0]['msg'].removeprefix('Value error, ')}; choose another time") from None
    except ValueError:
        raise ValueError("write the lab's time like 2026-11-06T10:00") from None
