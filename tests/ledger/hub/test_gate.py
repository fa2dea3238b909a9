"""Every row of the gate's table, and everything that an agent cannot do."""

import pytest

from ledger.cards.terms import Option
from ledger.core.callers import Role
from ledger.features import TOOLS
from ledger.gate import tools_for
from ledger.operating.binding import SetPi
from tests.ledger.hub.hubs import ACTIONS, PROOF
from tests.support.ledgers import PI


def names(parties):
    return [each.name for each in parties]


def test_open_says_whom_it_waits_for(hub):
    hub.open()
    hub.approve("codex")
    found = hub.view().standing
    assert (found.state, found.waits_for, names(found.awaited)) == ("open", ("reviews",), ["gemini"])
    assert hub.refused("claude", "resolve_topic", topic="T1", hash=hub.hash(), basis="provisional") == "not_reviewed"


def test_reviewed_is_resolved_by_an_agent_and_nothing_changes_it_afterwards(hub):
    hub.open()
    hub.approve("codex", "gemini")
    assert hub.state() == "reviewed"
    assert hub.refused("claude", "resolve_topic", topic="T1", hash="0" * 12) == "outdated"
    ended = hub.ok("claude", "resolve_topic", topic="T1", hash=hub.hash()).topic.resolution
    assert (ended.basis, ended.hash, ended.level) == ("reviewed", hub.hash(), "L2")
    before = hub.view()
    review = {"hash": hub.hash(), "verdict": "changes", "evidence": PROOF}
    assert hub.refused("claude", "propose", topic="T1", text="Use Redis") == "resolved"
    assert hub.refused("codex", "review_proposal", topic="T1", **review) == "resolved"
    assert hub.refused("codex", "raise_objection", topic="T1", why="late") == "resolved"
    assert hub.refused("codex", "mark_irreversible", topic="T1") == "resolved"
    assert [hub.desk(tool, topic="T1").code for tool in ("decide_topic", "set_period")] == ["resolved"] * 2
    hub.revoke("codex")
    hub.add("newcomer")
    hub.later(100)
    assert (hub.view().topic, hub.view().standing) == (before.topic, before.standing)


@pytest.mark.parametrize("cause", ["quota", "silence", "owner", "revoked", "period"])
def test_provisional_is_resolved_only_under_that_label(hub, cause):
    hub.open()
    hub.approve("codex")
    {
        "quota": lambda: hub.away("gemini"),
        "silence": lambda: hub.later(6, silent=["gemini"]),
        "owner": lambda: hub.desk("mark_agent", agent="gemini", available=False),
        "revoked": lambda: hub.revoke("gemini"),
        "period": lambda: hub.later(24),
    }[cause]()
    assert hub.state() == "provisional"
    assert hub.refused("claude", "resolve_topic", topic="T1", hash=hub.hash()) == "only_provisional"
    ended = hub.ok("claude", "resolve_topic", topic="T1", hash=hub.hash(), basis="provisional").topic.resolution
    assert (ended.basis, names(ended.approved), names(ended.required)) == (
        "provisional",
        ["codex"],
        ["codex", "gemini"],
    )


def test_a_reviewer_who_comes_back_is_waited_for_again(hub):
    hub.open()
    hub.approve("codex")
    hub.away("gemini", hours=2)
    hub.later(2)
    assert hub.state() == "open"
    hub.later(5, silent=["gemini"])
    assert hub.state() == "open"
    hub.later(1, silent=["gemini"])
    assert hub.state() == "provisional"
    hub.ok("gemini", "acknowledge", messages=["N1"])
    assert hub.state() == "open"


def test_lapsed_needs_the_periods_end_and_no_objection(hub):
    hub.open()
    hub.ok("codex", "raise_objection", topic=hub.open(), why="no locking")
    hub.later(23.99)
    assert hub.state() == "open"
    hub.later(0.01)
    assert (hub.state(), hub.state("T2")) == ("lapsed", "open")
    assert hub.attention() == [("T2", "blocked"), ("T1", "lapsed")]
    assert hub.refused("claude", "resolve_topic", topic="T1", hash=hub.hash(), basis="provisional") == "not_reviewed"
    assert hub.desk("set_period", topic="T1", minutes=60, extend=True).standing.state == "open"


def test_a_revision_voids_approvals_and_restarts_the_period_but_objections_outlive_it(hub):
    hub.open()
    hub.approve("codex", "gemini")
    hub.ok("codex", "raise_objection", topic="T1", why="no locking")
    old = hub.hash()
    hub.later(20)
    assert hub.refused("codex", "propose", topic="T1", text="Mine now") == "not_author"
    assert hub.refused("claude", "propose", topic="T1", text="Use SQLite", undo="Revert the commit") == "unchanged"
    hub.ok("claude", "propose", topic="T1", text="Use SQLite with WAL", undo="Revert")
    assert hub.view().standing.approved == ()
    assert (
        hub.refused("codex", "review_proposal", topic="T1", hash=old, verdict="approve", evidence=PROOF) == "outdated"
    )
    hub.approve("codex")
    assert hub.view().standing.waits_for == ("objections", "reviews")
    assert hub.refused("claude", "withdraw_objection", objection="O1") == "not_author"
    hub.ok("codex", "withdraw_objection", objection="O1")
    hub.later(20)
    assert hub.state() == "open"


