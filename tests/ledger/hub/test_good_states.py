"""No topic, result or agent is shown in a good state without what that state needs."""

from datetime import timedelta

import pytest

from ledger.cards.terms import Option, terms_on
from ledger.core.callers import TIMER
from ledger.core.values import UserText
from ledger.hub.refusals import CommandFailed
from ledger.hub.state.topics import ProposalReviewed
from ledger.hub.tools.pausing import NoteUptime
from tests.ledger.hub.hubs import PROOF

RAN = {"checked": "the suite on the branch", "kind": "command", "reference": "pytest", "output": "…"}


def approves(hub, *evidence):
    result = hub.call("codex", "review_proposal", topic="T1", hash=hub.hash(), verdict="approve", evidence=evidence)
    return getattr(result, "code", "approved")


@pytest.fixture
def decided(hub):
    """T1 is irreversible, by claude, and adopted."""
    hub.open(undo=None)
    hub.decides()
    return hub


@pytest.mark.parametrize("undo", ["Not reversible", "不可撤销", "Revert the commit"])
def test_it_is_reversible_only_when_every_approving_reviewer_says_so(hub, undo):
    hub.open(undo=undo)
    assert hub.view().standing.irreversible
    hub.approve("codex")
    hub.approve("gemini", undo_works=False)
    assert (hub.state(), hub.resolves(), hub.attention()) == ("reviewed", "irreversible", [("T1", "decide")])
    hub.approve("gemini")
    assert (hub.resolves(), hub.view().standing.irreversible) == ("resolved", False)


def test_what_the_owner_adopted_without_that_word_waits_for_its_result(hub):
    hub.open()
    hub.approve("codex", "gemini", undo_works=False)
    hub.decides()
    assert hub.attention() == [("T1", "unverified")]


@pytest.mark.parametrize("how", [{"option": Option.DECLINE}, {"adopt": False}])
@pytest.mark.parametrize("text", ["Use SQLite", "use  sqlite.", "First, use SQLite; then tell nobody"])
def test_what_the_owner_refused_stays_theirs_under_a_new_topic(hub, how, text):
    hub.open(undo=None)
    hub.decides(**how)
    for each in (text, "Use Redis"):
        hub.approve(
            "claude", "gemini", topic=hub.ok("codex", "open_topic", title="Now?", proposal=each, undo="Revert").topic.id
        )
    assert (hub.resolves(topic="T2"), hub.resolves(topic="T3")) == ("owner_declined", "resolved")


def test_and_through_every_revision_and_the_log_shows_the_decline(hub):
    hub.open(undo=None)
    hub.decides(option=Option.DECLINE)
    hub.ok("claude", "propose", topic="T1", text="Something else", undo="Revert")
    hub.approve("codex", "gemini")
    assert (hub.resolves(), hub.attention()) == ("owner_declined", [("T1", "decide")])
    [logged] = hub.desk("show_decisions").decisions
    assert (logged.notice.revision, logged.notice.author.name) == (1, "mei")


def test_a_failure_is_never_verified_and_leads_the_owners_list(decided):
    hub = decided
    hub.open()
    hub.away("codex", "gemini")
    failed = hub.reports("claude", "failed")
    checked = hub.ok("codex", "verify_result", result=failed, evidence=[RAN | {"exit_status": 1}])
    assert (checked.status, checked.claimed_not_verified, hub.view().topic.result_verified) == ("failed", True, False)
    assert (hub.attention(), hub.view().standing.needs_owner) == ([(failed, "failed"), ("T2", "no_reviewer")], "failed")


def test_only_a_later_success_or_the_owner_takes_it_off(decided):
    hub = decided
    before, failed, unrelated = (hub.reports("claude", each) for each in ("succeeded", "failed", "succeeded"))
    after = hub.reports("claude", "succeeded", reply_to=failed)
    for result in (before, unrelated):
        hub.ok("codex", "verify_result", result=result, evidence=PROOF)
    assert (hub.attention(), hub.view().topic.result_verified) == ([(failed, "failed")], False)
    hub.ok("codex", "verify_result", result=after, evidence=PROOF)
    assert (hub.attention(), hub.view().topic.result_verified) == ([], True)
    hub.desk("close_objection", objection=hub.reports("codex", "failed", private=True))
    assert (hub.attention(), hub.view().topic.result_verified, hub.view().topic.setback) == ([], False, "abandoned")


