"""The synthetic facility's lab file and ledger. It is made around today, and kept for the day's other runs.

Each instrument is booked once a day, for the last 319 days and the next 14. What is to come was booked by card, and
the past was imported. One instrument in ten asks for a check-in, and half of them have a manager.
"""

import shutil
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from itertools import islice

import tomlkit

from benchmarks import history
from benchmarks.hub_history import fill_hub
from bot.service.clock import wall_clock
from config.lab_file import read_lab
from ledger.booking.requests.events import Entered
from ledger.booking.requests.proposals import put_to_approver
from ledger.booking.requests.state import Revision
from ledger.booking.waitlist.state import Wait, WaitlistJoined
from ledger.core.callers import OPERATOR, Level
from ledger.core.events import digest
from ledger.core.store import Ledger
from ledger.core.values import Slot
from ledger.mail.inbox import inbox
from ledger.operating.binding import BeginWithoutChat
from ledger.operating.lab_file import ConfigureLab
from ledger.people.approvers.state import Named
from ledger.people.groups import payer_for
from ledger.people.roster.state import roster
from ledger.people.roster.tools import UpdateRoster, new_person
from ledger.people.training import TrainingRecorded
from tests.support.ledgers import PI, Story

AHEAD = 14  # Days.
_AT_ONCE = 2000
_KINDS = (
    "Confocal",
    "Sorter",
    "Furnace",
    "Cryostat",
    "Cycler",
    "Reader",
    "Sputterer",
    "Etcher",
    "Spectrometer",
    "Hood",
)


