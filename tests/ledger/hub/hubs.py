"""A project `optics`, owned by mei, with the agents claude, codex and gemini; and `cells`, owned by ben."""

from dataclasses import replace
from datetime import timedelta

from ledger.cards.terms import Option
from ledger.core.callers import TIMER, Caller, Role
from ledger.core.refusals import Refusal
from ledger.features import TOOLS
from ledger.gate import due
from ledger.people.agents import presence
from ledger.people.agents.state import AgentAdded, AgentRevoked
from ledger.people.projects import ProjectAdded
from tests.support.ledgers import caller

ACTIONS = {each.name: each.action for each in TOOLS}
PROOF = [{"checked": "the tests pass on the branch", "kind": "commit", "reference": "3bfc001"}]


class Hub:
    def __init__(self, story):
        self.story, self.homes = story, {}
        self.add_project("optics", "mei")
        self.add_project("cells", "ben")
        for name in ("claude", "codex", "gemini"):
            self.add(name)
        self.add("rival", "cells")
        self.tick()

    def add_project(self, name, owner):
        place = {"channel": f"id-{name}", "channel_name": name, "since": 0}
        self.story.record(ProjectAdded(name=name, owner=f"id-{owner}", owner_name=owner, **place))

    def add(self, name, project="optics", *, calls=True):
        self.homes[name] = project
        self.story.record(AgentAdded(name=name, profile="hub", project=project))
        if calls:
            self.story.write(lambda tx: presence.seen(tx, name, project))

    def revoke(self, name):
        self.story.record(AgentRevoked(name=name, project=self.homes[name]))

    def caller(self, agent):
        return Caller(Role.HUB, agent=agent, project=self.homes[agent])

    def call(self, agent, tool, /, **arguments):
        return self.story.perform(self.caller(agent), ACTIONS[tool](**arguments))

    def ok(self, agent, tool, /, **arguments):
        result = self.call(agent, tool, **arguments)
        assert not isinstance(result, Refusal), result
        return result

    def refused(self, agent, tool, /, **arguments):
        with self.story.nothing_recorded():
            return self.call(agent, tool, **arguments).code

    def person(self, name, tool, /, **arguments):
        return self.story.perform(replace(caller(Role.PROPOSER, name), project="optics"), ACTIONS[tool](**arguments))

    def desk(self, tool, /, by="mei", **arguments):
        return self.story.desk(ACTIONS[tool](**arguments), by)

    def answer(self, card, option=Option.APPROVE, by="mei"):
        return self.story.answer(self.story.click(card, option), by)

    def open(self, author="claude", undo="Revert the commit"):
        opened = self.ok(author, "open_topic", title="Which cache?", proposal="Use SQLite", undo=undo)
        return opened.topic.id

    def view(self, topic="T1"):
        return self.desk("show_evidence", topic=topic, project="optics").about

    def state(self, topic="T1"):
        return self.view(topic).standing.state

    def hash(self, topic="T1"):
        return self.view(topic).topic.proposal.hash

    def approve(self, *agents, topic="T1", undo_works=True):
        for agent in agents:
            said = {"verdict": "approve", "evidence": PROOF, "undo_works": undo_works}
            self.ok(agent, "review_proposal", topic=topic, hash=self.hash(topic), **said)

    def asks_for_changes(self, agent, topic="T1"):
        said = {"evidence": PROOF, "findings": [{"priority": "blocker", "text": "It leaks every password"}]}
        return self.ok(agent, "review_proposal", topic=topic, hash=self.hash(topic), verdict="changes", **said).message

    def resolves(self, agent="claude", topic="T1", basis="reviewed"):
        """The refusal's code, or "resolved"."""
        result = self.call(agent, "resolve_topic", topic=topic, hash=self.hash(topic), basis=basis)
        return result.code if isinstance(result, Refusal) else "resolved"

    def decides(self, topic="T1", option=Option.APPROVE, **arguments):
        return self.answer(self.desk("decide_topic", topic=topic, **arguments).card, option)

    def reports(self, agent, outcome, topic="T1", **more):
        return self.ok(
            agent, "send_message", kind="result", text="I ran it", outcome=outcome, topic=topic, **more
        ).message.id

    def away(self, *agents, hours=3):
        for agent in agents:
            until = self.story.clock.now + timedelta(hours=hours)
            self.ok(agent, "report_availability", status="out_of_quota", until=until)

    def attention(self, by="mei"):
        found = self.desk("show_attention", by)
        messages = [(each.message.id, each.message.needs_owner) for each in found.messages]
        topics = [(each.topic.id, each.standing.needs_owner) for each in found.topics]
        return messages + topics + [(each.entry.id, "flagged") for each in found.flagged]

    def later(self, hours, silent=()):
        """Let time pass, in which all but the silent keep calling."""
        self.story.clock.now += timedelta(hours=hours)
        self.story.write(lambda tx: [presence.seen(tx, *each) for each in self.homes.items() if each[0] not in silent])
        self.tick()

    def tick(self):
        for action in self.story.read(lambda tx: list(due(tx))):
            self.story.perform(TIMER, action)
        assert self.story.read(lambda tx: list(due(tx))) == []
