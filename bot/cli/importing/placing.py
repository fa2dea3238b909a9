"""Which instrument an event is for."""

import re
from functools import cache

from adapters.calendars.reading import Export, Occurrence
from adapters.spreadsheets.reading import cell_text
from bot.cli.shared import Refused
from config.errors import ConfigError
from ledger.core.lab import Instrument, Lab
from ledger.core.values import InstrumentId, UserText


def folded(text: str) -> str:
    """The form in which a title is compared with a name, or with a cell of the list of holders."""
    return cell_text(text).casefold()


def instrument_called(lab: Lab, name: str) -> Instrument:
    called = [each for each in lab.instruments if name.casefold() in map(str.casefold, (each.name, *each.aliases))]
    if found := lab.instrument(name) or (called[0] if len(called) == 1 else None):
        return found
    known = ", ".join(each.id for each in lab.instruments) or "none"
    raise Refused(f'The ledger has no instrument "{name}". It has: {known}. After editing the lab file, run `lq init`.')


class Places:
    def __init__(self, lab: Lab, export: Export, chosen: Instrument | None) -> None:
        self._chosen = chosen
        self._meant: dict[str, set[InstrumentId]] = {}
        for instrument in lab.instruments:
            for name in (instrument.id, instrument.name, *instrument.aliases):
                self._meant.setdefault(folded(name), set()).add(instrument.id)
        names = "|".join(map(re.escape, sorted(self._meant, key=len, reverse=True)))
        self._names = re.compile(rf"(?<![a-z0-9])(?:{names or '(?!)'})(?![a-z0-9])")
        self._named = cache(self._named_in)
        # Google's zip holds every calendar of an account, the private one included.
        self._own = [name for name in export.calendars if chosen and chosen.id in self._named(name)]
        if chosen and export.zipped and len(export.calendars) > 1 and not self._own:
            listed = ", ".join(f'"{name.raw}"' for name in export.calendars)
            raise ConfigError(
                f"The zip holds several calendars ({listed}), and none is named after {chosen.id}. "
                "Unpack it, and import the one that you mean."
            )

    def of(self, occurrence: Occurrence) -> InstrumentId | UserText:
        """The instrument, or why there is none."""
        if self._chosen:
            if self._own and occurrence.calendar not in self._own:
                return UserText(f'it is from another calendar, "{occurrence.calendar.raw}"')
            return self._chosen.id
        texts = (occurrence.title, occurrence.location, occurrence.calendar)
        named = [found for found in map(self._named, texts) if found]
        if not named:
            return UserText("it names no instrument; give --instrument")
        if len(agreed := frozenset.intersection(*named)) == 1:
            return min(agreed)
        several = ", ".join(sorted(agreed or frozenset.union(*named)))
        return UserText(f"it names several instruments ({several}); give --instrument")

    def _named_in(self, text: UserText) -> frozenset[InstrumentId]:
        return frozenset(each for name in self._names.findall(folded(text.raw)) for each in self._meant[name])
