"""Answering a card. Guards are layered, so each refused answer here is wrong in one way only."""

from datetime import date

import pytest

from bot.mattermost.proof import BadClick, NotYet
from ledger.answering import answer_card
from ledger.booking.desk import PolicyCheck, RequestCommit
from ledger.booking.requests.approvals import Altered
from ledger.booking.requests.card import Booked
from ledger.booking.requests.events import Proposed, Withdrawn
from ledger.booking.requests.tools import CancelMyProposal
from ledger.booking.seed import SeedDemo
from ledger.cards.state import CardIssued, cards
from ledger.cards.terms import Answer, NotAddressee, Option, Outdated, PutOff
from ledger.core.callers import Caller, Role
from ledger.core.errors import LedgerError
from ledger.core.events import digest
from ledger.core.setup import PiChanged
from ledger.core.values import UserText
from ledger.mail import card_posts
from ledger.people.training import RevokeTraining
from tests.support.ledgers import BINDING, PI, POSTED_AT, Click, Typed, caller, codes, span


@pytest.fixture
def asked(story):
    """Ana's R1 waits on card A1."""
    story.pending("ana", "confocal", "Tue 14:00-15:00", purpose="live cells")
    return story


def refused(story, answer, by=PI):
    """The refusal, having checked that it changed nothing and that the right answer would have booked."""
    with story.nothing_recorded():
        refusal = story.answer(answer, by)
    assert isinstance(story.approve("R1"), Booked)
    return refusal


@pytest.mark.parametrize("way", ["click", "typed"])
def test_an_approval_makes_one_booking_and_one_commit_of_the_hash_shown(asked, way):
    assert isinstance(asked.answer(getattr(asked, way)("A1")), Booked)
    [commit] = asked.events("committed")
    assert (commit["data"]["hash"], commit["data"]["card"]) == (asked.card("A1").subject.hash, "A1")
    assert (asked.booked(), asked.card("A1").state) == ([("R1", span("Tue 14:00-15:00"))], "approved")


def test_decline_passes_its_reason_on(asked):
    asked.answer(asked.typed("A1", Option.DECLINE, reason=UserText("laser is being aligned")))
    assert asked.request("R1").current.reason.raw == "laser is being aligned"
    assert (asked.states("R1"), asked.bookings()) == (["declined"], [])


def test_the_secret_says_which_button_it_was(asked):
    asked.answer(asked.click("A1", Option.DECLINE))
    assert asked.states("R1") == ["declined"]


def test_not_now_closes_the_card_and_leaves_the_request_pending(asked):
    assert isinstance(asked.answer(asked.click("A1", Option.LATER)), PutOff)
    assert (asked.states("R1"), asked.open_cards()) == (["pending"], [])
    assert asked.desk(RequestCommit(request="R1")).card == "A2"


def test_the_pi_may_approve_their_own_request(story):
    assert story.states(story.book(PI, "furnace", "Tue 14:00-15:00")) == ["booked"]


def test_a_second_answer_changes_nothing_and_is_told_why(asked):
    asked.approve("R1")
    with asked.nothing_recorded():
        for option in Option:
            assert asked.answer(asked.click("A1", option)).card.state == "approved"
            assert asked.answer(asked.typed("A1", option)).card.state == "approved"


@pytest.mark.parametrize("way", ["click", "typed"])
def test_a_student_cannot_answer(asked, way):
    assert refused(asked, getattr(asked, way)("A1"), by="ana") == NotAddressee("A1")


def test_even_the_pi_cannot_answer_a_card_addressed_to_another(asked):
    asked.record(CardIssued(card="A2", addressee="id-ben", subject=asked.card("A1").subject, at=asked.clock()))
    with asked.nothing_recorded():
        assert asked.answer(asked.click("A2")) == NotAddressee("A2")


def test_an_addressee_who_is_no_longer_the_pi_cannot_answer(asked):
    asked.record(PiChanged(pins=BINDING.model_copy(update={"pi": "id-wu", "pi_name": "wu"})))
    with asked.nothing_recorded():
        assert asked.answer(asked.click("A1")) == NotAddressee("A1")


