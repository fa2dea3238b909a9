"""The quick way to an event's text gives exactly what RFC 8785 does."""

import pytest
import rfc8785
from hypothesis import example, given
from hypothesis import strategies as st

from ledger.events import canonical

SAFE = 2**53 - 1
TEXTS = st.text() | st.text('":,[]{}\\.e19\x7f\n\u2028\uffff😀中')
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-SAFE, SAFE) | st.floats(allow_nan=False, allow_infinity=False) | TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=10,
)


@given(VALUES)
@example({"\uffff": 1, "😀": 2})
@example([1.0, 1e21, 1e-7, -0.0])
@example(1e16)
@example("".join(map(chr, range(160))))
def test_the_text_is_that_of_the_reference_library(value):
    assert canonical(value) == rfc8785.dumps(value).decode()


@pytest.mark.parametrize("value", [SAFE + 1, -SAFE - 1, float("nan"), float("-inf"), "\ud800"], ids=ascii)
def test_what_the_standard_cannot_hold_is_refused(value):
    with pytest.raises(rfc8785.CanonicalizationError):
        canonical({"data": [value]})
