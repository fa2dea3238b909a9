"""Help: a few examples that fit a phone, and for each topic the forms of the tools that its reader may use."""

from collections.abc import Mapping
from typing import Any

from bot.chat.features.manners import intents
from bot.chat.wording.bots import Bot
from bot.chat.wording.inert import Markup, in_code
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.voice import Voice, lines
from ledger.core.tools import Result, Tool
from ledger.core.values import InstrumentId


class Help(Result):
    tools: Mapping[str, tuple[Tool[Any], ...]]  # By topic.
    topic: str = ""
    instruments: tuple[InstrumentId, ...] = ()  # Those that the question named.


def help_with(voice: Voice, view: Help) -> Message:
    lab, today = voice.lab, voice.lab.day_of(voice.now)
    first = lab.instrument(next(iter(view.instruments), "")) or next(iter(lab.instruments), None)
    fields = {
        "id": in_code(first.id if first else "INS-01"),
        "date": Markup((lab.next_open_day(today) or today).isoformat()),
    }

    def forms(*topics: str) -> Markup:
        return voice.bullets(
            (voice(f"help.tool.{tool.name}", **fields) for each in topics for tool in view.tools[each]), most=99
        )

    if first is None or view.tools.keys() <= {"hub"}:  # A team may want only the hub.
        return Message(lines(voice("help.project"), forms(*view.tools.keys() & {"hub"})))
    if view.topic == "training" and voice.bot is Bot.PROPOSER:
        return Message(_whom_to_ask(voice, view))
    if view.topic in (*view.tools, "all"):
        return Message(forms(*view.tools) if view.topic == "all" else forms(view.topic))
    spoken = (each for each in (*first.aliases, first.name) if each.isascii() == (voice.language == "en"))
    name = in_code(next(spoken, first.name))
    is_the_pi = voice.bot is Bot.DESK and voice.reader == voice.view.authority.pi.user
    examples = lines(
        voice(f"help.examples.{voice.bot}", name=name), voice("help.examples.pi", name=name) if is_the_pi else None
    )
    topics = voice.series([voice(f"help.topic.{each}") for each in (*view.tools, "all")])
    return Message(
        lines(voice(f"help.{voice.bot}.first"), Markup(examples + "\n"), voice("help.topics", topics=topics))
    )


def _whom_to_ask(voice: Voice, view: Help) -> Markup:
    needing = [
        each for each in voice.lab.instruments if each.training_required and each.id in (view.instruments or (each.id,))
    ]
    approver = voice.view.authority.approver
    who = (
        voice("help.trained.who", instrument=each, id=in_code(each.id), approver=approver(each.id, voice.reader))
        for each in needing
    )
    return voice.bullets(who, most=5) or voice("help.trained.nobody")


FEATURE = ChatFeature(replies={Help: help_with}, intents=intents.INTENTS)