def test_an_agent_cannot_answer_in_the_pis_name(asked):
    answer = asked.typed("A1")
    with asked.nothing_recorded():
        for role in set(Role) - {Role.CARD}:
            with asked.ledger.write() as tx:
                assert answer_card(tx, caller(role, PI), answer).code == "not_permitted"


@pytest.mark.parametrize("who", [Caller(Role.CARD, f"id-{PI}", PI), Caller(Role.DESK, f"id-{PI}", PI, proof="typed")])
def test_an_answer_needs_a_doors_proof_and_the_role_that_no_tool_has(asked, who):
    with asked.nothing_recorded():
        assert asked.write(lambda tx: answer_card(tx, who, Answer("A1", Option.APPROVE))).code == "not_permitted"


def test_the_ledger_checks_the_addressee_whatever_the_door_has_checked(asked):
    asked.write(lambda tx: tx.db.execute(cards.update().values(addressee="id-ben")))
    who = Caller(Role.CARD, f"id-{PI}", PI, proof="typed")
    assert isinstance(asked.write(lambda tx: answer_card(tx, who, Answer("A1", Option.APPROVE))), NotAddressee)
    asked.write(lambda tx: tx.db.execute(cards.update().values(addressee=f"id-{PI}")))


def test_a_card_that_does_not_exist(asked):
    for handle in ("A9", "", "A1\x00", "\ud800"):
        assert asked.answer(Click(handle, "", "", "", None)).code == "unknown_card"


def test_a_click_with_a_wrong_secret(asked):
    asked.pending("ben", "furnace", "Tue 14:00-15:00")
    right = asked.click("A1").secret
    with asked.nothing_recorded():
        for secret in ("", right[:-1], right + "0", "密\ud800"):
            assert asked.answer(asked.click("A1", secret=secret)) == BadClick()
    assert refused(asked, asked.click("A1", secret=asked.click("A2").secret)) == BadClick()


def test_a_click_on_another_post(asked):
    assert refused(asked, asked.click("A1", post="post-look-alike")) == BadClick()


def test_a_click_in_another_channel(asked):
    assert refused(asked, asked.click("A1", channel="id-lab")) == BadClick()


def test_a_click_whose_trigger_was_spent(asked):
    asked.book("ben", "furnace", "Mon 09:00-10:00")
    asked.answer(asked.click("A2", trigger="once"))
    assert refused(asked, asked.click("A1", trigger="once")) == BadClick()


def test_a_click_needs_no_trigger_where_verifying_is_off(asked):
    assert isinstance(asked.answer(asked.click("A1", trigger=None)), Booked)


def test_an_answer_typed_no_later_than_the_card_was_posted(asked):
    assert refused(asked, asked.typed("A1", written_at=POSTED_AT)).code == "before_card"


def test_an_answer_typed_in_another_channel(asked):
    assert refused(asked, asked.typed("A1", channel="id-lab")).code == "wrong_channel"


def test_an_answer_to_a_closed_card_whose_request_is_still_pending(asked):
    asked.answer(asked.click("A1", Option.LATER))
    asked.desk(RequestCommit(request="R1"))
    assert refused(asked, asked.click("A1")).code == "card_closed"


def test_an_answer_that_outruns_the_cards_post_waits_and_keeps_its_trigger(story):
    story.posting = False
    story.pending("ana", "confocal", "Tue 14:00-15:00")
    click = story.click("A1", post="post-A1", channel="direct-id-rao")
    for early in (click, story.typed("A1")):
        with pytest.raises(NotYet):
            story.answer(early)
    story.write(lambda tx: card_posts.mark_posted(tx, "A1", click.channel, click.post, POSTED_AT))
    assert isinstance(story.answer(click), Booked)


def test_a_closed_card_whose_post_is_not_known_is_said_to_be_closed(story):
    story.posting = False
    story.pending("ana", "confocal", "Tue 14:00-15:00")
    story.member("ana", CancelMyProposal(request="R1"))
    story.write(lambda tx: card_posts.mark_failed(tx, "A1"))
    assert story.answer(Typed("A1", Option.APPROVE, None, "anywhere", POSTED_AT + 1)).card.state != "open"


def test_a_card_that_was_never_delivered_cannot_be_answered(story):
    story.posting = False
    story.pending("ana", "confocal", "Tue 14:00-15:00")
    story.write(lambda tx: card_posts.mark_failed(tx, "A1"))
    assert story.answer(story.typed("A1")).code == "before_card"


