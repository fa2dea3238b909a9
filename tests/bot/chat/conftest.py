import pytest

from tests.bot.chat.talking import Talking


@pytest.fixture(scope="module")
def bio():
    talking = Talking("bio")
    yield talking
    talking.trial.close()
