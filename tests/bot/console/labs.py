"""A running lab with no Mattermost, new or with three synthetic years behind it."""

from datetime import timedelta
from itertools import product

from bot.operating.commands import operate
from bot.operating.people import sign_in_link
from bot.service import tokens
from ledger.booking.requests.events import Entered
from ledger.booking.requests.state import Revision
from ledger.cards.state import all_open_cards
from ledger.core.callers import OPERATOR, Caller, Level, Role
from ledger.core.events import digest
from ledger.core.refusals import Refusal
from ledger.core.values import Slot
from ledger.features import TOOLS
from ledger.gate import perform
from ledger.people.roster.state import on_roster
from tests.bot.console.filling import fills
from tests.bot.mcp.clients import EVIDENCE, Agent
from tests.support.alone import Alone
from tests.support.browsers import Browser

ACTIONS = {each.name: each.action for each in TOOLS}
FORMER_YEARS = tuple(f"member{number}" for number in range(20))
MONDAY = {"instrument": "INS-01", "start": "2026-11-09T14:00", "end": "2026-11-09T15:00"}
SHARED = """pool = "cycler"
rate = 12.50  # As agreed with the department.
check_in_minutes = 15
cancel_notice_hours = 24
location = "Room 2.14"
notes = "Bring your own plates"
link = "https://example.org/qpcr"

[[instruments]]
id = "INS-05"
name = "qPCR B"
pool = "cycler"
rate = 10

[[groups]]
name = "Optics"
lead = "ana"
members = ["sam"]
accounts = ["OPT-1", "OPT-2"]

[[quotas]]
instruments = ["cycler"]
per = "person"
hours_a_week = 6
"""


class Solo(Alone):
    """`boss` is the PI, and `sam` and `ana` are members. `ana` owns the project `optics`. It is Friday at 10:00."""

    async def begin(self, *, with_years=False):
        await self.lab.start()
        for name in ("sam", "ana"):
            self.operate("add_person", username=name)
        self.add_project("optics", "ana")
        if with_years:
            self._three_years()
        return self

    def shared(self):
        """Before it begins: INS-04 and INS-05 are a pool with rates and a quota, and `ana` leads `sam`'s group."""
        file = self.lab.home / "lab.toml"
        file.write_text(f'currency = "USD"\n{file.read_text(encoding="utf-8")}{SHARED}', encoding="utf-8")
        return self

    def operate(self, tool, **arguments):
        result = operate(self.lab.ledger, ACTIONS[tool](**arguments))
        assert not isinstance(result, Refusal), result
        return result

    def holder(self, name):
        return self.lab.read(lambda tx: on_roster(tx.db, name)).holder

    def add_project(self, name, owner):
        self.operate("add_project", name=name, owner=self.holder(owner).user, owner_name=owner)

    def hub(self, name, project="optics"):
        token = tokens.new_token()
        self.operate("add_agent", name=name, profile="hub", project=project, token_hash=tokens.hash_of(token))
        return Agent(self.lab, name, token)

    def link(self, name):
        return sign_in_link(self.lab.settings(), self.lab.ledger, name)

    async def browser(self, name):
        return await Browser(self.lab.url).by_link(self.link(name))

    def cards(self):
        return self.lab.read(lambda tx: all_open_cards(tx.db))

    async def asks(self, name="sam", **changes):
        """Returns the card."""
        await (await self.browser(name)).does("propose_booking", **MONDAY | changes)
        return self.cards()[-1]

    async def approves(self, path="/approvals", name="boss"):
        """The latest card, which that page must show."""
        return await fills(await self.browser(name), path, f"approve-{self.cards()[-1].handle}")

    async def books(self, name="sam", **changes):
        await self.asks(name, **changes)
        await self.approves()

    def days_booked(self):
        return [f"{each.slot.start:%m-%d}" for each in self.lab.bookings()]

    def to_come(self):
        """Each booking that is not over: whose, of what, and when on the lab's clock."""
        zone = self.lab.read(lambda tx: tx.lab.zone)
        return [
            f"{each.holder.name.raw} {each.instrument} {each.slot.start.astimezone(zone):%a %H:%M}"
            f"-{each.slot.end.astimezone(zone):%H:%M}"
            for each in self.lab.bookings()
            if each.slot.end > self.lab.clock.now
        ]

    def _three_years(self):
        """2,190 bookings, and 60 topics of two agents that have gone since."""
        for name in FORMER_YEARS:
            self.operate("add_person", username=name)
        people = [self.holder(name) for name in FORMER_YEARS]
        for name in ("first", "second"):
            self.hub(name)
        with self.lab.ledger.write() as tx:
            tx.act_as(OPERATOR, Level.GRANTED, "test")
            for number, (days, hour) in enumerate(product(range(1095, 0, -1), (9, 13))):
                start = tx.lab.at(tx.lab.day_of(tx.now) - timedelta(days=days), hour * 60)
                what = {"instrument": f"INS-0{number % 3 + 1}", "slots": (Slot(start, start + timedelta(hours=2)),)}
                new = Revision(request=tx.next_name("R"), revision=1, holder=people[number * 7 % 20], **what)
                tx.record(Entered(content=new, hash=digest(new.content), basis="import"))

            def call(agent, tool, **arguments):
                result = perform(tx, Caller(Role.HUB, agent=agent, project="optics"), ACTIONS[tool](**arguments))
                assert not isinstance(result, Refusal), result
                return result

            for number in range(60):
                said = {"title": f"Which gain for run {number}?", "proposal": f"Gain {number}", "undo": "Set it back"}
                topic = call("first", "open_topic", **said).topic
                about = {"topic": topic.id, "hash": topic.proposal.hash}
                call("second", "review_proposal", **about, verdict="approve", evidence=EVIDENCE, undo_works=True)
                call("first", "resolve_topic", **about, basis="reviewed")
                call("first", "add_memory", text=f"Run {number} drifts in the afternoon", source=topic.id)
        for name in ("first", "second"):
            self.operate("revoke_agent", name=name)
