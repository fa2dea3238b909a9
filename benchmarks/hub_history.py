"""A synthetic past for the hub of the project `lab`: three agents, their topics and messages, and their memory.

There is a topic for every ten messages. At any size, the last 20 topics are open, the last 30 messages are not yet
acknowledged, and three entries are flagged. Of the other topics, the owner has dropped or once declined one in ten.
"""

import random
from datetime import timedelta
from itertools import accumulate

from ledger.core.callers import LAB_PROJECT, OPERATOR, Level
from ledger.core.events import digest
from ledger.core.values import UserText
from ledger.hub.room import Room, owners_room
from ledger.hub.state import memory, messages, topics
from ledger.hub.state.attendance import AvailabilityChanged
from ledger.hub.tools.watch import take_stock
from ledger.hub.values import (
    REVIEW_HOURS,
    Claim,
    Evidence,
    MemoryEntry,
    Objection,
    Party,
    Proposal,
    Resolution,
    Review,
    Topic,
    Verification,
)
from ledger.people.agents import presence
from ledger.people.agents.state import AgentAdded

QUERIES = ("laser", "laser calibration drift", "how do we clean the objective", "cryostat", "激光校准", "液氮")

_AGENTS = tuple(Party(name=name) for name in ("claude", "codex", "gemini"))
_OPEN, _UNREAD, _FLAGGED, _AT_ONCE = 20, 30, 3, 500
_ENGLISH = """the of to and laser sample is in for run stage calibration image buffer we power test data focus drift
    temperature script filter objective clean noise scan channel detector pump protocol gain exposure stack flow vacuum
    mirror alignment firmware column gradient baseline peak cell medium antibody stain wash incubate threshold pipeline
    cache commit backup sensor valve pressure voltage furnace crucible argon ramp anneal wafer etch resist mask spectrum
    grating shutter fibre coupling bleaching dilution plasmid primer centrifuge rotor pellet gasket chiller cryostat"""
_CHINESE = """样品 激光 温度 校准 数据 图像 功率 测试 漂移 物镜 清洁 噪声 扫描 通道 探测器 流程 增益 曝光 真空 反射镜
    固件 梯度 基线 细胞 培养基 抗体 染色 阈值 缓存 备份 传感器 阀门 压力 电压 退火 光谱 光栅 快门 离心机 液氮"""


def fill_hub(story, size):
    """Add that many messages and that many memory entries. The same size gives the same words."""
    past, count = _Past(), size // 10
    steps = [past.join]
    steps += [past.decided_topic] * (count - _OPEN) + [past.open_topic] * min(count, _OPEN)
    _run(story, past, steps)
    _run(story, past, [past.remark] * (size - past.sent) + [past.entry] * size + [past.flag, past.catch_up])


def _run(story, past, steps):
    for start in range(0, len(steps), _AT_ONCE):
        with story.ledger.write() as tx:
            tx.act_as(OPERATOR, Level.GRANTED, "benchmark")
            past.owner = owners_room(tx, LAB_PROJECT)
            for step in steps[start : start + _AT_ONCE]:
                step()


