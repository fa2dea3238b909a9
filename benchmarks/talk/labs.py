"""The labs of README.md, each built by talking to it."""

from datetime import datetime

from bot.chat.wording.bots import Bot
from bot.trial.lab import TrialLab
from ledger.core.lab import WEEKDAYS, Lab

_ALWAYS = dict.fromkeys(WEEKDAYS, ((0, 24 * 60),))
BIO = Lab(
    name="Synthetic biology lab",
    timezone="America/New_York",
    team="lab",
    channel="bookings",
    pi="rao",
    hours=dict.fromkeys(WEEKDAYS[:6], ((8 * 60, 20 * 60),)),
    instruments=(
        {
            "id": "INS-01",
            "name": "Confocal microscope",
            "aliases": ("confocal", "共聚焦"),
            "cleaning_minutes": 15,
            "max_minutes": 240,
        },
        {"id": "INS-02", "name": "HPLC", "aliases": ("液相",)},
        {"id": "INS-03", "name": "Flow cytometer", "aliases": ("facs", "flow", "流式"), "training_required": True},
        {"id": "INS-04", "name": "qPCR"},
    ),
)
MATERIALS = Lab(
    name="Synthetic materials lab",
    timezone="Europe/Berlin",
    team="lab",
    channel="bookings",
    pi="olga",
    hours=dict.fromkeys(WEEKDAYS, ((7 * 60, 22 * 60),)),
    instruments=(
        {"id": "XRD1", "name": "Bruker D8 Advance", "aliases": ("xrd", "diffractometer")},
        {"id": "XRD2", "name": "Rigaku SmartLab", "aliases": ("xrd",)},
        {"id": "TEM", "name": "Thermo Talos F200X", "aliases": ("透射电镜",)},
        {"id": "AFM", "name": "Park NX10 AFM", "aliases": ("原子力",)},
        {"id": "FURN", "name": "Carbolite tube furnace", "aliases": ("管式炉",), "hours": _ALWAYS},
        {"id": "NMR", "name": "Bruker Avance 400 NMR", "aliases": ("核磁",)},
        {"id": "ICP", "name": "Agilent 7900 ICP-MS"},
        {"id": "GB1", "name": "Glovebox A", "aliases": ("手套箱",)},
        {"id": "GB2", "name": "Glovebox B", "aliases": ("手套箱",)},
    ),
)
FACILITY = Lab(
    name="Synthetic shared facility",
    timezone="Europe/London",
    team="lab",
    channel="bookings",
    pi="nora",
    currency="GBP",
    hours=dict.fromkeys(WEEKDAYS, ((7 * 60, 22 * 60),)),
    instruments=(
        {"id": "LSM", "name": "Zeiss LSM 900", "aliases": ("confocal",), "max_minutes": 240, "rate": 40},
        {"id": "STEL", "name": "Leica Stellaris 5", "aliases": ("confocal",), "training_required": True, "rate": 35},
        {"id": "PCR1", "name": "CFX Opus A", "pool": "qPCR"},
        {"id": "PCR2", "name": "CFX Opus B", "pool": "qPCR"},
        {"id": "SORT", "name": "Sony MA900 cell sorter", "cancel_notice_hours": 24, "rate": 60},
        {"id": "SEM", "name": "Hitachi SU5000 SEM", "check_in_minutes": 30, "location": "Room 12", "rate": 50},
        {"id": "HOOD", "name": "Tissue culture hood"},
        {"id": "CRYO", "name": "Cryostat"},
        {"id": "PLATE", "name": "Plate reader"},
        {"id": "ULTRA", "name": "Ultracentrifuge", "hours": _ALWAYS},
    ),
    groups=(
        {"name": "Okada lab", "lead": "ken", "members": ("lucy", "omar"), "accounts": ("44107", "BBSRC-22")},
        {"name": "Li lab", "lead": "lina", "members": ("dana", "felix", "hao"), "accounts": ("L-200", "ERC-7")},
    ),
    quotas=({"instruments": ("LSM",), "per": "person", "hours_a_week": 10},),
)
_PASTS = {
    "facility": (
        FACILITY,
        "2027-01-11T07:00",
        "2027-01-13T10:05",
        ("ivan", "ken", "lucy", "omar", "lina", "dana", "felix", "hao"),
        """
        nora>desk: train @felix @lucy STEL
        lucy: book LSM 2027-01-11 09:00-12:00
        omar: book SEM 2027-01-13 10:00-12:00
        dana: book SEM 2027-01-13 12:00-14:00
        lucy: book LSM 2027-01-14 09:00-11:00
        felix: book LSM 2027-01-14 14:00-16:00
        hao: book PCR1 2027-01-15 10:00-12:00
        felix: book SORT 2027-01-15 09:00-11:00
        omar: book CRYO 2027-01-18 13:00-15:00
        dana: book HOOD every Tuesday 09:00-10:00 from 2027-01-19 for 4 weeks
        felix: book STEL 2027-01-13 08:00-09:30
        hao: book PLATE 2027-01-13 08:00-10:00
        lucy: book PLATE 2027-01-13 10:00-11:00
        nora>desk: manager @ivan LSM, STEL, SORT, SEM
        nora>desk: grant @ken CRYO until 2027-06-30
        nora>desk: outage SORT 2027-01-22 08:00-12:00: service
        lina: fault ULTRA: the lid sticks
        """,
    ),
    "bio": (
        BIO,
        "2026-11-02T09:00",
        "2026-11-06T10:00",
        ("sam", "ana", "ben", "mei"),
        """
        rao>desk: train @sam INS-03
        rao>desk: train @mei INS-03
        sam: book INS-03 2026-11-04 14:00-16:00
        sam: book INS-04 2026-11-06 09:00-11:00
        sam: book INS-01 2026-11-07 14:00-16:00
        sam: book INS-02 2026-11-10 09:00-11:00
        ana: book INS-01 2026-11-09 10:00-12:00
        ana: book INS-02 2026-11-06 09:00-12:00
        ben: book INS-02 2026-11-12 13:00-15:00
        mei: book INS-01 2026-11-11 09:00-11:00
        ana: book INS-04 every Tuesday 14:00-15:00 from 2026-11-10 for 4 weeks
        rao>desk: grant @mei INS-04 until 2026-12-31
        rao>desk: outage INS-01 2026-11-20 08:00-12:00: service
        mei: fault INS-03: the nozzle drips
        """,
    ),
    "materials": (
        MATERIALS,
        "2027-03-02T09:00",
        "2027-03-09T14:20",
        ("priya.nair", "marco", "wei.zhang", "tom"),
        """
        marco: book NMR 2027-03-04 10:00-12:00
        marco: book TEM 2027-03-09 13:00-15:00
        priya.nair: book XRD1 2027-03-10 09:00-12:00
        priya.nair: book AFM 2027-03-12 14:00-17:00
        wei.zhang: book GB2 2027-03-10 13:00-15:00
        marco: book ICP 2027-03-11 09:00-11:00
        tom: book NMR 2027-03-15 10:00-11:00
        wei.zhang: book TEM 2027-03-11 15:00-18:00
        tom: book XRD2 Tuesdays and Thursdays 09:00-10:00 from 2027-03-16 until 2027-03-25
        olga>desk: grant @tom GB1 until 2027-06-30
        olga>desk: outage ICP 2027-03-19 08:00-12:00: service
        tom: fault FURN: the door sticks
        """,
    ),
}


def speaker(who):
    name, _, desk = who.partition(">")
    return name, Bot.DESK if desk else Bot.PROPOSER


async def open_lab(name):
    """Saved, so that `start_again` comes back to it."""
    lab, began, now, members, script = _PASTS[name]
    began, now = (datetime.fromisoformat(each).replace(tzinfo=lab.zone) for each in (began, now))
    trial = TrialLab(lab, now, None)
    trial.now = began
    trial.admit(members)
    for member in members:
        await trial.say(member, "mine")
    for who, _, text in (line.strip().partition(": ") for line in script.strip().splitlines()):
        name, bot = speaker(who)
        played = await trial.say(name, text, bot)
        assert played.events, (text, played.answer)
        for card in [each for each in played.posts if each.card and each.props.get("request") not in ("R7", "R8")]:
            assert (await trial.say(lab.pi, f"{card.card} 1", Bot.DESK)).answer.outcome == "booked", text
    await trial.set_clock(now)
    trial.save()
    return trial
