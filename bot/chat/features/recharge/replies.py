"""The desk's replies about charges, utilisation, no-shows and late cancellations."""

from collections.abc import Iterator
from datetime import timedelta

from bot.chat.features.recharge.sheets import spreadsheet, utilisation
from bot.chat.features.usage.replies import about_the_future, file_name
from bot.chat.wording import phrases
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.voice import Voice, lines
from ledger.booking.use.recharge import Charges, MissedOnes
from ledger.core.values import UserText
from ledger.mail.outbox import Attachment


def charges(voice: Voice, result: Charges) -> Message:
    asked, when = result.asked, voice.period(result.during)
    only = voice("usage.only_instruments", instruments=voice.series(result.only)) if result.only else None
    named = [UserText(each) for each in (asked.person or asked.group, asked.account) if each]
    whose = voice("usage.only_person", person=voice.series(named)) if named else None
    ahead = about_the_future(voice, asked)
    if not result.charges:
        return Message(voice.sentences(voice("recharge.none", when=when), only, whose, ahead), private=True)
    entries = _by_instrument(voice, result) if asked.per == "instrument" else _by_account(voice, result)
    amounts = (phrases.money(voice, amount, currency) for currency, amount in result.amounts.items())
    heading = voice("recharge.heading", when=when, totals=voice.series([_hours(voice, result.used), *amounts]))
    text = lines(voice.sentences(heading, only, whose, ahead), voice.listed([*entries], Markup))
    sheet = Attachment(name=file_name(asked), content=spreadsheet(result))
    return Message(text, files=(sheet,), private=True)


def _by_account(voice: Voice, result: Charges) -> Iterator[Markup]:
    for payer, currency, total in result.accounts:
        who = voice.series(list(filter(None, (payer.group, payer.account)))) if payer else voice("recharge.no_group")
        amount = voice("recharge.no_rate") if total.amount is None else phrases.money(voice, total.amount, currency)
        missed = voice("recharge.missed", no_shows=total.no_shows, late=total.late_cancellations)
        entry = voice("recharge.account", who=who, hours=_hours(voice, total.used), amount=amount)
        yield voice.sentences(entry, missed if total.no_shows or total.late_cancellations else None)


def _by_instrument(voice: Voice, result: Charges) -> Iterator[Markup]:
    for instrument, open_for, total in result.instruments:
        share = utilisation(total, open_for) or 0
        yield voice("recharge.instrument", instrument=instrument, hours=_hours(voice, total.used), share=share)


def _hours(voice: Voice, length: timedelta) -> Markup:
    return voice("form.hours", count=f"{length / timedelta(hours=1):.2f}".rstrip("0").rstrip("."))


def missed(voice: Voice, result: MissedOnes) -> Message:
    entries = [
        voice(
            f"recharge.mark.{line.mark}",
            name=line.name,
            holder=line.holder,
            instrument=voice.lab.instrument_or_retired(line.instrument),
            when=line.booked,
        )
        for line in (each.line for each in result.charges)
    ]
    return Message(
        voice.listed(entries, Markup, narrow="form.name_a_period") or voice("recharge.none_missed"), private=True
    )


FEATURE = ChatFeature(replies={Charges: charges, MissedOnes: missed})
