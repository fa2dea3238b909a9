import asyncio

import pytest

from bot.mattermost.lookups import find_new_pi
from bot.operating.people import hand_over
from config.errors import ConfigError
from config.lab_file import read_lab
from ledger.audit import chain as audit
from tests.support.processes import lq


async def set_pi(lab, person):
    user = await find_new_pi(lab.settings(), lab.ledger, person.name)
    return " ".join(await asyncio.to_thread(hand_over, lab.settings(), lab.ledger, user))


async def test_open_requests_go_to_the_new_pi_while_the_bot_runs(lab):
    reply, old = await lab.request()

    assert "New cards: 1" in await set_pi(lab, lab.ana)

    (new,) = await lab.cards(lab.ana)
    assert (new.request, (await lab.reread(old)).buttons) == (reply.request, [])
    assert (await lab.tell_desk(f"{old.card} 1")).outcome == "refused"
    lab.assert_nothing_booked()
    assert (await lab.tell(lab.ana, lab.desk, f"{new.card} 1")).outcome == "booked"
    lab.read(audit.verify)


async def test_the_command_is_one_event_however_often_it_is_given(lab):
    done = await lq("pi", "set", f"@{lab.ana.name.upper()}", **lab.environment())
    assert "already" in await set_pi(lab, lab.ana)
    assert (done.status, len(lab.events("pi_changed"))) == (0, 1)


async def test_the_next_start_accepts_the_lab_file_after_any_number_of_changes(lab):
    lab.edit_lab_file(pi=lab.ana.name)
    await set_pi(lab, lab.ana)
    await set_pi(lab, lab.sam)

    await lab.restart()

    assert (lab.read(lambda tx: tx.binding.pi), read_lab(lab.home / "lab.toml").pi) == (lab.sam.id, lab.sam.name)


async def test_a_broken_lab_file_does_not_stand_in_the_way(lab):
    (lab.home / "lab.toml").write_text("name =")
    assert "left as it is" in await set_pi(lab, lab.ana)
    assert lab.read(lambda tx: tx.binding.pi) == lab.ana.id


async def test_before_the_first_run(idle_lab):
    await set_pi(idle_lab, idle_lab.ana)
    await idle_lab.start()
    assert idle_lab.read(lambda tx: tx.binding.pi) == idle_lab.ana.id


async def test_only_an_active_person_can_be_pi(idle_lab):
    await idle_lab.admin.call(f"DELETE /users/{idle_lab.ana.id}")
    for name in ("no-such-name", idle_lab.ana.name, idle_lab.desk.name):
        with pytest.raises(ConfigError, match="Give the username of an active person"):
            await find_new_pi(idle_lab.settings(), idle_lab.ledger, name)


async def test_someone_outside_the_labs_channel_is_taken_for_a_typo(lab):
    stranger = await lab.site.new_person("zed")
    assert "not in the lab's channel" in (await lq("pi", "set", stranger.name, **lab.environment())).complaint()
    assert lab.events("pi_changed") == []
