"""A simulated week of a 12-person lab, through chat alone: the cards, with and without a standing approval.

The people are synthetic. They have 16 wishes a day between them, mostly for up to three hours within the week.
One wish in 25 is a long run or far ahead. They take an offer when their time is taken; 10% then move, and 5% cancel.
"""

import argparse
import asyncio
import random
import tempfile
from collections import Counter
from datetime import timedelta
from pathlib import Path

from config.logs import set_up_logging
from ledger.audit import chain as audit
from tests.support.basics import NEW_YORK, local
from tests.support.lab import open_lab
from tests.support.site import open_site

PEOPLE = 12
MONDAY = local("2026-11-09 08:00")
GRANT = "everyone may book all instruments up to 3 hours, up to two weeks ahead, until March"
_INSTRUMENTS = {"confocal": "共聚焦", "HPLC": "液相", "facs": "流式", "qPCR": "qPCR"}
_ENGLISH = (
    "book the {what} on {day:%d %b} {start}:00-{end}:00",
    "can I get the {what} {day:%B %d} from {start}:00 to {end}:00?",
    "any {hours} hours on the {what} on {day:%d %B}",
)
_CHINESE = "帮我约{day.month}月{day.day}号{start}:00到{end}:00的{what}"


def wish(dice, today):
    unusual = dice.random() < 1 / 25
    far = unusual and dice.random() < 0.5
    day = today + timedelta(days=dice.randint(15, 40) if far else dice.randint(1, 7))
    day += timedelta(days=day.weekday() == 6)
    hours = 4 if unusual and not far else dice.choice((1, 1, 2, 2, 3))
    start, what = dice.randint(9, 19 - hours), dice.choice(list(_INSTRUMENTS))
    facts = {"day": day, "start": f"{start:02}", "end": f"{start + hours:02}", "hours": hours}
    if dice.random() < 0.25:
        return _CHINESE.format(what=_INSTRUMENTS[what], **facts)
    return dice.choice(_ENGLISH).format(what=what, **facts)


async def approve_what_waits(lab):
    for card in await lab.cards():
        if card.outcome == "card":
            await lab.tell_desk(f"{card.card} 1")


async def live_a_day(lab, people, dice, outcomes):
    today = lab.clock.now.astimezone(NEW_YORK).date()
    for number, who in enumerate(dice.sample(people, len(people)) + dice.sample(people, 4)):
        lab.clock.advance(minutes=30)
        text, second_thought = wish(dice, today), dice.random()
        reply = await lab.ask(who, text)
        if reply.code == "conflict":
            reply = await lab.ask(who, "yes", reply.root)
        outcomes[reply.outcome] += 1
        if reply.request and second_thought < 0.15:
            change = f"cancel {reply.request}" if second_thought < 0.05 else f"move {reply.request} an hour later"
            outcomes[(await lab.ask(who, change)).outcome] += 1
        if number % 8 == 7:  # The PI looks at noon and at the day's end.
            await approve_what_waits(lab)


async def simulate(seed, *, standing, days=5):
    """The number of bookings made, of cards of any kind, and the replies by outcome."""
    dice, outcomes = random.Random(seed), Counter()
    with tempfile.TemporaryDirectory() as home:
        async with open_site() as site, open_lab(site, Path(home)) as lab:
            people = [await site.new_person(f"member{number}") for number in range(PEOPLE)]
            lab.clock.now, lab.options = MONDAY, {"messages_per_minute": 10_000}
            await lab.start()
            for who in people:
                await site.join(lab.channel, who)
                assert (await lab.tell_desk(f"train @{who.name} facs")).outcome == "info"
            if standing:
                assert (await lab.tell_desk(GRANT)).outcome == "card"
                await approve_what_waits(lab)
            for day in range(days):
                lab.clock.now = MONDAY + timedelta(days=day)
                await live_a_day(lab, people, dice, outcomes)
            lab.read(audit.verify)
            return len({each["data"]["request"] for each in lab.events("committed")}), len(await lab.cards()), outcomes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.week", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args().seed
    set_up_logging("console", "warning", ())
    for standing in (False, True):
        bookings, cards, outcomes = asyncio.run(simulate(seed, standing=standing))
        title = "With a standing approval:" if standing else "Without:"
        print(f"{title:26} {bookings} bookings, {cards} cards ({cards / bookings:.0%}); replies: {dict(outcomes)}")
