import asyncio
import os
import stat

import pytest

from adapters.mattermost.errors import MattermostError
from bot.chat.wording.bots import Bot
from bot.mattermost.setup.bots import DESCRIPTIONS, Description
from bot.mattermost.setup.place import choose_place
from bot.mattermost.setup.steps import set_up
from bot.operating.asking import Operator
from config.errors import ConfigError
from config.lab_file import read_lab, save_to_lab_file, starter_text
from config.settings import in_env_file, load_settings
from ledger.core.callers import Role
from tests.support.processes import LQ, environment, lq
from tests.support.site import Account


class Typist(Operator):
    """An operator at a terminal, who gives these answers in turn."""

    def __init__(self, answers, *, agrees):
        super().__init__(agrees=agrees)
        self.at_terminal, self.answers = True, list(answers)

    def ask(self, question, *, secret=False):
        return self.answers.pop(0)


class Newcomer:
    """A team with its channel and PI, and a folder whose lab file names them."""

    async def prepare(self, site, home):
        self.site, self.home, self.env = site, home, home / ".env"
        self.pi = await site.new_person("lena")
        self.channel = await site.new_channel("scopes", self.pi)
        self.link = f"{site.url}/{site.team['name']}/channels/scopes"
        self.names = {Role.PROPOSER: f"labops{site.suffix}", Role.DESK: f"pi-desk{site.suffix}"}
        self.use_starter()
        save_to_lab_file(home / "lab.toml", {"team": site.team["name"], "channel": "scopes", "pi": self.pi.name})
        self.env.write_text(f"LQ_MATTERMOST_URL={site.url}\n")
        return self

    def use_starter(self):
        (self.home / "lab.toml").write_text(starter_text(), encoding="utf-8")

    async def set_up(self, *answers, agrees=True, names=None):
        operator = Typist(answers, agrees=agrees)
        await set_up(
            choose_place(load_settings(), operator, None, None), self.names if names is None else names, {}, operator
        )
        assert operator.answers == []

    async def bots_from_it(self, *, joined=True):
        bots = [await self.site.new_bot(name) for name in ("labops", "pi-desk")]
        for bot in bots if joined else ():
            await self.site.join(self.channel, bot)
        return bots

    def tokens(self):
        return [in_env_file(self.home).get(name) for name in ("proposer_token", "desk_token")]

    async def assert_both_are_in(self):
        for token, name in zip(self.tokens(), self.names.values(), strict=True):
            bot = Account(self.site, token)
            me = await bot.call("GET /users/me")
            assert (me["username"], me["is_bot"]) == (name, True)
            await bot.call(f"GET /channels/{self.channel}/members/{me['id']}")
        assert stat.S_IMODE(self.env.stat().st_mode) == 0o600

    async def tokens_on_the_server(self):
        bots = await self.site.admin.call("POST /users/usernames", list(self.names.values()))
        return {bot["username"]: await self.site.admin.call(f"GET /users/{bot['id']}/tokens") for bot in bots}


