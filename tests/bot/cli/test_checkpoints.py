"""Signed checkpoints catch what a chain alone cannot."""

import shutil

import pytest

from ledger.audit.chain import Broken
from ledger.audit.checkpoints import KeptCheckpoint, Unproven, check_checkpoints, sign_head
from ledger.audit.signing import SigningKey
from tests.support.ledgers import empty_database, open_story
from tests.support.processes import lq
from tests.support.restores import back_up, lose_and_restore, restored

KEY = SigningKey.generate()


@pytest.fixture
def story(tmp_path):
    with empty_database("sqlite", tmp_path) as url, open_story(url) as opened:
        opened.book("sam", "confocal", "Tue 09:00-10:00")
        yield opened


def signed(story, key=KEY):
    return story.read(lambda tx: sign_head(tx, key))


def check(story, *lines, **flags):
    story.verify()  # Every ledger here passes the plain audit.
    kept = [KeptCheckpoint(line, f"line {number}") for number, line in enumerate(lines, 1)]
    return story.read(lambda tx: check_checkpoints(tx, KEY, kept, **flags))


def copy_of(story, tmp_path):
    story.ledger.close()
    return f"sqlite:///{shutil.copy(story.ledger.location, tmp_path / 'copy.db')}"


def test_checkpoints_hold_as_the_ledger_grows(story):
    first = signed(story)
    story.book("ana", "furnace", "Tue 09:00-10:00")
    found = check(story, signed(story), first)
    assert (found.held, found.newest) == (2, story.verify().seq)


@pytest.mark.parametrize("flags", [{}, {"accept_gap": True}, {"key_replaced_at": 99}])
def test_an_old_copy_put_back_is_caught_also_once_it_has_grown(story, tmp_path, flags):
    early, last, url = signed(story), story.verify().seq, copy_of(story, tmp_path)
    story.book("ana", "furnace", "Tue 09:00-10:00")
    late = signed(story)
    with open_story(url, create=False) as old:
        with pytest.raises(Broken, match=f"^event {last + 1}: it is missing, though line 2"):
            check(old, early, late, **flags)
        old.book("eve", "furnace", "Tue 09:00-10:00")
        with pytest.raises(Broken, match=f"^event {last + 4}: .* from event {last + 1} at the earliest"):
            check(old, early, late, **flags)


def test_a_chain_rewritten_whole_fails_at_its_earliest_checkpoint(story, tmp_path):
    first, seq = signed(story), story.verify().seq
    story.book("ana", "furnace", "Tue 09:00-10:00")
    with empty_database("sqlite", tmp_path) as url, open_story(url) as forged:
        forged.book("eve", "confocal", "Tue 09:00-10:00")
        forged.book("ana", "furnace", "Tue 09:00-10:00")
        with pytest.raises(Broken, match=f"^event {seq}: it is not the one that line 3"):
            check(forged, "rubbish", signed(story), first, signed(forged, SigningKey.generate()))


def test_no_character_of_a_checkpoint_can_be_changed(story):
    line = signed(story)
    for place, character in enumerate(line):
        altered = line[:place] + ("1" if character != "1" else "2") + line[place + 1 :]
        with pytest.raises(Unproven, match="altered"):
            story.read(lambda tx, altered=altered: check_checkpoints(tx, KEY, [KeptCheckpoint(altered, "line 1")]))


def test_a_replaced_key_excuses_only_signatures_and_only_up_to_the_event_named(story):
    lost = SigningKey.generate()
    old, seq = signed(story, lost), story.verify().seq
    story.book("ana", "furnace", "Tue 09:00-10:00")
    with pytest.raises(Unproven, match=f"agrees with the ledger.*--key-replaced-at {seq}$"):
        check(story, old, signed(story))
    found = check(story, old, signed(story), key_replaced_at=seq)
    assert (found.held, found.unsigned) == (2, 1)
    with pytest.raises(Unproven, match="line 2"):
        check(story, old, signed(story, lost), key_replaced_at=seq)
    with pytest.raises(Broken):
        check(story, lost.checkpoint(seq, "a" * 64), key_replaced_at=seq)


