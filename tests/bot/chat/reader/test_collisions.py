"""Messages in which one tool's words are used for something else."""

import pytest

from bot.chat.grammar.reading import Memory, Offer

MONDAY = "ProposeBooking INS-02 11-09 14:00 11-09 16:00"


def readings(chat, texts):
    return {text: chat.given(memory=Memory()).say(text) for text in texts}


def test_trouble_that_may_be_no_fault_is_read_back(chat):
    texts = [
        *("Confocal is smoking hot today", "the confocal is down the hall", "hplc is dead easy", "共聚焦好用坏了"),
        *("the printer next to the hplc is broken", "the confocal room door is jammed", "液相旁边的电脑坏了"),
        *("I doubt the hplc is broken", "the hplc is rarely broken", "小心液相漏液", "液相容易漏液"),
        "hplc leak test passed",
    ]
    assert readings(chat, texts) == dict.fromkeys(texts, "ask.confirm")


@pytest.mark.parametrize(
    "text",
    [
        *("the hplc is leaking again", "our hplc is still down", "the pump on the hplc isn't working"),
        *("the hplc is broken, lid won't close", "hplc is broken today", "液相的泵又漏液了", "液相今天坏了"),
    ],
)
def test_a_plain_report_needs_no_second_word(chat, text):
    assert chat.say(text) == f"ReportFault INS-02 {text}"


@pytest.mark.parametrize(
    ("meaning", "texts"),
    [
        (
            "ask.confirm",
            [
                *("I may cancel R13", "I could cancel R13", "I'd cancel R13 but I need it", "shall I cancel R13"),
                *("I should cancel R13", "will R13 cancel", "我可以取消R13", "我会取消R13的"),
                *("could cancel R13", "I could also cancel R13", "happy to cancel R13", "is it ok to cancel R13"),
                "我可以把R13取消",
            ],
        ),
        (
            "ask.confirm",
            [
                *(
                    "we may move R12 to wednesday",
                    "will R12 move to wednesday?",
                ),
                *("R12要改到周三吗", "R13需要延长一小时吗", "R12会改到周三吗", "R12改到周三了吗", "R13延长了半小时"),
            ],
        ),
        (
            "ask.confirm",
            [
                *("I may use the hplc monday 2-4", "I could book the hplc monday 2-4"),
                *("must I book the hplc monday 2-4?", "周一下午2点到4点的液相要预约吗"),
                "I put hplc monday 2-4 in the calendar",
            ],
        ),
        ("ask.confirm", ["I got no reminders", "I have reminders off"]),
        ("ask.confirm", ["I'm on the waitlist for hplc monday 2-4"]),
        ("ask.confirm", ["I'm off the waitlist", "I may leave the waitlist"]),
    ],
)
def test_musing_asking_and_telling_are_no_orders(member, meaning, texts):
    assert readings(member, texts) == dict.fromkeys(texts, meaning)


def test_musing_ends_no_booking(chat):
    chat.holding("R11", "INS-02", "2026-11-06T09:00", 3, booked=True)
    assert readings(chat, ["I could end R11", "could you end R11"]) == {
        "I could end R11": "ask.confirm",
        "could you end R11": "FinishBooking R11",
    }


def test_a_polite_order_is_still_one(chat):
    texts = [
        *("any chance I could book the hplc monday 2-4", "I'd like to book the hplc monday 2-4"),
        *("may I book the hplc monday 2-4?", "I need to book the hplc monday 2-4, ok?"),
        *("我可以约周一下午2点到4点的液相吗", "我要约周一下午2点到4点的液相，可以吗"),
        "put the hplc in the calendar for me monday 2-4",
    ]
    assert readings(chat, texts) == dict.fromkeys(texts, MONDAY)


def test_a_purpose_may_hold_another_tools_words(member):
    purposes = [
        *("for a drug release assay", "for the life history project", "for live/dead staining", "for the shift assay"),
        *("to change the column", "for my week 3 samples", "for 3 week old mice", ", imaging every well"),
        *("，做药物释放实验", "，每个孔都要测"),
    ]
    expected = {
        f"book hplc monday 2-4 {each}": f"{MONDAY} {each.lstrip(',， ').removeprefix('for ')}" for each in purposes
    }
    assert readings(member, expected) == expected


def test_trouble_in_a_purpose_needs_an_order_beside_it(chat):
    assert chat.say("confocal monday 2-4 for broken laser") == "ask.confirm"


def test_a_purpose_alone_gives_up_nothing(member):
    texts = ["hplc thursday 9-10 for release", "hplc thursday 9-10 for the drop", "周四上午9点到10点液相做释放"]
    assert [each for each in readings(member, texts).values() if each.startswith("Release")] == []


@pytest.mark.parametrize(
    "text",
    [
        "confocal tuesday 2-4, need to move my experiment",
        "book hplc monday at 2, each sample 10 min",
    ],
)
def test_what_only_looks_like_a_purpose_books_nothing(member, text):
    assert member.say(text).startswith("ask.")


@pytest.fixture
def turned_down(chat):
    """Was refused Monday 14:00-16:00, and offered 16:00-18:00."""
    wanted = {"instrument": "INS-02", "start": "2026-11-09T19:00:00Z", "end": "2026-11-09T21:00:00Z"}
    nearest = {**wanted, "start": "2026-11-09T21:00:00Z", "end": "2026-11-09T23:00:00Z"}
    return chat.given(
        memory=Memory(
            refused=Offer(tool="join_waitlist", arguments=wanted),
            offer=Offer(tool="propose_booking", arguments=nearest),
        )
    )


@pytest.mark.parametrize(
    "text", ["let me know if it's free", "no thanks, lmk if it is available", "tell me if it's free please"]
)
def test_after_a_refusal_asking_to_be_told_joins_the_waitlist(turned_down, text):
    assert turned_down.say(text) == "JoinWaitlist INS-02 11-09 14:00 11-09 16:00"


@pytest.mark.parametrize(
    "text",
    [
        *("don't let me know if it's free", "let me know if it's free on tuesday", "is it free?"),
        *("let me know if the confocal is free", "yes, and let me know if it's free"),
    ],
)
def test_other_talk_of_being_free_joins_no_waitlist(turned_down, text):
    assert not turned_down.say(text).startswith(("JoinWaitlist", "ProposeBooking"))


def test_with_no_refusal_there_is_nothing_to_wait_for(chat):
    assert not chat.say("let me know if it's free").startswith("JoinWaitlist")
