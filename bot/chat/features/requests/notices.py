"""Word to a requester of what became of their request."""

from bot.chat.features.requests.approvals import origin, why_it_failed
from bot.chat.wording import phrases
from bot.chat.wording.messages import Message, Outcome, Replies
from bot.chat.wording.phrases import facts, still_booked
from bot.chat.wording.voice import Voice, lines
from ledger.booking.requests.approvals import Altered
from ledger.booking.requests.card import Undelivered
from ledger.booking.requests.news import (
    ApprovalFailed,
    Approved,
    AskedInYourName,
    NotApproved,
    Overtaken,
    WithdrawnByAgent,
    WithdrawnByApprover,
)
from ledger.booking.waitlist.tools import wait_for_lost
from ledger.core.values import UserText


def asked(voice: Voice, news: AskedInYourName) -> Message:
    new = news.revision
    headline = voice("request.pending" if new.revision == 1 else "request.revised", **facts(voice, new))
    return Message(
        lines(headline, *origin(voice, new), voice("request.asked", approver=news.approver)), Outcome.PENDING, new
    )


def approved(voice: Voice, news: Approved) -> Message:
    key, revision = "grant.booked" if news.grant else "approval.notice.booked", news.revision
    text = voice(key, **facts(voice, revision), grant=news.grant, approver=news.by)
    why = phrases.reason(voice, revision.entered_because)  # Not before its approver has seen it on the card.
    return Message(lines(text, *origin(voice, revision), why), Outcome.BOOKED, revision)


def declined(voice: Voice, news: NotApproved) -> Message:
    headline = voice("approval.notice.declined", **facts(voice, news.revision), approver=news.by)
    text = lines(headline, phrases.reason(voice, news.reason), still_booked(voice, news.keeps))
    return Message(text, Outcome.DECLINED, news.revision)


def overtaken(voice: Voice, news: Overtaken) -> Message:
    lost = news.revision
    text = lines(
        voice(
            "approval.notice.lost" if news.winner else "outage.notice.blocked", **facts(voice, lost), winner=news.winner
        ),
        phrases.explain_all(voice, news.obstacles, lost.span) if news.obstacles else None,
        still_booked(voice, news.keeps),
        phrases.offered(voice, news.offer, lost.instrument),
    )
    return Message(text, Outcome.DECLINED, lost, offer=news.offer, refused=None if news.keeps else wait_for_lost(lost))


def failed(voice: Voice, news: ApprovalFailed) -> Message:
    if isinstance(card := news.card, Altered):
        return Message(phrases.explain(voice, card), more_props={"request": card.request})
    headline = voice("approval.notice.failed", **facts(voice, card.revision), approver=news.by)
    return Message(lines(headline, why_it_failed(voice, card)), about=card.revision)


def withdrawn(voice: Voice, news: WithdrawnByAgent) -> Message:
    text = voice("approval.notice.withdrawn_by_agent", **facts(voice, news.revision), agent=UserText(news.agent))
    return Message(text, *phrases.after_loss(voice.now, news.revision, news.keeps))


def taken_back(voice: Voice, news: WithdrawnByApprover) -> Message:
    text = voice("approval.notice.taken_back", **facts(voice, news.revision), by=news.by)
    kept = voice("approval.notice.as_it_was", **facts(voice, news.keeps)) if news.keeps else None
    return Message(voice.sentences(text, kept), *phrases.after_loss(voice.now, news.revision, news.keeps))


def undelivered(voice: Voice, news: Undelivered) -> Message:
    text = voice("approval.notice.undelivered", **facts(voice, news.revision), approver=voice.approver(news.revision))
    return Message(text, about=news.revision)


REPLIES: Replies = {
    AskedInYourName: asked,
    WithdrawnByApprover: taken_back,
    Approved: approved,
    NotApproved: declined,
    Overtaken: overtaken,
    ApprovalFailed: failed,
    WithdrawnByAgent: withdrawn,
    Undelivered: undelivered,
}
