"""What is worked out from a large immutable value, such as the lab's instruments, is worked out once."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

S = TypeVar("S")
T = TypeVar("T")

_KEPT = 8


def derived(build: Callable[[S], T]) -> Callable[[S], T]:
    """Like `lru_cache`, but by the source's identity: hashing it would cost as much as the work."""
    kept: dict[int, tuple[S, T]] = {}  # Holding the source keeps its id from being used again.

    @wraps(build)
    def once(source: S) -> T:
        if (known := kept.get(id(source))) is None:
            if len(kept) >= _KEPT:
                kept.clear()
            known = kept[id(source)] = source, build(source)
        return known[1]

    return once
