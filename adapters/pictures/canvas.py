"""Lines, words and the four kinds of block, measured in points of a phone's screen."""

import re
from collections.abc import Iterable
from functools import lru_cache
from io import BytesIO
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from adapters.pictures.fonts import Face, face_for, sized, writable
from adapters.pictures.shapes import Block, Kind, Label

WIDTH = 360
INK, FAINT, RULE, PAPER = "#1b2430", "#525c6b", "#d3d8df", "#ffffff"
BLUE, AMBER, RED, GREEN = "#1d4f91", "#8a4b00", "#b3261e", "#0a7d43"

_SCALE = 2  # Pixels to a point.
_NAME_SIZES = (12.0, 11.0, 10.0, 9.0, 8.0)
_COMFORTABLE = 10.0  # Below this size, a name rather takes another line.
_LINE = 12
_MOST_LINES = 3
_NARROW = 24  # Too little for more than three letters.
# After a space, a username's separator, or a Chinese character.
_BREAK = re.compile(r"(?<=[ ._@\u2e80-\u9fff-])(?! )")
_PENDING = "#fff4d6"


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def inset(self, by: float) -> "Box":
        across, down = min(by, self.width / 4), min(by, self.height / 4)
        return Box(self.left + across, self.top + down, self.right - across, self.bottom - down)


