"""Every example on the pages for members, the PI and a manager, in both languages, in the lab that they describe."""

import re
import shutil
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from ledger.core import notes
from ledger.core.callers import Role
from ledger.core.lab import Group, Instrument
from tests.support.ledgers import PI, open_story
from tests.support.talk import Talk, open_talk

DOCS = Path(__file__).parents[4] / "docs"
SPEAKERS = {"members.md": ("sam", Role.PROPOSER), "pi.md": (PI, Role.DESK), "facility.md": (PI, Role.DESK)}
INSTRUMENTS = (
    Instrument(id="INS-01", name="Confocal microscope", aliases=("confocal", "共聚焦"), cleaning_minutes=15),
    Instrument(id="INS-02", name="HPLC", aliases=("液相",)),
    Instrument(id="INS-03", name="Flow cytometer", training_required=True),
)


def examples():
    for page in SPEAKERS:
        rows = [line for line in (DOCS / page).read_text(encoding="utf-8").splitlines() if line.startswith("| `")]
        assert rows, page
        for row in rows:
            english, chinese, said = re.match(r"\| `(.+?)` \| `(.+?)` \| (.+?) \|", row).groups()
            yield pytest.param(page, english, chinese, said, id=f"{page}: {english}")


@pytest.fixture(scope="module")
def ledgers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    for page in SPEAKERS:
        with open_talk(url=f"sqlite:///{folder / page}.db") as talk:
            _set_the_scene(talk, for_the_pi=page != "members.md")
            if page == "facility.md":
                talk.configure(groups=(Group(name="Patel lab", members=("sam", "ana"), accounts=("55012",)),))
    return folder


def _set_the_scene(talk, *, for_the_pi):
    talk.configure(instruments=INSTRUMENTS)
    talk.write(lambda tx: notes.leave(tx, notes.PUBLIC_URL, "https://lab.example.org"))
    talk.book("sam", "INS-02", "Mon 08:00-10:00")
    talk.book("sam", "INS-01", "Tue 09:00-11:00")
    talk.book("ana", "INS-01", "Tue 14:00-16:00")
    talk.say("sam", "waitlist INS-01 2027-01-05 15:00-16:00")
    for name in ("sam", "ana"):
        talk.say(name, "feed")
    orders = ["let @ben use the HPLC until March"]
    if for_the_pi:
        talk.pending("ana", "INS-02", "Wed 09:00-10:00")
        talk.enter("S. Lee", "INS-01", "Thu 09:00-10:00")
        talk.train("ana", "INS-03")
        talk.say("ana", "fault INS-03: it leaks")
        orders += ["outage INS-02 2027-01-08 08:00-12:00", "manager @mei INS-03", "deputy @ben until 2027-01-08"]
    for order in orders:
        talk.decide(card=talk.tell_desk(order).card)
    talk.by_hand("DELETE FROM conversations")  # Each example opens one.


@contextmanager
def copy_of(source, target):
    shutil.copy(source, target)
    with open_story(f"sqlite:///{target}", create=False) as story:
        talk = Talk(story.ledger, story.url)
        with closing(talk.service):
            yield talk


@pytest.mark.parametrize(("page", "english", "chinese", "said"), list(examples()))
def test_an_example_gets_its_reply_and_the_chinese_does_the_same(ledgers, tmp_path, page, english, chinese, said):
    (name, role), effects = SPEAKERS[page], []
    for number, words in enumerate((english, chinese)):
        with copy_of(ledgers / f"{page}.db", tmp_path / f"{number}.db") as talk:
            talk.it_is("Mon 11:00" if page == "facility.md" else "Mon 08:05")
            reply = talk.say(name, words, role)
            assert reply.outcome not in ("question", "refused"), reply.text
            assert words is chinese or said in reply.text
            props = [getattr(reply, each) for each in ("outcome", "request", "instrument", "start", "end")]
            effects.append((type(talk.result), props, [each["type"] for each in talk.events()], _terms(talk)))
    assert effects[0] == effects[1]


def _terms(talk):
    """What the open cards would do, apart from the words of a reason."""
    return [
        re.sub(r'\\*"reason\\*":\\*"[^"]*"|"(id|hash)":"\w+"', "", each.subject.terms or "")
        for each in talk.open_cards()
    ]
