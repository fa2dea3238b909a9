"""Reading a part of an approver's calendar finds what going through all of it would."""

from datetime import date
from itertools import product

import pytest

from bot.chat.grammar.intent import Pointer
from bot.chat.grammar.pointing import pointed_at
from bot.chat.grammar.reading import Memory
from bot.chat.grammar.times.when import When
from bot.chat.reader.scenes import scene_for
from ledger.core.callers import Caller, Role
from ledger.people.approvers.tools import NameManager
from tests.support.ledgers import PI
from tests.support.talk import open_talk

MONDAY, TUESDAY, THURSDAY = (date(2027, 1, day) for day in (4, 5, 7))
WHENS = (
    When(),
    When(days=(MONDAY,)),
    When(days=(TUESDAY, THURSDAY)),
    When(days=(date(2027, 1, 12),), weekday_only=True),
    When(stretch=(TUESDAY, THURSDAY)),
    When(stretch=(date.min, date.max)),
)


@pytest.mark.parametrize(("approver", "requests"), [(PI, "R2 R3 R4 R5 R6 R7"), ("mei", "R2 R4 R6 R7")])
def test_a_part_is_what_the_whole_has_of_it(approver, requests):
    with open_talk() as talk:
        talk.book("sam", "furnace", "Mon 09:00-10:00")
        talk.book("sam", "furnace", "Mon 20:00 to Tue 09:00")
        talk.book("ana", "confocal", "Tue 09:00-10:00")
        talk.pending("ana", "furnace", "Thu 09:00-10:00")
        talk.pending("mei", "furnace", "Thu 11:00-12:00")
        talk.enter("Sam", "furnace", "Wed 09:00-10:00")
        talk.enter("visitor", "furnace", "Wed 11:00-12:00")
        talk.by_card(NameManager(username="mei", instrument="furnace"))
        talk.it_is("Tue 08:00")
        with talk.ledger.read() as tx:
            caller = Caller(Role.DESK, f"id-{approver}", approver)
            scene = scene_for(tx, caller, "", tx.now, Memory(), overheard=False)
            whole = list(scene.held)
            assert sorted(each.request for each in whole) == requests.split()
            for when, instruments, people, named in product(
                WHENS,
                [(), ("furnace",), ("confocal", "furnace")],
                [(), ("sam",), ("ana", "sam"), ("visitor",)],
                [(), ("R1", "R2", "R5")],
            ):
                pointer = Pointer(when=when, instruments=instruments, people=people, requests=named)
                assert pointed_at(pointer, scene.held, scene) == pointed_at(pointer, whole, scene), pointer
