"""The card that puts past use on record, and word to the person whose use it was."""

from bot.chat.features.corrections import intents
from bot.chat.wording import phrases
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Face, Message, Outcome
from bot.chat.wording.voice import Voice, lines
from ledger.booking.use.corrections import UseCard, UseDeclined, UseOnRecord, UseReported, UseTerms
from ledger.booking.use.entered import EnteredUse, UseEntered
from ledger.cards.state import Card


def use_in_words(voice: Voice, use: EnteredUse) -> Markup:
    shown = {"holder": use.holder, "instrument": voice.lab.instrument_or_retired(use.instrument)}
    what = voice("use.used" if use.used else "use.unused", **shown, when=use.used)
    return voice("use.named", name=use.name, what=what) if use.name else what


def face(voice: Voice, card: Card, view: UseCard) -> Face:
    terms, use = view.terms, view.terms.use
    was_on = terms.was_on and terms.was_on.account
    details = [
        voice("use.card.booked", when=use.booked) if use.booked else voice("use.card.unbooked"),
        voice("use.card.was", when=terms.was) if terms.was and terms.was != use.booked else None,
        *(voice("use.card.overlaps", name=each.name, holder=each.holder, when=each.used) for each in view.overlaps),
        phrases.purpose(voice, use.purpose),
        phrases.account(voice, use.payer),
        voice("use.card.was_on", account=was_on) if was_on and terms.was_on != use.payer else None,
        phrases.reason(voice, terms.reason),
    ]
    what, exact = use_in_words(voice, use), phrases.terms_hash(voice, card)
    shown = lines(voice("use.card.what", what=what, zone=voice.lab.timezone), voice.bullets(details))
    return Face(
        voice("use.card.question"),
        shown,
        voice("use.card.approved"),
        outcome=Outcome.INFO,
        gist=what,
        small_print=exact,
    )


def reported(voice: Voice, result: UseReported) -> Message:
    text = voice("use.reported", what=use_in_words(voice, result.use), approver=result.approver)
    return Message(lines(text, phrases.account(voice, result.use.payer)), Outcome.PENDING)


def on_record(voice: Voice, view: UseOnRecord | UseEntered) -> Message:
    text = voice("use.on_record", what=use_in_words(voice, view.use))
    return Message(lines(text, phrases.account(voice, view.use.payer)))


def declined(voice: Voice, event: UseDeclined) -> Message:
    text = lines(voice("use.declined", what=use_in_words(voice, event.use)), phrases.reason(voice, event.reason))
    return Message(text, Outcome.DECLINED)


FEATURE = ChatFeature(
    replies={UseReported: reported, UseOnRecord: on_record, UseEntered: on_record, UseDeclined: declined},
    cards={UseTerms.kind: face},
    intents=intents.INTENTS,
)
