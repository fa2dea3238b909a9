import pytest

from bot.chat.grammar.reading import Memory
from ledger.core.callers import Role


@pytest.fixture(params=[Role.PROPOSER, Role.DESK])
def anyone(chat, request):
    return chat.given(role=request.param)


@pytest.mark.parametrize(
    ("texts", "meaning"),
    [
        (("@labops HPLC pump is leaking",), "ReportFault INS-02 HPLC pump is leaking"),
        (("液相坏了",), "ReportFault INS-02 液相坏了"),
        (("facs isn't working again",), "ReportFault INS-03 facs isn't working again"),
        (("hi, hplc is broken, please help",), "ReportFault INS-02 hi, hplc is broken, please help"),
        (("fault INS-01: Don't book it, cancel R12?",), "ReportFault INS-01 Don't book it, cancel R12?"),
        (("报修 液相：泵漏液，周一再用",), "ReportFault INS-02 泵漏液，周一再用"),
        (("fault hplc",), "ReportFault INS-02"),
        (("fault: no light", "confocal"), "ReportFault INS-01 no light"),
        (("the confocal might be broken", "yes"), "ReportFault INS-01 the confocal might be broken"),
    ],
)
def test_a_fault_is_reported_in_the_senders_own_words(anyone, texts, meaning):
    assert anyone.say(*texts) == meaning


@pytest.mark.parametrize(
    ("texts", "meaning"),
    [
        (
            ["faults", "is the confocal broken?", "is the hplc down", "what's broken?", "液相坏了吗", "液相坏了没"],
            "ListFaults",
        ),
        (["the confocal is not broken", "hplc is no longer leaking", "液相没坏"], "ask.no_order"),
        (["the hplc was leaking"], "ReportFault INS-02 the hplc was leaking"),
        (["Ana said the hplc is broken"], "ask.confirm"),
        (["the hplc broke"], "ReportFault INS-02 the hplc broke"),
        (["there is a leak in the hplc"], "ReportFault INS-02 there is a leak in the hplc"),
    ],
)
def test_questions_and_denials_report_nothing(anyone, texts, meaning):
    assert {text: anyone.given(memory=Memory()).say(text) for text in texts} == dict.fromkeys(texts, meaning)


def test_overheard_talk_of_a_fault_reports_none(chat):
    assert chat.given(overheard=True).say("the confocal is broken") == "silence"


@pytest.mark.parametrize(
    ("texts", "meaning"),
    [
        (["close F1", "F1 is fixed", "close fault f1 please", "关闭 F1", "F1修好了"], "CloseFault F1"),
        (["close the confocal fault"], "CloseFault INS-01"),
        (
            [
                "facs is fixed",
                "the facs has been repaired",
                "流式修好了",
                "流式已修复",
                "the facs pump is fixed",
                "facs is working again",
                "流式正常了",
                "facs is ok again",
                "the facs is fine again",
                "流式能用了",
                "流式可以用了",
            ],
            "CloseFault INS-03",
        ),
        (
            [
                "facs had to be fixed",
                "流式在修复",
                "流式明天能用了",
                "close F1?",
                "close F1 tomorrow",
                "F1 will be fixed",
            ],
            "ask.confirm",
        ),
        (["get the facs fixed", "修复流式", "facs should be working again tomorrow", "facs is lovely"], "ask.nearest"),
        (["get the facs working again", "facs tomorrow 2-4", "can I have the facs"], "router.for_proposer"),
        (
            [
                "is the facs working again?",
                "is the facs working now",
                "is the facs fixed",
                "流式修好了吗",
                "is F1 fixed?",
            ],
            "ListFaults",
        ),
        (["facs"], "CheckAvailability INS-03 11-06 10:00 11-07 00:00"),
        (["facs is not fixed", "流式还没修好", "don't close F1", "F1 is not fixed", "F1还没修好"], "ask.no_order"),
        (["close F1 and F2"], "CloseFault F1 + CloseFault F2"),
    ],
)
def test_the_desk_closes_a_fault(desk, texts, meaning):
    assert {text: desk.given(memory=Memory()).say(text) for text in texts} == dict.fromkeys(texts, meaning)


def test_a_member_cannot_close_one(chat):
    assert chat.say("close F1") == "router.for_approvers"
