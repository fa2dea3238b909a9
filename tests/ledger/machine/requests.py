"""Proposals, moves, withdrawals, releases and answers, crowded into a few hours so that they collide."""

from datetime import timedelta
from itertools import pairwise

import sqlalchemy as sa
from hypothesis import strategies as st
from hypothesis.stateful import invariant, precondition, rule

from ledger.booking import calendar
from ledger.booking.changes import ReleaseBooking
from ledger.booking.desk import RequestCommit
from ledger.booking.requests.card import Booked
from ledger.booking.requests.tools import CancelMyProposal
from ledger.cards.terms import Option
from ledger.core.events import digest
from ledger.core.refusals import NotOwner, Refusal
from ledger.core.values import Slot
from tests.ledger.machine import Machine, people

instruments = st.sampled_from(["confocal", "furnace", "qpcr-a"])
quarters = st.tuples(st.integers(0, 12), st.integers(2, 6))  # From now to the start, and from there to the end.
windows = st.sampled_from([None, None, 30])
ways = st.sampled_from(["click", "typed"])
picks = st.integers(0, 30)


class Rules(Machine):
    MUST_MEET = ("Pending", "Unavailable", "Booked", "TurnedDown", "PutOff", "Cancelled", "GivenUp", "CardIsClosed")

    def _slot(self, when):
        start = self.story.clock.now + timedelta(minutes=15 * when[0])
        return Slot(start, start + timedelta(minutes=15 * when[1]))

    def _named(self, prefix, pick):
        return f"{prefix}{1 + pick % self.story.read(lambda tx: tx.last_number(prefix))}"

    def _request(self, pick):
        """A request that someone could still act on, if there is one; and its holder."""
        entries = self.story.read(lambda tx: [*calendar.all_bookings(tx.db), *calendar.all_asks(tx.db, tx.now)])
        live = [each for each in entries if each.slot.end > self.story.clock.now]
        request = live[pick % len(live)].request if live else self._named("R", pick)
        return request, self.story.request(request).holder.name.raw

    def _answer(self, card, way, option):
        addressee = self.story.card(card).addressee.removeprefix("id-")
        result = self.met(self.story.answer(getattr(self.story, way)(card, option), addressee))
        booked = [result.revision] if isinstance(result, Booked) else getattr(result, "booked", ())
        self.approved += [card for each in booked if not each.together]
        if option is Option.APPROVE and not isinstance(result, Refusal):
            self.said_yes.add(card)
        return result

    def __init__(self, *arguments):
        """It begins with a booking and two rivals."""
        super().__init__(*arguments)
        self.story.book("ana", "confocal", "Mon 08:00-09:30")
        self.approved, self.said_yes = ["A1"], {"A1"}
        for name in ("ben", "cho"):
            self.story.pending(name, "confocal", "Mon 10:00-11:00")

    @rule(name=people, instrument=instruments, when=quarters, minutes=windows)
    def propose(self, name, instrument, when, minutes):
        self.met(self.story.ask(name, instrument, self._slot(when), minutes=minutes))

    @rule(pick=picks, instrument=st.none() | instruments, when=quarters, minutes=windows)
    def move(self, pick, instrument, when, minutes):
        request, holder = self._request(pick)
        self.met(self.story.move(holder, request, self._slot(when), instrument=instrument, minutes=minutes))

    @rule(pick=picks, release=st.booleans())
    def withdraw_or_release(self, pick, release):
        request, holder = self._request(pick)
        stored = self.story.request(request)
        action = ReleaseBooking if stored.booked and (release or not stored.pending) else CancelMyProposal
        with self.story.nothing_recorded():
            assert self.story.member("eve", action(request=request)) == NotOwner(request)
        self.met(self.story.member(holder, action(request=request)))

    @rule(pick=picks)
    def bring_a_card(self, pick):
        self.met(self.story.desk(RequestCommit(request=self._request(pick)[0])))

    @precondition(lambda self: self.story.open_cards())
    @rule(pick=picks, way=ways)
    def approve(self, pick, way):
        cards = self.story.open_cards()
        self._answer(cards[pick % len(cards)].handle, way, Option.APPROVE)

    @precondition(lambda self: self.story.open_cards())
    @rule(pick=picks, way=ways, option=st.sampled_from([Option.DECLINE, Option.LATER]))
    def decline_or_put_off(self, pick, way, option):
        cards = self.story.open_cards()
        self._answer(cards[pick % len(cards)].handle, way, option)

    @rule(pick=picks, way=ways, option=st.sampled_from(Option))
    def answer_any_card(self, pick, way, option):
        card = self.story.card(self._named("A", pick))
        result = self._answer(card.handle, way, option)
        assert card.state == "open" or isinstance(result, Refusal)

    @invariant()
    def no_bookings_overlap(self):
        bookings = self.story.bookings()
        for instrument in self.story.read(lambda tx: tx.lab.instruments):
            for first, second in pairwise(each for each in bookings if each.instrument == instrument.id):
                # What was used of a booking that moved is one run with its new slot.
                gap = timedelta() if first.request == second.request else instrument.cleaning
                assert first.slot.end + gap <= second.slot.start

    @invariant()
    def each_booking_has_one_approval_of_its_own_hash(self):
        events = self.events()
        commits = [each for each in events if each["type"] == "committed" and each["data"]["basis"] == "card"]
        parts = {each["data"]["hash"]: each for each in events if each["type"] == "part_approved"}
        assert [each["data"]["card"] for each in commits if each["data"]["hash"] not in parts] == self.approved
        rows = sa.select(calendar.bookings).filter_by(basis="card")
        for row in self.story.read(lambda tx: tx.db.execute(rows)):
            shown = self.story.request(row.request).revision(row.revision).as_proposed
            [commit] = [each for each in commits if each["data"]["hash"] == digest(shown.content)]
            card = self.story.card(commit["data"]["card"])
            answer = parts.get(digest(shown.content), commit)  # A part may be booked long after its approval.
            assert (answer["actor"]["user"], answer["data"]["card"]) == (card.addressee, card.handle)
            assert card.handle in self.said_yes
            assert commit["level"] == "L3"
            is_listed = digest(shown.content) in (card.subject.terms or card.subject.hash)  # A batch lists its hashes.
            assert is_listed or card.subject.id in shown.together
            assert (row.instrument, row.holder) == (shown.instrument, shown.holder.user)
            assert any(slot.contains(Slot(row.start, row.end)) for slot in shown.slots)

    @invariant()
    def an_open_card_is_of_a_pending_revision(self):
        for subject in (card.subject for card in self.story.open_cards() if card.subject.kind == "request"):
            assert self.story.request(subject.id).revision(subject.revision).state == "pending"
