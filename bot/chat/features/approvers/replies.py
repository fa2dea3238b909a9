"""The card that names a manager or a deputy, and word to whoever gains or loses that authority."""

from datetime import timedelta

from bot.chat.features.approvers import intents
from bot.chat.wording import phrases
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Face, Message, Outcome
from bot.chat.wording.voice import Voice, lines
from ledger.cards.state import Card
from ledger.core.values import holder_of
from ledger.people.approvers.state import Named, Seat, Unseated
from ledger.people.approvers.tools import Approvers, Removed, SeatCard, Seated, SeatTerms


def face(voice: Voice, card: Card, view: SeatCard) -> Face:
    seat = view.seat
    details = [
        voice("seat.card.manager_may" if seat.instrument else "seat.card.deputy_may"),
        voice("seat.card.may_not"),
        voice("seat.card.ends", until=seat.until, zone=voice.lab.timezone) if seat.until else None,
        voice("seat.card.replaces", member=view.replaces) if view.replaces else None,
    ]
    what = voice("seat.entry", member=seat.holder, role=title_of(voice, seat))
    question, approved = voice("seat.card.question"), voice("seat.card.approved")
    shown = lines(what, voice.bullets(details))
    return Face(question, shown, approved, gist=what, small_print=phrases.terms_hash(voice, card))


def seated(voice: Voice, result: Seated) -> Message:
    return Message(voice("seat.named", member=result.seat.holder, role=title_of(voice, result.seat)), Outcome.BOOKED)


def removed(voice: Voice, result: Removed) -> Message:
    seat = Seat(instrument=result.seat.instrument, holder=result.seat.holder)
    return Message(voice("seat.removed", member=seat.holder, role=title_of(voice, seat)))


def approvers(voice: Voice, result: Approvers) -> Message:
    seats = [voice("seat.entry", member=each.holder, role=title_of(voice, each)) for each in result.authority.seats]
    pi = voice("seat.entry", member=result.authority.pi, role=voice("seat.pi"))
    resting = [
        voice("seat.waits" if each.waiting else "seat.rests", member=each.holder, role=title_of(voice, each))
        for each in result.resting
    ]
    return Message(
        lines(voice.listed([pi, *seats, *resting], Markup, most=100), voice("seat.order") if seats else None)
    )


def title_of(voice: Voice, seat: Seat) -> Markup:
    if seat.instrument:
        return voice("seat.manager", instrument=voice.lab.instrument_or_retired(seat.instrument))
    if seat.until:
        return voice("seat.deputy_until", last=voice.lab.day_of(seat.until - timedelta(seconds=1)))
    return voice("seat.deputy")


def changed(voice: Voice, event: Named | Unseated) -> Message:
    key, until = ("seat.notice.named", event.until) if isinstance(event, Named) else ("seat.notice.removed", None)
    seat = Seat(instrument=event.instrument, holder=holder_of(event.user, event.username), until=until)
    return Message(voice(key, role=title_of(voice, seat)))


FEATURE = ChatFeature(
    replies={Seated: seated, Removed: removed, Approvers: approvers, Named: changed, Unseated: changed},
    cards={SeatTerms.kind: face},
    intents=intents.INTENTS,
)
