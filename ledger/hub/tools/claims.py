"""Taking a request on, so that two agents do not both do it."""

from ledger.core.callers import Level, Role
from ledger.core.refusals import Refused
from ledger.core.tools import Action, Result
from ledger.hub import refusals
from ledger.hub.room import Room
from ledger.hub.state.messages import MESSAGES, ClaimChanged
from ledger.hub.tools.declaring import MessageId, hub_tool
from ledger.hub.tools.watch import release_claim
from ledger.hub.values import Claim, Note
from ledger.hub.views import MessageView, Told


class ClaimRequest(Action):
    """Take a request on before you start, so that nobody else does."""

    request: MessageId
    release: bool = False


@hub_tool(Level.OWN, Role.HUB)
def claim_request(room: Room, action: ClaimRequest) -> Result:
    request = room.find(MESSAGES, action.request)
    if request.kind != "request":
        return refusals.NotARequest(request.id)
    if room.me not in room.recipients(request):
        return refusals.NotARecipient(request.id)
    if request.claim and request.claim.done:
        return refusals.IsDone(request.id, request.claim.by.name)
    _check_is_free(room, request)
    if not action.release:
        if room.participants.absence(room.me):
            return refusals.ClaimsWhileAway()
        take_on(room, request)
        room.advance(request.id, room.me, "received")
    elif request.claim:
        release_claim(room, request)
    return MessageView.named(room, request.id)


def withdraw_request(room: Room, request: Note) -> Result:
    """Nobody can take it on afterwards, and whoever has it is told."""
    if request.kind != "request" or request.opens_topic:
        return refusals.NothingToClose(request.id)
    if request.claim and request.claim.done:
        return refusals.IsDone(request.id, request.claim.by.name)
    room.tx.record(ClaimChanged(project=room.name, message=request.id, claim=Claim(by=room.me, done=True)))
    return Told.of(room, room.remark_on(request, "request_withdrawn", [each.name for each in room.recipients(request)]))


def take_on(room: Room, request: Note, *, done: bool = False) -> None:
    _check_is_free(room, request)
    if request.claim != (claim := Claim(by=room.me, done=done)):
        room.tx.record(ClaimChanged(project=room.name, message=request.id, claim=claim))


def is_anothers(room: Room, request: Note) -> bool:
    claim = request.claim
    return claim is not None and claim.by != room.me and (claim.done or not room.participants.absence(claim.by))


def _check_is_free(room: Room, request: Note) -> None:
    if request.claim and is_anothers(room, request):
        raise Refused(refusals.IsClaimed(request.id, request.claim.by.name))


TOOLS = (claim_request,)
