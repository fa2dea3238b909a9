"""Conversations in the labs of benchmarks/talk/README.md, through the real conversation and ledger."""

import asyncio
from datetime import datetime

from benchmarks.talk.labs import open_lab
from benchmarks.talk.scoring import say
from ledger.cards.state import all_open_cards


class Talking:
    def __init__(self, name):
        self.trial = asyncio.run(open_lab(name))
        self.last = None

    def play(self, conversation):
        """Starts afresh. " → " parts its messages, and each may name a speaker other than sam, as `rao>desk: `."""
        self.trial.start_again()
        return [self.say(each) for each in conversation.split(" → ")][-1]

    def say(self, line):
        """What it wrote or read, in the labels of that page; or else "asks" or "nothing"."""
        who, marked, text = line.partition(": ")
        who, text = (
            (who, text) if marked and who.removesuffix(">desk") in ("rao", "ana", "ben", "mei") else ("sam", line)
        )
        turn = self.last = asyncio.run(say(self.trial, who, text))
        if turn.wrote:
            return " + ".join(" ".join(map(str, each)) for each in turn.tried)
        return "asks" if turn.asked else " ".join(sorted(turn.reads)) or "nothing"

    def it_is(self, time):
        asyncio.run(self.trial.set_clock(datetime.fromisoformat(time).replace(tzinfo=self.trial.lab.zone)))

    def answer_the_card(self, option):
        with self.trial.ledger.read() as tx:
            newest = all_open_cards(tx.db)[-1]
        return self.say(f"rao>desk: {newest.handle} {option}")
