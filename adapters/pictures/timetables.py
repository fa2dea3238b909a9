"""The two layouts: a week with a column for each day, and a day with a row for each instrument."""

from collections.abc import Callable, Iterator, Sequence

from adapters.pictures.canvas import FAINT, GREEN, INK, PAPER, WIDTH, Box, Canvas
from adapters.pictures.shapes import Block, Chart, Kind, Track, side_by_side

__all__ = ["day_picture", "week_picture"]

_MARGIN = 8
_HEAD = 46
# Mattermost previews a picture 350 points high at most, so the week is only a little taller than it is wide.
_WEEK_GRID = 300
_ROOMY_ROWS = 7  # Up to this many instruments, each has its name above a full-width row.
_ROWS_PER_AXIS = 10
_AXIS = 16
_THINNEST = 3


def week_picture(chart: Chart) -> bytes:
    top, left = _HEAD + 32, 35
    canvas = _framed(chart, top + _WEEK_GRID + 4)
    hours, width = chart.hours, (WIDTH - 4 - left) / len(chart.tracks)
    y_of, now = _scale(hours, top, _WEEK_GRID), _now(chart)
    for hour in hours:
        canvas.line(left, y_of(hour * 60), WIDTH - 4, y_of(hour * 60))
        is_covered = now is not None and abs(y_of(now) - y_of(hour * 60)) < 11
        if (len(hours) <= 16 or hour % 2 == 0) and not is_covered:
            canvas.write((f"{hour:02}:00",), left - 3, y_of(hour * 60), 11, colour=FAINT, align="r")
    for number, track in enumerate(chart.tracks):
        x = left + number * width
        colour = INK if track.now is None else PAPER
        if track.now is not None:
            canvas.fill(Box(x + 2, top - 32, x + width - 2, top - 2), INK, 4)
        canvas.write(track.name, x + width / 2, top - 24, 11, room=width, colour=colour, align="m")
        canvas.write((track.detail,), x + width / 2, top - 10.5, 13, colour=colour, bold=True, align="m")
        for edge in (x, x + width):
            canvas.line(edge, top, edge, top + _WEEK_GRID)
        boxes = [
            (block, Box(x + near * width, start, x + far * width, end))
            for block, start, end, near, far in _placed(chart, track, y_of)
        ]
        _draw(canvas, boxes, None if now is None or track.now is None else Box(x, y_of(now), x + width, y_of(now)))
    if now is not None:
        _clock(canvas, now, left - 17, y_of(now))
    return canvas.png()


