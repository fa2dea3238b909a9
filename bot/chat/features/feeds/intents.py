"""Asking for a link to a calendar feed, and revoking such links."""

from bot.chat.grammar.intent import Intent, Outcome, Wish, any_instrument, people
from bot.chat.grammar.reading import OWN_NAME_ONLY, Scene
from ledger.booking.feeds.tools import GiveFeed, RevokeFeeds, RevokeMemberFeeds
from ledger.core.callers import Role


def _give(wish: Wish, scene: Scene) -> Outcome:
    return OWN_NAME_ONLY if wish.people else GiveFeed(instrument=any_instrument(wish, scene))


def _revoke(wish: Wish, scene: Scene) -> Outcome:
    if scene.role is Role.DESK:
        return [RevokeMemberFeeds(username=each) for each in people(wish, scene)]
    if wish.people:
        return OWN_NAME_ONLY
    return RevokeFeeds(instrument=any_instrument(wish, scene))


INTENTS = (
    Intent("feed", _give, (GiveFeed,), ("instrument", "person"), "calendar"),
    Intent("revoke_feeds", _revoke, (RevokeFeeds, RevokeMemberFeeds), ("instrument", "person"), "calendar"),
)
