"""Whether a phone shows a text whole. It folds a post at about half its screen, and leaves the buttons in sight."""

import re
from math import ceil

from rich.cells import cell_len

_LINES, _COLUMNS = 18, 40
_NOT_SHOWN = re.compile(r"\*\*|`|^#+ |\\(?=\W)", re.MULTILINE)


def fits_a_phone(text: str) -> bool:
    return sum(ceil(cell_len(line) / _COLUMNS) for line in _NOT_SHOWN.sub("", text).splitlines()) <= _LINES
