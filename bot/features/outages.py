"""The card for an outage, and word to those whom it displaces: when it begins, and when it ends."""

from collections.abc import Iterator

from bot.features.approvals import overtaken, waiting_for
from bot.features.requests import offer
from bot.speech import CardKind, Face, Feature, Message, Notice, Outcome, Redraw
from bot.wording import phrases
from bot.wording.inert import Markup
from bot.wording.phrases import MOST_NAMED, after_loss, facts, outage_facts
from bot.wording.voice import Voice, lines
from ledger.approvals import known_revision
from ledger.features.outages import MOST_DISPLACED, BackInService, OutageSet, OutageTerms
from ledger.planning import Planner
from ledger.rules import Outage
from ledger.state.cards import Card
from ledger.state.outages import (
    Blocked,
    Displaced,
    OutageDeclared,
    OutageEnded,
    displaced_by,
    known_outage,
    unended_outages,
)
from ledger.transaction import Transaction


def face(voice: Voice, card: Card) -> Face:
    terms = OutageTerms.on(card)
    shown = outage_facts(voice, Outage(terms.extends or "", terms.instrument, terms.slot, terms.reason))
    losses = (
        voice("outage.card.loss", request=each.request, holder=each.holder, when=each.slot) for each in terms.losses
    )
    count = len(terms.losses)
    text = lines(
        voice("outage.card.what", **shown, zone=voice.lab.timezone),
        voice("outage.card.displaces", count=count) if count else voice("outage.card.displaces_none"),
        voice.bullets(losses, most=MOST_DISPLACED),
    )
    gist = voice("outage.card.gist", **shown, count=count)
    question = voice("outage.card.extend", outage=terms.extends) if terms.extends else voice("outage.card.question")
    # After a click, no other post names the outage, and a restore goes by the posts.
    declared = next((each.outage for each in voice.tx.recorded if isinstance(each, OutageDeclared)), terms.extends)
    named, exact = {"outage": declared} if declared else {}, phrases.terms_hash(voice, card)
    return Face(question, text, voice("outage.card.approved"), more_props=named, gist=gist, small_print=exact)


def outage_set(voice: Voice, result: OutageSet) -> Message:
    told = voice("outage.displaced", count=result.displaced) if result.displaced else None
    text = lines(voice("outage.set", **outage_facts(voice, result.outage)), told)
    return Message(text, Outcome.BOOKED if result.by_card else Outcome.INFO, more_props={"outage": result.outage.id})


def back_in_service(voice: Voice, result: BackInService) -> Message:
    return Message(_ended(voice, result.outage))


def on_displaced(tx: Transaction, event: Displaced) -> Iterator[Notice]:
    lost = known_revision(tx, event.request, event.revision).model_copy(update={"slots": event.slots})
    outage, first = known_outage(tx.db, event.outage), event.slots[0]

    def say(voice: Voice) -> Message:
        instrument = tx.lab.instrument(lost.instrument)
        nearest = Planner(tx, instrument, event.user).nearest(first.start, first.length) if instrument else None
        words, action = offer(voice, lost.instrument, nearest, None, lost.purpose)
        text = lines(
            voice("outage.notice.displaced", **facts(voice, lost)),
            voice("refusal.out_of_service", **outage_facts(voice, outage)),
            words,
            voice("outage.notice.will_tell"),
        )
        return Message(text, *after_loss(tx, lost), offer=action, refused=waiting_for(lost))

    yield Notice(event.user, event.request, say)


def on_blocked(tx: Transaction, event: Blocked) -> Iterator[Notice | Redraw]:
    return overtaken(tx, event, lambda voice, shown: voice("outage.notice.blocked", **shown))


def on_ended(tx: Transaction, event: OutageEnded) -> Iterator[Notice]:
    outage = known_outage(tx.db, event.outage)
    for user in displaced_by(tx.db, event.outage):
        yield Notice(user, None, lambda voice: Message(_ended(voice, outage)))


def _ended(voice: Voice, outage: Outage) -> Markup:
    tx = voice.tx
    others = [
        each for each in tx.once(unended_outages) if each.instrument == outage.instrument and each.slot.end > tx.now
    ]
    ended = voice("outage.ended", outage=outage.id, instrument=voice.lab.instrument_or_retired(outage.instrument))
    return lines(ended, *(voice("refusal.out_of_service", **outage_facts(voice, each)) for each in others[:MOST_NAMED]))


FEATURE = Feature(
    replies={OutageSet: outage_set, BackInService: back_in_service},
    notices={Displaced: on_displaced, Blocked: on_blocked, OutageEnded: on_ended},
    cards={OutageTerms.kind: CardKind(face)},
)
