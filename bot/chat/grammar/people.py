"""The ways in which a lab's members and groups may be named."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from bot.chat.grammar.vocabulary import Phrase, atoms_of, vocabulary
from ledger.core.derived import derived
from ledger.core.lab import Group

# Each phrase with its group, and the length of the longest phrase by its first two atoms.
GroupNames = tuple[dict[Phrase, str], dict[Phrase, int]]


@derived
def people_named(usernames: tuple[str, ...]) -> dict[str, str]:
    """Each username by itself, with spaces for its marks, and by any part of it that no other has."""
    parts = [(part, name) for name in usernames for part in set(re.split("[._-]", name)) if len(part) > 1]
    times = Counter(part for part, _ in parts)
    whole = {form: name for name in usernames for form in (name, re.sub("[._-]", " ", name))}
    return {part: name for part, name in parts if times[part] == 1} | whole


def groups_named(groups: Sequence[tuple[str, Group]]) -> Callable[[tuple[str, ...]], GroupNames]:
    """Each group comes with its folded name. How they may be named also depends on the members' usernames."""

    @derived
    def among(usernames: tuple[str, ...]) -> GroupNames:
        phrases = _group_phrases(groups, people_named(usernames))
        return phrases, {each[:2]: len(each) for each in sorted(phrases, key=len)}

    return among


def _group_phrases(groups: Sequence[tuple[str, Group]], people: Mapping[str, str]) -> dict[Phrase, str]:
    """ "Patel lab" is also "the Patel group", and "Patel" unless that is a word or a member, and "Raj's lab"."""
    words, found = vocabulary(), dict[Phrase, str]()
    kinds = words.of_kind("team")
    for folded, group in groups:
        name = group.name
        owners = [each for each, who in people.items() if who == group.lead]
        marks = ("'s", "s", "", "'s whole", "'s entire")
        found |= {(*atoms_of(one + mark), *each): name for one in owners for mark in marks for each in kinds}
        whole = atoms_of(folded)
        base = min(
            (whole[: -len(each)] for each in kinds if whole[-len(each) :] == each != whole), key=len, default=whole
        )
        is_distinct = base not in words.phrases and "".join(base) not in people and len("".join(base)) > 2
        found |= dict.fromkeys(
            [*((*base, *each) for each in kinds), *[base] * is_distinct, *[whole] * (whole != base)], name
        )
    return found
