"""The word index, which finds and counts records without reading them. It gives what `texts.matches` would.

For each word it keeps the places of the records that have it, as the bits of one number. So a search for a common word
reads hardly more than one for a rare word. The databases' own full-text searches would not do: they differ in their
ranking and in how they split Chinese.

The audit compares these rows with a replay, so a change to the keys or to `texts.terms` needs a migration.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import ceil

import sqlalchemy as sa

from ledger.core.storage.database import Database
from ledger.core.storage.tables import column, state_table
from ledger.hub import texts

words = state_table(
    "words",
    # Or a label, which begins with "#". It comes first, or PostgreSQL without statistics reads all of a project's rows.
    column("word", key=True),
    column("project", key=True),
    column("records", key=True),
    column("block", sa.BigInteger, key=True),
    column("places"),  # In hexadecimal. Bit n stands for the place `block * _BLOCK + n`.
)

Places = int  # Bit n is set for the record at place n.

ALWAYS_READ = "#always_read"  # In place of its words, on a record that every search for words must read.
_OTHER_SCRIPT = "#other_script"  # It has a word that is neither ASCII nor Chinese. Any part of such a word matches.
_BLOCK = 512
_LONGEST_WORD = 200
_CHINESE = re.compile(f"[{texts.HAN}]")
_NOT_PLAIN = re.compile(f"[^\x00-\x7f{texts.HAN}\u2600-\u27bf\U0001f300-\U0001faff]")

_W = words.c
_HERE = (_W.project == sa.bindparam("project"), _W.records == sa.bindparam("records"))
_OF_WORDS = sa.select(_W.word, _W.block, _W.places).where(*_HERE, _W.word.in_(sa.bindparam("of", expanding=True)))
_IN_BLOCK = _OF_WORDS.where(_W.block == sa.bindparam("block"))
_PUT = sa.text(
    "INSERT INTO words (project, records, word, block, places) VALUES (:project, :records, :word, :block, :places) "
    "ON CONFLICT (word, project, records, block) DO UPDATE SET places = excluded.places"
)


def keys_of(text: str) -> set[str]:
    """The words and labels under which a text is filed."""
    found = texts.terms(text)
    # How a newer letter is read depends on Python's version, and a replay must come out alike on all of them.
    has_newer = any(unicodedata.ucd_3_2_0.category(each) == "Cn" for each in _NOT_PLAIN.findall(text))
    if has_newer or any(len(each) > _LONGEST_WORD for each in found):
        return {ALWAYS_READ}
    return {each if _is_filed(each) else _OTHER_SCRIPT for each in found} | {*_CHINESE.findall("".join(found))}


def _is_filed(term: str) -> bool:
    return term.isascii() or _CHINESE.match(term) is not None


def each_of(places: Places) -> Iterator[int]:
    """The latest first."""
    while places:
        yield (place := places.bit_length() - 1)
        places ^= 1 << place


@dataclass(frozen=True)
class WordIndex:
    records: str
    texts_at: Callable[[Database, str, Collection[int]], Mapping[int, str]]  # What is searched, by project and places.

    def refile(self, db: Database, project: str, place: int, old: set[str], new: set[str]) -> None:
        block, bit = divmod(place, _BLOCK)
        here, changed = {"project": project, "records": self.records, "block": block}, sorted(old ^ new)
        known = {row.word: int(row.places, 16) for row in db.execute(_IN_BLOCK, here | {"of": changed})}
        now = {word: known.get(word, 0) & ~(1 << bit) | (word in new) << bit for word in changed}
        db.execute_each(_PUT, (here | {"word": word, "places": f"{bits:x}"} for word, bits in now.items() if bits))
        for word in (word for word, bits in now.items() if not bits):
            db.delete(words, **here, word=word)

    def labelled(self, db: Database, project: str, *labels: str) -> Places:
        return _any_of(self._look_up(db, project, labels).values())

    def search(self, db: Database, project: str, labels: Collection[str], query: str, share: float) -> list[Places]:
        """Those with one of the labels and at least that share of the query's terms: those with all, one fewer, …"""
        if not (wanted := texts.terms(query)):
            return [] if query.strip() else [self.labelled(db, project, *labels)]
        filed = self._look_up(db, project, (*labels, *wanted, ALWAYS_READ, _OTHER_SCRIPT))
        among = _any_of(filed[each] for each in labels)
        unsure = among & (filed[ALWAYS_READ] | (0 if all(map(_is_filed, wanted)) else filed[_OTHER_SCRIPT]))
        for place, text in self.texts_at(db, project, [*each_of(unsure)]).items() if unsure else ():
            for term in texts.matches(wanted, text):
                filed[term] |= 1 << place
        lacking = [among] + [0] * (len(wanted) - ceil(share * len(wanted)))  # By how many terms they lack.
        for has in (filed[term] for term in wanted):
            lacking = [same & has | fewer & ~has for same, fewer in zip(lacking, [0, *lacking], strict=False)]
        return lacking

    def _look_up(self, db: Database, project: str, keys: Iterable[str]) -> defaultdict[str, Places]:
        found = defaultdict[str, Places](int)
        for row in db.execute(_OF_WORDS, {"project": project, "records": self.records, "of": [*keys]}):
            found[row.word] |= int(row.places, 16) << row.block * _BLOCK
        return found


def _any_of(sets: Iterable[Places]) -> Places:
    found = 0
    for each in sets:
        found |= each
    return found
