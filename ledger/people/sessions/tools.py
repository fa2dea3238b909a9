"""Signing in by a code where there is a chat and by a link where there is none, and signing out."""

from dataclasses import field
from datetime import timedelta

from pydantic import Field

from ledger.core.callers import Caller, Level, Role
from ledger.core.events import Event
from ledger.core.feature import Feature
from ledger.core.refusals import NotPermitted, Refusal, UnknownMember, unless_refused
from ledger.core.restores import Restored
from ledger.core.tools import Action, Recorded, Result, Username, tool
from ledger.core.transaction import Transaction
from ledger.core.values import DAWN, UserId, UserText, holder_of
from ledger.people.approvers.authority import is_approver, is_pi
from ledger.people.projects import all_projects
from ledger.people.roster.state import AccountsLinked, MembersJoined, MembersLeft, has_left, on_roster, roster_waits
from ledger.people.roster.tools import NameTaken, RosterFollowsChat, new_person
from ledger.people.sessions import passes
from ledger.people.sessions.passes import Pass
from ledger.people.sessions.state import SignedIn, SignedOut, begin_session, end_sessions, live_sessions


class SignIn(Action):
    """Say which browser shows this code; and once that is confirmed, sign it in as the sender."""

    code: str = Field(max_length=40)
    confirmed: bool = False


class GiveLink(Action):
    """Make a link that signs a member in, once. In the console it can only be one's own."""

    username: Username


class Invite(GiveLink):
    """Make a link that puts a new person on the roster, and signs them in."""


class WithdrawInvitation(GiveLink):
    """Make an invitation stop working."""


class UsePass(Action):
    """Exchange a link, an invitation or a confirmed code for a session."""

    secret: str = Field(repr=False)
    browser: str
    address: str


class SignOut(Action):
    """End all of the sender's sessions in the console."""


class SignOutMember(Action):
    """End all of that person's sessions in the console."""

    user: UserId


class EndSession(Action):
    """End one of one's own sessions. The PI may end anyone's."""

    session: int = Field(ge=1, le=10**15)


class WouldSignIn(Result):
    action: SignIn
    browser: str
    address: str


class CodeConfirmed(Result):
    browser: str


class Secret(Result):
    """Of a link or a session. It is shown once, and never in a chat."""

    secret: str = field(repr=False)


class SessionsEnded(Result):
    count: int


class BadCode(Refusal):
    code = "bad_code"


class CodeInPublic(Refusal):
    code = "wrong_channel"


class TooManyGuesses(Refusal):
    code = "too_many_guesses"
    wait: timedelta = passes.GUESSES_COUNT_FOR


class RosterWaits(Refusal):
    code = "roster_waits"


def _has_a_desk(tx: Transaction, user: UserId | None) -> bool:
    return is_approver(tx, user) or any(each.owner.user == user for each in all_projects(tx))


@tool(Level.OWN, Role.PROPOSER, Role.DESK, read_back=True, admits=_has_a_desk)
def sign_in(tx: Transaction, caller: Caller, action: SignIn) -> Result:
    found = unless_refused(_showing(tx, caller, action.code))
    if not (action.confirmed and found.sent_by):
        passes.amend(tx, found, sent_by=caller.user)
        return WouldSignIn(SignIn(code=action.code, confirmed=True), found.browser or "", found.address or "")
    passes.amend(tx, found, user_id=caller.user, username=caller.username)
    return CodeConfirmed(found.browser or "")


def _showing(tx: Transaction, caller: Caller, code: str) -> Pass | Refusal:
    if caller.unconfirmed:
        return NotPermitted()
    if passes.wrong_guesses(tx, caller.member) >= passes.MOST_GUESSES:
        return TooManyGuesses()
    found = passes.with_code(tx, code)
    if found is None or found.user or found.sent_by not in (None, caller.user):
        passes.note_wrong_guess(tx, caller.member)
        return BadCode() if caller.direct else CodeInPublic()
    if not caller.direct:  # Whoever read it could sign that browser in as themselves.
        passes.spend(tx, found)
        return CodeInPublic()
    return found


