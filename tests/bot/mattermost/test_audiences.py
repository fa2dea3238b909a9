"""What was said in a direct message is repeated only in one."""

SLOT = "INS-02 2026-11-09 14:00-16:00"


async def everything_in(lab, channel):
    """The bots' posts there, with the contents of their files."""
    await lab.settled()
    parts = []
    for post in await lab.said_in(channel):
        parts += [post.text, str(post.props)]
        parts += [(await lab.admin.send(f"GET /files/{each}")).text for each in post.raw.get("file_ids") or ()]
    return "\n".join(parts)


async def test_a_purpose_given_directly_is_in_no_reply_or_file_in_the_channel(lab):
    asked = await lab.tell(lab.sam, lab.labops, f"book {SLOT} purpose: patent-samples")
    await lab.ask(lab.sam, f"status {asked.request}")
    await lab.only_reply_to(await lab.rao.post(lab.channel, f"@{lab.desk.name} show {asked.request}"))
    await lab.tell_desk("A1 1")
    await lab.ask(lab.sam, f"shorten {asked.request} by 30 min")
    await lab.ask(lab.sam, f"extend {asked.request} by 15 min")
    await lab.tell_desk("A2 1")
    await lab.ask(lab.sam, f"cancel {asked.request}")

    public = await everything_in(lab, lab.channel)
    assert (public.count("BEGIN:VCALENDAR"), "patent-samples" in public) == (3, False)
    assert "DESCRIPTION:patent-samples" in await everything_in(lab, await lab.sam.direct(lab.labops))
    assert [post for post in await lab.said_in(lab.desk_channel) if "patent-samples" in post.text and not post.card]


async def test_an_approvers_reasons_reach_the_member_and_not_the_channel(lab):
    declined, card = await lab.request()
    await lab.tell_desk(f"{card.card} 2 you-broke-it")
    await lab.ask(lab.sam, f"status {declined.request}")
    waived, _ = await lab.request(text=f"book {SLOT}")
    await lab.tell_desk((await lab.tell_desk(f"waive {waived.request} length: medical-leave")).card + " 1")
    await lab.tell_desk((await lab.tell_desk(f"move {waived.request} 1 hour later because a-complaint")).card + " 1")
    await lab.tell_desk((await lab.tell_desk(f"cancel {waived.request} under-investigation")).card + " 1")

    public, private = [await everything_in(lab, each) for each in (lab.channel, await lab.sam.direct(lab.labops))]
    for reason in ("you-broke-it", "medical-leave", "a-complaint", "under-investigation"):
        assert (reason in public, reason in private) == (False, True), reason
    [notice] = [post for post in await lab.notices(declined) if post.outcome == "declined"]
    assert "direct message" in notice.text


async def test_a_fault_reported_directly_warns_everyone_but_its_words_are_for_the_approver(lab):
    await lab.tell(lab.sam, lab.labops, "fault INS-02: somebody dropped a sample in it")
    await lab.ask(lab.sam, "fault INS-01: it leaks")
    await lab.ask(lab.sam, "faults")
    assert "F1" in (await lab.ask(lab.ana, f"book {SLOT}")).text
    to_ana = (await lab.tell(lab.ana, lab.labops, "faults")).text

    for heard in (await everything_in(lab, lab.channel), to_ana):
        assert ("F1" in heard, "dropped" in heard, "leaks" in heard) == (True, False, True)
    assert "dropped" in (await lab.tell_desk("faults")).text
