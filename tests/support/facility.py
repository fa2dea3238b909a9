"""Talk in the synthetic facility of the benchmarks, on Wednesday 13 January 2027 at 10:05."""

from contextlib import closing

from benchmarks.talk.labs import open_lab, speaker


async def last_turn(who, *texts):
    """What the last of those messages brought. One that another person sends is a pair: who, and what."""
    turns = [(who, each) if isinstance(each, str) else each for each in texts]
    with closing(await open_lab("facility")) as lab:
        return [await lab.say(speaker(name)[0], text, speaker(name)[1]) for name, text in turns][-1]


async def last_reply(who, *texts):
    return (await last_turn(who, *texts)).answer.text


async def last_posts(who, *texts):
    """Cards included."""
    return "\n".join(each.text for each in (await last_turn(who, *texts)).posts)
