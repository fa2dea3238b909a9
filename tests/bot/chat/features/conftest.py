import os

import pytest

from tests.support.talk import open_talk


@pytest.fixture(params=["en", "zh"])
def talk(request):
    """In both languages, so that every template is filled in at least once. LQ_TEST_SHOW=1 with -s prints the posts."""
    with open_talk(request.param) as opened:
        yield opened
        if os.environ.get("LQ_TEST_SHOW"):
            print(*(f"\n-- to {each.reader} [{each.outcome}]\n{each.text}" for each in opened.heard))
