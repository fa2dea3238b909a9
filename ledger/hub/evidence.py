"""What is evidence at all, and what is a checker's own."""

import re
from collections.abc import Sequence

from ledger.core.refusals import Refusal
from ledger.hub import refusals, texts
from ledger.hub.values import Citation, Evidence, Note

REFERENCES = {
    "link": re.compile(r"https?://[^\s/]+\S*"),
    "file_hash": re.compile(r"(?<![0-9A-Za-z])[0-9a-fA-F]{32,128}(?![0-9A-Za-z])"),
    "commit": re.compile(r"(?<![0-9A-Za-z])[0-9a-fA-F]{7,64}(?![0-9A-Za-z])"),
    "message": re.compile(r"(?<![0-9A-Za-z])[NO][0-9]{1,12}(?![0-9A-Za-z])"),
}
LOOKED_UP = ("commit", "file_hash")
_PRAISE = re.compile(
    r"\b(?:lgtm|sgtm|ok|okay|looks?|seems?|good|great|fine|nice|to|me|it|is|all|this|i|yes|ship|approved?|agreed?"
    r"|checked|reviewed|verified|done|1)\b|看起来|看着|没有?问题|不错|可以|同意|通过|很?好的?|[\W_]"
)


def names_in(given: Citation) -> list[str]:
    """The ids, hashes or links in its reference."""
    return REFERENCES[given.kind].findall(given.reference.raw) if given.kind in REFERENCES else []


def flaw_in(given: Citation) -> Refusal | None:
    if not _PRAISE.sub("", texts.folded(given.checked.raw.replace(given.reference.raw, " "))):
        return refusals.NothingChecked()
    if given.kind != "command":
        return None if names_in(given) else refusals.BadReference(given.kind)
    is_whole = not (texts.is_blank(given.reference) or given.exit_status is None or given.output is None)
    return None if is_whole else refusals.CommandIncomplete()


def why_no_support(evidence: Sequence[Evidence], theirs: Sequence[Note], hashes: Sequence[str]) -> Refusal | None:
    """For an approval. `theirs` are the messages of those whose work it is, and `hashes` the hub's own of that work."""
    for each in evidence:
        if each.kind == "command" and bool(each.exit_status) != bool(each.meant_to_fail):
            return refusals.CommandFailed(each.exit_status or 0)
        if each.found is False:
            return refusals.NotInRepository(each.reference)
    borrowed = [_why_borrowed(each, theirs, hashes) for each in evidence]
    return borrowed[0] if all(borrowed) else None


def _why_borrowed(given: Evidence, theirs: Sequence[Note], hashes: Sequence[str]) -> Refusal | None:
    names = names_in(given)
    if given.kind == "message" and set(names) <= {each.id for each in theirs}:
        return refusals.CitesItself(names[0])
    if given.kind in LOOKED_UP and any(own.startswith(name.lower()) for name in names for own in hashes):
        return refusals.CitesOwnHash()
    work = (each for each in theirs if each.kind != "review")
    copied = (note.id for note in work for each in note.evidence if _gist(each) == _gist(given))
    return next(map(refusals.CopiedEvidence, copied), None)


def _gist(given: Evidence) -> tuple[str, str]:
    """Two people may well read one commit or run one command, but each says what they saw."""
    names = [each.lower()[:7] for each in names_in(given) if given.kind in LOOKED_UP]
    return texts.essence(given.checked), "".join(names) or texts.essence(given.reference)
