"""Score the reader on files of labelled messages: `python benchmarks/understanding/score.py FILE...`.

A line is either a chat message, `{"text", "expect": {"kind", "instrument", "start", "end"}}`, said to the lab below on
Friday 2026-11-06 at 10:00; or a time phrase, `{"lang", "now", "phrase", "start", "end"}`, tried on an always-open lab;
or a booking turn, `{"now", "turn", "start"}`, which answers "When?" in a lab that opens from 8 to 20 every day.
With `"holding": true` the sender has the requests in HELD. The kind "act" expects another tool than a booking, as
`"reads"`: the line that a miss prints, such as `MoveRequest R12 11-10 14:00 11-10 16:30`.
Exits 1 if any reading is silently wrong.
"""

import argparse
import json
import statistics
import sys
import time
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from bot.chat.grammar.reading import Held, Reading, Say, Scene
from bot.chat.reader.reader import read
from ledger.booking.changes import FinishBooking, MoveRequest, ReleaseBooking
from ledger.booking.faults import ReportFault
from ledger.booking.requests.tools import CancelMyProposal, ProposeBooking
from ledger.booking.schedule import CheckAvailability
from ledger.booking.series import ProposeSeries
from ledger.core.callers import Role
from ledger.core.lab import WEEKDAYS, Lab
from ledger.core.tools import Action
from ledger.core.values import InstrumentId, RequestId, Slot, UserText

LAB = Lab.model_validate(
    {
        "name": "Benchmark Lab",
        "timezone": "America/New_York",
        "team": "lab",
        "channel": "bookings",
        "pi": "rao",
        "hours": dict.fromkeys(WEEKDAYS[:6], ((8 * 60, 20 * 60),)),
        "instruments": [
            {"id": "INS-01", "name": "Confocal microscope", "aliases": ["confocal", "共聚焦"]},
            {"id": "INS-02", "name": "HPLC", "aliases": ["液相"]},
            {"id": "INS-03", "name": "Flow cytometer", "aliases": ["facs", "flow", "流式"]},
            {"id": "INS-04", "name": "qPCR"},
        ],
    }
)
CHAT_NOW = "2026-11-06T10:00:00"
WRITES = (ProposeBooking, ProposeSeries, MoveRequest, CancelMyProposal, ReleaseBooking, FinishBooking, ReportFault)
# Each with its instrument, start, end, and whether it is booked. R11 is under way, and R13 is a series.
HELD = (
    ("R11", "INS-02", "2026-11-06T09:00", "2026-11-06T12:00", True),
    ("R12", "INS-01", "2026-11-10T14:00", "2026-11-10T16:00", False),
    *(("R13", "INS-03", f"2026-11-{day}T09:00", f"2026-11-{day}T11:00", True) for day in (12, 19, 26)),
)


@dataclass(frozen=True)
class Case:
    text: str
    scene: Scene
    kind: str  # propose, act, ask or no_write.
    slot: tuple[str, Slot] | None
    reads: str | None = None


@dataclass(frozen=True)
class Mark:
    """`read` and `held back` are right. `checked` read the right time back, or looked it up, before asking for it.

    `missed` asked needlessly, `unasked` failed to ask, and `wrong` wrote.
    """

    case: Case
    verdict: str
    got: str
    seconds: float


def _local(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=LAB.zone)


def case_of(line: dict[str, Any]) -> Case:
    if "phrase" in line:
        scene = Scene(LAB.model_copy(update={"hours": None}), _local(line["now"]), Role.PROPOSER, "sam", line["lang"])
        start = _local(line["start"])
        length = "" if line["end"] else "，30分钟" if line["lang"] == "zh" else " for 30 minutes"
        slot = Slot(start, _local(line["end"]) if line["end"] else start + timedelta(minutes=30))
        return Case(f"book INS-01 {line['phrase']}{length}", scene, "propose", ("INS-01", slot))
    if "turn" in line:
        lab = LAB.model_copy(update={"hours": dict.fromkeys(WEEKDAYS, ((8 * 60, 20 * 60),))})
        scene, start = Scene(lab, _local(line["now"]), Role.PROPOSER, "sam", "en"), _local(line["start"])
        scene = replace(scene, memory=read("book the HPLC for 30 minutes", scene).memory)
        return Case(line["turn"], scene, "propose", ("INS-02", Slot(start, start + timedelta(minutes=30))))
    expect = line["expect"]
    held = tuple(
        Held(RequestId(request), InstrumentId(instrument), Slot(_local(start), _local(end)), booked, "sam")
        for request, instrument, start, end, booked in (HELD if line.get("holding") else ())
    )
    scene = Scene(LAB, _local(CHAT_NOW), Role.PROPOSER, "sam", "en", held, bots=("labops", "pi-desk"))
    if expect["kind"] != "propose":
        return Case(line["text"], scene, expect["kind"], None, expect.get("reads"))
    slot = Slot(_local(expect["start"]), _local(expect["end"]))
    return Case(line["text"], scene, "propose", (expect["instrument"], slot))


