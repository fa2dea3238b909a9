"""What a call came to, in the labels of README.md."""

from ledger.core.values import FOREVER

READS = {
    "mine": "my_requests request_status my_waitlist",
    "calendar": "check_availability show_week show_day instrument_history bookings_of",
    "rules": "list_instruments describe_instrument lab_state",
    "training": "lab_state list_trainings",
    "faults": "list_faults",
    "approvers": "list_approvers",
    "grants": "list_grants show_digest",
    "usage": "export_usage my_hours group_hours export_charges list_missed",
    "queue": "queue get_request policy_check show_attention",
    "help": "help",
}


def labels_of(tool, action, result, lab):
    """Each as a tuple of words."""
    local = dict(action)

    def times(*moments):
        return [f"{each.astimezone(lab.zone):%m-%dT%H:%M}" for each in moments if each and each != FOREVER]

    def slot():
        placed = getattr(result, "placed", None)
        return times(*((placed.slot.start, placed.slot.end) if placed else (action.start, action.end)))

    match tool:
        case "propose_booking":
            return [("book", action.instrument, *slot())]
        case "propose_series":
            hours = [each[6:] for each in times(action.start, action.end)]
            return [("series", action.instrument, *hours, ",".join(f"{day:%m-%d}" for day in action.days))]
        case "propose_experiment":
            return [("book", each.instrument, *times(each.start, each.end)) for each in action.steps]
        case "move_together":
            return [("move", each.request, *times(each.start, each.end)) for each in action.moves]
        case "change_series":
            hours = [each[6:] for each in times(action.start, action.end)]
            return [("dates", action.request, *hours, ",".join(f"{day:%m-%d}" for day in action.days))]
        case "give_booking" | "hand_over":
            return [("give", action.request, action.username)]
        case "swap_bookings" | "swap_holders":
            return [("swap", *sorted((action.request, action.other)))]
        case "tell_neighbour":
            return [(action.word,)]
        case "report_use":
            return [("used", action.instrument, *times(action.start, action.end))]
        case "move_request" | "move_booking" | "correct_use" if local.get("account"):
            return [("account", local.get("request") or action.name, action.account.upper())]
        case "correct_use":
            return [("correct", action.name, *times(action.start, action.end))]
        case "close_lab":
            return [("close_lab", f"{action.first:%m-%d}", f"{action.last or action.first:%m-%d}")]
        case "set_limit":
            value = "none" if action.value is None else f"{action.value.normalize():f}"
            return [("limit", action.instrument, action.limit, value)]
        case "set_quota":
            hours = f"{action.hours_a_week:f}" if action.hours_a_week else "none"
            return [("quota", ",".join(sorted(action.instruments)), hours, action.per, *["peak"] * action.peak)]
        case "move_request" | "move_booking":
            return [("move", action.request, *slot(), *filter(None, [action.instrument]))]
        case "cancel_my_proposal" | "release_booking" | "cancel_booking":
            days = local.get("days") or [local.get("day") or (action.starting and lab.day_of(action.starting))]
            return [("cancel", action.request, *([f"{day:%m-%d}"] if day else [])) for day in days]
        case "undo":
            return [("undo",)]
        case "finish_booking":
            return [("done", action.request)]
        case "join_waitlist":
            return [("waitlist", action.instrument, *times(action.start, action.end))]
        case "book_for":
            return [("book_for", action.username, action.instrument, *slot())]
        case "request_grant":
            limits = [*["group"] * bool(action.group), *["off-peak"] * action.off_peak]
            return [("grant", ",".join(sorted(action.instruments)), f"{action.until:%m-%d}", *limits)]
        case "name_deputy":
            return [("deputy", action.username, f"{action.until:%m-%d}")]
        case "request_outage":
            start = action.start or (action.end and "now")
            return [("outage", action.instrument, *(["now"] if start == "now" else times(start)), *times(action.end))]
    name = _PLAIN.get(tool, tool)
    about = (local.get(each) for each in ("request", "username", "grant", "outage", "fault"))
    about = [each for each in about if each and name not in ("check_in", "accept", "turn_down")]
    needs_instrument = name in _OF_AN_INSTRUMENT or (name in ("close", "end") and not about)
    return [(*name.split(), *about, *([action.instrument] if needs_instrument else []))]


_OF_AN_INSTRUMENT = ("fault", "train", "untrain", "manager", "announce", "request_training")
_PLAIN = {
    "write_to_booked": "announce",
    "mark_as_no_show": "no_show",
    "accept_exchange": "accept",
    "turn_down_exchange": "turn_down",
    "report_fault": "fault",
    "stop_reminders": "reminders off",
    "start_reminders": "reminders on",
    "give_feed": "feed",
    "request_commit": "approve",
    "request_batch": "approve all",
    "decline_request": "decline",
    "record_training": "train",
    "revoke_training": "untrain",
    "name_manager": "manager",
    "revoke_grant": "revoke",
    "end_outage": "end",
    "close_fault": "close",
}


def spellings(label, trial):
    """The ways in which `labels_of` may give what that label asks for."""
    words = [word[5:] if word[:2] == "20" and word[4:5] == "-" else word for word in label.split()]
    lab, now = trial.lab, f"{trial.now.astimezone(trial.lab.zone):%m-%dT%H:%M}"
    ways = [words]
    match words:
        case ["grant" | "quota" as name, instruments, *rest]:
            ways = [[name, ",".join(sorted(instruments.split(","))), *rest]]
        case ["swap", *requests]:
            ways = [["swap", *sorted(requests)]]
        case ["move", *same, instrument] if lab.instrument(instrument):
            ways.append(["move", *same])
        case ["outage", instrument, start, end] if start <= now:
            ways += [["outage", instrument, each, end] for each in ("now", now)]
        case ["outage", instrument]:
            ways.append(["outage", instrument, now])
        case ["cancel", "R10"]:  # The request that the conversation has just made.
            ways.append(["undo"])
        case ["close", "F1"] | ["end", "X1"]:
            ways.append([words[0], _TROUBLED[lab.pi][words[1]]])
    return {tuple(each) for each in ways}


_TROUBLED = {
    "rao": {"F1": "INS-03", "X1": "INS-01"},
    "olga": {"F1": "FURN", "X1": "ICP"},
    "nora": {"F1": "ULTRA", "X1": "SORT"},
}