@pytest.mark.parametrize("option", [Option.APPROVE, Option.DECLINE])
def test_a_card_left_open_for_an_outdated_revision(asked, option):
    newer = asked.request("R1").pending.of.model_copy(update={"revision": 2, "slots": (span("Wed 14:00-15:00"),)})
    asked.record(Proposed(content=newer, hash=digest(newer.content)))
    assert asked.answer(asked.click("A1", option)) == Outdated("A1")
    assert (asked.states("R1"), asked.card("A1").state) == (["revised", "pending"], "revised")


def test_a_card_left_open_for_a_withdrawn_request(asked):
    asked.record(Withdrawn(request="R1", revision=1))
    assert asked.answer(asked.click("A1")) == Outdated("A1")


@pytest.mark.parametrize(
    ("shown", "stored"), [("T14:00", "T16:00"), ("confocal", "furnace"), ("id-ana", "id-ben"), ("live", "dead")]
)
def test_a_request_altered_after_its_card_was_shown(asked, shown, stored):
    content = asked.request("R1").pending.of.content.replace(shown, stored)
    asked.by_hand("UPDATE request_revisions SET content = :content", content=content)
    for action in (PolicyCheck, RequestCommit):
        assert asked.desk(action(request="R1")) == Altered("R1")
    asked.by_hand("UPDATE request_revisions SET hash = :hash", hash=digest(content))
    assert asked.answer(asked.click("A1")) == Altered("R1")
    assert (asked.bookings(), asked.card("A1").state) == ([], "failed")


def test_the_hash_is_recomputed_from_what_is_stored(asked):
    asked.by_hand("UPDATE request_revisions SET content = replace(content, 'live', 'dead')")
    assert asked.answer(asked.click("A1")) == Altered("R1")


def test_the_commit_names_the_hash_on_the_card_whatever_the_table_says(asked):
    asked.by_hand("UPDATE request_revisions SET hash = 'edited'")
    asked.approve("R1")
    assert asked.events("committed")[0]["data"]["hash"] == asked.card("A1").subject.hash


def test_a_request_that_can_no_longer_be_read_points_to_the_audit(asked):
    asked.by_hand("UPDATE request_revisions SET content = 'live cells'")
    with asked.nothing_recorded(), pytest.raises(LedgerError, match=r"R1 cannot be read.*lq audit verify"):
        asked.answer(asked.click("A1"))


def test_a_slot_that_was_taken_since_the_card_was_shown(asked):
    entered = asked.enter("Dr. Lena Okafor", "confocal", "Tue 15:10-16:00")
    assert codes(asked.approve("R1")) == ["conflict"]
    assert ([each.request for each in asked.bookings()], asked.states("R1")) == ([entered], ["lost"])
    assert asked.events("lost")[0]["data"]["winner"] == entered


def test_a_seeded_booking_holds_its_slot_like_any_other(story):
    story.operator(SeedDemo())
    assert codes(story.ask("ana", "confocal", "Tue 14:00-15:00")) == ["conflict"]


@pytest.mark.parametrize("how", ["expired", "revoked"])
def test_a_training_that_ended_since_the_card_was_shown(story, how):
    story.train("ana")
    request = story.pending("ana", "sem", "Wed 14:00-15:00")
    if how == "expired":
        story.train("ana", until=date(2027, 1, 5))
    else:
        story.desk(RevokeTraining(username="ana", instrument="sem"))
    story.it_is("Wed 09:00")
    assert codes(story.approve(request)) == ["training_required"]
    assert (story.bookings(), story.states(request), story.card("A1").state) == ([], ["pending"], "failed")


@pytest.mark.parametrize(
    ("change", "code"),
    [({"hours": {"mon": ((480, 600),)}}, "outside_hours"), ({"instruments": ()}, "unknown_instrument")],
)
def test_a_rule_that_changed_since_the_card_was_shown(asked, change, code):
    asked.configure(**change)
    assert [each.code for each in asked.desk(PolicyCheck(request="R1")).obstacles] == [code]
    assert (codes(asked.approve("R1")), asked.bookings()) == ([code], [])