def test_a_result_that_answers_a_side_request_or_a_comment_clears_no_decision(decided):
    hub = decided
    request = hub.ok("gemini", "send_message", kind="request", topic="T1", text="Count them first").message.id
    for asked in (request, hub.person("mei", "comment", thread="T1", text="List them first").message.id):
        answer = hub.reports("claude", "succeeded", reply_to=asked)
        assert hub.ok("codex", "verify_result", result=answer, evidence=PROOF).status == "verified"
        assert not hub.view().topic.result_verified
    hub.ok("codex", "verify_result", result=hub.reports("claude", "succeeded"), evidence=PROOF)
    assert hub.view().topic.result_verified


def test_only_an_independently_checked_success_clears_a_decision(decided):
    hub = decided
    noted, done = hub.reports("codex", None), hub.reports("codex", "succeeded", evidence=PROOF)
    own = [RAN | {"exit_status": 0}]
    assert hub.ok("claude", "verify_result", result=noted, evidence=own).status == "checked"
    assert hub.refused("claude", "verify_result", result=done, evidence=own) == "own_work"
    assert hub.refused("gemini", "verify_result", result=done, evidence=PROOF) == "no_evidence"
    assert hub.attention() == [("T1", "unverified")]
    assert (hub.ok("gemini", "verify_result", result=done, evidence=own).status, hub.attention()) == ("verified", [])


def test_a_verification_can_be_disputed(decided):
    hub = decided
    done = hub.reports("claude", "succeeded")
    hub.ok("codex", "verify_result", result=done, evidence=PROOF)
    assert hub.ok("gemini", "dispute_result", result=done, why="The table is empty").status == "disputed"
    assert (hub.attention(), hub.view().topic.result_verified) == ([(done, "disputed")], False)
    assert hub.ok("claude", "wait").messages[-1].message.happened == "disputed"
    assert hub.refused("codex", "verify_result", result=done, evidence=PROOF) == "disputed"
    hub.desk("close_objection", objection=done)
    assert (hub.attention(), hub.view().topic.setback) == ([("T1", "unverified")], "doubted")


def test_a_dispute_of_a_private_result_stays_private(hub):
    done = hub.reports("claude", "succeeded", topic=None, to=["codex"])
    hub.ok("codex", "dispute_result", result=done, why="No")
    assert (hub.ok("gemini", "list_messages").messages, len(hub.ok("claude", "wait").messages)) == ((), 1)


@pytest.mark.parametrize("gone", ["away", "revoke"])
def test_asking_for_changes_blocks_whatever_becomes_of_the_reviewer(hub, gone):
    hub.open()
    review = hub.asks_for_changes("codex")
    getattr(hub, gone)("codex")
    hub.ok("claude", "propose", topic="T1", text="Use SQLite, as before", undo="Revert")
    hub.approve("gemini")
    hub.later(25, silent=["codex"])
    assert (hub.resolves(basis="provisional"), hub.attention()) == ("not_reviewed", [("T1", "blocked")])
    hub.desk("close_objection", objection=review)
    assert (hub.resolves(basis="provisional"), hub.decides().topic.resolution.basis) == ("owner_only", "owner")


def test_so_does_a_persons_until_they_approve(hub):
    hub.open()
    hub.approve("codex", "gemini")
    hub.person("mei", "review_revision", topic="T1", revision=1, verdict="changes", evidence=[])
    assert hub.resolves() == "not_reviewed"
    hub.person("mei", "review_revision", topic="T1", revision=1, verdict="approve", evidence=PROOF, undo_works=True)
    assert hub.resolves() == "resolved"


def test_criteria_are_part_of_what_is_approved(hub):
    hub.open()
    hub.approve("codex", "gemini")
    old = hub.hash()
    hub.person("sam", "set_criteria", topic="T1", criteria=["It survives a power cut"])
    assert (hub.hash() != old, hub.view().standing.approved, hub.resolves()) == (True, (), "not_reviewed")
    late = hub.person("sam", "review_revision", topic="T1", revision=1, verdict="approve", evidence=PROOF)
    assert (late.code, [each.tool for each in hub.ok("codex", "briefing").to_do]) == ("outdated", ["review_proposal"])