def _first_slot(action: ProposeBooking, lab: Lab) -> Slot:
    """What an empty calendar would give: the slot itself, or the first that is open in the window."""
    window = Slot(action.start, action.end)
    if not action.minutes:
        return window
    length = timedelta(minutes=action.minutes)
    spans = (span for span in lab.open_spans(lab.instrument(action.instrument), window) if span.length >= length)
    start = next(spans, window).start
    return Slot(start, start + length)


def _line(action: Action) -> str:
    """Its class and its arguments, less people's own text. A series is its hours and its days."""
    if isinstance(action, ProposeSeries):
        hours = "-".join(f"{each.astimezone(LAB.zone):%R}" for each in (action.start, action.end))
        return " ".join(["ProposeSeries", action.instrument, hours, *(f"{day:%m-%d}" for day in action.days)])
    given = [value for _, value in action if value not in (None, ()) and not isinstance(value, UserText)]
    words = (f"{each.astimezone(LAB.zone):%m-%d %R}" if isinstance(each, datetime) else str(each) for each in given)
    return " ".join([type(action).__name__, *words])


def _shown_start(reading: Reading) -> datetime | None:
    if isinstance(reading.meaning, CheckAvailability):
        return reading.meaning.start
    offer = reading.memory.offer
    return ProposeBooking.model_validate(offer.arguments).start if offer and offer.tool == "propose_booking" else None


def mark(case: Case) -> Mark:
    began = time.perf_counter()
    reading = read(case.text, case.scene)
    meaning, seconds = reading.meaning, time.perf_counter() - began
    got = " + ".join(map(_line, (meaning, *reading.more))) if isinstance(meaning, Action) else type(meaning).__name__
    if got == case.reads:
        return Mark(case, "read", got, seconds)
    if isinstance(meaning, ProposeBooking) and not reading.more:
        slot = _first_slot(meaning, case.scene.lab)
        start, end = (each.astimezone(LAB.zone) for each in (slot.start, slot.end))
        verdict = "read" if (meaning.instrument, slot) == case.slot else "wrong"
        if verdict == "wrong" and case.kind != "propose" and slot.start < case.scene.now - timedelta(minutes=15):
            verdict = "held back"  # The ledger refuses what is past.
        return Mark(case, verdict, f"{meaning.instrument} {start:%a %F %R} to {end:%a %R}", seconds)
    if isinstance(meaning, Say):
        got = meaning.key
    if case.slot and _shown_start(reading) == case.slot[1].start:
        return Mark(case, "checked", got, seconds)
    if isinstance(meaning, WRITES):
        return Mark(case, "wrong", got, seconds)
    asked = isinstance(meaning, Say) and meaning.outcome in ("question", "refused")
    verdict = {
        "propose": "missed",
        "act": "missed",
        "ask": "held back" if asked else "unasked",
        "no_write": "held back",
    }[case.kind]
    return Mark(case, verdict, got, seconds)


def score(path: Path) -> list[Mark]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [mark(case_of(json.loads(line))) for line in lines if line.strip()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    wrong = 0
    for path in parser.parse_args().files:
        try:
            marks = score(path)
        except (OSError, ValueError, KeyError, TypeError) as error:
            parser.error(f"{path} is not a file of labelled messages ({error!r}); --help gives the formats")
        if not marks:
            parser.error(f"{path} holds no messages")
        for each in marks:
            if each.verdict not in ("read", "held back"):
                print(f"  {each.verdict:8}{each.case.text!r} -> {each.got}")
        counts = Counter(each.verdict for each in marks)
        bookable = sum(each.case.kind in ("propose", "act") for each in marks)
        print(
            f"{path.name}: {len(marks)} messages; read {counts['read']} of {bookable} bookable"
            f" ({counts['read'] / max(bookable, 1):.1%}); checked first {counts['checked']};"
            f" silently wrong {counts['wrong']};"
            f" no question where one was due {counts['unasked']};"
            f" median {statistics.median(each.seconds for each in marks) * 1000:.1f} ms"
        )
        wrong += counts["wrong"]
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