def test_the_flag_accepts_the_gap_of_a_restore_and_no_later_loss(story, tmp_path):
    before, seq, file = signed(story), story.verify().seq, back_up(story.ledger, tmp_path / "backup")
    story.book("ana", "furnace", "Tue 09:00-10:00")
    in_gap = signed(story)
    with restored(file) as again:
        assert check(again, before).held == 1
        with pytest.raises(Unproven, match=f"^event {seq + 1}: the restore at .*--accept-restore-gap"):
            check(again, before, in_gap)
        url = copy_of(again, tmp_path)
        again.pending("eve", "furnace", "Tue 09:00-10:00")
        after = signed(again)
        found = check(again, before, in_gap, after, accept_gap=True)
        assert (found.held, found.gaps.total()) == (2, 1)
        with pytest.raises(Broken, match=f"^event {seq}:"):
            check(again, KEY.checkpoint(seq, "a" * 64), accept_gap=True)
    with open_story(url, create=False) as cut, pytest.raises(Broken, match=f"^event {seq + 2}: it is missing"):
        check(cut, before, in_gap, after, accept_gap=True)
    with restored(file) as twice:
        assert check(twice, before, in_gap, after, accept_gap=True).gaps.total() == 2


async def test_the_commands_read_a_file_of_checkpoints(story, tmp_path):
    KEY.save(tmp_path / "labquorum.key")
    home, file = {"LQ_HOME": str(tmp_path), "LQ_DATABASE_URL": story.url}, tmp_path / "kept.txt"
    printed = await lq("audit", "checkpoint", **home)
    assert printed.out == signed(story) + "\n"
    file.write_text("# Monday\r\n" + printed.out, encoding="utf-16")
    passed = await lq("audit", "verify", "--checkpoints", file, **home)
    assert (passed.status, "1 checkpoint(s) agree" in passed.out) == (0, True)
    file.write_text("\n")
    assert "holds no checkpoint" in (await lq("audit", "verify", "--checkpoints", file, **home)).complaint()


async def book(lab, hour):
    _, card = await lab.request(text=f"book INS-01 2026-11-09 {hour}:00-{hour}:30")
    return await lab.tell_desk(f"{card.card} 1")


async def verify(lab, *flags):
    return await lq("audit", "verify", "--mattermost", *flags, **lab.environment())


async def test_only_the_bots_own_receipts_count_and_an_altered_one_is_reported(lab):
    receipt = await book(lab, 14)
    forged = SigningKey.generate().checkpoint(500, "a" * 64)
    await lab.sam.post(lab.channel, "booked!", props={"labquorum": {"checkpoint": forged}})
    passed = await verify(lab)
    assert (passed.status, "3 checkpoint(s) agree" in passed.out) == (0, True), passed

    props = {"labquorum": receipt.props | {"checkpoint": forged}}
    await lab.desk.call(f"PUT /posts/{receipt.id}/patch", {"props": props})
    assert f"post {receipt.id} contradicts the ledger, but lacks" in (await verify(lab)).complaint()


async def test_receipts_name_a_restore_and_catch_a_loss_after_it(lab, tmp_path):
    file = back_up(lab.ledger, tmp_path / "backup")
    await book(lab, 14)
    await lose_and_restore(lab, file)
    assert "the restore at" in (await verify(lab)).complaint()
    await lab.start()
    await lab.settled()
    await lab.stop()
    lab.ledger.close()
    old, last = shutil.copy(lab.ledger.location, tmp_path / "copy.db"), lab.events()[-1]["seq"]
    await lab.start()
    await book(lab, 15)
    accepted = await verify(lab, "--accept-restore-gap")
    assert (accepted.status, "Accepted: 3 checkpoint(s)" in accepted.out) == (0, True), accepted

    lab.options["database_url"] = f"sqlite:///{old}"
    assert f"event {last + 1}: it is missing" in (await verify(lab, "--accept-restore-gap")).complaint()


async def test_a_declines_receipt_carries_a_checkpoint_by_card_or_by_word(lab):
    _, card = await lab.request()
    other, _ = await lab.request(lab.ana, "book INS-02 2026-11-09 14:00-15:00")
    for text in (f"{card.card} 2", f"decline {other.request} no gas left"):
        receipt = await lab.tell_desk(text)
        assert (receipt.outcome, receipt.checkpoint.split(":")[2]) == ("declined", lab.events()[-1]["hash"])
