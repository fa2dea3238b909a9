"""Word to holders and approvers of what a changed lab file bears on."""

from collections.abc import Sequence

from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.voice import Voice, lines
from ledger.operating.lab_file import Affected, AffectedByChange


def listed(voice: Voice, affected: Sequence[Affected], most: int) -> Markup:
    entries = (
        voice(
            f"lab_change.entry.{voice.bot}",
            name=each.name,
            holder=each.holder,
            instrument=voice.lab.instrument_or_retired(each.instrument),
            when=each.slot,
            holding=voice(f"lab_change.holding.{each.holding}"),
            cause=voice(f"lab_change.cause.{each.cause}", zone=voice.lab.timezone),
        )
        for each in affected
    )
    return voice.bullets(entries, most)


def affected(voice: Voice, news: AffectedByChange) -> Message:
    entries = listed(voice, news.affected, len(news.affected))
    return Message(lines(voice("lab_change.heading"), entries, voice(f"lab_change.what_now.{voice.bot}")))


FEATURE = ChatFeature(replies={AffectedByChange: affected})
