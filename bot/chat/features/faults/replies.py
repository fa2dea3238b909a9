"""Replies and notices about faults, and the warning that other replies carry while one is open."""

from bot.chat.features.faults import intents
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.phrases import MOST_NAMED, outage_facts
from bot.chat.wording.voice import Voice, lines
from ledger.booking.faults import Fault, FaultToSeeTo, Mended, Reported, Troubles, YourFaultClosed
from ledger.core.values import InstrumentId


def warning(voice: Voice, instrument: InstrumentId) -> Markup | None:
    found = [each for each in voice.view.faults if each.instrument == instrument]
    latest = (voice("fault.warning", **fault_facts(voice, each)) for each in found[-MOST_NAMED:])
    more = voice("form.more", count=len(found) - MOST_NAMED) if len(found) > MOST_NAMED else None
    return voice.sentences(*latest, more) or None


def reported(voice: Voice, result: Reported) -> Message:
    whom = voice.view.authority.approver(result.fault.instrument)
    text = voice.sentences(
        voice("fault.reported", **fault_facts(voice, result.fault), approver=whom),
        voice("fault.kept_private") if result.fault.private and result.fault.description else None,
    )
    return Message(text, more_props={"fault": result.fault.id})


def mended(voice: Voice, result: Mended) -> Message:
    instrument = result.faults[0].instrument
    ids = voice.series([each.id for each in result.faults])
    closed = voice("fault.closed", faults=ids, instrument=voice.lab.instrument_or_retired(instrument))
    return Message(lines(closed, warning(voice, instrument)))


def troubles(voice: Voice, result: Troubles) -> Message:
    faults = [voice("fault.entry", **fault_facts(voice, each)) for each in result.faults]
    outages = [voice("outage.entry", **outage_facts(voice, each)) for each in result.outages]
    return Message(voice.listed([*outages, *faults], Markup, most=50) or voice("fault.none"))


def fault_facts(voice: Voice, fault: Fault) -> dict[str, object]:
    return {
        "fault": fault.id,
        "instrument": voice.lab.instrument_or_retired(fault.instrument),
        "reporter": fault.reporter,
        "why": _words(voice, fault) or Markup(),
    }


def _words(voice: Voice, fault: Fault) -> Markup | None:
    """What was said by direct message is for its reporter and the instrument's approvers."""
    if not fault.description:
        return None
    if not fault.private:
        return voice("phrase.because", reason=fault.description)
    may_read = voice.reader == fault.reporter.user or voice.view.authority.may_decide(voice.reader, fault.instrument)
    return voice.in_private("phrase.because", reason=fault.description) if may_read else None


def to_see_to(voice: Voice, news: FaultToSeeTo) -> Message:
    return Message(voice("fault.notice.reported", **fault_facts(voice, news.fault)))


def closed(voice: Voice, news: YourFaultClosed) -> Message:
    instrument = voice.lab.instrument_or_retired(news.instrument)
    return Message(voice("fault.notice.closed", fault=news.fault, instrument=instrument, approver=news.by))


FEATURE = ChatFeature(
    replies={Reported: reported, Mended: mended, Troubles: troubles, FaultToSeeTo: to_see_to, YourFaultClosed: closed},
    intents=intents.INTENTS,
)
