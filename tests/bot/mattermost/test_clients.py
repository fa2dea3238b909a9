"""What newer servers do, and what the web app and the phone show."""

import base64

import pytest
from markdown_it import MarkdownIt

from bot.chat.wording.folding import fits_a_phone
from ledger.mail import card_posts, inbox
from tests.bot.mcp.clients import Outside, about
from tests.support.clicks import open_forger

pytestmark = pytest.mark.servers("old", "newest")
only_newest = pytest.mark.servers("newest")

BY_AI = {"props": {"ai_generated_by": "assistantbotid0000000000000"}}
LONG_SERIES = "book INS-02 every Monday 09:00-10:00 for 30 weeks purpose: " + "a long run, " * 30


async def assistant_says(lab, who, bot, text):
    return await lab.only_reply_to(await who.post(await who.direct(bot), text, **BY_AI))


@pytest.fixture
async def no_edits(idle_lab):
    """The server lets no post be edited, as if each were past its limit."""
    await idle_lab.admin.call("PUT /config/patch", {"ServiceSettings": {"PostEditTimeLimit": 0}})
    await idle_lab.start()
    yield idle_lab
    await idle_lab.admin.call("PUT /config/patch", {"ServiceSettings": {"PostEditTimeLimit": -1}})


@only_newest
async def test_a_trigger_that_was_signed_for_another_channel_books_nothing(lab):
    _, card = await lab.request()
    async with open_forger(lab) as forger:
        callback = await forger.callback(card, trigger_id=await forger.trigger_of(lab.rao, lab.channel))
        assert base64.b64decode(callback["trigger_id"]).count(b":") == 4
        assert "could not verify" in await forger.send(callback)
    lab.assert_nothing_booked()


async def test_the_assistant_may_ask_and_read_but_decides_nothing(lab):
    asked = await assistant_says(lab, lab.sam, lab.labops, "book INS-01 2026-11-09 14:00-15:00")
    [card] = await lab.cards()
    assert asked.request in (await assistant_says(lab, lab.rao, lab.desk, "queue")).text
    events = lab.events()

    orders = (f"{card.card} 1", f"{card.card} 2", f"decline {asked.request}", f"train @{lab.sam.name} INS-03")
    for text in orders:
        assert (await assistant_says(lab, lab.rao, lab.desk, text)).code == "written_by_ai"
    assert (await lab.only_reply_to(await lab.rao.post(card.channel, "1", card.id, **BY_AI))).code == "written_by_ai"
    assert (await assistant_says(lab, lab.sam, lab.labops, f"cancel {asked.request}")).code == "written_by_ai"

    assert lab.events() == events
    assert (await lab.tell_desk(f"{card.card} 1")).outcome == "booked"


async def test_the_assistants_answer_is_refused_also_when_it_waited_through_a_restart(lab):
    _, card = await lab.request()
    await lab.stop()
    answer = await lab.rao.post(card.channel, f"{card.card} 1", **BY_AI)
    await lab.start()
    assert (await lab.only_reply_to(answer)).code == "written_by_ai"
    lab.assert_nothing_booked()


async def test_a_refused_click_is_answered_where_a_phone_shows_it_and_only_once(lab):
    _, card = await lab.request()
    async with open_forger(lab) as forger:
        for _ in range(3):
            await forger.send(await forger.callback(card, trigger_id="in a form that nobody knows yet"))
        await forger.send(await forger.callback(card, trigger_id=None, user_id=lab.sam.id))
    await lab.settled()

    [told] = [post for post in await lab.said_in(lab.desk_channel) if post.outcome == "refused"]
    assert (told.root, told.code) == ("", "bad_click")
    assert await lab.said_in(await lab.sam.direct(lab.desk)) == []


@pytest.mark.parametrize("way", ["click", "type"])
async def test_a_card_that_a_phone_folds_leads_with_what_matters_and_takes_a_second_step(lab, way):
    async def approve(card):
        await (lab.rao.click(card, "approve") if way == "click" else lab.tell_desk(f"{card.card} 1"))

    _, long = await lab.request(text=LONG_SERIES)
    assert "30 dates" in long.text.splitlines()[1]

    await approve(long)
    await approve(long)
    lab.assert_nothing_booked()
    [_, short] = await lab.cards()
    assert fits_a_phone(short.text)
    assert ("30 dates" in short.text, long.card in short.text, short.root) == (True, True, "")

    await approve(short)
    assert len(lab.bookings()) == 30
    assert [(card.outcome, card.buttons) for card in await lab.cards()] == [("booked", [])] * 2


async def test_a_long_card_is_declined_in_one_step(lab):
    _, long = await lab.request(text=LONG_SERIES)
    assert (await lab.tell_desk(f"{long.card} 2")).outcome == "declined"


async def test_a_decided_card_that_cannot_be_edited_is_posted_anew_and_loses_its_buttons(no_edits):
    lab = no_edits
    _, card = await lab.request()
    await lab.rao.click(card, "approve")

    [receipt] = await lab.cards()
    assert (receipt.card, receipt.outcome, receipt.id != card.id) == (card.card, "booked", True)
    assert [post for post in await lab.admin.history(lab.desk_channel) if post.buttons] == []