@tool(Level.OWN, Role.OPERATOR, Role.CONSOLE)
def give_link(tx: Transaction, caller: Caller, action: GiveLink) -> Result:
    if tx.setup.has_chat:
        return RosterFollowsChat()
    known = on_roster(tx.db, action.username)
    if known is None or known.former:
        return UnknownMember(UserText(action.username))
    user = known.holder.user
    if caller.role is not Role.OPERATOR and user != caller.user:
        return NotPermitted()
    if roster_waits(tx.db) and not is_pi(tx, user):
        return RosterWaits()
    return Secret(passes.give(tx, "link", user_id=user, username=action.username))


@tool(Level.GRANTED, Role.CONSOLE, admits=is_pi)
def invite(tx: Transaction, caller: Caller, action: Invite) -> Result:
    if tx.setup.has_chat:
        return RosterFollowsChat()
    if on_roster(tx.db, action.username):
        return NameTaken(action.username)
    withdraw_invitation.run(tx, caller, WithdrawInvitation(username=action.username))
    return Secret(passes.give(tx, "invitation", user_id=caller.user, username=action.username))


@tool(Level.GRANTED, Role.CONSOLE, admits=is_pi)
def withdraw_invitation(tx: Transaction, caller: Caller, action: WithdrawInvitation) -> Result:
    tx.db.delete(passes.passes, how="invitation", username=action.username)
    return Recorded(changed=True)


def usable(tx: Transaction, secret: str) -> Pass | None:
    """An invitation admits only a new person, so that nobody can become another by it."""
    found = passes.with_secret(tx, secret)
    if found is None or found.user is None or has_left(tx, found.user):
        return None
    is_void = found.how == "invitation" and (on_roster(tx.db, found.username or "") or not is_pi(tx, found.user))
    return None if is_void else found


@tool(Level.OWN, Role.CONSOLE)
def use_pass(tx: Transaction, caller: Caller, action: UsePass) -> Result:
    if (found := usable(tx, action.secret)) is None:
        return NotPermitted()
    passes.spend(tx, found)
    name, is_new = found.username or "", found.how == "invitation"
    person = new_person(tx, name) if is_new else holder_of(found.user, name)
    tx.act_as(Caller(Role.CONSOLE, person.user, name, proof=found.how), Level.OWN, "tool:use_pass")
    if is_new:
        tx.record(MembersJoined(members=(person,)))
    return Secret(begin_session(tx, person, found.how, action.browser, action.address))


@tool(Level.OWN, Role.PROPOSER, Role.DESK, read_back=True, admits=_has_a_desk)
def sign_out(tx: Transaction, caller: Caller, action: SignOut) -> Result:
    return _sign_out(tx, caller.member)


@tool(Level.GRANTED, Role.OPERATOR)
def sign_out_member(tx: Transaction, caller: Caller, action: SignOutMember) -> Result:
    return _sign_out(tx, action.user)


def _sign_out(tx: Transaction, user: UserId, only: int | None = None) -> SessionsEnded:
    """Their links and confirmed codes end too, or whoever is put out could come back by one."""
    for how in ("link", "code"):
        tx.db.delete(passes.passes, how=how, user_id=user)
    theirs = [each for each in live_sessions(tx) if each.user == user and only in (None, each.number)]
    return SessionsEnded(end_sessions(tx, theirs))


@tool(Level.OWN, Role.CONSOLE)
def end_session(tx: Transaction, caller: Caller, action: EndSession) -> Result:
    found = next((each for each in live_sessions(tx) if each.number == action.session), None)
    may_end = found and (found.user == caller.user or is_pi(tx, caller.user))
    return _sign_out(tx, found.user, found.number) if found and may_end else SessionsEnded(0)


def _shut_out(tx: Transaction, event: Event) -> None:
    """Those who have left; or everyone, where the ledger cannot know who has."""
    gone = {each.user for each in event.members} if isinstance(event, MembersLeft) else None
    end_sessions(tx, [each for each in live_sessions(tx, since=DAWN) if gone is None or each.user in gone])
    for match in [{}] if gone is None else [{"user_id": user} for user in gone]:
        tx.db.delete(passes.passes, **match)


FEATURE = Feature(
    tools=(sign_in, sign_out, sign_out_member, end_session, give_link, invite, withdraw_invitation, use_pass),
    events=(SignedIn, SignedOut),
    follows=dict.fromkeys((Restored, AccountsLinked, MembersLeft), _shut_out),
)
