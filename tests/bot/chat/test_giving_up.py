"""Whatever is said, no booking goes that the conversation has neither named nor read back."""

import random
import re

import pytest

from ledger.booking import calendar

PIECES = """
cancel | cancel it | drop | give up | never mind | undo | done | finished | shorten | move | extend | book | can I get
it | that | my booking | all | everything | the rest | yes | no | ok | 1 | 2 | the first | sorry | actually | not
don't | maybe | monday | tuesday | next week | 2-4 | until 3 | by 30 min | an hour | is it free | what do I have | help
thanks | , | ? | hplc | confocal | qpcr | facs | R3 | R4 | R5 | my samples died | I'm sick
取消 | 算了 | 用完了 | 好 | 都 | 不要了 | 缩短 | 液相
"""
WORDS = [each.strip() for each in re.split("[|\n]", PIECES) if each.strip()]
# What names each of Sam's bookings. R2 is under way, so "done" does too.
NAMES = {"R2": "qpcr|done|finished|用完了", "R3": "R3|confocal|2-4|until 3", "R4": "R4|hplc|液相|tuesday|next week"}


def held(bio):
    with bio.trial.ledger.read() as tx:
        return {each.request: each.slot for each in calendar.booked_by(tx.db, "id-sam", tx.now)}


@pytest.mark.parametrize("seed", range(4))
def test_no_booking_goes_unnamed_and_nothing_raises(bio, seed):
    dice, lost = random.Random(seed), 0
    for _ in range(150):
        bio.trial.start_again()
        said, asked = [], ""
        for _ in range(dice.randint(1, 5)):
            before, text = held(bio), " ".join(dice.choices(WORDS, k=dice.choice((1, 1, 2, 3, 4))))
            said.append(text)
            bio.say(text)
            assert "went wrong" not in bio.last.text, said
            now = held(bio)
            for request in (each for each in NAMES if each in before and now.get(each) != before[each]):
                if request not in now or now[request].length < before[request].length:
                    lost += 1
                    assert request in asked or re.search(NAMES[request], " ".join(said)), (request, said)
            asked = bio.last.text
    assert lost, "no conversation gave anything up, so this shows nothing"


def test_dates_that_were_used_are_not_said_to_be_released(bio):
    bio.trial.start_again()
    bio.it_is("2026-11-25T10:00")
    assert bio.say("ana: cancel R9") == "cancel R9"
    released, used = bio.last.text.splitlines()[:2]
    assert ("1 Dec" in released, "Nov" in released, "24 Nov" in used) == (True, False, True)