def test_going_back_to_an_old_text_does_not_bring_its_approvals_back(hub):
    hub.open()
    first = hub.hash()
    hub.approve("codex", "gemini")
    for text in ("Use Redis", "Use SQLite"):
        hub.ok("claude", "propose", topic="T1", text=text, undo="Revert the commit")
    assert (hub.hash() != first, hub.state()) == (True, "open")


def test_withdrawing_an_objection_is_not_an_approval(hub):
    hub.open()
    hub.approve("gemini")
    hub.ok("codex", "raise_objection", topic="T1", why="no locking")
    assert names(hub.ok("codex", "withdraw_objection", objection="O1").standing.awaited) == ["codex"]


def test_after_the_owner_closes_an_objection_only_the_owner_resolves_and_not_as_consensus(hub):
    hub.open()
    hub.ok("codex", "raise_objection", topic="T1", why="no locking")
    hub.desk("close_objection", objection="O1")
    hub.ok("claude", "propose", topic="T1", text="Use SQLite with WAL", undo="Revert")
    hub.approve("codex", "gemini")
    assert hub.state() == "reviewed"
    assert hub.refused("claude", "resolve_topic", topic="T1", hash=hub.hash()) == "owner_only"
    assert hub.answer(hub.desk("decide_topic", topic="T1").card).topic.resolution.basis == "owner"


@pytest.mark.parametrize("undo", [None, "", " "])
def test_a_proposal_with_no_way_back_is_the_owners(hub, undo):
    hub.open(undo=undo)
    hub.approve("codex", "gemini")
    assert hub.refused("claude", "resolve_topic", topic="T1", hash=hub.hash()) == "irreversible"
    assert hub.attention() == [("T1", "decide")]


def test_an_irreversible_decision_takes_a_card_and_stays_in_attention_until_its_result_is_verified(hub):
    hub.open()
    hub.ok("codex", "mark_irreversible", topic="T1")
    hub.ok("claude", "propose", topic="T1", text="Use SQLite, reversibly", undo="Revert")
    hub.approve("codex", "gemini")
    early = hub.ok(
        "claude", "send_message", kind="result", topic="T1", text="A dry run worked", outcome="succeeded"
    ).message.id
    assert hub.refused("claude", "resolve_topic", topic="T1", hash=hub.hash()) == "irreversible"
    for _ in range(2):
        hub.ok("claude", "request_decision", topic="T1")
    [card] = hub.story.open_cards()
    assert hub.answer(card.handle, by="rao").code == "not_owner"
    ended = hub.answer(card.handle).topic.resolution
    assert (ended.basis, ended.level, ended.by.name) == ("reviewed", "L3", "mei")
    hub.ok("codex", "verify_result", result=early, evidence=PROOF)
    done = hub.ok("claude", "send_message", kind="result", topic="T1", text="Migrated", outcome="succeeded").message.id
    assert hub.attention() == [("T1", "unverified")]
    hub.ok("codex", "verify_result", result=done, evidence=PROOF)
    assert hub.attention() == []


def test_a_card_decides_only_what_it_showed(hub):
    hub.open()
    first = hub.desk("decide_topic", topic="T1").card
    hub.ok("claude", "propose", topic="T1", text="Use Redis", undo="Revert")
    assert hub.answer(first).code == "card_closed"
    [second] = hub.story.open_cards()
    hub.ok("codex", "raise_objection", topic="T1", why="no locking")
    assert hub.answer(second.handle).code == "card_closed"
    [third] = hub.story.open_cards()
    hub.ok("codex", "mark_irreversible", topic="T1")
    third = hub.answer(third.handle).card
    assert hub.state() == "open"
    ended = hub.answer(third).topic.resolution
    assert (ended.basis, ended.revision, hub.story.open_cards()) == ("owner", 2, [])


def test_a_revision_that_the_owner_declined_is_not_resolved_or_asked_about_again(hub):
    hub.open()
    hub.approve("codex", "gemini")
    hub.answer(hub.desk("decide_topic", topic="T1").card, Option.DECLINE)
    assert hub.refused("claude", "resolve_topic", topic="T1", hash=hub.hash()) == "owner_declined"
    assert hub.refused("claude", "request_decision", topic="T1") == "owner_declined"
    assert hub.ok("claude", "wait").messages[-1].message.happened == "declined"
    assert [each.tool for each in hub.ok("claude", "briefing").to_do] == ["propose"]


def test_the_owner_can_drop_a_topic_that_has_no_proposal(hub):
    hub.person("sam", "open_topic", title="Which cache?")
    ended = hub.answer(hub.desk("decide_topic", topic="T1", adopt=False).card).topic.resolution
    assert (ended.adopted, ended.basis, len(ended.hash)) == (False, "owner", 64)