class Canvas:
    def __init__(self, height: float) -> None:
        self._image = Image.new("RGB", (WIDTH * _SCALE, round(height * _SCALE)), PAPER)
        self._pen = ImageDraw.Draw(self._image)

    def png(self) -> bytes:
        file = BytesIO()
        self._image.save(file, "PNG", compress_level=2)  # Quick, as someone waits for it.
        return file.getvalue()

    def line(self, *points: float, colour: str = RULE, weight: float = 0.67) -> None:
        self._pen.line(_pixels(*points), colour, round(weight * _SCALE))

    def fill(self, box: Box, colour: str, radius: float = 0) -> None:
        self._pen.rounded_rectangle(_pixels(*box), min(radius, box.width / 3, box.height / 3) * _SCALE, colour)

    def measure(self, label: Label, size: float, *, bold: bool = False) -> float:
        return _length(*writable(label, bold=bold), size)

    def write(
        self,
        label: Label,
        x: float,
        y: float,
        size: float,
        *,
        room: float = WIDTH,
        colour: str = INK,
        bold: bool = False,
        align: str = "l",
        least: float | None = None,
    ) -> None:
        """One line whose middle is at `y`, made as small as `least` and then cut short to fit. `align` is l, m or r."""
        while least and size > least and self.measure(label, size, bold=bold) > room:
            size -= 0.5
        text, font = _fitted(label, size, room, bold)
        # By the baseline, since fonts disagree on where their middle is.
        self._pen.text((round(x * _SCALE), round((y + 0.35 * size) * _SCALE)), text, colour, font, f"{align}s")

    def pattern(self, kind: Kind, box: Box) -> None:
        """Solid, dashed, striped or crossed: each is known by its pattern, and colour only helps."""
        match kind:
            case Kind.BOOKED:
                self.fill(box, BLUE, 2)
            case Kind.PENDING:
                self.fill(box, _PENDING)
                self._dashes(box)
            case Kind.CLOSED:
                self._hatch(box, "#eceef1", "#939ca9", crossed=False)
            case Kind.OUT_OF_SERVICE:
                self._hatch(box, "#fdeceb", "#c4453c", crossed=True)
                self._pen.rectangle(_pixels(*box), outline=RED, width=_SCALE)

    def caption(self, block: Block, box: Box) -> None:
        """Whose it is and when, each on a patch of the block's own colour, so that no line strikes them out."""
        room = box.width - (5 if block.kind is Kind.PENDING else 3)
        if not block.label or box.height < 10.5 or room < 10:
            return
        x, y = box.left + box.width / 2, box.top + box.height / 2
        sizes = [each for each in _NAME_SIZES if each <= box.height - 0.5]
        if block.kind is Kind.OUT_OF_SERVICE:
            if size := self._largest(block.label, sizes, room):
                self._write_on(PAPER, box, block.label, x, y, size, RED, bold=True)
            return
        ground, colour = (BLUE, PAPER) if block.kind is Kind.BOOKED else (_PENDING, AMBER)
        spare = max(1, int(box.height - 1) // _LINE)
        if room < _NARROW and box.height > box.width and not self._largest(block.label, sizes[:-1], room):
            upright = self._largest(block.label, _NAME_SIZES[1:], box.height - 2)
            if upright or box.height > 1.3 * box.width:
                self._write_upwards(block.label, box, upright or _COMFORTABLE, ground, colour)
                return
        size, names = self._name(block.label, sizes, room, min(spare, _MOST_LINES))
        times = self._wrapped(_BREAK.split(block.times), 10, room, bold=False)
        if len(names) + len(times) > spare or any(self.measure((each,), 10) > room for each in times):
            times = []
        y -= (len(names) + len(times) - 1) * _LINE / 2
        inside = box.inset((box.width - room) / 2)
        for number, text in enumerate((*names, *times)):
            named = number < len(names)
            self._write_on(ground, inside, (text,), x, y + number * _LINE, size if named else 10, colour, bold=named)

    def _largest(self, label: Label, sizes: Iterable[float], room: float) -> float | None:
        return next((size for size in sizes if self.measure(label, size, bold=True) <= room), None)

    def _name(self, label: Label, sizes: list[float], room: float, most: int) -> tuple[float, list[str]]:
        """A size and lines that show it whole, broken inside a word only if need be. Else the last line is too long."""
        text = writable(label, bold=True)[0]
        if (size := self._largest(label, sizes, room)) and size >= _COMFORTABLE:
            return size, [text]
        words = _BREAK.split(text)
        for pieces in (words, list(text)):
            whole = [
                (size, lines)
                for size in sizes
                if len(lines := self._wrapped(pieces, size, room, bold=True)) <= most
                and all(self.measure((each,), size, bold=True) <= room for each in lines)
            ]
            if whole:
                return min(whole, key=lambda way: (max(0, _COMFORTABLE - way[0]), len(way[1])))
        lines = self._wrapped(words, sizes[-2], room, bold=True)
        if len(lines) > most:
            lines[most - 1 :] = ["".join(lines[most - 1 :])]
        return sizes[-2], lines

    def _wrapped(self, pieces: Iterable[str], size: float, room: float, *, bold: bool) -> list[str]:
        lines: list[str] = []
        for piece in filter(None, pieces):
            if lines and self.measure((lines[-1] + piece,), size, bold=bold) <= room:
                lines[-1] += piece
            else:
                lines.append(piece)
        return lines

    def _write_on(
        self, ground: str, within: Box, label: Label, x: float, y: float, size: float, colour: str, *, bold: bool
    ) -> None:
        half = min(self.measure(label, size, bold=bold) + 3, within.width) / 2
        self.fill(Box(x - half, max(within.top, y - 5), x + half, min(within.bottom, y + 6.5)), ground)
        self.write(label, x, y, size, room=within.width + 0.01, colour=colour, bold=bold, align="m")

    def _write_upwards(self, label: Label, box: Box, size: float, ground: str, colour: str) -> None:
        left, top, right, bottom = _pixels(*box)
        text, font = _fitted(label, size, box.height - 2, bold=True)
        ink = Image.new("L", (bottom - top, right - left))
        ImageDraw.Draw(ink).text((ink.width / 2, ink.height / 2 + 0.35 * size * _SCALE), text, 255, font, "ms")
        ink = ink.rotate(90, expand=True)
        if inked := ink.getbbox():
            self._image.paste(ground, (left + inked[0], top + inked[1], left + inked[2], top + inked[3]))
        self._image.paste(colour, (left, top), ink)

    def _dashes(self, box: Box) -> None:
        left, top, right, bottom = box.inset(0.5)
        for step in range(0, int(right - left) + 1, 5):
            for y in (top, bottom):
                self.line(left + step, y, min(left + step + 3, right), y, colour=AMBER, weight=1.33)
        for step in range(0, int(bottom - top) + 1, 5):
            for x in (left, right):
                self.line(x, top + step, x, min(top + step + 3, bottom), colour=AMBER, weight=1.33)

    def _hatch(self, box: Box, ground: str, colour: str, *, crossed: bool) -> None:
        left, top, right, bottom = _pixels(*box)
        width, height, gap = right - left, bottom - top, 7 * _SCALE
        patch = Image.new("RGB", (width, height), ground)
        pen = ImageDraw.Draw(patch)
        # In step with the whole picture, so that the stripes of neighbouring blocks meet.
        for x in range(-((left + top) % gap), width + height, gap):
            pen.line((x, 0, x - height, height), colour, 1)
        for x in range(width - (left - top + width) % gap, -height, -gap) if crossed else ():
            pen.line((x, 0, x + height, height), colour, 1)
        self._image.paste(patch, (left, top))


@lru_cache(maxsize=1024)
def _length(text: str, face: Face, size: float) -> float:
    return sized(face, round(size * _SCALE)).getlength(text) / _SCALE


def _fitted(label: Label, size: float, room: float, bold: bool) -> tuple[str, ImageFont.FreeTypeFont]:
    text, face = writable(label, bold=bold)
    if (length := _length(text, face, size)) > room:
        dots, cut = "…" if face_for(text + "…", bold=bold) == face else "..", text[: int(len(text) * room / length) + 2]
        while cut and _length(cut + dots, face, size) > room:
            cut = cut[:-1].rstrip()
        text = cut + dots if cut else text[:1]
    return text, sized(face, round(size * _SCALE))


def _pixels(*points: float) -> list[int]:
    return [round(each * _SCALE) for each in points]
