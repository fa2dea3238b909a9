"""Grants, managers, deputies, batches, series and outages, judged by a reading of the events of its own."""

from collections import Counter
from datetime import datetime, timedelta

import sqlalchemy as sa
from hypothesis import strategies as st
from hypothesis.stateful import invariant, rule

from ledger.booking import calendar
from ledger.booking.batches import RequestBatch
from ledger.booking.desk import CardBrought
from ledger.booking.grants.tools import RequestGrant, RevokeGrant
from ledger.booking.outages.state import unended_outages
from ledger.booking.outages.tools import EndOutage, RequestOutage
from ledger.booking.requests.together import AllPending
from ledger.booking.requests.tools import ProposeBooking
from ledger.booking.series import ProposeSeries
from ledger.cards.terms import OnCard, Option
from ledger.core.callers import Caller, Role
from ledger.core.refusals import Refusal
from ledger.core.values import Slot
from ledger.people.approvers.tools import NameDeputy, NameManager, RemoveApprover
from ledger.people.training import RecordTraining
from tests.ledger.machine import Machine, people
from tests.ledger.machine.requests import instruments, picks, quarters
from tests.support.ledgers import BERLIN, PI, caller

days = st.integers(0, 2)


class Rules(Machine):
    MUST_MEET = ("GrantMade", "BookedAtOnce", "Seated", "BatchDecided", "OutageSet", "OutOfScope")

    def _day(self, ahead):
        return self.story.clock.now.astimezone(BERLIN).date() + timedelta(days=ahead)

    def _by_card(self, action, by=PI):
        result = self.met(self.story.desk(action, by))
        return (
            self._answer(result.card, "click", Option.APPROVE)
            if isinstance(result, OnCard | CardBrought | AllPending) and result.card
            else result
        )

    @rule(instrument=instruments, last=days, named=st.lists(people, max_size=2), agents=st.booleans(), when=quarters)
    def grant_and_try_its_edges(self, instrument, last, named, agents, when):
        limits = {"max_minutes": 60, "horizon_days": 1, "agents": agents}
        self._by_card(RequestGrant(instruments=(instrument,), until=self._day(last), people=named, **limits))
        slot = self._slot(when)
        for ahead, (name, agent) in enumerate((("ana", None), ("ben", "script"), ("cho", None))):
            start, end = (moment + timedelta(days=ahead) for moment in (slot.start, slot.end))
            who = Caller(Role.PROPOSER, f"id-{name}", name, agent=agent)
            self.met(self.story.perform(who, ProposeBooking(instrument=instrument, start=start, end=end)))

    @rule(name=people, instrument=st.none() | instruments, last=days)
    def name_an_approver(self, name, instrument, last):
        deputy = NameDeputy(username=name, until=self._day(last))
        self._by_card(NameManager(username=name, instrument=instrument) if instrument else deputy)
        self.nobody_widens_their_own_authority(name, instrument or "furnace")

    @rule(instrument=st.none() | instruments, pick=picks)
    def take_authority_back(self, instrument, pick):
        self.met(self.story.desk(RemoveApprover(instrument=instrument) if pick % 2 else RevokeGrant(grant="G1")))

    @rule(by=people | st.just(PI))
    def approve_all(self, by):
        self._by_card(RequestBatch(), by)

    @rule(name=people, instrument=instruments, when=quarters)
    def propose_a_series_and_move_a_date(self, name, instrument, when):
        slot, dates = self._slot(when), (self._day(1), self._day(3))
        asked = self.met(
            self.story.member(name, ProposeSeries(instrument=instrument, start=slot.start, end=slot.end, days=dates))
        )
        if revision := getattr(asked, "revision", None):
            for card in self.story.open_cards():
                if card.subject.id == revision.request:
                    self._answer(card.handle, "typed", Option.APPROVE)
            self.met(self.story.move(name, revision.request, slot, starting=revision.slots[0].start))

    @rule(by=people | st.just(PI), instrument=instruments, when=quarters, ends=st.booleans())
    def take_out_of_service_or_put_back(self, by, instrument, when, ends):
        slot = self._slot(when)
        outage = RequestOutage(instrument=instrument, start=slot.start, end=slot.end)
        self._by_card(EndOutage(instrument=instrument) if ends else outage, by)

    @rule()
    def a_day_passes(self):
        self.story.clock.advance(days=1)
        self.story.run_timers()

    @rule(name=people, instrument=instruments)
    def nobody_widens_their_own_authority(self, name, instrument):
        wider = (
            RequestGrant(instruments=(instrument,), until=self._day(1)),
            NameManager(username=name, instrument=instrument),
            NameDeputy(username=name, until=self._day(9)),
            RemoveApprover(instrument=instrument),
            RecordTraining(username=name, instrument=instrument),
        )
        with self.story.nothing_recorded():
            for role in (Role.DESK, Role.PROPOSER, Role.AGENT):
                for action in wider:
                    assert isinstance(self.met(self.story.perform(caller(role, name, name), action)), Refusal)

    def teardown(self):
        try:
            self._every_commit_had_the_authority_of_its_moment()  # The events cover every step.
        finally:
            super().teardown()

    def _every_commit_had_the_authority_of_its_moment(self):
        grants, seats, revisions = {}, {}, {}
        for event in self.events():
            data, now = event["data"], datetime.fromisoformat(event["at"])
            match event["type"]:
                case "proposed":
                    revisions[data["hash"]] = data["content"]
                case "granted" | "approver_named" if (event["actor"]["username"], event["level"]) != (PI, "L3"):
                    raise AssertionError(f"not on the PI's card: {event}")
                case "granted":
                    grants[data["grant"]] = data["scope"]
                case "grant_revoked":
                    del grants[data["grant"]]
                case "approver_named":
                    seats[data.get("instrument")] = data
                case "approver_removed":
                    del seats[data.get("instrument")]
                case "committed" if data["basis"] == "grant":
                    assert not data.get("card")
                    _assert_in_scope(revisions[data["hash"]], grants[data["grant"]], now)
                case "committed":
                    assert not data.get("grant")
                    _assert_may_decide(self.story.card(data["card"]).addressee, revisions[data["hash"]], seats, now)

    @invariant()
    def each_booking_has_one_basis_and_lies_in_no_outage(self):
        commits = (each["data"] for each in self.events("committed"))
        bases = Counter((each["request"], each["revision"], each["basis"]) for each in commits)
        assert len({key[:2] for key in bases}) == bases.total()
        outages = self.story.read(lambda tx: unended_outages(tx.db))
        for row in self.story.read(lambda tx: tx.db.execute(sa.select(calendar.bookings))):
            assert (row.request, row.revision, row.basis) in bases
            assert not any(
                each.instrument == row.instrument and each.slot.overlaps(Slot(row.start, row.end)) for each in outages
            )


def _assert_in_scope(revision, scope, now):
    assert revision["instrument"] in scope["instruments"]
    assert not scope.get("people") or revision["holder"]["user"] in [each["user"] for each in scope["people"]]
    assert scope.get("agents") or not revision.get("agent")
    for slot in revision["slots"]:
        start, end = (datetime.fromisoformat(slot[name]) for name in ("start", "end"))
        if end > now:
            assert end <= datetime.fromisoformat(scope["until"])
            assert end - start <= timedelta(minutes=scope["max_minutes"])
            assert (start.astimezone(BERLIN).date() - now.astimezone(BERLIN).date()).days <= scope["horizon_days"]


def _assert_may_decide(user, revision, seats, now):
    sitting = {
        place: seat["user"]
        for place, seat in seats.items()
        if not seat.get("until") or now < datetime.fromisoformat(seat["until"])
    }
    if user != f"id-{PI}":
        assert user in (sitting.get(revision["instrument"]), sitting.get(None))
        assert revision["holder"]["user"] not in sitting.values()
