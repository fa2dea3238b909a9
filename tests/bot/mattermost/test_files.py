"""Files on their way to Mattermost, and a list of trainings on its way in while the bot runs."""

import pytest

from tests.support.processes import lq

PNG = b"\x89PNG"


async def files_of(reader, post):
    return [(await reader.send(f"GET /files/{each}")).content for each in post.raw.get("file_ids") or []]


async def test_the_picture_and_the_spreadsheet_arrive(lab):
    lab.seed()
    reply = await lab.ask(lab.sam, "show the confocal this week")
    assert [each[:4] for each in await files_of(lab.sam, reply)] == [PNG]
    assert (reply.outcome, "Okafor" in reply.text) == ("info", True)

    [sent] = await files_of(lab.rao, await lab.tell_desk("usage including future"))
    assert sent.decode() == (await lq("export", "usage", "--future", **lab.environment())).out
    assert b"synthetic" in sent


async def test_usage_asked_for_in_the_channel_goes_by_direct_message(lab):
    lab.seed()
    reply = await lab.only_reply_to(await lab.rao.post(lab.channel, f"@{lab.desk.name} usage xlsx"))
    [private] = await lab.said_in(lab.desk_channel)
    assert (await files_of(lab.rao, reply), (await files_of(lab.rao, private))[0][:2]) == ([], b"PK")


@pytest.mark.sandbox_only
@pytest.mark.parametrize("setting", [{"EnableFileAttachments": False}, {"MaxFileSize": 100}])
async def test_a_server_that_refuses_the_file_still_gets_the_words(lab, setting):
    await lab.admin.call("PUT /config/patch", {"FileSettings": setting})
    reply = await lab.ask(lab.sam, "today")
    assert await files_of(lab.sam, reply) == []
    assert "INS-04" in reply.text
    assert "did not accept" in reply.text


@pytest.mark.sandbox_only
async def test_a_server_whose_file_store_is_broken_does_not_hold_up_the_words(lab):
    lab.faults.fail("POST", "/files$", status=500, times=None)
    reply = await lab.ask(lab.sam, "today")
    assert "did not accept" in reply.text


@pytest.mark.sandbox_only
@pytest.mark.parametrize("path", ["/files$", "/posts$"])
async def test_a_lost_response_neither_loses_nor_repeats_the_file(lab, path):
    lab.faults.lose_response("POST", path, when=lambda body, token: token == lab.labops.token)
    reply = await lab.ask(lab.sam, "week INS-01")
    assert [each[:4] for each in await files_of(lab.sam, reply)] == [PNG]


@pytest.mark.sandbox_only
async def test_a_post_that_is_retried_uploads_its_file_once(lab):
    lab.faults.fail("POST", "/posts$", status=503, times=2, when=lambda body, token: token == lab.labops.token)
    reply = await lab.ask(lab.sam, "week INS-01")
    assert len(await files_of(lab.sam, reply)) == 1
    assert [each.method for each in lab.faults.requests if each.path.endswith("/files")] == ["POST"]


async def test_trainings_are_imported_while_the_bot_runs(lab):
    stranger, path = await lab.site.new_person("zed"), lab.home / "trainings.csv"
    names = (lab.sam.name, stranger.name, lab.labops.name, "nobody-at-all")
    rows = ["用户名;仪器;有效期至", *(f"@{name};流式;31.12.2099" for name in names), f"{lab.ana.name};facs;03/04/2099"]
    path.write_text("\n".join(rows), encoding="gbk")

    first = await lq("import", "trainings", path, "--json", **lab.environment())
    again = await lq("import", "trainings", path, **lab.environment())

    assert (first.status, again.status) == (1, 1)
    taken = {"row": 2, "username": lab.sam.name, "instrument": "INS-03", "expires": "2099-12-31", "result": "new"}
    assert first.records[0] == taken
    reasons = zip(first.records[1:], ("not a member", "a bot", "no user", "ambiguous"), strict=True)
    assert all(reason in each["skipped"] for each, reason in reasons)
    assert again.out.splitlines()[-1] == "Trainings: 0 new, 0 changed, 1 unchanged, 4 skipped."
    assert len(lab.events("training_recorded")) == 1
    assert (await lab.ask(lab.sam, "book INS-03 2026-11-09 14:00-15:00")).outcome == "pending"
    assert await lab.said_in(await lab.sam.direct(lab.labops)) == []
