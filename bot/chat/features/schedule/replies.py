"""Replies about the instruments, the opening hours and who has what."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

from bot.chat.features.faults.replies import warning
from bot.chat.features.schedule import intents
from bot.chat.wording import phrases
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.phrases import entry_facts, outage_facts
from bot.chat.wording.voice import LONGEST_LIST, Voice, lines
from ledger.booking.schedule import Availability, Described, Instruments, Occupancy, Overview
from ledger.booking.week import INSTRUMENTS_AT_ONCE
from ledger.core.lab import Instrument
from ledger.core.values import Slot


def instruments(voice: Voice, result: Instruments) -> Message:
    if not result.instruments:
        return Message(voice("schedule.no_instruments"))
    return Message(voice.listed(result.instruments, partial(_rules, voice), INSTRUMENTS_AT_ONCE, "schedule.narrow"))


def described(voice: Voice, result: Described) -> Message:
    def about(instrument: Instrument) -> Markup:
        told = {name: getattr(instrument, name) for name in ("location", "notes", "link")}
        quotas = (each for each in voice.lab.quotas if each.covers(instrument))
        details = [
            *(voice(f"schedule.about.{name}", text=text) for name, text in told.items() if text),
            *(voice("schedule.about.quota", quota=phrases.quota(voice, each)) for each in quotas),
            voice("schedule.about.approver", approver=voice.view.authority.approver(instrument.id, None)),
        ]
        return lines(_rules(voice, instrument), voice.bullets(details))

    return Message(lines(*map(about, result.instruments)))


def _rules(voice: Voice, instrument: Instrument) -> Markup:
    longest, horizon, rate = instrument.max_minutes, instrument.horizon_days, instrument.rate
    rules = [
        voice("schedule.aliases", aliases=instrument.aliases) if instrument.aliases else None,
        voice("schedule.longest", length=timedelta(minutes=longest)) if longest else None,
        voice("schedule.shortest", length=timedelta(minutes=least)) if (least := instrument.min_minutes) else None,
        voice("schedule.notice", hours=notice) if (notice := instrument.cancel_notice_hours) else None,
        voice("schedule.check_in", minutes=grace) if (grace := instrument.check_in_minutes) else None,
        voice("schedule.pool", pool=instrument.pool) if instrument.pool else None,
        voice("schedule.exempt") if instrument.exempt_from_closures else None,
        None if rate is None else voice("schedule.rate", rate=phrases.money(voice, rate, voice.lab.currency)),
        voice("schedule.cleaning", length=instrument.cleaning) if instrument.cleaning else None,
        voice("schedule.horizon", days=horizon) if horizon is not None else None,
        voice("schedule.needs_training") if instrument.training_required else None,
        phrases.weekly_hours(voice, instrument.hours) if instrument.hours is not None else None,
    ]
    stated = [each for each in rules if each]
    key = "schedule.instrument_and_rules" if stated else "schedule.instrument"
    return voice(key, instrument=instrument, rules=voice.series(stated, between="semicolon"))


def overview(voice: Voice, result: Overview) -> Message:
    def training(instrument: Instrument) -> Markup:
        record = result.trainings.get(instrument.id)
        if record is None:
            return voice(
                "schedule.untrained",
                instrument=instrument,
                approver=voice.view.authority.approver(instrument.id, voice.reader),
            )
        if record.until is None:
            return voice("schedule.trained", instrument=instrument)
        key = "schedule.trained_until" if record.until >= result.lab.day_of(result.now) else "schedule.expired"
        return voice(key, instrument=instrument, until=record.until)

    coming = (each for each in result.lab.closures if each.last >= result.lab.day_of(result.now))
    closures = [phrases.days(voice, each) for each in sorted(coming, key=lambda each: each.first)]
    relevant = [each for each in result.lab.instruments if each.training_required or each.id in result.trainings]
    text = lines(
        voice("schedule.now", lab=result.lab.name, now=result.now, zone=result.lab.timezone),
        voice("schedule.hours", hours=phrases.weekly_hours(voice, result.lab.hours)),
        voice("schedule.closures", days=voice.series(closures, between="semicolon", most=12)) if closures else None,
        voice("schedule.trainings" if relevant else "schedule.no_training_needed"),
        voice.listed(relevant, training, most=80),
    )
    return Message(text)


def availability(voice: Voice, result: Availability) -> Message:
    if not (shown := result.instruments).items:
        return Message(voice("schedule.no_instruments"))
    most = max(3, 2 * LONGEST_LIST // len(shown.items))

    def listing(rows: list[Markup]) -> Markup:
        if shown.total == 1:
            return voice.listed(rows, Markup, most, "form.name_a_period")
        return lines(voice.bullets(rows, most), voice("schedule.see_all") if len(rows) > most else None)

    blocks = [_occupancy(voice, each, result.during, listing) for each in shown.items]
    return Message(lines(*blocks, voice.rest_of(shown, "form.name_an_instrument"), voice("schedule.only_looked")))


def _occupancy(voice: Voice, occupancy: Occupancy, during: Slot, listing: Callable[[list[Markup]], Markup]) -> Markup:
    rows = [(slot, voice("schedule.free", when=voice.near(slot, during))) for slot in occupancy.free]
    for key, entries in (("schedule.booked", occupancy.booked), ("schedule.asked", occupancy.asked)):
        rows += [(each.slot, voice(key, **entry_facts(voice, each, during))) for each in entries]
    rows += [(each.slot, voice("schedule.out_of_service", **outage_facts(voice, each))) for each in occupancy.outages]
    nothing = voice("schedule.nothing_left" if occupancy.ever_open else "schedule.closed")
    shown = [text for _, text in sorted(rows)] or [nothing]
    heading = voice("schedule.heading", instrument=occupancy.instrument, when=voice.period(during))
    return lines(heading, warning(voice, occupancy.instrument.id), listing(shown))


FEATURE = ChatFeature(
    replies={Instruments: instruments, Described: described, Overview: overview, Availability: availability},
    intents=intents.INTENTS,
)
