"""A synthetic lab's week in which every kind of event happens."""

from contextlib import closing, contextmanager
from datetime import date
from decimal import Decimal

from ledger.booking.imports import Arrival
from ledger.cards.terms import Option
from ledger.core import notes
from ledger.core.callers import OPERATOR, Level
from ledger.core.lab import Closure
from ledger.core.store import Ledger
from ledger.core.values import Holder
from ledger.features import EVENTS
from ledger.hub.tools.repositories import NameRepository
from ledger.operating.binding import BeginWithoutChat, ConnectChat, SetPi
from ledger.operating.lab_file import ConfigureLab
from ledger.operating.restore.tools import RecordRestore, ResumeAfterRestore
from ledger.people.roster.state import Link, MemberRenamed, RosterConfirmed, on_roster
from ledger.people.roster.tools import AddPerson, UpdateRoster
from ledger.people.sessions.state import begin_session
from tests.ledger.hub.hubs import ACTIONS, PROOF, Hub
from tests.support.basics import Clock
from tests.support.ledgers import BINDING, LAB, PI, at, between, span
from tests.support.talk import Talk


@contextmanager
def lived_through(url):
    """A new lab at the end of its week."""
    with Ledger.open(url, Clock(at("Mon 08:00")), create=True) as ledger:
        talk = Talk(ledger, url)
        with closing(talk.service):
            for chapter in (
                _beginning,
                _requests,
                _authority,
                _troubles,
                _calendars,
                _time_passing,
                _hub,
                _facility,
                _operating,
            ):
                chapter(talk)
            unused = {kind.kind for kind in EVENTS} - {each["type"] for each in talk.events()}
            assert not unused, f"story.py must also bring about {unused}"
            yield talk


def _member(talk, name, tool, **arguments):
    return talk.member(name, ACTIONS[tool](**arguments))


def _desk(talk, tool, *, by_card=False, **arguments):
    talk.desk(ACTIONS[tool](**arguments))
    if by_card:
        talk.decide()


def _beginning(talk):
    """It has no chat at first. The PI is on the roster already, so as to have the id that the other chapters use."""
    talk.operator(ConfigureLab(lab=LAB))
    talk.operator(UpdateRoster(present=(Holder(user=BINDING.pi, name=PI),)))
    talk.operator(BeginWithoutChat())
    talk.operator(AddPerson(username="lin"))
    users = {name: talk.read(lambda tx, name=name: on_roster(tx.db, name)).holder.user for name in (PI, "lin")}
    links = tuple(Link(user=user, account=f"id-{name}", username=name) for name, user in users.items())
    talk.operator(ConnectChat(binding=BINDING, links=links))


def _requests(talk):
    talk.pending("ana", "furnace", "Tue 09:30-10:30")
    booked = talk.book("sam", "furnace", "Tue 09:00-12:00", purpose="退火, 2 crucibles")
    talk.move("sam", booked, "Tue 09:00-11:00")
    _member(talk, "ben", "cancel_my_proposal", request=talk.pending("ben", "furnace", "Wed 09:00-10:00"))
    _desk(talk, "decline_request", request=talk.pending("ben", "furnace", "Wed 11:00-12:00"), reason="no gas")
    _member(talk, "mei", "release_booking", request=talk.book("mei", "confocal", "Wed 09:00-10:00"))
    _member(talk, "mei", "undo")
    declined = talk.pending("ben", "furnace", "Wed 13:00-14:00")
    talk.decide(Option.DECLINE)
    _desk(talk, "give_reason", request=declined, reason="the tube is cracked")
    _desk(talk, "cancel_booking", by_card=True, request=talk.book("mei", "confocal", "Wed 11:00-12:00"), reason="audit")
    days = [date(2027, 2, 1), date(2027, 2, 8)]
    _member(talk, "ana", "propose_series", instrument="furnace", **between("2027-02-01 09:00-11:00"), days=days)
    talk.decide()
    first_session = {"username": "ben", "instrument": "sem", "waive": ["training"], "reason": "first session"}
    _desk(talk, "book_for", by_card=True, **first_session, **between("Thu 09:00-10:00"))


