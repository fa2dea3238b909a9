import pytest

from tests.ledger.hub.hubs import Hub
from tests.support.ledgers import open_story
from tests.support.talk import open_talk


@pytest.fixture
def hub():
    """The ledger alone. It ends by checking that replaying the events gives the state."""
    with open_story("sqlite://") as story:
        yield Hub(story)
        story.verify()


@pytest.fixture
def spoken():
    """The same, with every post put into words."""
    with open_talk() as talk:
        yield Hub(talk)