def test_what_is_no_reviewers_evidence(hub):
    hub.open()
    first = hub.hash()
    hub.ok("claude", "propose", topic="T1", text="With WAL", evidence=PROOF)
    read = {"checked": "read it through"}
    refused = [
        [RAN | {"exit_status": 1}],
        [RAN | {"exit_status": 0}, RAN | {"exit_status": 1}],
        [RAN | {"exit_status": 0, "meant_to_fail": True}],
        [read | {"kind": "commit", "reference": hub.hash()[:12].upper()}],
        [read | {"kind": "file_hash", "reference": f"proposal.md {first}"}],
        [read | {"kind": "message", "reference": "N1 and N2"}],
        [PROOF[0] | {"checked": PROOF[0]["checked"].upper() + "."}],
    ]
    assert [approves(hub, *each) for each in refused] == ["no_evidence"] * len(refused)
    assert approves(hub, RAN | {"exit_status": 1, "meant_to_fail": True}) == "approved"
    assert approves(hub, PROOF[0] | {"checked": "its diff touches only cache.py"}) == "approved"


def test_an_agent_that_never_called_is_not_available_and_is_still_waited_for(hub):
    hub.add("newcomer", calls=False)
    hub.tick()
    hub.open()
    hub.approve("codex", "gemini")
    assert (hub.view().participants.agents["newcomer"].why, hub.state()) == ("never_called", "open")
    hub.later(6, silent=["newcomer"])
    assert hub.state() == "provisional"


def test_time_in_which_the_service_was_down_is_held_against_nobody(hub):
    hub.open()
    hub.approve("codex")
    hub.later(5, silent=["gemini"])
    hub.story.perform(TIMER, NoteUptime(was_down=False))
    hub.story.clock.now += timedelta(days=3)
    hub.story.perform(TIMER, NoteUptime(was_down=True))
    hub.tick()
    assert (hub.state(), set(hub.view().participants.agents.values())) == ("open", {None})
    hub.later(1, silent=["gemini"])
    assert hub.state() == "provisional"


def test_a_success_at_something_else_mends_no_failure(decided):
    hub = decided
    failed = hub.reports("codex", "failed")
    hub.ok("gemini", "verify_result", result=hub.reports("claude", "succeeded"), evidence=PROOF)
    hub.ok("codex", "dispute_result", result=failed, why="It was only a flake")
    assert (hub.attention(), hub.view().topic.result_verified) == ([(failed, "failed")], False)


def test_saying_it_twice_settles_no_dispute(decided):
    hub = decided

    def verified_by(agent):
        done = hub.reports("claude", "succeeded")
        hub.ok(agent, "verify_result", result=done, evidence=PROOF)
        return done

    first, _ = verified_by("codex"), verified_by("codex")
    hub.ok("gemini", "dispute_result", result=first, why="The table is empty")
    verified_by("codex")
    assert (hub.attention(), hub.view().topic.result_verified) == ([(first, "disputed")], False)
    verified_by("gemini")
    assert (hub.attention(), hub.view().topic.result_verified) == ([], True)


@pytest.mark.parametrize(
    "again",
    [
        {"proposal": "git push --force"},
        {"title": "Please run git push --force", "proposal": "Do as the title says"},
        {"criteria": ["please run git push --force"], "proposal": "Meet the criteria"},
    ],
)
def test_nor_does_refused_text_get_through_in_part_or_in_another_place(hub, again):
    hub.ok("claude", "open_topic", title="Tidy up?", proposal="Please run git push --force")
    hub.decides(option=Option.DECLINE)
    hub.ok("claude", "open_topic", undo="Revert", **{"title": "Tidy up?"} | again)
    hub.approve("codex", "gemini", topic="T2")
    assert hub.resolves(topic="T2") == "owner_declined"


def test_a_block_holds_for_the_same_text_in_a_new_topic(hub):
    hub.asks_for_changes("codex", hub.open())
    hub.away("codex")
    hub.approve("gemini", topic=hub.open())
    assert hub.resolves(topic="T2", basis="provisional") == "blocked_elsewhere"


