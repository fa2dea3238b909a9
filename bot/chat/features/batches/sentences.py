"""`approve all`. It has no way to leave some out, so "all except R3" must not pass for it."""

from bot.chat.grammar.intent import Wish
from bot.chat.grammar.orders.asking import order
from bot.chat.grammar.orders.phrases import Sentence
from bot.chat.grammar.reading import Say
from ledger.booking.batches import RequestBatch

_APPROVE = "approve|accept|ok|okay|sign off(?: on)?|yes to|green ?light|批准|同意|通过|审批|批"
_ALL = (
    "all|everything|everyone|every|the lot|the (?:whole )?queue|the rest|both|batch|bulk|全部|所有|全都|都|全|批量|一键"
)
_FILLER = (
    f"{_APPROVE}|{_ALL}|them|these|those|of|just|go ahead|now|pending|waiting|open|outstanding|requests?|that(?:'s)?"
    "|is|are|in|for me|at once|in one go|待审批|待批|申请|请求|这些|它们"
)


def _read(sentence: Sentence, wish: Wish) -> Wish | Say:
    word = sentence.unread(f"待审批|待批|{_FILLER}")
    return Say("ask.batch_is_whole", {"word": word}) if word else wish


INTENTS = order(
    "batch",
    cue=(
        f"(?!ok)(?:{_APPROVE}) (?:them|these|those)? (?:{_ALL})|(?:{_ALL}) -?(?:申请|请求)?都?(?!ok"
        f"|审批人)(?:{_APPROVE})"
    ),
    read=_read,
    act=lambda wish, scene: RequestBatch(),
    actions=(RequestBatch,),
)