def _authority(talk):
    talk.train("sam", until=date(2028, 1, 1))
    talk.train("ana")
    _desk(talk, "revoke_training", username="ana", instrument="sem")
    for instrument in ("sem", "confocal"):
        _desk(talk, "request_grant", by_card=True, instruments=[instrument], until=date(2027, 12, 31), max_minutes=180)
    talk.ask("sam", "sem", "Mon 08:30-09:00")
    _desk(talk, "revoke_grant", grant="G2")
    _desk(talk, "name_manager", by_card=True, username="ana", instrument="sem")
    _desk(talk, "name_deputy", by_card=True, username="ben", until=date(2027, 1, 4))


def _troubles(talk):
    for description in ("door sticks", "hums"):
        _member(talk, "mei", "report_fault", instrument="furnace", description=description)
    _desk(talk, "close_fault", fault="F1")
    _desk(talk, "remove_approver")
    talk.book("mei", "furnace", "Fri 09:00-10:00")
    talk.pending("ben", "furnace", "Fri 11:00-12:00")
    _desk(talk, "request_outage", by_card=True, instrument="furnace", **between("Fri 08:00-18:00"), reason="service")
    _desk(talk, "change_outage", outage="X1", end=at("Fri 14:00"))
    _member(talk, "ana", "join_waitlist", instrument="furnace", **between("Fri 12:00-13:00"))
    _member(talk, "ben", "join_waitlist", instrument="furnace", **between("Tue 09:00-10:00"))
    _member(talk, "ben", "leave_waitlist")
    _desk(talk, "end_outage", outage="X1")


def _calendars(talk):
    talk.write(lambda tx: notes.leave(tx, notes.PUBLIC_URL, "https://lab.example.org"))
    for name in ("sam", "ana"):
        _member(talk, name, "give_feed")
    _member(talk, "ana", "revoke_feeds")
    arrival = Arrival(source="uid-1", instrument="confocal", slot=span("Sat 09:00-10:00"), title="Sam imaging")
    for member in (None, Holder(user="id-sam", name="sam")):
        talk.operator(ACTIONS["import_bookings"](arrivals=[arrival.model_copy(update={"member": member})]))


def _time_passing(talk):
    _member(talk, "mei", "stop_reminders")
    talk.pending("ben", "confocal", "Mon 16:00-17:00")
    for time in ("Mon 08:01", "Mon 14:30", "Tue 08:05"):
        talk.tick(time)


def _hub(talk):
    hub = Hub(talk)
    hub.revoke("gemini")
    hub.open()
    hub.person("mei", "set_criteria", topic="T1", criteria=["Survives a restart"])
    hub.ok("codex", "raise_objection", topic="T1", why="It locks on NFS")
    hub.ok("codex", "withdraw_objection", objection="O1")
    hub.ok("codex", "mark_irreversible", topic="T1")
    hub.desk("set_period", topic="T1", minutes=600)
    hub.add("aider")
    hub.tick()
    hub.approve("codex", "aider")
    hub.ok("claude", "request_decision", topic="T1")
    talk.decide(Option.DECLINE)
    hub.desk("decide_topic", topic="T1")
    talk.decide()
    hub.ok("codex", "dispute_result", result=hub.reports("claude", "succeeded"), why="The old table is still there")
    hub.ok("codex", "verify_result", result=hub.reports("claude", "succeeded"), evidence=PROOF)
    mend = hub.reports("claude", "succeeded", topic=None, reply_to=hub.reports("claude", "failed", topic=None))
    hub.ok("codex", "verify_result", result=mend, evidence=PROOF)
    hub.ok("codex", "dispute_result", result=mend, why="It is lost again")
    hub.desk("close_objection", objection=hub.asks_for_changes("codex", hub.open()))
    hub.ok("codex", "claim_request", request=hub.person("sam", "ask_agent", agent="all", text="Time it").message.id)
    hub.desk("pause", agent="codex")
    hub.desk("pause", agent="codex", paused=False)
    talk.operator(NameRepository(project="cells", path="/srv/cells"))
    hub.desk("name_reviewers", topic=hub.open(), agents=["codex"])
    talk.decide()
    hub.away("aider")
    entry = hub.ok("claude", "add_memory", text="缓存用 SQLite", source="T1").entry.id
    hub.ok("claude", "edit_memory", entry=entry, text="The cache is SQLite", source="T1")
    hub.ok("codex", "review_memory", entry=entry, version=2, evidence=PROOF)
    hub.ok("codex", "flag_memory", entry=entry, why="It is Redis now")
    hub.desk("retire_at_desk", entry=entry)


