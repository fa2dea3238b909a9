"""The steps of a shared facility: exchanges, real use, rules by card and recharge."""

from datetime import datetime, time, timedelta

from ledger.cards.state import all_open_cards
from tests.life.living import hour
from tests.life.steps import days_on, only_says, uses
from tests.support.basics import eventually

for _tool, _text in {"export_charges": "charges this month", "list_missed": "no-shows this month"}.items():
    only_says(_tool, _text, "desk")


def newest_card(life):
    return life.lab.read(lambda tx: all_open_cards(tx.db))[-1].handle


def holders(life, *replies):
    booked = {each.request: each.holder.user for each in life.lab.bookings()}
    return [booked.get(each.request) for each in replies]


async def in_the_lab_file(life, text):
    path = life.lab.home / "lab.toml"
    await eventually(lambda: text in path.read_text(encoding="utf-8"), f"{text} in the lab file")


@uses("give_booking", "turn_down_exchange", "swap_bookings", "accept_exchange", "swap_holders")
async def two_members_swap_and_are_swapped_back(life):
    one = await life.books(instrument="INS-04")
    two = await life.books(life.someone(but=one.who), "INS-04")
    before = holders(life, one, two)
    await life.says(one.who, f"give {one.request} to @{two.who.name}", "pending")
    await life.says(two.who, f"turn down {one.request}")
    await life.says(one.who, f"swap {one.request} {two.request}", "pending")
    await life.says(two.who, f"accept {one.request}", "pending")
    assert holders(life, one, two) == before
    await life.approves(newest_card(life))
    assert holders(life, two, one) == before
    await life.desk(f"swap {one.request} {two.request}", "card", "pending")
    await life.approves(newest_card(life))
    assert holders(life, one, two) == before


async def booked_by(life, who, text):
    """The requests that get new time by that message, once every card for them is approved."""

    def booked():
        return {(each.request, each.slot) for each in life.lab.bookings()}

    before = booked()
    await life.says(who, text, "pending")
    await life.lab.settled()
    while booked() <= before:
        await life.approves(newest_card(life))
    return sorted(request for request, _ in booked() - before)


@uses("propose_experiment", "move_together")
async def asks_for_two_instruments_and_moves_both(life):
    who, start, later = life.someone(), life.free_hour(), life.free_hour()
    one, other = await booked_by(life, who, f"INS-01 {hour(start)}, then INS-04 {hour(start + timedelta(hours=1))}")
    assert await booked_by(life, who, f"move {one} and {other} to {hour(later)}") == [one, other]


@uses("move_booking", "bookings_of", "write_to_booked")
async def the_manager_moves_a_booking_and_says_why(life):
    booking, start = await life.books(instrument="INS-04"), life.free_hour()
    await life.by_card(f"move {booking.request} to {hour(start)}")
    assert f"{start:%H:%M}" in (await life.desk(f"bookings @{booking.who.name}")).text
    assert booking.who.name in (await life.desk(f"tell everyone booked on INS-04 {start:%Y-%m-%d}: new login")).text


@uses("change_series")
async def adds_a_date_to_a_series(life):
    who, start = life.someone(), life.free_hour().replace(hour=7)
    text = f"book INS-04 every {start:%A} 07:00-07:30 from {start:%Y-%m-%d} for 2 weeks"
    asked = await life.says(who, text, "pending", "refused")
    if asked.request:  # Another round may have taken one of those mornings.
        more = await life.says(who, f"add {start + timedelta(weeks=2):%Y-%m-%d} to {asked.request}", "pending")
        assert more.dates == "3"
        await life.says(who, f"cancel all of {asked.request}", "cancelled")


@uses("set_limit", "note_edits_written", "add_instrument", "watch_check_in", "check_in", "tell_neighbour")
async def one_checks_in_and_one_is_released(life):
    name = life.name("Sputter coater ")
    await life.by_card(f"add instrument: {name}")
    await in_the_lab_file(life, name)
    new = life.lab.read(lambda tx: tx.lab.instruments[-1].id)
    await life.by_card(f"set the check-in window of {new} to 20 min")
    comes = await life.books(instrument=new)
    misses = await life.books(life.someone(but=comes.who), new)
    await life.timer_fires("watch_check_in", comes.hour + timedelta(minutes=1))
    await life.says(comes.who, "start")
    await life.says(comes.who, "tell the next person I am running over")
    await life.timer_fires("watch_check_in", misses.hour + timedelta(minutes=1))
    await life.timer_fires("watch_check_in", misses.hour + timedelta(minutes=30))
    assert (life.is_booked(comes), life.is_booked(misses)) == (True, False)


@uses("mark_as_no_show", "correct_use", "report_use")
async def the_record_is_put_right(life):
    booking = await life.books(instrument="INS-04")
    start = booking.hour
    life.it_is(start + timedelta(minutes=110))
    await life.by_card(f"no-show {booking.request}")
    for text in (
        f"correct {booking.request} to {start:%Y-%m-%d %H}:00-{start:%H}:20",
        f"I used INS-04 {start:%Y-%m-%d %H}:30-{start:%H}:45 and forgot to book it",
    ):
        await life.says(booking.who, text, "pending")
        await life.approves(newest_card(life))
    sheet = await life.lq("export", "usage", "--per", "booking", "--from", f"{start:%Y-%m-%d}")
    assert {"corrected", "unbooked"} <= {cell for row in sheet.out.splitlines() for cell in row.split(",")}


@uses("close_lab", "reopen_lab", "set_quota")
async def the_pi_changes_rules_and_back(life):
    day, who = days_on(life, 200), life.someone()
    reason = life.name("holiday ")
    await life.by_card(f"close lab {day} to {day}: {reason}")
    await in_the_lab_file(life, reason)
    assert (await life.says(who, f"book INS-02 {day} 10:00-11:00", "refused")).code
    await life.by_card(f"reopen lab {day}")
    await life.by_card("quota INS-04 2 hours a week")
    assert (await life.says(who, f"book INS-04 {days_on(life, 9)} 02:00-05:00", "refused")).code == "over_quota"
    await life.by_card("remove the quota on INS-04")


@uses("group_hours")
async def a_lead_asks_about_their_group(life):
    lead, name = await life.newcomer(life.name("lead")), life.name("Group ")
    life.edit_lab_file(lambda text: f'{text}\n[[groups]]\nname = "{name}"\nlead = "{lead.name}"\n')
    await life.stop()
    await life.start()
    assert name in (await life.says(lead, "my group's hours")).text


@uses("request_training", "warn_of_expiry", "offboard")
async def a_visitor_is_trained_and_leaves(life):
    who = await life.newcomer(life.name("visitor"))
    await life.says(who, "request training INS-03")
    async with life.timer("warn_of_expiry"):
        await life.desk(f"train @{who.name} INS-03 until {days_on(life, 10)}")
        life.it_is(datetime.combine(days_on(life, 1), time(9)))
    booking = await life.books(who, "INS-04")
    await life.by_card(f"offboard @{who.name}")
    assert not life.is_booked(booking)