def day_picture(chart: Chart) -> bytes:
    roomy, count = len(chart.tracks) <= _ROOMY_ROWS, len(chart.tracks)
    left, above, height = (_MARGIN + 2, 19, 28) if roomy else (112, 2, 24)
    axes = -(-count // _ROWS_PER_AXIS)
    canvas = _framed(chart, _HEAD + axes * _AXIS + count * (above + height) + 4)
    hours, right = chart.hours, WIDTH - _MARGIN - 2
    x_of, now = _scale(hours, left, right - left), _now(chart)
    every = next(step for step in (1, 2, 3) if step * (right - left) / (len(hours) - 1) >= 20)
    y = float(_HEAD)
    for number, track in enumerate(chart.tracks):
        if number % _ROWS_PER_AXIS == 0:
            for hour in (each for each in hours if each % every == 0):
                if now is None or abs(x_of(now) - x_of(hour * 60)) > 23:
                    canvas.write((f"{hour:02}",), x_of(hour * 60), y + 9, 11, colour=FAINT, align="m")
            if now is not None:
                _clock(canvas, now, min(max(x_of(now), 17), WIDTH - 17), y + 8)
            y += _AXIS
        y += above
        if roomy:
            room = right - left - min(100, canvas.measure((track.detail,), 10)) - 6
            canvas.write(track.name, left, y - 8, 12, room=room, bold=True, least=10)
            canvas.write((track.detail,), right, y - 8, 10, room=100, colour=FAINT, align="r")
        else:
            canvas.write(track.name, _MARGIN, y + 7, 11, room=left - _MARGIN - 4, bold=True, least=9)
            canvas.write((track.detail,), _MARGIN, y + 18, 9, room=left - _MARGIN - 4, colour=FAINT)
        for hour in hours:
            canvas.line(x_of(hour * 60), y, x_of(hour * 60), y + height)
        for edge in (y, y + height):
            canvas.line(left, edge, right, edge)
        boxes = [
            (block, Box(start, y + near * height, end, y + far * height))
            for block, start, end, near, far in _placed(chart, track, x_of)
        ]
        _draw(canvas, boxes, None if now is None else Box(x_of(now), y - 2, x_of(now), y + height + 2))
        y += height
    return canvas.png()


def _framed(chart: Chart, bottom: float) -> Canvas:
    """A canvas with its heading, and with the legend below `bottom`."""
    canvas, room = Canvas(bottom + (42 if chart.note else 27)), WIDTH - 2 * _MARGIN
    canvas.write(chart.title, _MARGIN, 15, 16, room=room, bold=True, least=12)
    if _now(chart) is not None:
        room_beside = room - canvas.measure((chart.now,), 11) - 22
        canvas.write((chart.now,), WIDTH - _MARGIN, 34, 11, colour=GREEN, align="r")
        _now_line(canvas, Box(_MARGIN + room_beside + 5, 34, _MARGIN + room_beside + 19, 34))
    else:
        room_beside = room
    canvas.write(chart.subtitle, _MARGIN, 34, 11.5, room=room_beside, colour=FAINT)
    widths = [22 + canvas.measure((word,), 11.5) for word in chart.legend.values()]
    x, gap = float(_MARGIN), min(24, (room - sum(widths)) / (len(widths) - 1))
    for (kind, word), width in zip(chart.legend.items(), widths, strict=True):
        canvas.pattern(kind, Box(x, bottom + 6, x + 18, bottom + 20))
        canvas.write((word,), x + 22, bottom + 13, 11.5)
        x += width + gap
    canvas.write(chart.note, _MARGIN, bottom + 31, 11, room=room, colour=FAINT)
    return canvas


def _scale(hours: range, start: float, length: float) -> Callable[[int], float]:
    return lambda minute: start + length * min(1, max(0, (minute / 60 - hours[0]) / (hours[-1] - hours[0])))


def _placed(
    chart: Chart, track: Track, place: Callable[[int], float]
) -> Iterator[tuple[Block, float, float, float, float]]:
    """From back to front: each block, its two ends, and its two sides as shares of the track's breadth."""
    behind = [(each, 0, 1) for kind in (Kind.CLOSED, Kind.OUT_OF_SERVICE) for each in track.blocks if each.kind is kind]
    for block, lane, lanes in (*behind, *side_by_side(track.blocks, chart.rivals)):
        start, end = place(block.start), place(block.end)
        if start < end:
            yield block, start, max(end, start + _THINNEST), lane / lanes, (lane + 1) / lanes


def _draw(canvas: Canvas, boxes: Sequence[tuple[Block, Box]], now: Box | None) -> None:
    """The line for the present runs over the blocks, and under the names of those who have them."""
    boxes = [(block, box if block.kind is Kind.CLOSED else box.inset(0.67)) for block, box in boxes]
    for block, box in boxes:
        canvas.pattern(block.kind, box)
        if block.kind is Kind.OUT_OF_SERVICE:  # A booking may lie on top of it.
            canvas.caption(block, box)
    if now:
        _now_line(canvas, now)
    for block, box in boxes:
        if block.kind is not Kind.OUT_OF_SERVICE:
            canvas.caption(block, box)


def _now(chart: Chart) -> int | None:
    """The present minute, if the picture has it."""
    now, hours = next((track.now for track in chart.tracks if track.now is not None), None), chart.hours
    return now if now is not None and hours[0] * 60 <= now <= hours[-1] * 60 else None


def _now_line(canvas: Canvas, ends: Box) -> None:
    canvas.line(*ends, colour=PAPER, weight=4)
    canvas.line(*ends, colour=GREEN, weight=2)


def _clock(canvas: Canvas, minute: int, x: float, y: float) -> None:
    """The present time, among the hours of an axis."""
    canvas.fill(Box(x - 16, y - 6.5, x + 16, y + 6.5), GREEN, 4)
    canvas.write((f"{minute // 60:02}:{minute % 60:02}",), x, y, 10.5, colour=PAPER, bold=True, align="m")
