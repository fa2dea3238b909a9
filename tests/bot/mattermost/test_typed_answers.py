import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.chat.typed_answers import Unclear, parse


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A7 1", [("A7", "approve", None)]),
        ("  a7   3. ", [("A7", "later", None)]),
        ("`A7 1`", [("A7", "approve", None)]),
        ("Ａ７　２　激光在校准", [("A7", "decline", "激光在校准")]),
        ("a7 2 laser is being aligned", [("A7", "decline", "laser is being aligned")]),
        ("A7 2: 3 people are ahead", [("A7", "decline", "3 people are ahead")]),
        ("A7 1 A8 1", [("A7", "approve", None), ("A8", "approve", None)]),
        ("A7 2, A8 1", [("A7", "decline", None), ("A8", "approve", None)]),
        ("A7 2 too long\nA8 1", [("A7", "decline", "too long"), ("A8", "approve", None)]),
    ],
)
def test_answers(text, expected):
    assert [(each.card, each.option, each.reason and each.reason.raw) for each in parse(text)] == expected


@pytest.mark.parametrize(
    "text",
    [
        *("A7 1 but only until 3", "A7 3 maybe", "A7 1?", "A7 2?", "A7 4", "A7 11", "A7", "A7 yes", "approve A7"),
        *("A7 1 A7 2", "A7 2 because A8 1 is better", "I would not say A7 1", "> A7 1", "A7 1 A8", "A7 1 2"),
    ],
)
def test_what_only_resembles_an_answer_decides_nothing(text):
    assert parse(text) == Unclear("A7")


@pytest.mark.parametrize(
    "text",
    [
        *("book qPCR tomorrow 2-4pm purpose: well A7 1", "A1 2-4pm tomorrow", "A1 2pm for an hour", "A1 14:00-15:00"),
        *("decline R12 see A7 1", "approve R12", "1", "NA7 1", ""),
    ],
)
def test_other_messages_are_left_to_the_agents(text):
    assert parse(text) is None


@settings(derandomize=True, deadline=None)
@given(st.text(min_size=1).filter(lambda text: any(each.isalpha() for each in text) and "a" not in text.lower()))
def test_no_words_after_an_approval_leave_it_standing(words):
    assert isinstance(parse(f"A7 1 {words}"), Unclear)
