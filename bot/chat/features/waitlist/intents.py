"""Waiting for time that is taken: "tell me if it frees up"."""

from contextlib import suppress

from pydantic import ValidationError

from bot.chat.grammar import pointing
from bot.chat.grammar.intent import TIME, Checked, Intent, Outcome, Pointer, Wish, one_or_a_pool
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.times.slots import slot_to_book
from bot.chat.grammar.times.when import When
from ledger.booking.requests.tools import ProposeBooking
from ledger.booking.waitlist.tools import JoinWaitlist, LeaveWaitlist, MyWaitlist
from ledger.core.values import Slot


def _join(wish: Wish, scene: Scene) -> Outcome:
    refused, offer = None, scene.memory.offer
    if offer and not scene.memory.refused and offer.tool == "propose_booking" and wish.has("taking"):
        freed = ProposeBooking.model_validate(offer.arguments)  # "If it has opened up, I'll take it", and it has.
        if pointing.describes(wish, freed.instrument, Slot(freed.start, freed.end), scene):
            return freed
    with suppress(ValidationError):  # It was stored by another version.
        refused = JoinWaitlist.model_validate(scene.memory.refused.arguments) if scene.memory.refused else None
    if refused and wish.instruments in ((), (refused.instrument,)):
        pool = scene.lab.pool(scene.lab.instrument_or_retired(refused.instrument).pool)
        if wish.when == When() and len(pool) > 1 and {each.id for each in pool} == set(scene.subject.instruments):
            return [refused.model_copy(update={"instrument": each.id}) for each in pool]  # Any of them was asked for.
        if wish.when == When():
            return refused
        when = wish.when if wish.when.has_day else wish.when.but(days=(scene.lab.day_of(refused.start),))
        wish = wish.but(instruments=(refused.instrument,), when=when)
    pointer = Pointer(instruments=wish.instruments, when=wish.when, people=wish.people)
    is_by_its_day = wish.instruments and wish.when.has_day and not (wish.when.start or wish.when.minutes)
    is_anothers = wish.people or (is_by_its_day and wish.has("that_one"))
    ahead = (each for each in scene.others if each.slot.end > scene.now)
    if is_anothers and len(theirs := pointing.pointed_at(pointer, ahead, scene)) == 1:
        return JoinWaitlist(instrument=theirs[0].instrument, start=theirs[0].slot.start, end=theirs[0].slot.end)
    if wish.has("when_free") and not wish.when.has_time:
        return None  # "Tell me when the HPLC is free" asks what is free.
    instrument, name = one_or_a_pool(wish, scene)
    is_a_slot = wish.when.start and wish.when.end and not wish.when.minutes  # "Any cancellation 2-4".
    settled = slot_to_book(wish.when.but(loose=False, window=False) if is_a_slot else wish.when, instrument, scene)
    about = {"start": settled.slot.start, "end": settled.slot.end, "purpose": wish.note, "account": wish.account}
    return [
        JoinWaitlist.model_validate({"instrument": each.id, "minutes": settled.minutes, **about})
        for each in ([instrument] if name == instrument.id else scene.lab.pool(name))
    ]


def _leave(wish: Wish, scene: Scene) -> Outcome:
    wish = wish.but(when=wish.when.but(loose=False))
    if wish.ids or (wish.has("say") and not wish.instruments and wish.when == When()):
        return [LeaveWaitlist(entry=each) for each in wish.ids] or LeaveWaitlist()
    meant = [each for each in scene.waits() if pointing.describes(wish, each.instrument, each.slot, scene)]
    if not (meant or wish.instruments or wish.when.has_day) and len(waits := scene.waits()) == 1:
        return Checked(LeaveWaitlist(entry=waits[0].id))  # "Leave the waitlist, I'll take 3:15 to 5".
    if not meant:
        return Say("refusal.not_waiting", outcome="refused", code="not_waiting")
    if not wish.has("say"):  # "It" is the time that was last waited for, on each instrument of its pool.
        meant = [each for each in meant if each.slot == meant[-1].slot]
    first, *more = (LeaveWaitlist(entry=each.id) for each in meant)
    return first if wish.has("say") and not more else Checked(first, more)


INTENTS = (
    Intent("wait", _join, (JoinWaitlist,), ("instrument", "person", *TIME), "waitlist", overhears=True),
    Intent("leave_waitlist", _leave, (LeaveWaitlist,), ("wait", "instrument", *TIME), "waitlist"),
    Intent("my_waitlist", lambda wish, scene: MyWaitlist(), (MyWaitlist,), topic="waitlist"),
)
