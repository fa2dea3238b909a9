import pytest

from tests.bot.console.labs import Solo


@pytest.fixture
async def solo(idle_lab):
    return await Solo(idle_lab).begin()


@pytest.fixture
async def shared(idle_lab):
    return await Solo(idle_lab).shared().begin()


@pytest.fixture(params=["new", "with years"])
async def either(idle_lab, request):
    """Each job is done in a new lab, and in one with a long past."""
    return await Solo(idle_lab).begin(with_years=request.param == "with years")
