"""In which language a message is written."""

from collections.abc import Sequence

from bot.chat.grammar.folding import cut_purpose
from bot.chat.grammar.lexer import lex
from bot.chat.grammar.reading import Scene
from bot.chat.grammar.tokens import Token
from ledger.core.lab import Language


def language_of(text: str, scene: Scene) -> Language:
    """The language in which a message is written; the sender's last if it has only ids, names and numbers."""
    return language_shown(lex(cut_purpose(text)[0], scene), scene)


def language_shown(words: Sequence[Token], scene: Scene) -> Language:
    tokens = [token for token in words if not token.has("neutral", "device")]
    if shown := [token.language for token in tokens if token.language]:
        # English words turn up in other languages' sentences far more often than the reverse.
        weights = {each: (shown.count(each) * (1 if each == "en" else 3), each != "en") for each in set(shown)}
        return max(weights, key=weights.__getitem__)
    # The words of a form, such as `memory`, are in no list. But one such word in answer to a question is a name.
    return "en" if sum(map(_is_an_unlisted_word, tokens)) > (1 if scene.memory.draft else 0) else scene.language


def _is_an_unlisted_word(token: Token) -> bool:
    spelt = token.text.isascii() and token.text.isalpha() and len(token.text) > 1
    return spelt and not token.has("instrument", "near_miss", "person", "filler")
