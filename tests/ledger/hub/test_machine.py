"""Agents call at random while time passes and credentials come and go. A plain tally of their calls is the judge."""

import random
from collections import Counter
from dataclasses import dataclass, field

from ledger.core.refusals import Refusal
from tests.ledger.hub.hubs import PROOF, Hub
from tests.support.ledgers import open_story

NAMES = ("claude", "codex", "gemini", "newcomer")


@dataclass
class Tally:
    author: str
    hashes: list
    undoable: bool
    must_approve: set
    marked: bool = False
    approvers: set = field(default_factory=set)
    objections: set = field(default_factory=set)
    ended: object = None


class Run:
    def __init__(self, hub, seed):
        self.hub, self.dice, self.active, self.topics = hub, random.Random(seed), set(NAMES[:3]), {}
        hub.homes["newcomer"] = "optics"

    def step(self):
        dice, agent = self.dice, self.dice.choice(NAMES)
        live = [name for name, tally in self.topics.items() if not tally.ended]
        if len(live) < 2:
            return self.propose(agent, None, None)
        name = dice.choice(live if dice.random() < 0.95 else list(self.topics))
        moves = {self.review: 40, self.resolve: 20, self.propose: 5, self.object: 2, self.withdraw: 12}
        moves |= {self.mark: 1, self.leave: 3, self.rotate: 4, self.idle: 2, self.ask: 1}
        return dice.choices(list(moves), list(moves.values()))[0](agent, name, self.topics[name])

    def call(self, agent, tool, **arguments):
        result = self.hub.call(agent, tool, **arguments)
        return None if isinstance(result, Refusal) else result

    def a_hash(self, tally):
        return tally.hashes[-1] if self.dice.random() < 0.8 else self.dice.choice(tally.hashes)

    def propose(self, agent, name, tally):
        text, undo = self.dice.choice("AB"), self.dice.choice(["Revert", "Revert", "Revert", None])
        if tally is None:
            if made := self.call(agent, "open_topic", title="Which?", proposal=text, undo=undo):
                self.topics[made.topic.id] = Tally(agent, [made.topic.proposal.hash], bool(undo), set(self.active))
        elif made := self.call(agent, "propose", topic=name, text=text, undo=undo):
            assert agent == tally.author
            tally.hashes.append(made.topic.proposal.hash)
            tally.undoable, tally.approvers, tally.must_approve = bool(undo), set(), set(self.active)

    def review(self, agent, name, tally):
        hashed, approves, proves = self.a_hash(tally), self.dice.random() < 0.85, self.dice.random() < 0.9
        said = {"verdict": "approve" if approves else "changes", "evidence": PROOF if proves else []}
        if self.call(agent, "review_proposal", topic=name, hash=hashed, **said):
            counts = approves and proves and hashed == tally.hashes[-1] and agent != tally.author
            (tally.approvers.add if counts else tally.approvers.discard)(agent)

    def resolve(self, agent, name, tally):
        basis = self.dice.choice(["reviewed", "provisional"])
        if made := self.call(agent, "resolve_topic", topic=name, hash=self.a_hash(tally), basis=basis):
            tally.ended = made.topic.resolution
            assert (tally.undoable, tally.marked, tally.ended.hash) == (True, False, tally.hashes[-1])
            assert tally.ended.basis in ("reviewed", basis)
            self.check(tally, tally.ended.basis)

    def object(self, agent, name, tally):
        if made := self.call(agent, "raise_objection", topic=name, why="No"):
            tally.objections.add((made.message, agent))

    def withdraw(self, agent, name, tally):
        for objection, _ in sorted(tally.objections)[:1]:
            if self.call(agent, "withdraw_objection", objection=objection):
                tally.objections.remove((objection, agent))

    def mark(self, agent, name, tally):
        tally.marked |= bool(self.call(agent, "mark_irreversible", topic=name))

    def ask(self, agent, name, tally):
        self.call(agent, "request_decision", topic=name)

    def leave(self, agent, name, tally):
        if agent in self.active:
            self.hub.away(agent)

    def rotate(self, agent, name, tally):
        (self.hub.revoke if agent in self.active else self.hub.add)(agent)
        self.active ^= {agent}

    def idle(self, agent, name, tally):
        self.hub.later(self.dice.choice([1, 7, 25]), silent=[agent])

    def check(self, tally, state):
        if state in ("reviewed", "provisional"):
            assert (tally.objections, bool(tally.approvers & self.active)) == (set(), True)
        if state == "reviewed":
            assert (tally.must_approve | self.active) - {tally.author} <= tally.approvers & self.active

    def look(self):
        for name, tally in list(self.topics.items())[-3:]:
            view = self.hub.person("sam", "get_topic", topic=name)
            assert view.topic.resolution == tally.ended
            self.check(tally, view.standing.state)
            yield view.standing.state, view.standing.irreversible


def test_no_sequence_of_agents_calls_gets_past_the_gate():
    reached = Counter()
    for seed in range(3):
        with open_story("sqlite://") as story:
            run = Run(Hub(story), seed)
            for _ in range(150):
                run.step()
                reached.update(run.look())
            story.verify()
    dangerous = {("reviewed", True), ("provisional", True), ("reviewed", False), ("resolved", False)}
    assert dangerous <= reached.keys()
    assert ("resolved", True) not in reached
