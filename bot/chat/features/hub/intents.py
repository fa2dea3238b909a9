"""Plain words at the desk, which may answer an agent's question."""

import re

from bot.chat.grammar.intent import MOST_OPTIONS, Checked, Intent, Outcome, Wish
from bot.chat.grammar.message import Message
from bot.chat.grammar.reading import Scene
from bot.chat.grammar.tokens import has_any
from ledger.core.values import UserText
from ledger.hub.tools.talking import AnswerAgent


def _answer(wish: Wish, scene: Scene) -> Outcome:
    """What is written just after an agent's question may be its answer, or be meant for someone else."""
    project, message, agent = wish.ids
    if not wish.note:
        return None
    action = AnswerAgent(project=project, message=message, agent=agent, text=wish.note)
    return action if wish.has("shown") else Checked(action)


def _for_whom(message: Message) -> list[Wish] | None:
    scene, text = message.scene, UserText(message.whole.strip())
    is_for_us = has_any(message.words, "question") or message.says_only("greeting", "break", "symbol", "please")
    asked = scene.questions or scene.answered
    if is_for_us or not asked or {"instrument", "request"} & {*message.entities}:
        return None
    first, *rest = re.findall(r"[a-z0-9_-]+|\w", message.whole.casefold()) or [""]  # An agent's name is one word.
    named = [each for each in asked if first in (each.id.casefold(), each.agent)]
    if not named and any(each in scene.agents or re.fullmatch(r"[tnoa]\d+", each) for each in (first, *rest)):
        return []  # "puase codex" and "anwser N4 yes" are orders.
    return [
        Wish(intent="answer", ids=(each.project, each.id, each.agent), note=text)
        for each in (named or asked)[-MOST_OPTIONS:]
    ]


INTENTS = (Intent("answer", _answer, (AnswerAgent,), loose=_for_whom),)
