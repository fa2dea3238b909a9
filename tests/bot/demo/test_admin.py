import pytest

from adapters.mattermost.admin import Admin, log_in, sign_up_first
from adapters.mattermost.errors import MattermostError, Rejected
from adapters.mattermost.rest import Client, Server
from tests.support.site import ADMIN, PASSWORD


@pytest.fixture
async def admin(site):
    server = Server(site.url)
    await sign_up_first(server, ADMIN, f"{ADMIN}@example.org", PASSWORD)
    async with Client(server, await log_in(server, ADMIN, PASSWORD)) as client:
        yield Admin(client)


async def test_setting_up_twice_makes_everything_once(site, admin):
    async def set_up():
        team = await admin.ensure_team(f"twice{site.suffix}", "Twice")
        channel = await admin.ensure_channel(team.id, "bookings", "Bookings")
        person = await admin.ensure_user(f"sam{site.suffix}", f"sam{site.suffix}@example.org", PASSWORD)
        bot = await admin.ensure_bot(f"labops{site.suffix}", "Lab operations")
        for member in (person, bot):
            await admin.add_member(team.id, channel.id, member.id)
        return team.id, channel.id, person.id, bot.id

    _, channel, person, bot = first = await set_up()

    assert await set_up() == first
    assert await admin.patch_config("ServiceSettings", {"EnableBotAccountCreation": True}) is False
    async with Client(Server(site.url), await admin.new_token(bot, "test")) as client:
        assert (await client.me()).id == bot
        assert await client.is_member(channel, person)


async def test_a_person_is_never_taken_for_a_bot(site, admin):
    person = await site.new_person("labops")
    with pytest.raises(MattermostError, match="is a person's account"):
        await admin.ensure_bot(person.name, "Lab operations")


async def test_a_bot_is_never_taken_for_a_person(site, admin):
    bot = await site.new_bot("sam")
    with pytest.raises(MattermostError, match="is a bot's name"):
        await admin.ensure_user(bot.name, "sam@example.org", PASSWORD)


async def test_a_disabled_bot_stays_disabled(site, admin):
    bot = await site.new_bot("labops")
    await site.admin.call(f"POST /bots/{bot.id}/disable")
    with pytest.raises(MattermostError, match="is disabled"):
        await admin.ensure_bot(bot.name, "Lab operations")


async def test_a_wrong_password_is_rejected(site):
    person = await site.new_person("sam")
    with pytest.raises(Rejected, match="401"):
        await log_in(Server(site.url), person.name, "not the password")
