"""The card that names a manager or a deputy, and word to whoever gains or loses that authority."""

from collections.abc import Iterator
from datetime import timedelta

from bot.speech import CardKind, Face, Feature, Message, Notice, Outcome
from bot.wording import phrases
from bot.wording.inert import Markup
from bot.wording.voice import Voice, lines
from ledger.features.delegation import Approvers, Removed, Seated, SeatTerms, seat_of
from ledger.state.cards import Card
from ledger.state.seats import Named, Seat, Unseated
from ledger.tools import Role
from ledger.transaction import Transaction
from ledger.values import Holder, UserText


def face(voice: Voice, card: Card) -> Face:
    seat = _seat(SeatTerms.on(card))
    before = seat_of(voice.tx, seat.instrument) if card.state == "open" else None
    details = [
        voice("seat.card.manager_may" if seat.instrument else "seat.card.deputy_may"),
        voice("seat.card.may_not"),
        voice("seat.card.ends", until=seat.until, zone=voice.lab.timezone) if seat.until else None,
        voice("seat.card.replaces", member=before.holder)
        if before and before.holder.user != seat.holder.user
        else None,
    ]
    what = voice("seat.entry", member=seat.holder, role=role_of(voice, seat))
    question, approved = voice("seat.card.question"), voice("seat.card.approved")
    shown = lines(what, voice.bullets(details))
    return Face(question, shown, approved, gist=what, small_print=phrases.terms_hash(voice, card))


def seated(voice: Voice, result: Seated) -> Message:
    return Message(voice("seat.named", member=result.seat.holder, role=role_of(voice, result.seat)), Outcome.BOOKED)


def removed(voice: Voice, result: Removed) -> Message:
    seat = Seat(instrument=result.seat.instrument, holder=result.seat.holder)
    return Message(voice("seat.removed", member=seat.holder, role=role_of(voice, seat)))


def approvers(voice: Voice, result: Approvers) -> Message:
    seats = [voice("seat.entry", member=each.holder, role=role_of(voice, each)) for each in result.authority.seats]
    pi = voice("seat.entry", member=result.authority.pi, role=voice("seat.pi"))
    resting = [
        voice("seat.waits" if each.waiting else "seat.rests", member=each.holder, role=role_of(voice, each))
        for each in result.resting
    ]
    return Message(lines(voice.bullets([pi, *seats, *resting], most=100), voice("seat.order") if seats else None))


def on_changed(tx: Transaction, event: Named | Unseated) -> Iterator[Notice]:
    key = "seat.notice.named" if isinstance(event, Named) else "seat.notice.removed"
    yield Notice(event.user, None, lambda voice: Message(voice(key, role=role_of(voice, _seat(event)))), Role.DESK)


def _seat(of: SeatTerms | Named | Unseated) -> Seat:
    until = None if isinstance(of, Unseated) else of.until
    return Seat(instrument=of.instrument, holder=Holder(user=of.user, name=UserText(of.username)), until=until)


def role_of(voice: Voice, seat: Seat) -> Markup:
    if seat.instrument:
        return voice("seat.manager", instrument=voice.lab.instrument_or_retired(seat.instrument))
    if seat.until:
        return voice("seat.deputy_until", last=voice.lab.day_of(seat.until - timedelta(seconds=1)))
    return voice("seat.deputy")


FEATURE = Feature(
    replies={Seated: seated, Removed: removed, Approvers: approvers},
    notices={Named: on_changed, Unseated: on_changed},
    cards={SeatTerms.kind: CardKind(face)},
)
