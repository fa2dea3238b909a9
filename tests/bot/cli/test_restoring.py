"""The first `lq run` after a restore, as the lab sees it."""

from adapters.mattermost.rest import Client
from bot.mattermost.arrival import as_proposer
from ledger.audit import chain as audit
from ledger.booking.requests.tools import ProposeBooking
from ledger.core.callers import Caller, Role
from ledger.core.values import UserText
from ledger.mail import inbox, outbox
from ledger.mail.inbox import Incoming
from tests.support.basics import local
from tests.support.restores import back_up, lose_and_restore


def slot(hour):
    return f"book INS-01 2026-11-09 {hour}:00-{hour}:30"


async def told(lab, channel, words):
    return [post for post in await lab.said_in(channel) if words in post.text]


async def test_a_restore_replaces_cards_runs_nothing_again_and_tells_everyone_once(lab, tmp_path):
    first, open_at_backup = await lab.request(text=slot(10))
    await lab.tell_desk("帮助")
    file = back_up(lab.ledger, tmp_path / "backup")
    lost, lost_card = await lab.request(lab.ana, slot(11))
    await lab.tell_desk(f"{open_at_backup.card} 1")
    await lab.tell_desk("帮助")
    await lab.stop()
    unseen = await lab.sam.post(lab.channel, f"@{lab.labops.name} {slot(12)}")
    answers = [post.id for post in await lab.said_in(lab.channel) if post.reply_to]
    await lose_and_restore(lab, file)
    afterwards = await lab.sam.post(lab.channel, f"@{lab.labops.name} {slot(13)}")
    await lab.start()

    reply = await lab.only_reply_to(afterwards)
    assert (reply.outcome, int(reply.request[1:]) > 1000) == ("pending", True)
    assert [post.id for post in await lab.said_in(lab.channel) if post.reply_to] == [*answers, reply.id]
    assert lab.read(lambda tx: inbox.fate(tx, unseen.id)) is None
    await lab.restart()
    await lab.settled()
    (to_channel,) = await told(lab, lab.channel, "restored from a backup")
    (to_pi,) = await told(lab, lab.desk_channel, "已从备份恢复")
    assert all(words in to_channel.text for words in ("Fri 6 Nov 10:00", "revocations", lost.request))
    assert ("撤销" in to_pi.text, to_pi.outcome, to_channel.outcome) == (True, "info", "info")

    closed = await lab.reread(open_at_backup)
    assert (closed.outcome, closed.buttons) == ("info", [])
    await lab.rao.click(lost_card, "approve")
    for old in (open_at_backup, lost_card):
        assert (await lab.tell_desk(f"{old.card} 1")).outcome == "refused"
    lab.assert_nothing_booked()
    (new,) = [card for card in await lab.cards() if card.request == first.request and card.outcome == "card"]
    await lab.rao.click(new, "approve")
    assert [each.request for each in lab.bookings()] == [first.request]
    lab.read(audit.verify)


async def test_restoring_the_same_backup_twice_gives_out_no_number_twice(lab, tmp_path):
    await lab.request(text=slot(10))
    file, requests = back_up(lab.ledger, tmp_path / "backup"), []
    await lab.sam.post(lab.channel, "mine now", props={"labquorum": {"request": "R999999999"}})
    for hour in (11, 12):
        await lose_and_restore(lab, file)
        await lab.start()
        requests.append(int((await lab.request(text=slot(hour)))[0].request[1:]))
    assert requests[0] < requests[1] < 999999999
    handles = [card.card for card in await lab.cards()]
    assert len(handles) == len(set(handles)) == 5
    lab.read(audit.verify)


async def test_what_waited_in_the_backup_is_not_done_twice(lab, tmp_path, monkeypatch):
    await lab.stop()

    def propose(hour):
        times = {"start": local(f"2026-11-09 {hour}:00"), "end": local(f"2026-11-09 {hour}:30")}
        sam, action = Caller(Role.PROPOSER, lab.sam.id, lab.sam.name), ProposeBooking(instrument="INS-01", **times)
        lab.perform(sam, action)

    def queue(tx, text):
        to = outbox.Address(bot=Role.PROPOSER, reader=lab.sam.id, channel=lab.channel, direct=False)
        outbox.add(tx, outbox.Outgoing(to=to, text=text, props={"outcome": "info"}))

    propose(10)
    asked = await lab.ana.post(lab.channel, f"@{lab.labops.name} {slot(11)}")
    with lab.ledger.write() as tx:
        queue(tx, "first letter")
        queue(tx, "second letter")
        queue(tx, "never sent")
        where = (lab.channel, None, "")
        inbox.store(tx, Incoming(asked.id, lab.ana.id, *where, UserText(asked.text), asked.raw["create_at"]))
    file = back_up(lab.ledger, tmp_path / "backup")
    with lab.ledger.write() as tx:
        outbox.remove(tx, outbox.waiting(tx)[-1])
    await lab.start()
    await lab.only_reply_to(asked)
    await lab.stop()
    await lose_and_restore(lab, file)
    sent, create_post = [], Client.create_post

    # Mattermost itself drops a repeat within 30 seconds, so its history would not show one.
    def spy(client, channel, text, *rest, **options):
        sent.append(text)
        return create_post(client, channel, text, *rest, **options)

    monkeypatch.setattr(Client, "create_post", spy)
    await lab.start()
    await lab.only_reply_to(asked)
    assert [text for text in sent if text in ("first letter", "second letter", "never sent")] == ["never sent"]
    assert len(sent) == 4  # With one new card and the two notices.
    assert [(card.request, card.outcome) for card in await lab.cards() if card.card == "A1"] == [("R1", "info")]


async def test_another_ledgers_requests_in_another_channel_do_not_stop_a_start(lab):
    await lab.ask(lab.sam, "mine")
    await lab.stop()
    elsewhere = await lab.site.new_channel("trial", lab.rao, lab.labops)
    async with as_proposer(lab.settings().connection()) as client:
        await client.create_post(elsewhere, "Pending", {"key": "trial", "outcome": "pending", "request": "R99"})
    await lab.start()
    assert (await lab.ask(lab.sam, "mine")).outcome == "info"
