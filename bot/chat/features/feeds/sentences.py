"""Asking for a link to a calendar feed, and revoking such links."""

from bot.chat.grammar.details import Details
from bot.chat.grammar.doubts import HARMLESS
from bot.chat.grammar.intent import Ask, Intent, Outcome, Wish, one_instrument
from bot.chat.grammar.reading import Say, Scene
from ledger.booking.feeds.tools import GiveFeed, RevokeFeeds, RevokeMemberFeeds
from ledger.core.callers import Role

_WORDS = ("feed_hint", "a_calendar", "feed_put", "feed_aside", "mine", "all")
_ASKING = ("query", "question", "look", "statement", "how_to")
_CALENDAR = ("free", "overview")  # What else that word means.
_STOPPING = ("feed_stop", "revoke", "cancel")


def _about_a_feed(details: Details, scene: Scene) -> bool:
    if details.requests or details.timed:
        return False
    if details.has("feed") or (details.has("feed_hint", "feed_stop") and details.has("a_calendar")):
        return True
    if details.has("feed_put") and details.has("a_calendar") and not details.instruments:
        return True
    known = (*_WORDS, *_ASKING, *_STOPPING, "instrument", "near_miss", "person", "possessive", "symbol", "bot")
    return details.has("feed_hint") and all(
        token.has(*known) or (token.has(*HARMLESS) and not token.has("work")) for token in details.tokens
    )


def _revokes(details: Details, scene: Scene) -> bool:
    return details.has(*_STOPPING) and _about_a_feed(details, scene)


def _act(wish: Wish, scene: Scene) -> Outcome:
    instrument = one_instrument(wish, scene) if wish.instruments or wish.near_misses else None
    if isinstance(instrument, Ask):
        return instrument
    action = GiveFeed if wish.intent == "feed" else RevokeFeeds
    return action(instrument=instrument.id if instrument else None)


def _revoke_anothers(wish: Wish, scene: Scene) -> Outcome:
    return RevokeMemberFeeds(username=wish.person) if wish.person else Ask(Say("ask.whose_feeds"), "person")


INTENTS = (
    Intent(
        name="feed",
        role=Role.PROPOSER,
        cues=("feed",),
        also=(*_WORDS, *_ASKING, *_CALENDAR),
        claims=_about_a_feed,
        rank=10,
        act=_act,
        confirm=lambda action, scene: Say("ask.confirm_feed"),
        actions=(GiveFeed,),
        chatty=True,
    ),
    Intent(
        name="revoke_feeds",
        role=Role.PROPOSER,
        cues=("feed",),
        also=(*_WORDS, *_STOPPING, *_CALENDAR),
        claims=_revokes,
        rank=11,
        act=_act,
        confirm=lambda action, scene: Say("ask.confirm_revoke_feeds"),
        actions=(RevokeFeeds,),
    ),
    Intent(
        name="revoke_member_feeds",
        role=Role.DESK,
        cues=("feed",),
        also=(*_WORDS, *_STOPPING, "person", "possessive"),
        claims=lambda details, scene: scene.role is Role.DESK and _revokes(details, scene) and not details.has("my"),
        rank=11,
        act=_revoke_anothers,
        confirm=lambda action, scene: Say("ask.confirm_revoke_feeds"),
        actions=(RevokeMemberFeeds,),
    ),
)
