"""Help, which is made from the tools that its reader may use."""

from typing import Any

from bot.chat.features.manners import sentences
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.voice import Voice, lines
from ledger.core.tools import Result, Tool


class Help(Result):
    tools: tuple[Tool[Any], ...]


def help_with(voice: Voice, view: Help) -> Message:
    lab, today = voice.lab, voice.lab.day_of(voice.now)
    example = lab.instruments[0].id if lab.instruments else "INS-01"
    fields = {"id": Markup(example), "date": Markup((lab.next_open_day(today) or today).isoformat())}
    tools = [tool for tool in view.tools if lab.instruments or tool.per_project]  # A team may want only the hub.
    entries = voice.bullets((voice(f"help.tool.{tool.name}", **fields) for tool in tools), most=60)
    if all(tool.per_project for tool in tools):
        return Message(lines(voice("help.project"), entries))
    return Message(lines(voice(f"help.{voice.bot}.first", **fields), entries, voice(f"help.{voice.bot}.last")))


FEATURE = ChatFeature(replies={Help: help_with}, intents=sentences.INTENTS)
