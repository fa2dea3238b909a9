"""NEMO on SQLite, as it comes. Its argument is a database file.

The first line of standard input is a JSON list of [tool, user, start, end], which is loaded unless the file has it.
Each later one is ["book" or "week", tool, user, start, end], and is answered with its CPU and wall seconds.
"""

import json
import sys
import time
from base64 import b64encode
from datetime import datetime
from functools import cache

import django
from django.conf import settings
from django.core.management import call_command
from django.db import transaction
from django.test import Client
from NEMO.tests import test_settings

own = {name: value for name, value in vars(test_settings).items() if name.isupper()}
database = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": sys.argv[1]}}
quiet = {"DEBUG": False, "EMAIL_BACKEND": "django.core.mail.backends.locmem.EmailBackend", "LOGGING": {}}
quiet["ALLOWED_HOSTS"] = ["testserver"]
settings.configure(**own | quiet | {"DATABASES": database})
django.setup()
call_command("migrate", verbosity=0)

from NEMO.models import Account, Project, Reservation, Tool, User  # noqa: E402 (only after the set-up)
from NEMO.policy import policy_class as policy  # noqa: E402


def reservation(tool, user, start, end):
    times = {"start": datetime.fromisoformat(start), "end": datetime.fromisoformat(end)}
    return Reservation(tool=tool, user=user, creator=user, project=project, short_notice=False, **times)


history = json.loads(sys.stdin.readline())
with transaction.atomic():
    project, is_new = Project.objects.get_or_create(name="Lab", account=Account.objects.get_or_create(name="Lab")[0])
    users = {
        name: User.objects.get_or_create(username=name, training_required=False)[0]
        for name in {row[1] for row in history}
    }
    tools = {name: Tool.objects.get_or_create(name=name, _operational=True)[0] for name in {row[0] for row in history}}
    Tool.objects.update(_category="Facility")
    if is_new:
        for user in users.values():
            user.projects.add(project)
            user.qualifications.add(*tools.values())
        Reservation.objects.bulk_create(reservation(tools[tool], users[user], *times) for tool, user, *times in history)
print(Reservation.objects.count(), flush=True)


def book(tool, user, start, end):
    new = reservation(tool, user, start, end)
    problems, _ = policy.check_to_save_reservation(None, new, user, False)
    assert not problems, problems
    new.save()


@cache
def browser_of(user):
    """NEMO's test settings expect a web server to pass on the user, as in Basic authentication."""
    return Client(REMOTE_USER="Basic " + b64encode(f"{user.username}:".encode()).decode())


def week(tool, user, start, end):
    asked = {"event_type": "reservations", "item_type": "tool", "item_id": tool.id, "start": start, "end": end}
    page, events = browser_of(user).get("/calendar/"), browser_of(user).get("/event_feed/", asked)
    assert page.status_code == 200, page
    assert len(json.loads(events.content)) >= 7, events.content


for line in sys.stdin:
    name, tool, user, *times = json.loads(line)
    cpu, wall = time.process_time(), time.perf_counter()
    {"book": book, "week": week}[name](tools[tool], users[user], *times)
    print(time.process_time() - cpu, time.perf_counter() - wall, flush=True)