def _facility(talk):
    talk.it_is("2027-01-11 08:00")
    talk.configure_instrument("confocal", check_in_minutes=10, rate=Decimal(40))
    ana, sam = (
        talk.book(name, "confocal", f"2027-01-11 {at}") for name, at in (("ana", "09:00-10:00"), ("sam", "11:00-12:00"))
    )
    _member(talk, "ana", "swap_bookings", request=ana, other=sam)
    _member(talk, "sam", "accept_exchange", request=ana, in_return=sam)
    talk.decide()
    steps = [{"instrument": each, **between("2027-01-12 14:00-15:00")} for each in ("confocal", "furnace")]
    _member(talk, "ben", "propose_experiment", steps=steps)
    talk.decide(Option.DECLINE)
    _desk(talk, "write_to_booked", instrument="confocal", **between("2027-01-11 08:00-18:00"), text="New login")
    _member(talk, "sam", "start_reminders", before_end=10)
    _member(talk, "ben", "request_training", instrument="sem")
    talk.train("ben", until=date(2027, 1, 20))
    talk.tick("2027-01-11 09:00")
    _member(talk, "sam", "check_in")
    _member(talk, "sam", "tell_neighbour", word="over")
    for time in ("09:55", "11:00", "11:15"):
        talk.tick(f"2027-01-11 {time}")
    for option in (Option.DECLINE, Option.APPROVE):
        _member(talk, "ana", "report_use", instrument="furnace", **between("2027-01-11 08:00-08:30"))
        talk.decide(option)
    before = talk.read(lambda tx: tx.lab)
    _desk(talk, "set_limit", by_card=True, instrument="furnace", limit="rate", value=12)
    talk.operator(ACTIONS["note_edits_written"](lab=talk.read(lambda tx: tx.lab)))
    talk.operator(ConfigureLab(lab=before))
    talk.enrol("lin")
    _desk(talk, "offboard", by_card=True, username="lin")


def _signs_in(tx):
    """The last two belong to a lab without a chat, which this one is not."""
    mei = Holder(user="id-mei", name="mei")
    tx.act_as(OPERATOR, Level.OWN, "tool:use_pass")
    begin_session(tx, mei, "code", "Firefox on Linux", "127.0.0.1")
    tx.record(MemberRenamed(members=(mei,)))
    tx.record(RosterConfirmed(restores=0))


def _operating(talk):
    talk.operator(SetPi(user=f"id-{PI}", username="prof-rao"))
    mei = (Holder(user="id-mei", name="mei"),)
    for change in ({"present": mei}, {"gone": mei}, {"present": mei}):
        talk.operator(UpdateRoster(**change))
    talk.configure(closures=(Closure(first=date(2027, 2, 8), last=date(2027, 2, 8)),))
    talk.write(_signs_in)
    talk.operator(RecordRestore(backup_at=talk.clock(), restored_at=1))
    talk.operator(ResumeAfterRestore(now=2, highest={}))
    talk.decide()
    talk.pending("ben", "furnace", "2027-03-01 09:00-10:00")  # Left for a later version to approve.
