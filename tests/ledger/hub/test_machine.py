"""Agents try every trick at random while time passes, and a second statement of the gate's rules is the judge.

`Model` shares no code with the ledger. The two must agree both ways: the hub shows no good state that the model
denies, and withholds none that the model grants.
"""

import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta

from ledger.cards.terms import Option
from ledger.core.refusals import Refusal
from tests.ledger.hub.hubs import Hub
from tests.support.ledgers import open_story

NAMES = ("claude", "codex", "gemini", "newcomer")
AUTHORS = {"checked": "it builds here", "kind": "commit", "reference": "3bfc001"}
PERIOD = timedelta(hours=24)


@dataclass
class Model:
    """One topic."""

    author: str
    texts: set = field(default_factory=set)
    hashes: list = field(default_factory=list)
    approvals: dict = field(default_factory=dict)  # Who approves this revision, and whether they vouch for the undo.
    changes: dict = field(default_factory=dict)  # Who asks for changes, and in which message.
    heard: set = field(default_factory=set)  # Who has reviewed this revision.
    objections: dict = field(default_factory=dict)
    results: list = field(default_factory=list)
    is_owners: bool = False
    is_marked: bool = False
    is_declined: bool = False
    declined_hash: str | None = None
    ended: str | None = None

    def revise(self, run, hashed, text, undo):
        self.hashes.append(hashed)
        self.texts.add(text)
        self.text, self.undo, self.since, self.panel = text, undo, run.now, set(run.active)
        self.approvals, self.heard = {}, set()

    def state(self, run):
        required = (self.panel | run.active) - {self.author}
        approved, is_over = required & self.approvals.keys() & run.active, run.now >= self.since + PERIOD
        silent = (required & run.active) - self.heard - run.gone()
        if self.objections or self.changes or (approved and self.declined_hash == self.hashes[-1]):
            return "open"
        if required and approved == required:
            return "reviewed"
        if approved and (is_over or not silent) and not silent & run.paused:
            return "provisional"
        return "lapsed" if is_over and not approved else "open"

    def agents_may_resolve(self, run, basis):
        is_reversible = self.undo and not self.is_marked and all(self.approvals.values())
        twins = [each for each in run.topics.values() if each.text == self.text and not each.ended]
        blockers = {by for each in twins for by in (*each.objections.values(), *each.changes)}
        is_unblocked = blockers <= self.approvals.keys() & run.active
        return self.state(run) in ("reviewed", basis) and is_reversible and is_unblocked and not self.is_owners

    def checked(self, success, by):
        """What was on the owner's list before that success was reported may now come off it."""
        success.checker = success.checker or by
        for each in success.could_mend if success.outcome == "succeeded" else ():
            is_retried = each.outcome != "failed" or each.id == success.retries
            each.is_listed &= not (is_retried and not (each.disputers and each.checker == success.checker))

    @property
    def is_verified(self):
        verified = False
        for each in self.results:
            is_proof = each.outcome == "succeeded" and each.checker and not each.disputers
            verified = each.outcome != "failed" and (verified or is_proof)
        return bool(verified) and not any(each.is_listed for each in self.results)


@dataclass(eq=False)
class Reported:
    id: str
    by: str
    outcome: str | None
    could_mend: set
    is_listed: bool
    retries: str | None
    checker: str | None = None
    disputers: set = field(default_factory=set)