@dataclass(frozen=True)
class Facility:
    members: int
    today = datetime.combine(datetime.now(UTC), time(), UTC)

    @property
    def instruments(self):
        return [f"INS-{number:03}" for number in range(1, self.members * 3 // 10 + 1)]

    @property
    def names(self):
        return [f"user{number:04}" for number in range(self.members)]

    @property
    def team(self):
        return f"facility-{self.members}"

    def bookings(self):
        """Instrument, holder and slot, the latest first."""
        instruments, names = self.instruments, self.names
        for number in range(100 * self.members):
            days_back, place = divmod(number, len(instruments))
            start = self.today + timedelta(days=AHEAD - days_back, hours=8, minutes=15 * (place % 30))
            yield (
                instruments[place],
                names[(number * 7 + days_back) % len(names)],
                Slot(start, start + timedelta(hours=2)),
            )

    def lab_file(self):
        def instrument(number, name):
            pool = {"pool": f"Pool {number // 2}"} if number % 10 in (4, 5) else {}
            rules = {"check_in_minutes": 30} if number % 10 == 9 else {"training_required": number % 10 == 8}
            return {
                "id": name,
                "name": f"{_KINDS[number % 10]} {number // 10 + 1}",
                "cleaning_minutes": 15,
                "rate": 20,
                **pool,
                **rules,
            }

        def group(number):
            lead, *members = self.names[20 * number : 20 * number + 20]
            return {
                "name": f"Group {number}",
                "lead": lead,
                "members": members,
                "accounts": [f"A-{number}", f"B-{number}"],
            }

        lab = {"name": "Synthetic facility", "timezone": "UTC", "team": self.team, "channel": "bookings", "pi": PI}
        lab |= {"currency": "EUR", "instruments": [instrument(*each) for each in enumerate(self.instruments)]}
        lab |= {"groups": [group(number) for number in range(self.members // 20)]}
        lab |= {"quotas": [{"per": "person", "hours_a_week": 100}, {"per": "group", "hours_a_week": 1000}]}
        return tomlkit.dumps(lab)

    def kept(self):
        """The folder that holds its ledger and its lab file."""
        folder = history.kept_ledgers() / f"{self.team}-{self.today.date()}"
        if not folder.exists():
            for old in folder.parent.glob(f"{self.team}-*"):
                shutil.rmtree(old)
            (draft := folder.with_suffix(".draft")).mkdir(parents=True)
            (draft / "lab.toml").write_text(self.lab_file(), encoding="utf-8")
            with open_at(f"sqlite:///{draft / 'labquorum.db'}", create=True) as story:
                story.operator(ConfigureLab(lab=read_lab(draft / "lab.toml")))
                story.operator(BeginWithoutChat())
                self._fill(story)
                fill_hub(story, 3 * self.members)
            draft.rename(folder)
        return folder

    def _fill(self, story):
        story.operator(UpdateRoster(present=story.write(lambda tx: tuple(new_person(tx, it) for it in self.names))))
        holders = {each.holder.name.raw: each.holder for each in story.read(lambda tx: roster(tx.db)).values()}
        instruments, names = self.instruments, self.names

        def revision(tx, instrument, name, slot):
            who = {"holder": holders[name], "payer": payer_for(tx, holders[name])}
            return Revision(request=tx.next_name("R"), revision=1, instrument=instrument, slots=(slot,), **who)

        def manage(tx, number):
            manager = holders[names[-1 - number // 10]]
            tx.record(Named(instrument=instruments[-1 - number], user=manager.user, username=manager.name.raw))

        def train(tx, number):
            name, instrument = names[number // 2], instruments[number * 7 % len(instruments)]
            until = self.today.date() + timedelta(days=30 + number % 300)
            tx.record(TrainingRecorded(user=holders[name].user, username=name, instrument=instrument, until=until))

        def book(tx, booking):
            new = revision(tx, *booking)
            if new.span.start > self.today:
                history.book_by_card(tx, new)
            else:
                tx.record(Entered(content=new, hash=digest(new.content), basis="import"))

        def ask(tx, number):
            start = self.today + timedelta(days=2 + number // len(instruments), hours=20)
            wanted = Slot(start, start + timedelta(hours=1))
            put_to_approver(tx, revision(tx, instruments[number % len(instruments)], names[number], wanted))

        def wait(tx, numbered):
            """Half of them are for an hour in a window, of which the booking leaves too little."""
            number, (instrument, holder, slot) = numbered
            user = holders[names[(names.index(holder) + 1) % len(names)]].user
            wanted = {"slot": slot.padded(timedelta(minutes=30)), "minutes": 60} if number % 2 else {"slot": slot}
            tx.record(WaitlistJoined(wait=Wait(id=tx.next_name("W"), user=user, instrument=instrument, **wanted)))

        def handle(tx, hundred):
            same = {"channel": "old", "root": "", "text": "", "outcome": "info", "counted": True}
            same |= dict.fromkeys(("is_edit", "edited", "automated"), False)
            at = self.today - timedelta(days=80) * (1 - hundred / (5 * self.members))
            same |= {"written_at": round(at.timestamp() * 1000), "received_at": at}
            numbers = range(100 * hundred, 100 * hundred + 100)
            rows = ({"post": digest(str(it))[:26], "user_id": holders[names[it % len(names)]].user} for it in numbers)
            tx.db.execute_each(inbox.insert(), (each | same for each in rows))

        for step, items in (
            (manage, range(len(instruments) // 2)),
            (train, range(2 * self.members)),
            (book, reversed(list(self.bookings()))),
            (ask, range(self.members * 8 // 10)),
            (wait, enumerate(islice(self.bookings(), 2 * self.members))),
            (handle, range(5 * self.members)),
        ):
            print(f"Making the facility of {self.members}: {step.__name__}", file=sys.stderr)
            left = iter(items)
            while some := list(islice(left, _AT_ONCE)):
                with story.ledger.write() as tx:
                    for each in some:
                        tx.act_as(OPERATOR, Level.GRANTED, "benchmark")
                        step(tx, each)


@contextmanager
def open_at(url, *, create=False):
    with Ledger.open(url, wall_clock, create=create) as ledger:
        yield Story(ledger, url)
