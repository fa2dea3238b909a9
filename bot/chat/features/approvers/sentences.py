"""Naming and removing an instrument's manager or the deputy."""

from bot.chat.grammar.intent import Ask, Draft, Outcome, Wish, one_instrument
from bot.chat.grammar.orders.asking import listing, order, person_named
from bot.chat.grammar.orders.last_days import last_day, take_last_day
from bot.chat.grammar.orders.phrases import NAME, Sentence
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.times.when import When
from ledger.core.callers import Role
from ledger.people.approvers.tools import ListApprovers, NameDeputy, NameManager, RemoveApprover

_MANAGER = "manager|manages?|managing|in charge of|responsible for|looks after|负责人|管理员|负责|管理"
_DEPUTY = (
    "deputy|deputi[sz]es?(?: for me)?|(?:stands?|standing|fills?|filling) in for me|cover(?:s|ing)? for me"
    "|代理审批人|代理人|代理|[代替]我审批"
)
_REMOVE = (
    "remove|dismiss|revoke|unassign|drop|end(?! of)|cancel|no longer|(?:not|isn't)(?=.*any ?more)|解除|撤销|取消|免去"
    "|撤掉|不再"
)
_FILLER = (
    "make|name|appoint|set|assign|put|let|as|is|will|be|to|now|from now on|my|our|a|new|(?:while )?(?:i'm|i am"
    "|i'll be) away|of|for|'s|any ?more"
    "|(?:出差|休假|不在)(?:期间|时)|审批|任命|指定|设置|设|让|由|请|来|担任|当|做|是|为|我|现在|以后|从现在起"
)


def _read(sentence: Sentence, wish: Wish) -> Wish | Say | None:
    if sentence.find("r[0-9]+|book|reserve|train(?:ed)?|预约|培训"):
        return None
    removing = sentence.take(_REMOVE)
    deputy = sentence.take(_DEPUTY)
    if not deputy:
        sentence.take(_MANAGER)
        wish = wish.but(instruments=sentence.take_instrument())
        if removing and not wish.instruments and (retired := _take_retired(sentence)):
            wish = wish.but(more={"retired": retired})
    elif not removing:
        wish = take_last_day(sentence, wish)
    sentence.skip(_FILLER)
    person = sentence.take_person(f"({NAME})")
    if word := sentence.unread():
        return Say("ask.unread_seat", {"word": word})
    if not (person or removing or sentence.scene.role is Role.DESK):
        return None
    return wish.but(
        person=person, manner="deputy" if deputy else "manager", more={**wish.more, "remove": bool(removing)}
    )


def _take_retired(sentence: Sentence) -> str | None:
    """An instrument that has left the lab file keeps its manager, and only the ledger still knows its id."""
    found = sentence.find(r"(?<=of\s)[a-z][a-z0-9._-]*(?= $)|[a-z]+[._-][0-9]+")
    if found is None or (found[0].isalpha() and any(each.has("near_miss") for each in sentence.within(found))):
        return None
    sentence.strike(*found.span())
    return sentence.typed[found.start() : found.end()]


def _answer(sentence: Sentence, draft: Draft) -> Wish | None:
    if draft.about != "last_day":
        return person_named(sentence, draft)
    wish = take_last_day(sentence, draft.wish, bare=True)
    return None if wish == draft.wish or sentence.unread() else wish


def _act(wish: Wish, scene: Scene) -> Outcome:
    removing = wish.more.get("remove")
    if wish.when != When() or (wish.manner == "deputy" and wish.instruments):  # An answer said more than was asked.
        return Say("ask.seat_again")
    if not (wish.person or removing):
        return Ask(Say("ask.who_approves"), "person")
    if wish.manner == "deputy":
        if removing:
            return RemoveApprover(username=wish.person)
        until = last_day(wish, scene, Say("ask.deputy_until"))
        return until if isinstance(until, Ask) else NameDeputy(username=str(wish.person), until=until)
    if retired := wish.more.get("retired"):
        return RemoveApprover(instrument=str(retired), username=wish.person)
    instrument = one_instrument(wish, scene)
    if isinstance(instrument, Ask):
        return instrument
    if removing:
        return RemoveApprover(instrument=instrument.id, username=wish.person)
    return NameManager(username=str(wish.person), instrument=instrument.id)


_WHO = (
    "approvers?|managers|deputies|who (?:manages|approves|decides|can approve|is in charge)(?: bookings| requests"
    "| what)?"
    "|who(?:'s| is) (?:the |my |our )?(?:manager|deputy)|(?<!代理)审批人|谁(?:负责|管理|来?审批|管)"
    "|(?:负责人|管理员|代理人?)是谁|谁是.{0,30}(?:负责人|管理员|代理人?)"
)

INTENTS = (
    listing("approvers", _WHO, ListApprovers()),
    *order(
        "seat",
        cue=f"{_MANAGER}|{_DEPUTY}",
        read=_read,
        answer=_answer,
        act=_act,
        actions=(NameManager, NameDeputy, RemoveApprover),
    ),
)