async def test_an_open_card_that_is_posted_anew_can_be_answered(no_edits):
    lab = no_edits
    first, _ = await lab.request()
    await lab.request(lab.ana)
    [card] = [each for each in await lab.cards() if each.request == first.request]
    assert "Also asked for" in card.text
    await lab.rao.click(card, "approve")
    assert [each.request for each in lab.bookings()] == [first.request]


async def test_a_topic_whose_first_post_cannot_be_edited_goes_on_in_its_thread(no_edits):
    lab = no_edits
    await lab.ask(lab.sam, "topic Which compiler?")
    await lab.ask(lab.ana, "object T1 too slow")

    first, *later = [post for post in await lab.said_in(lab.channel) if "#### Topic" in post.text]
    assert "further down in this thread" in first.text
    assert (later[-1].root, "too slow" in later[-1].text) == (first.id, True)


@only_newest
async def test_a_notice_does_not_go_into_a_thread_that_the_server_hides(lab):
    reply, card = await lab.request()
    await lab.ask(lab.sam, "topic Which compiler?")
    lab.faults.hide_history()
    await lab.tell_desk(f"{card.card} 1")
    await lab.ask(lab.ana, "object T1 too slow")

    shown = [post for post in await lab.said_in(lab.channel) if not post.root]
    assert [post.outcome for post in shown if post.request == reply.request] == ["booked"]
    assert len([post for post in shown if "#### Topic" in post.text]) == 1


@pytest.mark.parametrize("running", [True, False])
async def test_a_bot_that_is_named_in_a_group_message_says_where_to_write(lab, running):
    members = [each.id for each in (lab.sam, lab.rao, lab.labops, lab.desk)]
    group = (await lab.sam.call("POST /channels/group", members))["id"]
    _, card = await lab.request()
    if not running:
        await lab.stop()
    talk = await lab.sam.post(group, "lunch?")
    asked = await lab.sam.post(group, f"@{lab.labops.name} book INS-02 2026-11-09 14:00-15:00")
    answered = await lab.rao.post(group, f"@{lab.desk.name} {card.card} 1")
    if not running:
        await lab.start()

    for post, bot in ((asked, lab.labops), (answered, lab.desk)):
        reply = await lab.only_reply_to(post)
        assert (reply.user, reply.code, "~bookings" in reply.text) == (bot.id, "wrong_channel", True)
    assert lab.read(lambda tx: inbox.fate(tx, talk.id)) is None
    assert (len(lab.events("proposed")), lab.bookings()) == (1, [])


@pytest.mark.servers("old")
async def test_the_labs_names_read_as_written_on_the_web_and_on_the_phone(idle_lab):
    names = ["H&E stainer", "Freezer <-80C", r"C:\New", "$5 and $6 kits", "R&amp;D", "<b>oven", "a\\*b*", "[x](y) *z*"]
    with (idle_lab.home / "lab.toml").open("a") as file:
        file.writelines(f"[[instruments]]\nid = 'X-{n}'\nname = '{name}'\n" for n, name in enumerate(names))
    await idle_lab.start()
    text = (await idle_lab.ask(idle_lab.sam, "instruments")).text

    spans = [token for block in MarkdownIt().parse(text) for token in block.children or ()]
    on_the_phone = "".join(each.content for each in spans if each.type in ("text", "code_inline"))
    assert [name for name in names if name not in on_the_phone] == []
    assert [each for each in (r"\&", r"\<", r"\$", "\\\\") if each in text] == []  # The web app would show these.


async def test_the_assistant_shortens_nothing_and_gets_no_secret_link(lab):
    await lab.request()
    await lab.tell_desk("A1 1")
    for text in ("shorten R1 by 30 min", "feed"):
        assert (await assistant_says(lab, lab.sam, lab.labops, text)).code == "written_by_ai"


async def test_a_long_card_from_a_release_that_did_not_measure_it_takes_the_second_step(lab):
    await lab.request(text=LONG_SERIES)
    await lab.stop()
    with lab.ledger.write() as tx:
        tx.db.execute(card_posts.card_posts.update().values(folded=False))
    await lab.start()
    assert (await lab.tell_desk("A1 1")).outcome == "card"
    lab.assert_nothing_booked()


async def test_a_review_that_asks_for_changes_is_never_folded_away(lab):
    outside = Outside(lab)
    author, friend, critic = outside.hub(), outside.hub(), outside.hub()
    topic = await author.proposes()
    ran = {"kind": "command", "reference": "make test", "output": "one line\n" * 10}
    await friend.reviews(topic, evidence=[ran | {"checked": "Ran the tests " + "x y " * 40, "exit_status": 0}])
    found = [ran | {"checked": f"It deletes the raw data of run {run}", "exit_status": 1} for run in range(4)]
    await critic.write("review_proposal", **about(topic), verdict="changes", evidence=found)

    card = await lab.tell_desk("decide T1")
    assert card.text.index("deletes the raw data") < card.text.index("Ran the tests")
    second = await lab.tell_desk(f"{card.card} 1")
    assert (second.outcome, critic.name in second.text) == ("card", True)