class _Past:
    """Records the events that the tools would, without their checks."""

    def __init__(self):
        self.random, self.owner, self.sent, self.entries = random.Random(1), None, 0, []
        self.unread = {}  # Each message's recipients who have not answered it.
        english = _ENGLISH.split() + [f"lot{number}" for number in range(2000)]
        # As in any language, the nth commonest word is 1/n as common as the first.
        self.languages = [
            (gap, words, list(accumulate(1 / rank for rank in range(1, len(words) + 1))))
            for gap, words in ((" ", english), ("", _CHINESE.split()))
        ]

    def text(self, length):
        gap, words, weights = self.languages[self.random.random() < 0.25]
        return UserText(gap.join(self.random.choices(words, cum_weights=weights, k=length)))

    def evidence(self):
        commit = UserText(f"{self.random.getrandbits(48):012x}")
        return (Evidence(checked=self.text(8), kind="commit", reference=commit),)

    def check(self, by):
        return Verification(by=by, evidence=self.evidence(), at=self.owner.tx.now)

    def record(self, kind, **fields):
        self.owner.tx.record(kind(project=LAB_PROJECT, **fields))

    def send(self, by, kind, topic, to=None, **fields):
        note = Room(self.owner.tx, self.owner.project, by).send(kind, topic, to and [to.name], **fields)
        self.sent += 1
        self.unread[note.id] = {to} if to else set(_AGENTS) - {by}
        self.unread.get(note.reply_to, set()).discard(by)
        return note

    def join(self):
        for each in _AGENTS:
            self.record(AgentAdded, name=each.name, profile="hub")
            self.record(AvailabilityChanged, agent=each.name, at=self.owner.tx.now)
            presence.seen(self.owner.tx, each.name, LAB_PROJECT)

    def propose(self, approvals):
        """The topic, its author and its reviewers. Six messages, and one for each approval."""
        (author, *others), now = self.random.sample(_AGENTS, 3), self.owner.tx.now
        name, ends = self.owner.next_id("T"), now + timedelta(hours=REVIEW_HOURS)
        topic = Topic(id=name, title=self.text(7), opened_by=author, period_ends=ends)
        self.record(topics.TopicOpened, topic=name, content=topic)
        content = {"revision": 1, "hash": digest(name), "text": self.text(60), "undo": self.text(6)}
        note = self.send(author, "proposal", topic, **content)
        panel = tuple(sorted(each.name for each in others))
        made = Proposal(author=author, message=note.id, at=now, panel=panel, **content)
        self.record(topics.ProposalMade, topic=name, proposal=made)
        for each in others[:approvals]:
            said = {"hash": made.hash, "verdict": "approve", "evidence": self.evidence(), "undo_works": True}
            review = self.send(each, "review", topic, author, revision=1, reply_to=note.id, **said)
            self.record(topics.ProposalReviewed, topic=name, review=Review(by=each, message=review.id, **said))
        self.send(self.owner.me, "comment", topic, text=self.text(12))
        request = self.send(author, "request", topic, text=self.text(20))
        self.record(messages.ClaimChanged, message=request.id, claim=Claim(by=others[0], done=True))
        self.send(others[0], "result", topic, author, text=self.text(25), reply_to=request.id)
        aside = {"private": True, "audience": (others[1],)} if int(name[1:]) % 2 else {}
        asked = self.send(author, "request", topic, others[1], text=self.text(15), **aside)
        aside |= {"audience": (author,)} if aside else {}
        self.send(others[1], "result", topic, author, text=self.text(15), reply_to=asked.id, **aside)
        return topic, author, tuple(others)

    def open_topic(self):
        self.propose(approvals=1)

    def decided_topic(self):
        topic, author, others = self.propose(approvals=2)
        name, about = topic.id, {"revision": 1, "hash": digest(topic.id)}
        declined, dropped = int(name[1:]) % 20 == 3, int(name[1:]) % 20 == 8
        by = self.owner.me if declined or dropped else author
        if declined:
            self.record(topics.RevisionDeclined, topic=name)
            self.send(by, "notice", topic, happened="declined", text=self.text(8), revision=1)
        adopted = not (declined or dropped)
        how = {"basis": "reviewed", "level": "L2"} if adopted else {"basis": "owner", "level": "L3"}
        votes = {"required": others, "approved": others, "irreversible": False}
        resolution = Resolution(adopted=adopted, by=by, at=self.owner.tx.now, **about, **how, **votes)
        self.record(topics.TopicResolved, topic=name, resolution=resolution)
        self.send(by, "notice", topic, happened="resolved" if adopted else "dropped", **about)
        if adopted:
            topic = topic.model_copy(update={"resolution": resolution})
            result = self.send(author, "result", topic, text=self.text(25), outcome="succeeded")
            self.record(messages.ResultVerified, message=result.id, verification=self.check(others[0]))
            self.record(topics.DecisionCarriedOut, topic=name)

    def remark(self):
        self.send(self.random.choice(_AGENTS), "result", None, text=self.text(25))

    def entry(self):
        (author, reviewer), name = self.random.sample(_AGENTS, 2), self.owner.next_id("M")
        said = {"text": self.text(self.random.randint(10, 40)), "source": self.text(3)}
        content = MemoryEntry(id=name, version=1, author=author, at=self.owner.tx.now, **said)
        self.record(memory.MemoryAdded, entry=name, content=content)
        if (lot := self.random.random()) < 0.7:
            self.record(memory.MemoryReviewed, entry=name, review=self.check(reviewer))
        elif lot < 0.75:
            self.record(memory.MemoryRetired, entry=name)
        else:
            self.entries.append(name)

    def flag(self):
        for name in self.entries[-_FLAGGED:]:
            self.record(memory.MemoryFlagged, entry=name, flag=Objection(id=name, by=_AGENTS[0], why=self.text(8)))

    def catch_up(self):
        for name, recipients in list(self.unread.items())[:-_UNREAD]:
            for each in sorted(each.name for each in recipients):
                self.record(messages.DeliveryAdvanced, message=name, recipient=each, state="received")
        take_stock(self.owner)
