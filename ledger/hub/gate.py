"""The consensus gate. A topic's state is worked out here from what was recorded, and nothing sets it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from ledger.hub.evidence import why_no_support
from ledger.hub.values import Absence, Basis, Party, Review, Topic

State = Literal["resolved", "reviewed", "provisional", "lapsed", "open"]
# Why a topic needs its owner, most urgent first.
Concern = Literal["failed", "disputed", "no_reviewer", "decide", "unverified", "blocked", "lapsed", "review", "idle"]
Need = Literal["proposal", "objections", "reviews", "revision", "resolution", "owner", "verified_result"]


@dataclass(frozen=True, slots=True)
class Participants:
    owner: Party
    agents: Mapping[str, Absence | None]  # Those with a credential for the project.

    def absence(self, party: Party) -> Absence | None:
        return None if party.user else self.agents.get(party.name, Absence(why="revoked"))

    def is_excused(self, party: Party) -> bool:
        """Whether the others may go on without it. One that has yet to call, or is paused, has not had its chance."""
        absence = self.absence(party)
        return absence is not None and absence.why not in ("never_called", "paused")

    def is_paused(self, party: Party) -> bool:
        return (absence := self.absence(party)) is not None and absence.why == "paused"

    def includes(self, party: Party) -> bool:
        return party.user is not None or party.name in self.agents


@dataclass(frozen=True, slots=True)
class Standing:
    state: State
    required: tuple[Party, ...]
    approved: tuple[Party, ...]
    awaited: tuple[Party, ...] = ()  # Those whose review of this revision is waited for.
    unavailable: tuple[Party, ...] = ()  # Required reviewers who have not approved it, and are not available.
    irreversible: bool = False
    only_owner_resolves: bool = False
    waits_for: tuple[Need, ...] = ()
    needs_owner: Concern | None = None
    asking_for_changes: tuple[Party, ...] = ()


def required_reviewers(topic: Topic, participants: Participants) -> tuple[Party, ...]:
    """Never the author, and never nobody: a lone agent's reviewer is the owner."""
    proposal = topic.proposal
    agents = [Party(name=name) for name in sorted({*participants.agents, *(proposal.panel if proposal else ())})]
    for candidates in (topic.named_reviewers, agents):
        if others := tuple(each for each in candidates if not proposal or each.key != proposal.author.key):
            return others
    return (participants.owner,)


def reviews_in_force(topic: Topic) -> list[Review]:
    """An approval that is silent on the way back is of an earlier release, whose hash covered no criteria."""
    return [
        each
        for each in topic.reviews
        if each.verdict != "approve"
        or each.undo_works is not None
        or not (topic.criteria or why_no_support(each.evidence, (), [each.hash]))
    ]


def changes_asked(topic: Topic) -> tuple[Review, ...]:
    """Each stands through every revision, whatever becomes of its reviewer, until they approve or are overruled."""
    latest = {each.by.key: each for each in (*(topic.earlier_changes or ()), *topic.reviews)}
    overruled = {each.id for each in topic.overruled}
    return tuple(each for each in latest.values() if each.verdict == "changes" and each.message not in overruled)


def opponents(topic: Topic) -> tuple[Party, ...]:
    """Those who ask for changes or object, and are not overruled."""
    return tuple(dict.fromkeys([each.by for each in changes_asked(topic)] + [each.by for each in topic.objections]))


def standing(topic: Topic, participants: Participants, now: datetime) -> Standing:
    if ended := topic.resolution:
        done = Standing("resolved", ended.required, ended.approved, irreversible=topic.was_irreversible)
        concern: Concern = topic.setback if topic.setback in ("failed", "disputed") else "unverified"
        return replace(done, waits_for=("verified_result",), needs_owner=concern) if topic.awaits_proof else done
    required, over = required_reviewers(topic, participants), now >= topic.period_ends
    is_kept = bool(topic.overruled or topic.declined_in) or topic.owners_card == "declined"
    if topic.proposal is None:
        idle = over or all(participants.is_excused(Party(name=each)) for each in participants.agents)
        marked = topic.has_no_way_back
        return Standing(
            "open", required, (), (), (), marked, marked or is_kept, ("proposal",), "idle" if idle else None
        )
    reviews = {each.by.key: each for each in reviews_in_force(topic) if participants.includes(each.by)}
    approvals = [each for each in reviews_in_force(topic) if each.verdict == "approve"]
    approving = {each.by.key for each in approvals if each.by.key in reviews}
    approved = tuple(each for each in required if each.key in approving)
    others = [each for each in required if each.key not in approving]
    opposed = tuple(each.by for each in changes_asked(topic))
    silent = (each for each in dict.fromkeys((*others, *opposed)) if each.key not in reviews)
    awaited = tuple(each for each in silent if not participants.is_excused(each))
    state: State
    if topic.objections or opposed:
        state = "open"
    elif not others:
        state = "reviewed"
    elif approved and (over or not awaited) and not any(map(participants.is_paused, awaited)):
        state = "provisional"
    else:
        state = "lapsed" if over and not approved else "open"
    if topic.owners_card == "declined" and state in ("reviewed", "provisional"):
        state = "open"
    irreversible = topic.has_no_way_back or not (approved and all(each.undo_works for each in approvals))
    unavailable = tuple(each for each in others if participants.absence(each))
    found = Standing(
        state,
        required,
        approved,
        awaited,
        unavailable,
        irreversible,
        irreversible or is_kept,
        asking_for_changes=opposed,
    )
    return replace(found, waits_for=_needs(topic, found), needs_owner=_concern(topic, found, participants, over))


def owners_basis(topic: Topic, found: Standing) -> Basis:
    """What the owner's decision is recorded as. Silencing an objection does not make a consensus."""
    return "reviewed" if found.approved == found.required and not (opponents(topic) or topic.overruled) else "owner"


def _needs(topic: Topic, found: Standing) -> tuple[Need, ...]:
    declined = topic.owners_card == "declined"
    if found.state in ("reviewed", "provisional"):
        return ("owner",) if found.only_owner_resolves else ("resolution",)
    reviews = found.awaited or found.unavailable
    revision = declined or any(each in topic.reviews for each in changes_asked(topic))
    needs: dict[Need, object] = {
        "objections": topic.objections,
        "reviews": reviews,
        "revision": revision,
        "owner": found.state == "lapsed" or not (topic.objections or reviews or revision),
    }
    return tuple(need for need, applies in needs.items() if applies)


def _concern(topic: Topic, found: Standing, participants: Participants, over: bool) -> Concern | None:
    assert topic.proposal is not None
    is_away, needs = participants.is_excused, _needs(topic, found)
    passed, author_away = found.state in ("reviewed", "provisional"), is_away(topic.proposal.author)
    blocking = (*(each.by for each in topic.objections), *found.asking_for_changes)
    concerns: dict[Concern, object] = {
        "no_reviewer": not found.approved and all(map(is_away, found.required)),
        "decide": topic.owners_card == "requested"
        or (needs == ("owner",) and not blocking and found.state != "lapsed"),
        "blocked": any(over or author_away or is_away(each) for each in blocking),
        "lapsed": found.state == "lapsed",
        "review": any(each.key == participants.owner.key for each in found.awaited),
        "idle": (over and found.approved and not blocking)
        or (passed and author_away)
        or (author_away and "revision" in needs),
    }
    return next((concern for concern, applies in concerns.items() if applies), None)
