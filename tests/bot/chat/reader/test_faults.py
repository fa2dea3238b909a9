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
        (("the confocal might be broken", "yes"), "yes to report_fault"),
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
        (
            ["the confocal is not broken", "the hplc was leaking", "hplc is no longer leaking", "液相没坏"],
            "ask.no_fault_reported",
        ),
        (["the hplc broke", "there is a leak in the hplc", "Ana said the hplc is broken"], "ask.confirm_fault"),
    ],
)
def test_what_is_no_plain_report_makes_none(anyone, texts, meaning):
    assert {text: anyone.given(memory=Memory()).say(text) for text in texts} == dict.fromkeys(texts, meaning)


def test_overheard_talk_of_a_fault_reports_none(chat):
    assert chat.given(overheard=True).say("the confocal is broken") == "silence"


@pytest.mark.parametrize(
    ("texts", "meaning"),
    [
        (["close F1", "F1 is fixed", "close fault f1 please", "关闭 F1", "F1修好了"], "CloseFault F1"),
        (["close the confocal fault"], "CloseFault INS-01"),
        (["facs is fixed", "the facs has been repaired", "流式修好了", "流式已修复"], "CloseFault INS-03"),
        (
            ["get the facs fixed", "the facs pump is fixed", "facs had to be fixed", "流式在修复", "修复流式"],
            "ask.confirm_close_faults",
        ),
        (["facs is working again", "the facs works fine now", "流式正常了"], "CloseFault INS-03"),
        (["facs is ok again", "the facs is fine again", "流式能用了", "流式可以用了"], "CloseFault INS-03"),
        (["流式明天能用了"], "ask.confirm_close_faults"),
        (["get the facs working again", "facs should be working again tomorrow"], "ask.confirm_close_faults"),
        (["is the facs working again?", "is the facs working now"], "ListFaults"),
        (["facs is lovely", "facs"], "ask.unread_desk"),
        (["facs tomorrow 2-4", "can I have the facs"], "router.for_proposer"),
        (["facs is not fixed", "流式还没修好"], "ask.nothing_decided"),
        (["is the facs fixed", "流式修好了吗"], "ListFaults"),
        (["close F1?", "close F1 tomorrow", "is F1 fixed?", "F1 will be fixed"], "ask.confirm_close_fault"),
        (["don't close F1", "F1 is not fixed", "F1还没修好"], "ask.nothing_decided"),
        (["close F1 and F2"], "ask.one_at_a_time"),
    ],
)
def test_the_desk_closes_a_fault(desk, texts, meaning):
    assert {text: desk.given(memory=Memory()).say(text) for text in texts} == dict.fromkeys(texts, meaning)


def test_a_member_is_sent_to_the_desk_to_close_one(chat):
    assert chat.say("close F1") == "router.for_desk"
