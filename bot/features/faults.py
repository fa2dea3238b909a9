"""Replies and notices about faults, and the warning that other replies carry while one is open."""

from collections.abc import Iterator

from bot.speech import Feature, Message, Notice
from bot.wording.inert import Markup
from bot.wording.phrases import MOST_NAMED, outage_facts
from bot.wording.voice import Voice, lines
from ledger.authority import authority
from ledger.features.faults import Mended, Reported, Troubles
from ledger.state.faults import Fault, FaultClosed, FaultReported, open_faults
from ledger.tools import Role
from ledger.transaction import Transaction
from ledger.values import InstrumentId


def warning(voice: Voice, instrument: InstrumentId) -> Markup | None:
    found = [each for each in voice.tx.once(open_faults) if each.instrument == instrument]
    return (
        voice.sentences(*(voice("fault.warning", **fault_facts(voice, each)) for each in found[-MOST_NAMED:])) or None
    )


def reported(voice: Voice, result: Reported) -> Message:
    whom = authority(voice.tx).deciders(result.fault.instrument)[0]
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
    return Message(voice.bullets([*outages, *faults], most=50) or voice("fault.none"))


def on_reported(tx: Transaction, event: FaultReported) -> Iterator[Notice]:
    fault = Fault(event.fault, event.instrument, event.reporter, event.description, event.private)
    whom = authority(tx).deciders(event.instrument)[0].user
    yield Notice(
        whom, None, lambda voice: Message(voice("fault.notice.reported", **fault_facts(voice, fault))), Role.DESK
    )


def on_closed(tx: Transaction, event: FaultClosed) -> Iterator[Notice]:
    fields = {
        "fault": event.fault,
        "instrument": tx.lab.instrument_or_retired(event.instrument),
        "approver": tx.actor.holder,
    }
    if event.reporter.user != tx.actor.user:
        yield Notice(event.reporter.user, None, lambda voice: Message(voice("fault.notice.closed", **fields)))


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
    may_read = voice.reader == fault.reporter.user or authority(voice.tx).may_decide(voice.reader, fault.instrument)
    return voice.in_private("phrase.because", reason=fault.description) if may_read else None


FEATURE = Feature(
    replies={Reported: reported, Mended: mended, Troubles: troubles},
    notices={FaultReported: on_reported, FaultClosed: on_closed},
)