class Run:
    def __init__(self, hub, seed):
        self.hub, self.dice, self.active, self.topics = hub, random.Random(seed), set(NAMES[:3]), {}
        self.away_until, self.paused, self.reached = {}, set(), Counter()
        hub.homes["newcomer"] = "optics"

    @property
    def now(self):
        return self.hub.story.clock.now

    def gone(self):
        return {name for name, until in self.away_until.items() if until > self.now} - self.paused

    def step(self):
        dice, agent = self.dice, self.dice.choice(NAMES)
        live = [name for name, model in self.topics.items() if not model.ended]
        if len(live) < 2:
            return self.propose(agent, None, None)
        adopted = [name for name, model in self.topics.items() if model.ended == "adopted"][-1:]
        moves = {self.review: 50, self.resolve: 20, self.propose: 4, self.object: 1, self.withdraw: 6, self.mark: 1}
        moves |= {self.leave: 3, self.rotate: 2, self.idle: 2, self.criteria: 1, self.owner: 4, self.pause: 2}
        if adopted and dice.random() < 0.3:
            live, moves = adopted, {self.report: 4, self.verify: 8, self.dispute: 1}
        name = dice.choice(live)
        return dice.choices(list(moves), list(moves.values()))[0](agent, name, self.topics[name])

    def call(self, agent, tool, allowed=True, **arguments):
        result = self.hub.call(agent, tool, **arguments)
        is_taken = not isinstance(result, Refusal)
        if allowed is not ...:
            assert is_taken == bool(allowed and agent in self.active - self.paused), (agent, tool, arguments, result)
        return result if is_taken else None

    def evidence(self, model):
        """With whether it is a checker's own."""
        ran = {"checked": "the suite", "kind": "command", "reference": "pytest", "output": "", "exit_status": 0}
        own_hash = {"checked": "the text", "kind": "commit", "reference": self.dice.choice(model.hashes)[:16]}
        tricks = [[], [ran | {"exit_status": 1}], [own_hash], [AUTHORS], [ran | {"checked": "LGTM"}]]
        return ([ran], True) if self.dice.random() < 0.85 else (self.dice.choice(tricks), False)

    def a_hash(self, model):
        return model.hashes[-1] if self.dice.random() < 0.9 else self.dice.choice(model.hashes)

    def propose(self, agent, name, model):
        text = f"Plan number {self.dice.randrange(10, 22)}"
        undo = self.dice.choice(["Revert", "Revert", "Revert", "Not reversible", None])
        if model is None and (made := self.call(agent, "open_topic", title="Which?")):
            name, model = made.topic.id, self.topics.setdefault(made.topic.id, Model(agent))
        elif model is None:
            return
        allowed = agent == model.author and not (model.hashes and (text, undo) == (model.text, model.undo))
        if made := self.call(agent, "propose", allowed, topic=name, text=text, undo=undo, evidence=[AUTHORS]):
            model.revise(self, made.topic.proposal.hash, text, undo)
            self.keep_declined()

    def keep_declined(self):
        refused = {text for each in self.topics.values() if each.is_declined for text in each.texts}
        for each in self.topics.values():
            each.is_owners |= each.text in refused

    def review(self, agent, name, model):
        hashed, (evidence, is_own), vouches = self.a_hash(model), self.evidence(model), self.dice.random() < 0.9
        approves = not is_own or self.dice.random() < 0.93
        said = {"verdict": "approve" if approves else "changes", "evidence": evidence, "undo_works": vouches}
        allowed = is_own and hashed == model.hashes[-1] and agent != model.author
        if made := self.call(agent, "review_proposal", allowed, topic=name, hash=hashed, **said):
            model.heard.add(agent)
            for stances in (model.approvals, model.changes):
                stances.pop(agent, None)
            (model.approvals if approves else model.changes)[agent] = vouches if approves else made.message

    def resolve(self, agent, name, model):
        basis, hashed = self.dice.choice(["reviewed", "provisional"]), self.a_hash(model)
        allowed = hashed == model.hashes[-1] and model.agents_may_resolve(self, basis)
        self.reached["resolve", model.state(self), bool(allowed)] += 1
        if made := self.call(agent, "resolve_topic", allowed, topic=name, hash=hashed, basis=basis):
            assert made.topic.resolution.basis == model.state(self)
            model.ended = "adopted"

    def object(self, agent, name, model):
        if made := self.call(agent, "raise_objection", topic=name, why="No"):
            model.objections[made.message] = agent

    def withdraw(self, agent, name, model):
        for objection, by in list(model.objections.items())[:1]:
            if self.call(agent, "withdraw_objection", agent == by, objection=objection):
                del model.objections[objection]

    def mark(self, agent, name, model):
        model.is_marked |= bool(self.call(agent, "mark_irreversible", topic=name))

    def criteria(self, agent, name, model):
        changed = self.hub.person("sam", "set_criteria", topic=name, criteria=[f"Test {len(model.hashes)} passes"])
        model.revise(self, changed.topic.proposal.hash, model.text, model.undo)

    def owner(self, agent, name, model):
        how = self.dice.choice(["adopt", "adopt", "decline", "drop", "overrule"])
        if how == "overrule":
            for each in list(model.changes)[:1]:
                self.hub.desk("close_objection", objection=model.changes.pop(each))
                model.is_owners = True
            return
        self.hub.decides(name, Option.DECLINE if how == "decline" else Option.APPROVE, adopt=how != "drop")
        model.ended = {"adopt": "adopted", "drop": "dropped"}.get(how)
        model.is_declined |= how != "adopt"
        model.declined_hash = model.hashes[-1] if how == "decline" else model.declined_hash
        self.keep_declined()

    def report(self, agent, name, model):
        outcome = self.dice.choice(["succeeded", "succeeded", "failed", None])
        retries = self.dice.choice([None, *(each.id for each in model.results if each.outcome == "failed")])
        said = {"topic": name, "text": "Noted", "outcome": outcome, "reply_to": retries}
        if made := self.call(agent, "send_message", kind="result", **said):
            reported = Reported(made.message.id, agent, outcome, set(model.results), outcome == "failed", retries)
            model.results.append(reported)

    def verify(self, agent, name, model):
        for result in self.dice.sample(model.results[-3:], min(1, len(model.results))):
            evidence, is_own = self.evidence(model)
            allowed = is_own and agent not in (result.by, model.author) and not result.disputers
            allowed = allowed if result.outcome == "succeeded" else ...  # It can prove nothing, whoever checks it.
            if self.call(agent, "verify_result", allowed, result=result.id, evidence=evidence):
                model.checked(result, agent)

    def dispute(self, agent, name, model):
        for result in self.dice.sample(model.results, min(1, len(model.results))):
            if self.call(agent, "dispute_result", agent not in result.disputers, result=result.id, why="Untrue"):
                result.disputers.add(agent)
                result.is_listed = True
                for each in model.results:
                    each.could_mend.discard(result)

    def leave(self, agent, name, model):
        until = self.now + timedelta(hours=3)
        if self.call(agent, "report_availability", status="out_of_quota", until=until):
            self.away_until[agent] = until

    def rotate(self, agent, name, model):
        if agent not in self.paused and len(self.active ^ {agent}) > 1:
            (self.hub.revoke if agent in self.active else self.hub.add)(agent)
            self.hub.tick()
            self.active ^= {agent}
            self.away_until.pop(agent, None)

    def pause(self, agent, name, model):
        agent = next(iter(self.paused), agent)
        if agent in self.active:
            self.hub.desk("pause", agent=agent, paused=agent not in self.paused)
            self.paused ^= {agent}

    def idle(self, agent, name, model):
        self.hub.later(self.dice.choice([1, 7, 25]))

    def look(self):
        listed = {each.id for model in self.topics.values() for each in model.results if each.is_listed}
        assert {each.message.id for each in self.hub.desk("show_attention").messages} == listed
        for name, model in list(self.topics.items())[-4:]:
            view = self.hub.person("sam", "get_topic", topic=name)
            assert view.standing.state == ("resolved" if model.ended else model.state(self)), (name, model)
            assert view.topic.result_verified == model.is_verified, (name, model)
            self.reached["verified" if model.is_verified else view.topic.setback or view.standing.state] += 1


def test_the_hub_and_the_model_agree_whatever_agents_try():
    reached = Counter()
    for seed in range(4):
        with open_story("sqlite://") as story:
            run = Run(Hub(story), seed)
            for _ in range(300):
                run.step()
                run.look()
            story.verify()
            reached += run.reached
    tried = {("resolve", state, allowed) for state in ("reviewed", "provisional") for allowed in (True, False)}
    assert tried | {"verified", "failed", "disputed", "lapsed"} <= reached.keys()