def test_an_author_never_reviews_even_with_a_new_credential(hub):
    hub.open()
    hub.revoke("claude")
    assert hub.refused("claude", "briefing") == "not_permitted"
    hub.add("claude")
    own = {"hash": hub.hash(), "verdict": "approve", "evidence": PROOF}
    assert hub.refused("claude", "review_proposal", topic="T1", **own) == "own_work"
    assert hub.desk("name_reviewers", topic="T1", agents=["claude"]).code == "own_work"
    assert hub.desk("name_reviewers", topic="T1").code == "no_reviewers"


def test_a_person_with_an_agents_name_is_not_that_agent(hub):
    hub.open()
    hub.approve("gemini")
    hub.ok("codex", "raise_objection", topic="T1", why="no locking")
    assert hub.person("codex", "withdraw_objection", objection="O1").code == "not_author"
    found = hub.person("codex", "review_revision", topic="T1", revision=1, verdict="approve", evidence=PROOF).standing
    assert names(found.approved) == ["gemini"]


def test_a_lone_agents_reviewer_is_the_owner(hub):
    found = hub.ok("rival", "open_topic", title="Which dye?", proposal="DAPI", undo="Wash").standing
    assert (found.state, names(found.required), hub.attention("ben")) == ("open", ["ben"], [("T1", "review")])


def test_a_new_agent_is_required_and_is_sent_the_proposal_and_a_revoked_ones_approval_stops_counting(hub):
    hub.open()
    hub.approve("codex", "gemini")
    hub.add("newcomer")
    hub.tick()
    assert (hub.state(), [each.message.id for each in hub.ok("newcomer", "wait").messages]) == ("open", ["N1"])
    hub.approve("newcomer")
    hub.revoke("codex")
    assert (hub.state(), names(hub.view().standing.approved)) == ("provisional", ["gemini", "newcomer"])


def test_reviewers_change_only_when_the_card_is_answered(hub):
    hub.open()
    hub.approve("codex")
    card = hub.desk("name_reviewers", topic="T1", agents=["codex"], people=["sam"]).card
    assert names(hub.view().standing.required) == ["codex", "gemini"]
    assert names(hub.answer(card).standing.awaited) == ["sam"]
    hub.person("sam", "review_revision", topic="T1", revision=1, verdict="approve", evidence=PROOF)
    assert hub.state() == "reviewed"


def test_a_named_reviewer_cannot_leave_the_panel_by_becoming_the_author(hub):
    hub.person("sam", "open_topic", title="Which cache?")
    hub.answer(hub.desk("name_reviewers", topic="T1", agents=["codex"]).card)
    assert hub.refused("codex", "propose", topic="T1", text="Use SQLite") == "own_work"


def test_a_later_review_replaces_an_approval_and_a_blocker_cannot_approve(hub):
    hub.open()
    hub.approve("codex", "gemini")
    review = {"hash": hub.hash(), "evidence": PROOF, "findings": [{"priority": "blocker", "text": "It loses data"}]}
    assert hub.refused("codex", "review_proposal", topic="T1", verdict="approve", **review) == "blocker"
    found = hub.ok("codex", "review_proposal", topic="T1", verdict="changes", **review).standing
    assert (found.state, found.waits_for) == ("open", ("revision",))


def test_agents_have_no_tool_or_argument_for_what_is_the_owners_or_a_persons(hub):
    hub.open()
    theirs = tools_for(Role.HUB)
    stated = {"project", "agent", "author", "level", "state", "reviewers", "minutes"}
    assert [each.name for each in theirs if stated & each.action.model_fields.keys()] == []
    assert [each.name for each in theirs if Role.DESK in each.callers or not each.per_project] == []
    for tool in (each for each in TOOLS if each not in theirs):
        caller = hub.caller("claude")
        assert hub.story.perform(caller, ACTIONS[tool.name].model_construct()).code == "not_permitted"


def test_a_departing_pi_keeps_the_cards_of_a_project_that_they_still_own(hub):
    hub.add_project("lasers", PI)
    cards = []
    for project in ("lab", "lasers"):
        hub.add(f"{project}-agent", project)
        hub.open(f"{project}-agent")
        cards.append(hub.desk("decide_topic", by=PI, topic="T1", project=project).card)
    hub.story.operator(SetPi(user="id-kim", username="kim"))
    assert [hub.story.card(each).state for each in cards] == ["void", "open"]
    assert hub.answer(cards[1], by=PI).standing.state == "resolved"


@pytest.mark.parametrize("adopt", [True, False])
def test_no_agent_gets_in_ahead_of_the_owners_answer(hub, adopt):
    hub.open()
    hub.approve("codex", "gemini")
    card = hub.desk("decide_topic", topic="T1", adopt=adopt).card
    assert hub.resolves() == "owner_is_deciding"
    hub.answer(card, Option.LATER)
    assert hub.resolves() == "resolved"
