"""The card for an outage, and word to those whom it displaces: when it begins, and when it ends."""

from bot.chat.features.faults.replies import warning
from bot.chat.features.outages import intents
from bot.chat.wording import phrases
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Face, Message, Outcome
from bot.chat.wording.phrases import MOST_NAMED, after_loss, facts, outage_facts
from bot.chat.wording.voice import Voice, lines
from ledger.booking.offers import Offered
from ledger.booking.outages.card import MOST_DISPLACED, OutageCard, OutageSet, OutageTerms
from ledger.booking.outages.state import Outage
from ledger.booking.outages.tools import BackInService, OutageMoved, TimeLost
from ledger.booking.waitlist.tools import wait_for_lost
from ledger.cards.state import Card
from ledger.core.values import Slot


def face(voice: Voice, card: Card, view: OutageCard) -> Face:
    terms = view.terms
    shown = outage_facts(voice, Outage(terms.extends or "", terms.instrument, terms.slot, terms.reason))
    losses = (
        voice("outage.card.loss", request=each.request, holder=each.holder, when=each.slot) for each in terms.losses
    )
    count = len(terms.losses)
    text = lines(
        voice("outage.card.what", **shown, zone=voice.lab.timezone),
        voice("outage.card.displaces", count=count) if count else voice("outage.card.displaces_none"),
        voice.bullets(losses, most=MOST_DISPLACED),
        voice("outage.card.closes", requests=voice.series(view.closes, most=20)) if view.closes else None,
        voice("outage.card.others", outages=voice.series([it.id for it in view.others], most=5))
        if view.others
        else None,
    )
    gist = voice("outage.card.gist", **shown, count=count)
    question = voice(
        "outage.card.move" if terms.moves else "outage.card.extend" if terms.extends else "outage.card.question",
        outage=terms.extends or "",
    )
    # After a click, no other post names the outage, and a restore goes by the posts.
    named, exact = {"outage": view.outage} if view.outage else {}, phrases.terms_hash(voice, card)
    return Face(question, text, voice("outage.card.approved"), more_props=named, gist=gist, small_print=exact)


def outage_set(voice: Voice, result: OutageSet) -> Message:
    told = voice("outage.displaced", count=result.displaced) if result.displaced else None
    closed = voice("outage.closed", requests=voice.series(result.closed, most=20)) if result.closed else None
    text = lines(voice("outage.set", **outage_facts(voice, result.outage)), told, closed)
    return Message(text, Outcome.BOOKED if result.by_card else Outcome.INFO, more_props={"outage": result.outage.id})


def back_in_service(voice: Voice, view: BackInService) -> Message:
    others = (voice("refusal.out_of_service", **outage_facts(voice, each)) for each in view.others[:MOST_NAMED])
    more = voice("form.more", count=len(view.others) - MOST_NAMED) if len(view.others) > MOST_NAMED else None
    ended, fault = voice("outage.ended", **outage_facts(voice, view.outage)), warning(voice, view.outage.instrument)
    return Message(lines(ended, *others, more, fault, _again(voice, view.offer)), offer=view.offer)


def moved(voice: Voice, news: OutageMoved) -> Message:
    text = lines(voice("outage.notice.moved", **outage_facts(voice, news.outage)), _again(voice, news.offer))
    return Message(text, offer=news.offer)


def _again(voice: Voice, offer: Offered | None) -> Markup | None:
    return voice("outage.notice.again", when=voice.when([Slot(offer.start, offer.end)])) if offer else None


def time_lost(voice: Voice, news: TimeLost) -> Message:
    text = lines(
        voice("outage.notice.displaced", **facts(voice, news.lost)),
        voice("refusal.out_of_service", **outage_facts(voice, news.outage)),
        phrases.offered(voice, news.offer, news.lost.instrument),
        voice("outage.notice.will_tell"),
    )
    return Message(
        text, *after_loss(voice.now, news.lost, news.keeps), offer=news.offer, refused=wait_for_lost(news.lost)
    )


FEATURE = ChatFeature(
    replies={OutageSet: outage_set, BackInService: back_in_service, OutageMoved: moved, TimeLost: time_lost},
    cards={OutageTerms.kind: face},
    intents=intents.INTENTS,
)
