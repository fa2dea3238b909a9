"""Talk in the synthetic facility of the benchmarks, on Wednesday 13 January 2027 at 10:05."""

import atexit

from benchmarks.talk.labs import open_lab, speaker

_opened = []  # To build it takes a second, so each process does that once.


async def facility():
    """As it was built, whatever the last test did in it."""
    if not _opened:
        _opened.append(await open_lab("facility"))
        atexit.register(_opened[0].close)
    _opened[0].start_again()
    return _opened[0]


async def last_turn(who, *texts):
    """What the last of those messages brought. One that another person sends is a pair: who, and what."""
    turns = [(who, each) if isinstance(each, str) else each for each in texts]
    lab = await facility()
    return [await lab.say(speaker(name)[0], text, speaker(name)[1]) for name, text in turns][-1]


async def last_reply(who, *texts):
    return (await last_turn(who, *texts)).answer.text


async def last_posts(who, *texts):
    """Cards included."""
    return "\n".join(each.text for each in (await last_turn(who, *texts)).posts)