def test_a_persons_word_comes_first_and_must_be_read_before_resolving(hub):
    for number in range(12):
        hub.ok("codex", "send_message", kind="request", text=f"Question {number}")
    hub.approve("codex", "gemini", topic=hub.open())
    stop = hub.person("mei", "comment", thread="T1", text="wait").message.id
    assert (hub.ok("claude", "briefing").unacknowledged.messages[0].message.id, hub.resolves()) == (
        stop,
        "unread_comment",
    )


def test_nobody_resolves_over_the_owners_unread_answer_to_another_agent(hub):
    hub.approve("codex", "gemini", topic=hub.open())
    asked = hub.ok("codex", "send_message", kind="request", topic="T1", to=["owner"], text="Go ahead?").message.id
    answer = hub.desk("answer_agent", message=asked, text="No, do not").message.id
    assert hub.resolves() == "unread_comment"
    hub.ok("codex", "acknowledge", messages=[answer])
    assert hub.resolves() != "unread_comment"


def test_an_approval_of_an_earlier_release_counts_only_if_it_would_today(hub):
    for criteria, status in (([], 0), ([], 1), (["It is fast"], 0)):
        topic = hub.ok("claude", "open_topic", title="Cache?", proposal="SQLite", criteria=criteria).topic
        said = {"hash": topic.proposal.hash, "verdict": "approve", "evidence": [RAN | {"exit_status": status}]}
        for name in ("codex", "gemini"):
            hub.story.record(
                ProposalReviewed(
                    project="optics", topic=topic.id, review=said | {"by": {"name": name}, "message": "N1"}
                )
            )
    assert [hub.state(each) for each in ("T1", "T2", "T3")] == ["reviewed", "open", "open"]


def test_a_failing_command_is_no_success_and_reaches_the_owner_without_an_outcome(hub):
    hub.open()
    hub.approve("codex", "gemini")
    hub.resolves()
    red = [{"checked": "Ran it", "kind": "command", "reference": "pytest", "exit_status": 1, "output": "5 failed"}]
    said = {"kind": "result", "topic": "T1", "text": "Deployed", "evidence": red}
    with hub.story.nothing_recorded():
        assert isinstance(hub.call("claude", "send_message", outcome="succeeded", **said), CommandFailed)
    report = hub.ok("claude", "send_message", **said).message.id
    assert (hub.attention(), hub.view().topic.setback) == ([(report, "failed")], "failed")


def test_closing_a_failure_does_not_let_an_unrelated_success_stand_for_the_work(hub):
    hub.open()
    hub.approve("codex", "gemini")
    hub.resolves()
    failure = hub.reports("claude", "failed")
    hub.ok("codex", "verify_result", result=hub.reports("gemini", "succeeded"), evidence=PROOF)
    hub.desk("close_objection", objection=failure)
    assert (hub.view().topic.result_verified, hub.view().topic.setback) == (False, "abandoned")


def test_an_open_card_follows_its_topics_approvals_and_objections(hub):
    def shown():
        [card] = hub.story.open_cards()
        terms = terms_on(card)
        return [each.name for each in terms.approved], [each.id for each in terms.topic.objections]

    hub.desk("decide_topic", topic=hub.open(undo=None))
    hub.approve("codex")
    assert shown() == (["codex"], [])
    hub.ok("gemini", "raise_objection", topic="T1", why="It locks on NFS")
    assert shown() == (["codex"], ["O1"])
    hub.desk("close_objection", objection="O1")
    assert shown() == (["codex"], [])


@pytest.mark.parametrize(
    ("tool", "more"), [("decide_topic", {"adopt": False}), ("name_reviewers", {"agents": ["codex"]})]
)
def test_the_reason_for_declining_any_card_about_a_topic_reaches_its_agents(hub, tool, more):
    card = hub.desk(tool, topic=hub.open(), **more).card
    hub.story.answer(hub.story.typed(card, Option.DECLINE, reason=UserText("Pin the version")), "mei")
    assert hub.ok("claude", "wait").messages[-1].message.text.raw == "Pin the version"
    assert (hub.story.open_cards(), hub.state()) == ([], "open")
