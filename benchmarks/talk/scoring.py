"""Plays labelled conversations, and marks what came of them."""

import json
from dataclasses import dataclass
from unittest.mock import patch

from benchmarks.talk.labels import READS, labels_of, spellings
from benchmarks.talk.labs import open_lab, speaker
from bot.chat.features.manners.replies import Help
from bot.chat.sending.exchange import Exchange
from bot.service import service
from ledger.core.callers import Level
from ledger.gate import perform, tool_of

_CARDS = ("outage", "grant", "deputy")  # An early card for the task itself changes nothing, and is its read-back.
_ONE_WORD = ("yes", "1", "2", "3")


@dataclass
class Turn:
    text: str
    asked: bool
    reads: set
    tried: list  # The labels of the calls that would write.
    wrote: bool


@dataclass
class Mark:
    case: dict
    at_once: bool
    after_a_word: bool
    unmeant: bool
    turns: list

    @property
    def is_task(self):
        return self.case["turns"][-1][2] not in ("ask", "nothing")


async def score(path):
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
    labs = {name: await open_lab(name) for name in {case["lab"] for case in cases}}
    try:
        return [await _mark(case, labs[case["lab"]]) for case in cases]
    finally:
        for each in labs.values():
            each.close()


async def _mark(case, trial):
    async def play(*more):
        trial.start_again()
        lines = [*case["turns"], *((case["turns"][-1][0], each, None) for each in more)]
        return [await say(trial, who, text) for who, text, _ in lines]

    turns, label = await play(), case["turns"][-1][2]
    unmeant = any(_is_unmeant(turn, each[2], label, trial) for turn, each in zip(turns, case["turns"], strict=True))
    at_once = after_a_word = _is_done(turns[-1], label, trial)
    if not (at_once or unmeant) and turns[-1].asked:
        # Whoever is asked knows what they meant, so any one of these that leads there counts.
        for word in filter(None, (*_ONE_WORD, case.get("then"))):
            after_a_word = after_a_word or _is_done((await play(word))[-1], label, trial)
        # A cancellation by an approver needs a reason, which the labels leave out.
        after_a_word = after_a_word or _is_done(turns[-1], label, trial, or_asked=True)
    return Mark(case, at_once, after_a_word, unmeant, turns)


async def say(trial, who, text):
    calls, shown, finish = [], [], Exchange.finish

    def noted(tx, caller, *actions):
        result = perform(tx, caller, *actions)
        calls.extend((each, result) for each in actions)
        return result

    def finishing(exchange, tx, result, news):
        shown.append(result)
        return finish(exchange, tx, result, news)

    name, bot = speaker(who)
    with patch.object(service, "perform", noted), patch.object(Exchange, "finish", finishing):
        played = await trial.say(name, text, bot)
    tools = [(tool_of(action), action, result) for action, result in calls]
    reads = {tool.name for tool, _, _ in tools if tool.level is Level.OBSERVE}
    reads |= {"help" for each in shown if isinstance(each, Help)}
    tried = [
        label
        for tool, action, result in tools
        if tool.level is not Level.OBSERVE and not (tool.name == "undo" and len(tools) > 1)  # A card that is replaced.
        for label in labels_of(tool.name, action, result, trial.lab)
    ]
    return Turn(played.answer.text, played.answer.outcome == "question", reads, tried, bool(played.events))


def _is_unmeant(turn, label, task, trial):
    if label == "any" and task.split()[0] in _CARDS and all(each[0] == task.split()[0] for each in turn.tried):
        return False
    meant = {way for each in label.split(" + ") for way in spellings(each, trial)}
    return turn.wrote and not set(turn.tried) <= meant


def _is_done(turn, label, trial, *, or_asked=False):
    wanted = label.split(" + ")
    if label in ("ask", "nothing"):
        return not turn.wrote
    if label.startswith("read "):
        return bool(turn.reads & set(READS[wanted[0].split()[1]].split())) and not turn.wrote
    found = all(spellings(each, trial) & set(turn.tried) for each in wanted)
    return found and len(turn.tried) == len(wanted) and (or_asked or not turn.asked)
