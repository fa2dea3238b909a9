"""Learns the reader's weights from the labelled messages. README.md says how to run it."""

import asyncio
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random
from unittest.mock import patch

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.talk.labs import open_lab, speaker
from benchmarks.understanding.score import case_of
from bot.chat import conversation
from bot.chat.grammar.leaning import NO_ORDER, UNIT, WEIGHTS
from bot.chat.grammar.message import Message
from bot.chat.grammar.reading import Memory
from bot.chat.grammar.signs import ALWAYS, FROM_A_SENTENCE, signs_of
from bot.chat.reader.gate import only_reads
from bot.chat.reader.reader import read
from config.logs import set_up_logging
from ledger.core.tools import Action

_RAREST, _FAINTEST = 4, 0.06  # Leaving out rarer signs and smaller weights keeps the file small.
_CLASSES = {  # Any other label is its intent's name.
    "series": "book",
    "dates": "move|more_dates",
    "waitlist": "wait",
    "revoke": "revoke_grant",
    "end": "end_outage",
    "close": "close_fault",
    "used": "report_use",
    "correct": "correct_use",
    "account": "recharge",
    "nothing": NO_ORDER,
    **{each: f"neighbour.{each}" for each in ("late", "over", "waiting")},
    "read mine": "mine|status|my_waitlist",
    "read calendar": "free|timetable|history",
    "read rules": "rules|state",
    "read training": "trainings",
    "read queue": "queue|show",
    **{f"read {each}": each for each in ("faults", "approvers", "grants", "help")},
    "read usage": "usage|history",
}


def class_of(label):
    """None for a label that teaches nothing: an unfinished turn, or two different orders."""
    found = set()
    for kind, *rest in map(str.split, label.split(" + ")):
        name = f"read {rest[0]}" if kind == "read" else kind
        is_unused = kind == "correct" and len(rest) == 1
        tag = rest[1] if kind == "limit" else rest[0] if kind == "reminders" else "unused" * is_unused
        found.add(".".join(filter(None, (_CLASSES.get(name, name), tag))))
    return found.pop() if len(found) == 1 and not found & {"any", "ask"} else None


async def turns_in(paths):
    """Each text with its scene and label. They are played, since a turn's scene is what the turns before it left."""
    cases = [json.loads(line) for path in paths for line in path.read_text(encoding="utf-8").splitlines()]
    labs, turns = {name: await open_lab(name) for name in {case["lab"] for case in cases}}, []
    for case in cases:
        labs[case["lab"]].start_again()
        for who, text, label in case["turns"]:
            name, bot = speaker(who)
            with patch.object(conversation, "read", wraps=read) as spy:
                played = await labs[case["lab"]].say(name, text, bot)
            task = case["turns"][-1]
            is_unfinished = label == "any" and who == task[0] and played.answer.outcome == "question"
            turns += [(*each.args, task[2] if is_unfinished else label) for each in spy.call_args_list[:1]]
    for each in labs.values():
        each.close()
    return turns


def single_turns():
    """Those of benchmarks/understanding that say plainly whether they are a request for time."""
    for path in sorted((Path(__file__).parents[1] / "understanding").glob("*.jsonl")):
        for case in (case_of(json.loads(line)) for line in path.read_text(encoding="utf-8").splitlines()):
            meaning = read(case.text, case.scene).meaning
            is_a_look = isinstance(meaning, Action) and only_reads(meaning)
            if case.kind == "propose" or (case.kind == "no_write" and not is_a_look):
                yield case.text, case.scene, "book" if case.kind == "propose" else "nothing"


def examples_from(turns):
    """Each twice. The second time it lacks the sentences that fit it, which were written for some of these very
    messages; and one that began a conversation comes in the midst of another, so that it is its words that count.
    """
    midst, pick = [scene.memory for _, scene, _ in turns if scene.memory.wish or scene.memory.draft], Random(0).choice
    for text, scene, label in turns:
        if name := class_of(label):
            yield dict.fromkeys(signs_of(Message(text, scene)), 1), name
            memory = pick(midst) if midst and scene.memory == Memory() else scene.memory
            signs = signs_of(Message(text, replace(scene, memory=memory)))
            yield {each: 1 for each in signs if not each.startswith(FROM_A_SENTENCE)}, name


def write_weights(examples):
    rows, names = zip(*examples, strict=True)
    seen = Counter(sign for row in rows for sign in row)
    rows = [{sign: 1 for sign in row if seen[sign] >= _RAREST} for row in rows]
    columns = DictVectorizer()
    model = LogisticRegression(C=1, fit_intercept=False, max_iter=300).fit(columns.fit_transform(rows), names)
    with WEIGHTS.open("w", encoding="utf-8") as file:
        for sign, weights in zip(columns.feature_names_, model.coef_.T, strict=True):
            kept = (
                each
                for each in zip(model.classes_, weights, strict=True)
                if abs(each[1]) >= _FAINTEST or sign == ALWAYS
            )
            if cells := " ".join(f"{name}={round(weight * UNIT)}" for name, weight in kept):
                print(sign, cells, sep="\t", file=file)


if __name__ == "__main__":
    set_up_logging("json", "error")
    played = asyncio.run(turns_in(sorted(Path(__file__).parent.rglob("*.jsonl"))))
    write_weights(examples_from([*played, *single_turns()]))
