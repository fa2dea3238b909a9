"""The ways in which other bots' buttons have stopped working."""

import pytest

from bot.mattermost.proof import CLICK_PATH
from tests.bot.mattermost.reliability.outages import BOOK, calls, say
from tests.support.basics import eventually

pytestmark = pytest.mark.servers("old", "newest")


async def test_each_buttons_id_is_one_that_the_click_route_takes(lab):
    """https://github.com/mattermost/mattermost/issues/25747 and https://github.com/mattermost/mattermost/issues/21765"""
    button = {"id": "not-now", "name": "Not now", "integration": {"url": lab.url + CLICK_PATH}}
    hyphenated = await lab.sam.post(lab.channel, "hello", props={"attachments": [{"actions": [button]}]})
    assert (await lab.sam.send(f"POST /posts/{hyphenated.id}/actions/not-now", {})).status_code == 404

    cards = [(await lab.request(text=f"book INS-02 2026-11-{day} 14:00-15:00"))[1] for day in (10, 11, 12)]
    for card, button in zip(cards, cards[0].buttons, strict=True):
        await lab.rao.click(card, button)
    assert [card.outcome for card in await lab.cards()] == ["booked", "declined", "info"]


@pytest.mark.parametrize("update", ["a rival came", "a rival went", "it was pinned"])
async def test_buttons_work_after_a_card_is_updated(lab, update):
    """https://github.com/mattermost/mattermost/issues/34438 and https://github.com/mattermost/mattermost/issues/19127"""
    _, card = await lab.request()
    if update == "it was pinned":
        await lab.rao.call(f"POST /posts/{card.id}/pin")
    else:
        await lab.request(lab.ana)
    if update == "a rival went":
        await lab.ask(lab.ana, "cancel R2")
    updated = await lab.reread(card)
    assert (updated.raw["update_at"] > card.raw["update_at"], "R2" in updated.text) == (True, update == "a rival came")

    await lab.rao.click(updated, "approve")

    assert [each.request for each in lab.bookings()] == ["R1"]


@pytest.mark.sandbox_only  # It changes a setting of the whole server.
async def test_a_card_can_be_answered_by_typing_when_the_server_forbids_our_address(lab):
    """https://github.com/numberly/mattermost-integration-giphy/issues/33"""
    await lab.admin.call("PUT /config/patch", {"ServiceSettings": {"AllowedUntrustedInternalConnections": ""}})
    _, card = await lab.request()
    assert (await lab.rao.send(f"POST /posts/{card.id}/actions/approve", {})).status_code == 400
    assert "`A1 1`" in card.text
    assert (await lab.tell_desk("A1 1")).outcome == "booked"


@pytest.mark.sandbox_only
async def test_buttons_point_at_the_public_url_and_not_at_the_listening_address(idle_lab):
    """https://github.com/openclaw/openclaw/pull/37543"""
    lab, sent = idle_lab, []
    lab.options["public_url"] = "https://bot.example.org/lq"  # Never clicked.
    await lab.start()
    lab.faults.fail("POST", "/posts$", when=lambda body, token: sent.append(body))
    await lab.request()
    (card,) = [body for body in sent if b"integration" in body]
    assert (card.count(b'"https://bot.example.org/lq/click"'), b"127.0.0.1" in card) == (3, False)


@pytest.mark.sandbox_only
async def test_private_answers_need_no_right_to_post_ephemerally(lab):
    """https://github.com/mattermost/mattermost/issues/33551"""
    attempt = {"user_id": lab.sam.id, "post": {"channel_id": lab.channel, "message": "hello"}}
    assert (await lab.labops.send("POST /posts/ephemeral", attempt)).status_code == 403
    lab.faults.requests.clear()

    await say(lab, lab.sam, BOOK)
    (card,) = await eventually(lab.cards)
    await lab.rao.click(card, "approve")

    assert (await lab.tell(lab.sam, lab.desk, "queue")).outcome == "refused"
    assert len(lab.bookings()) == 1
    assert [calls(lab, "POST", "/ephemeral", bot) for bot in (lab.labops, lab.desk)] == [[], []]
