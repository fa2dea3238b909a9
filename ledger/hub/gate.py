"""The consensus gate. A topic's state is worked out here from what was recorded, and nothing sets it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from ledger.hub.values import Absence, Basis, Party, Topic

State = Literal["resolved", "reviewed", "provisional", "lapsed", "open"]
# Why a topic needs its owner, most urgent first.
Concern = Literal["no_reviewer", "decide", "unverified", "blocked", "lapsed", "review", "idle"]
Need = Literal["proposal", "objections", "reviews", "revision", "resolution", "owner", "verified_result"]


@dataclass(frozen=True, slots=True)
class Participants:
    owner: Party
    agents: Mapping[str, Absence | None]  # Those with a credential for the project.

    def absence(self, party: Party) -> Absence | None:
        return None if party.user else self.agents.get(party.name, Absence(why="revoked"))

    def includes(self, party: Party) -> bool:
        return party.user is not None or party.name in self.agents


@dataclass(frozen=True, slots=True)
class Standing:
    state: State
    required: tuple[Party, ...]
    approved: tuple[Party, ...]
    awaited: tuple[Party, ...] = ()  # Required reviewers who have not reviewed this revision, and are available.
    unavailable: tuple[Party, ...] = ()  # Those who have not approved it, and are not.
    irreversible: bool = False
    only_owner_resolves: bool = False
    waits_for: tuple[Need, ...] = ()
    needs_owner: Concern | None = None


def required_reviewers(topic: Topic, participants: Participants) -> tuple[Party, ...]:
    """Never the author, and never nobody: a lone agent's reviewer is the owner."""
    proposal = topic.proposal
    agents = [Party(name=name) for name in sorted({*participants.agents, *(proposal.panel if proposal else ())})]
    for candidates in (topic.named_reviewers, agents):
        if others := tuple(each for each in candidates if not proposal or each.key != proposal.author.key):
            return others
    return (participants.owner,)


def standing(topic: Topic, participants: Participants, now: datetime) -> Standing:
    if ended := topic.resolution:
        done = Standing("resolved", ended.required, ended.approved, irreversible=topic.irreversible)
        unproven = topic.irreversible and ended.adopted and not topic.result_verified
        return replace(done, waits_for=("verified_result",), needs_owner="unverified") if unproven else done
    required, over = required_reviewers(topic, participants), now >= topic.period_ends
    owners = topic.irreversible or bool(topic.overruled) or topic.owners_card == "declined"
    if topic.proposal is None:
        idle = over or all(participants.agents.values())
        return Standing(
            "open", required, (), (), (), topic.irreversible, owners, ("proposal",), "idle" if idle else None
        )
    reviews = {
        each.by.key: each
        for each in topic.reviews
        if each.hash == topic.proposal.hash and participants.includes(each.by)
    }
    approving = {key for key, review in reviews.items() if review.verdict == "approve" and review.evidence}
    approved = tuple(each for each in required if each.key in approving)
    others = [each for each in required if each.key not in approving]
    unavailable = tuple(each for each in others if participants.absence(each))
    awaited = tuple(each for each in others if each.key not in reviews and each not in unavailable)
    state: State
    if topic.objections:
        state = "open"
    elif not others:
        state = "reviewed"
    elif approved and (over or len(unavailable) == len(others)):
        state = "provisional"
    else:
        state = "lapsed" if over else "open"
    found = Standing(state, required, approved, awaited, unavailable, topic.irreversible, owners)
    return replace(found, waits_for=_needs(topic, found), needs_owner=_concern(topic, found, participants, over))


def owners_basis(topic: Topic, found: Standing) -> Basis:
    """What the owner's decision is recorded as. Silencing an objection does not make a consensus."""
    return "reviewed" if found.state == "reviewed" and not topic.overruled else "owner"


def _needs(topic: Topic, found: Standing) -> tuple[Need, ...]:
    declined = topic.owners_card == "declined"
    if found.state in ("reviewed", "provisional") and not declined:
        return ("owner",) if found.only_owner_resolves else ("resolution",)
    accounted_for = len(found.approved) + len(found.awaited) + len(found.unavailable)
    needs: dict[Need, object] = {
        "objections": topic.objections,
        "reviews": found.awaited or found.unavailable,
        "revision": declined or accounted_for < len(found.required),
        "owner": found.state == "lapsed",
    }
    return tuple(need for need, applies in needs.items() if applies)


def _concern(topic: Topic, found: Standing, participants: Participants, over: bool) -> Concern | None:
    assert topic.proposal is not None
    passed, author_away = found.state in ("reviewed", "provisional"), participants.absence(topic.proposal.author)
    declined = topic.owners_card == "declined"
    concerns: dict[Concern, object] = {
        "no_reviewer": len(found.unavailable) == len(found.required),
        "decide": topic.owners_card == "requested" or (passed and found.only_owner_resolves and not declined),
        "blocked": any(over or author_away or participants.absence(each.by) for each in topic.objections),
        "lapsed": found.state == "lapsed",
        "review": any(each.key == participants.owner.key for each in found.awaited),
        "idle": (passed and (over or author_away)) or (author_away and "revision" in _needs(topic, found)),
    }
    return next((concern for concern, applies in concerns.items() if applies), None)
