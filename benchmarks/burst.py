"""1,000 requests from 50 people at once, beside as many pings to mmpy-bot, with cards answered meanwhile."""

import argparse
import asyncio
import time

from benchmarks.chatting import open_room
from benchmarks.measuring import median_ms

_PEOPLE, _CARDS = 50, 10


async def burst(room, channel, texts):
    """Seconds until the last answer, and each person's posts in the order in which they were sent."""

    async def send(place):
        return [await room.people[place].post(channel, text) for text in texts[place::_PEOPLE]]

    began = time.perf_counter()
    sent = await asyncio.gather(*map(send, range(_PEOPLE)))
    return max([(await room.ears.answer_to(post))[0] for posts in sent for post in posts]) - began, sent


async def answer_cards(room, cards, requests):
    """Typed and clicked in turn, each time that another share of the burst has been answered."""
    lab, waits, before = room.lab, {"typed": [], "clicked": []}, len(room.ears.answers)
    for number, (typed, clicked) in enumerate(zip(cards[::2], cards[1::2], strict=True)):
        await room.ears.until_answered(before + requests * (number + 0.5) / _CARDS)
        seconds, answer = await room.ears.timed(lab.rao, lab.desk_channel, f"{typed.card} 1")
        assert answer.outcome == "booked", answer
        began = time.perf_counter()
        await lab.rao.click(clicked, "approve")
        waits["typed"].append(seconds)
        waits["clicked"].append(time.perf_counter() - began)
    return waits


async def measure(requests):
    async with open_room(_PEOPLE) as room:
        lab, answers = room.lab, room.ears.answers
        for number in range(2 * _CARDS):
            await room.ears.timed(lab.sam, lab.channel, room.booking(requests + number))
        cards = await lab.cards()
        theirs, _ = await burst(room, lab.ping_channel, [room.ping] * requests)
        answering = asyncio.create_task(answer_cards(room, cards, requests))
        ours, sent = await burst(room, lab.channel, [room.booking(number) for number in range(requests)])
        waits = await answering
        await lab.settled(patience=600)
        assert len(lab.bookings()) == len(cards)
        once = sum([reply.outcome for _, reply in answers[post.id]] == ["pending"] for posts in sent for post in posts)
        replies = [[answers[post.id][0][1] for post in posts] for posts in sent]
    print(f"LabQuorum {ours:.1f} s, mmpy-bot {theirs:.1f} s: ratio {ours / theirs:.2f}")
    orders = [([int(each.request[1:]) for each in own], [each.raw["create_at"] for each in own]) for own in replies]
    in_order = sum(handled == sorted(handled) and posted == sorted(posted) for handled, posted in orders)
    print(f"Answered exactly once: {once} of {requests}. In order: {in_order} of {_PEOPLE} people.")
    for way, times in waits.items():
        print(f"A card's answer, {way}: median {median_ms(times):.0f} ms, longest {1000 * max(times):.0f} ms")
    assert (once, in_order) == (requests, _PEOPLE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.burst", description=__doc__)
    parser.add_argument("--requests", type=int, default=1000)
    asyncio.run(measure(parser.parse_args().requests))
