"""One page of a long list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Part(Generic[T]):
    items: tuple[T, ...]
    page: int  # From 1.
    skipped: int
    total: int

    @property
    def last(self) -> int:
        """The number of its last item in the whole list."""
        return self.skipped + len(self.items)

    @property
    def is_whole(self) -> bool:
        return len(self.items) == self.total

    def map(self, change: Callable[[T], U]) -> "Part[U]":
        return Part(tuple(map(change, self.items)), self.page, self.skipped, self.total)


def part_of(items: Sequence[T], page: int | None, size: int) -> Part[T]:
    """With no page, all of them. A list that has shrunk gives its last page, and never an empty one."""
    if page is None:
        return Part(tuple(items), 1, 0, len(items))
    before = max(0, min(page - 1, (len(items) - 1) // size))
    return Part(tuple(items[before * size : (before + 1) * size]), before + 1, before * size, len(items))
