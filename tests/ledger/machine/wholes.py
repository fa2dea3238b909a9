"""Gifts, swaps and experiments: each is booked whole or not at all, on cards that showed all of it."""

from collections import defaultdict
from datetime import timedelta

from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from ledger.booking.exchanges import AcceptExchange, GiveBooking, SwapBookings, TurnDownExchange
from ledger.booking.experiments import Move, MoveTogether, ProposeExperiment, Step
from ledger.booking.overrides.tools import HandOver, SwapHolders, WaiveRules
from ledger.booking.requests.together import AllBooked, AllPending
from ledger.booking.requests.tools import CancelMyProposal
from ledger.booking.undo import Undo
from ledger.cards.terms import Option
from ledger.core.values import Slot
from ledger.people.approvers.tools import NameManager
from tests.ledger.machine import Machine, people
from tests.ledger.machine.requests import instruments, picks, quarters
from tests.support.ledgers import PI

endings = st.sampled_from(["approve", "decline one", "waive", "approve one", "withdraw", "approve", "leave"])
ways = st.sampled_from(["once", "at the desk", "twice", "twice and back"])


class Rules(Machine):
    MUST_MEET = (
        *("AllPending", "AllBooked", "NoneBooked", "ExchangeOff", "gift", "swap", "experiment", "move"),
        *("two approvers", "abandoned"),
    )

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._wholes = {}

    def _held_by(self, name, instrument, when, days):
        """A booking of theirs that lies ahead, which is made if need be."""
        slot, later = self._slot(when), timedelta(days=days, minutes=15)
        self._settle(self.story.ask(name, instrument, Slot(slot.start + later, slot.end + later)))
        ahead = (each for each in reversed(self.story.bookings()) if each.slot.start > self.story.clock.now)
        return next((each.request for each in ahead if each.holder.name.raw == name), "R1")

    def _cards_of(self, parts):
        return [card for card in self.story.open_cards() if card.subject.id in {each.request for each in parts}]

    def _settle(self, result):
        """Approve it, if it waits for that."""
        if revision := getattr(self.met(result), "revision", None):
            for card in self._cards_of([revision]):
                self._answer(card.handle, "click", Option.APPROVE)

    def _conclude(self, kind, result, wanted, ending):
        """`wanted` is what people asked for: a holder for each part."""
        if not isinstance(self.met(result), AllPending | AllBooked):
            return
        parts = result.parts
        assert [each.holder.name.raw for each in parts] == wanted
        for each in parts:
            self._wholes[each.request, each.revision] = kind, [(it.request, it.holder.name.raw) for it in parts]
        if ending == "withdraw":
            self.story.member(wanted[-1], CancelMyProposal(request=parts[-1].request))
        elif ending == "waive":
            self.story.desk(WaiveRules(request=parts[-1].request, waive=("quota",), reason="Deadline"))
        cards = self._cards_of(parts)
        for card in cards[:1] if ending.endswith("one") else cards if ending in ("approve", "waive") else ():
            self._answer(card.handle, "click", Option.DECLINE if ending == "decline one" else Option.APPROVE)

    @initialize(on=instruments, when=quarters, pick=picks, first=endings, second=endings)
    def an_experiment_and_a_swap(self, on, when, pick, first, second):
        """Later in a run, too much is taken for many of them to get far."""
        self.experiment("cho", "furnace", when, 3, False, first)
        self.swap(["ana", "ben"], on, when, pick, second)

    @rule(names=st.permutations(["ana", "ben", "cho"]), on=instruments, when=quarters, pick=picks, ending=endings)
    def give(self, names, on, when, pick, ending):
        giver, taker, _ = names
        request = self._held_by(giver, on, when, pick % 3)
        if pick % 4 == 3:
            return self._conclude("gift", self.story.desk(HandOver(request=request, username=taker)), [taker], ending)
        self.met(self.story.member(giver, GiveBooking(request=request, username=taker)))
        answer = (TurnDownExchange if pick % 4 == 2 else AcceptExchange)(request=request)
        return self._conclude("gift", self.story.member(taker, answer), [taker], ending)

    @rule(names=st.permutations(["ana", "ben", "cho"]), on=instruments, when=quarters, pick=picks, ending=endings)
    def swap(self, names, on, when, pick, ending):
        one, other = self._held_by(names[0], on, when, 1), self._held_by(names[1], "qpcr", when, 2)
        holders = [self.story.request(each).holder.name.raw for each in (other, one)]
        if pick % 3 == 2:
            result = self.story.desk(SwapHolders(request=one, other=other))
        else:
            self.met(self.story.member(holders[1], SwapBookings(request=one, other=other)))
            result = self.story.member(holders[0], AcceptExchange(request=one, in_return=other))
        self._conclude("swap", result, holders, ending)

    @rule(name=people, on=instruments, when=quarters, days=st.integers(0, 3), shared=st.booleans(), ending=endings)
    def experiment(self, name, on, when, days, shared, ending):
        if not shared:
            self._by_card(NameManager(username="dee", instrument=on))
        slot = self._slot(when)
        times = [slot.start + timedelta(days=days) + slot.length * each for each in range(3)]
        steps = (
            Step(instrument=on, start=times[0], end=times[1]),
            Step(instrument="qpcr", start=times[1], end=times[2]),
        )
        self._conclude("experiment", self.story.member(name, ProposeExperiment(steps=steps)), [name, name], ending)

    @rule(name=people, on=instruments, when=quarters, hours=st.integers(1, 30), way=ways, ending=endings)
    def move_together(self, name, on, when, hours, way, ending):
        requests, by = {self._held_by(name, on, when, 1), self._held_by(name, "qpcr", when, 2)}, timedelta(hours=hours)
        held = {each.request: each.slot for each in self.story.bookings() if each.request in requests}
        moves = [Move(request=request, start=slot.start + by, end=slot.end + by) for request, slot in held.items()]
        if len(moves) < 2:
            return
        action = MoveTogether(moves=moves)
        result = self.story.desk(action) if way == "at the desk" else self.story.member(name, action)
        if way in ("twice", "twice and back") and isinstance(result, AllPending | AllBooked):
            self._conclude("move", result, [name, name], "leave")
            later = [each.model_copy(update={"start": each.start + by, "end": each.end + by}) for each in moves]
            result = self.story.member(name, MoveTogether(moves=later))
        if way == "twice and back" and isinstance(result, AllPending | AllBooked):
            self._conclude("move", result, [name, name], "leave")
            [result] = getattr(undone := self.story.member(name, Undo()), "now", [undone])
            assert not hasattr(result, "parts") or [each.span.start for each in result.parts] == [
                it.start for it in moves
            ]
        self._conclude("move", result, [name, name], ending)

    def teardown(self):
        try:
            self._no_step_left_a_half()
        finally:
            super().teardown()

    def _no_step_left_a_half(self):
        wholes, steps = dict(self._wholes), []
        for event in self.events():
            if not event.get("step"):
                steps.append([])
            steps[-1].append(event)
        pending, proposed_at, issued_at = {}, {}, {}
        for step in steps:
            booked = defaultdict(list)
            for event in step:
                data = event["data"]
                if event["type"] == "card_issued":
                    issued_at[data["card"]] = event["seq"]
                elif event["type"] == "proposed":
                    new = data["content"]
                    key, before = (new["request"], new["revision"]), pending.get(new["request"])
                    if new.get("waiver") and before in wholes:
                        wholes[key] = wholes[before]
                    pending[new["request"]], proposed_at[key] = key, event["seq"]
                elif event["type"] in ("committed", "withdrawn", "declined", "lost", "lapsed", "blocked", "abandoned"):
                    key = pending.pop(data["request"])
                    self._met["abandoned"] += event["type"] == "abandoned"
                    if event["type"] == "committed" and key in wholes:
                        booked[wholes[key][0], tuple(wholes[key][1])].append(data)
                        assert not data.get("card") or issued_at[data["card"]] > proposed_at[key]
            for (kind, parts), commits in booked.items():
                assert [each["request"] for each in commits] == [request for request, _ in parts]
                deciders = {self.story.card(each["card"]).addressee for each in commits if each.get("card")}
                self._met[kind] += 1
                self._met["two approvers"] += deciders == {"id-dee", f"id-{PI}"}
            for whole in (wholes[key] for key in pending.values() if key in wholes):
                assert all(wholes.get(pending.get(request)) == whole for request, _ in whole[1])
