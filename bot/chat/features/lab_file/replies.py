"""Word to holders and approvers of what a changed lab file bears on."""

from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.voice import Voice, lines
from ledger.operating.lab_file import AffectedByChange


def affected(voice: Voice, news: AffectedByChange) -> Message:
    bot = voice.bot
    entries = (
        voice(
            f"lab_change.entry.{bot}",
            name=each.name,
            holder=each.holder,
            instrument=voice.lab.instrument_or_retired(each.instrument),
            when=each.slot,
            holding=voice(f"lab_change.holding.{each.holding}"),
            cause=voice(f"lab_change.cause.{each.cause}", zone=voice.lab.timezone),
        )
        for each in news.affected
    )
    listed = voice.bullets(entries, most=len(news.affected))
    return Message(lines(voice("lab_change.heading"), listed, voice(f"lab_change.what_now.{bot}")))


FEATURE = ChatFeature(replies={AffectedByChange: affected})
