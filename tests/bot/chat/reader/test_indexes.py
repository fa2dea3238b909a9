"""Each index finds just what a look at every entry would."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.chat.grammar.sentences import sentences, sentences_for
from bot.chat.grammar.spelling import Spellings, near

WORDS = st.text("abc", min_size=1, max_size=6)


@given(WORDS, st.lists(WORDS, max_size=30))
def test_words_one_slip_away(word, known):
    assert Spellings(known).one_slip_from(word) == near(word, known, 1)


@pytest.mark.parametrize("first", range(0, 100, 10))
def test_sentences_that_may_fit(first):
    words = frozenset(min(need) for each in sentences()[first::100] for need in each.needs)
    assert sentences_for(words) == [each for each in sentences() if all(words & need for need in each.needs)]


def test_a_booking_is_found_by_its_day_on_the_labs_clock(chat):
    chat.in_lab(timezone="Pacific/Auckland").holding("R12", "INS-01", "2026-11-10T14:00", 2)
    assert chat.say("cancel my booking on 11 Nov") == "CancelMyProposal R12"