@pytest.fixture
async def new(site, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.upper().startswith("LQ_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("LQ_HOME", str(tmp_path))
    return await Newcomer().prepare(site, tmp_path)


@pytest.fixture
def as_admin(new, monkeypatch):
    monkeypatch.setenv("LQ_ADMIN_TOKEN", new.site.admin.token)


async def test_an_admin_gets_from_an_empty_folder_to_a_clean_bill_in_three_commands(new):
    home, admin = {"LQ_HOME": str(new.home / "empty")}, new.site.admin.token
    names = [f"--{role}-name={name}" for role, name in new.names.items()]
    await lq("init", **home)

    done = await lq("setup", "--channel", new.link, "--pi", new.pi.name, *names, "--yes", LQ_ADMIN_TOKEN=admin, **home)
    checked = await lq("doctor", **home, LQ_LISTEN="127.0.0.1:0")

    assert (done.status, checked.status) == (0, 0), (done, checked)
    new.home, new.env = new.home / "empty", new.home / "empty/.env"
    await new.assert_both_are_in()
    assert admin not in new.env.read_text()
    assert not [each for each in (admin, *new.tokens()) if each in done.out + done.err + checked.out + checked.err]


async def test_repeating_it_changes_nothing_and_asks_nothing(new, as_admin):
    await new.set_up()
    before = new.env.read_bytes(), await new.tokens_on_the_server()

    await new.set_up(agrees=False, names={})

    assert (new.env.read_bytes(), await new.tokens_on_the_server()) == before


async def test_repeating_it_mends_a_revoked_token_and_a_lost_membership(new, as_admin):
    await new.set_up()
    old, on_server = new.tokens(), await new.tokens_on_the_server()
    (proposers,), (desks,) = (on_server[name] for name in new.names.values())
    await new.site.admin.call("POST /users/tokens/revoke", {"token_id": desks["id"]})
    await new.site.admin.call(f"DELETE /channels/{new.channel}/members/{proposers['user_id']}")

    await new.set_up()

    await new.assert_both_are_in()
    assert [was == now for was, now in zip(old, new.tokens(), strict=True)] == [True, False]


async def test_a_pasted_link_and_one_answer_replace_the_starters_examples(new, as_admin):
    new.use_starter()
    new.env.write_text(f"LQ_MATTERMOST_URL={new.link}\n")

    await new.set_up("Dr Lena", f"@{new.pi.name}", "y", agrees=False)

    lab = read_lab(new.home / "lab.toml")
    assert (lab.team, lab.channel, lab.pi) == (new.site.team["name"], "scopes", new.pi.name)
    await new.assert_both_are_in()


async def test_without_a_yes_nothing_changes(new, as_admin):
    before = new.env.read_bytes()
    with pytest.raises(ConfigError, match="--yes"):
        await new.set_up("", agrees=False)
    assert (new.env.read_bytes(), await new.tokens_on_the_server()) == (before, {})


async def test_it_does_not_wait_for_ever_on_an_open_pipe(new):
    pipe, values = asyncio.subprocess.PIPE, {"LQ_HOME": str(new.home), "LQ_ADMIN_TOKEN": new.site.admin.token}
    names = [f"--{role}-name={name}" for role, name in new.names.items()]
    process = await asyncio.create_subprocess_exec(
        *LQ, "setup", *names, env=environment(**values), stdin=pipe, stdout=pipe, stderr=pipe
    )
    assert await process.wait() == 1
    assert b"--yes" in await process.stderr.read()
    process.stdin.close()


@pytest.mark.parametrize(
    ("key", "fix"), [("team", "--channel LINK"), ("channel", "--channel LINK"), ("pi", "--pi USERNAME")]
)
async def test_a_name_that_the_server_does_not_know_stops_it_before_any_change(new, as_admin, key, fix):
    save_to_lab_file(new.home / "lab.toml", {key: "no-such-name"})
    with pytest.raises(ConfigError, match=f"no-such-name.*{fix}"):
        await new.set_up()
    assert await new.tokens_on_the_server() == {}


@pytest.mark.sandbox_only
async def test_it_names_the_setting_when_bots_are_switched_off(new, as_admin):
    await new.site.admin.call("PUT /config/patch", {"ServiceSettings": {"EnableBotAccountCreation": False}})
    with pytest.raises(MattermostError, match="EnableBotAccountCreation"):
        await new.set_up()


@pytest.mark.sandbox_only
async def test_a_token_that_was_made_before_a_failure_is_kept(new, as_admin):
    new.site.sandbox.faults.fail("POST", "/teams/.*/members", status=500)
    with pytest.raises(MattermostError, match=r"500.*Run `lq setup` again"):
        await new.set_up()
    await new.set_up()
    await new.assert_both_are_in()
    assert [len(each) for each in (await new.tokens_on_the_server()).values()] == [1, 1]


async def test_another_labs_bot_is_taken_only_when_named(new, as_admin, monkeypatch):
    theirs = await new.site.new_bot("labops")
    await new.site.new_channel("their-lab", theirs)
    monkeypatch.setitem(DESCRIPTIONS, Bot.PROPOSER, Description(theirs.name, "", ""))
    with pytest.raises(ConfigError, match=r"at work elsewhere.*--proposer-name"):
        await new.set_up(names={Role.DESK: new.names[Role.DESK]})
    await new.set_up()
    await new.assert_both_are_in()


async def test_wrong_tokens_in_the_environment_are_named(new, monkeypatch):
    for values, complaint in [
        ({"LQ_ADMIN_TOKEN": "x" * 26}, "rejects LQ_ADMIN_TOKEN"),
        ({"LQ_ADMIN_TOKEN": new.pi.token}, "not a system admin"),
        ({"LQ_ADMIN_TOKEN": new.site.admin.token, "LQ_DESK_TOKEN": "x" * 26}, "LQ_DESK_TOKEN .* Unset it"),
    ]:
        for name, value in values.items():
            monkeypatch.setenv(name, value)
        with pytest.raises(ConfigError, match=complaint):
            await new.set_up()
    assert await new.tokens_on_the_server() == {}


async def test_without_an_admin_it_prints_a_note_and_later_takes_the_tokens_from_a_pipe(new):
    home = {"LQ_HOME": str(new.home), "LQ_PUBLIC_URL": "http://lab-pc.test:8321"}
    waiting = await lq("setup", **home)
    assert "run `lq setup` again" in waiting.complaint()
    for fact in ("labops", "pi-desk", new.link, "lab-pc.test to", "AllowedUntrustedInternalConnections"):
        assert fact in waiting.out

    proposer, desk = await new.bots_from_it()
    done = await lq("setup", stdin=f" {proposer.token}\r\n{desk.token}", **home)

    assert done.status == 0, done
    await new.assert_both_are_in()
    assert proposer.token not in done.out + done.err


async def test_a_wrong_paste_is_explained_and_asked_for_again(new, capsys):
    proposer, desk = await new.bots_from_it()
    await new.set_up("two words", new.pi.token, desk.token, proposer.token, proposer.token, desk.token)
    out = capsys.readouterr().out
    assert [out.count(each) for each in ("has a space", "not a person's token", "the other bot")] == [1, 1, 2]
    assert new.tokens() == [proposer.token, desk.token]


async def test_tokens_are_kept_while_the_bots_are_not_yet_in_the_channel(new, capsys):
    bots = await new.bots_from_it(joined=False)
    with pytest.raises(ConfigError, match="Invite it"):
        await new.set_up(*(bot.token for bot in bots))
    for bot in bots:
        await new.site.join(new.channel, bot)
    capsys.readouterr()

    await new.set_up()

    assert "note" not in capsys.readouterr().out.replace(str(new.home), "")
    await new.assert_both_are_in()


async def test_an_address_that_is_no_mattermost_is_not_saved(new):
    new.env.unlink()
    with pytest.raises(MattermostError, match="LQ_MATTERMOST_URL"):
        await new.set_up(f"{new.site.url}/wrong/team/channels/scopes", agrees=False)
    assert not new.env.exists()
