"""A change of mind replaces what it is about, and touches nothing else."""

import pytest

from tests.support.facility import last_reply
from tests.support.talk import open_talk

SERIES = "cryostat every Friday 9-11am for 4 weeks"


@pytest.mark.parametrize(
    ("texts", "said"),
    [
        (
            [SERIES, "this Friday I'll do the cryostat 2-4pm instead, other weeks unchanged", "2", "yes"],
            "**R13** for @dana is now revision 2: Cryostat (CRYO), Fri 15 Jan 14:00–16:00; 09:00–11:00 on Fri 22 Jan",
        ),
        (["cryostat Friday 2-4", "from the 26th on make it 30 min only"], "09:00–09:30 on Tue 26 Jan, Tue 2 Feb"),
        *(
            (["can't make the 26th, drop that one", each, "yes"], "is now 09:00–10:00 on Tue 26 Jan, Tue 2 Feb")
            for each in ("oops no, it's the 19th I can't make", "sorry, I meant the 19th")
        ),
        *(
            (["cryostat Friday 2-4pm", each], "revision 2: Cryostat (CRYO), Fri 15 Jan 14:00–15:00")
            for each in ("actually I'll be done by 3 on Friday", "actually done by 3")
        ),
        (
            ["cryostat Friday 2-4pm", "plate reader Friday 9-10", "actually I'll be done by 3"],
            "Nothing has changed yet",
        ),
        (["cryostat Friday 2-4pm", "move it to Monday before noon"], "Cryostat (CRYO), Mon 18 Jan 07:00–09:00"),
        (["cryostat Friday 2-4pm", "change my cryostat, I'll be done by 3"], "Nothing has changed yet"),
        *(
            (
                ["cryostat Friday 9am-noon", "add another hour", each, "yes"],
                "revision 3: Cryostat (CRYO), Fri 15 Jan 09:00–12:00",
            )
            for each in ("forget the extra hour", "take the extra hour off")
        ),
        (["cryostat Friday 9am-noon", "add another hour", "zap the extra hour"], "Nothing has changed yet"),
        (["cryostat Friday 9-11am", "finish at 10 instead of 11"], "Fri 15 Jan 09:00–10:00"),
        (["extend R3 by an hour", "forget the extra hour", "yes"], "Undone"),
        (["shorten R3 by 30 min, I'll come in later"], "is now Wed 13 Jan 12:30–14:00"),
        (["19号那次不用了，26号那次改到周四", "是"], "现在是 1月26日（周二）、2月2日（周二）、2月9日"),
        (["1月19日取消，1月26日改到1月27日", "是"], "1月27日"),
        (["cells died. scrap the SEM and get me Friday same time instead"], "Nothing has changed yet"),
        (["cancel R3", "19号取消26号改到27号"], "目前还没有改动"),
        (
            ["move my hood on the 26th to 10-11", "skip the hood on the 19th", "undo"],
            "Tue 19 Jan 09:00–10:00; Tue 26 Jan 10:00–11:00",
        ),
        (["hood every Saturday 9-10 for 6 weeks", "cancel my hood on the 23rd and the 13th"], "Which date of R13?"),
        (["26号那次取消", "说错了，是19号那次", "是"], "现在是 1月26日（周二）、2月2日"),
        (["can't make the 26th, drop that one", "last change"], "(HOOD), Tue 26 Jan 09:00–10:00). Shall I"),
    ],
)
async def test_it_reaches_the_booking_that_was_meant(texts, said):
    assert said in await last_reply("dana", *texts)


def test_undo_after_an_offer_drops_only_the_offer():
    with open_talk() as talk:
        talk.it_is("Mon 10:00")
        talk.book("ben", "confocal", "Tue 15:00-17:00")
        for each in ("waitlist confocal Tuesday 3-5pm", "furnace Wednesday 10-11"):
            talk.say("ana", each)
        talk.say("ben", "cancel R1")
        talk.tick("Mon 10:10")
        assert any("Free now" in each.text for each in talk.heard)
        talk.say("ana", "undo")
        assert not talk.events("withdrawn")
        assert "R2" in talk.say("ana", "undo").text


def test_ending_one_date_early_speaks_of_no_other():
    with open_talk() as talk:
        talk.say("ana", "furnace every Tuesday 9-11am for 4 weeks")
        talk.decide()
        talk.it_is("Tue 09:40")
        asked = talk.say("ana", "column's clogged, I'm stopping now").text
        assert "Shall I end" in asked
        assert "later dates" not in asked
