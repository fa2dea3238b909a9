"""Trying a call again: within a second at first, then doubling, and never sooner than the server asks."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from tenacity import AsyncRetrying, RetryCallState, wait_exponential, wait_random, wait_random_exponential

from adapters.mattermost.errors import MattermostError

T = TypeVar("T")

_BACK_OFF = wait_exponential(multiplier=0.2, max=15) + wait_random_exponential(multiplier=0.2, max=15)
_MARGIN = wait_random(0.05, 0.25)


async def retry(
    attempt: Callable[[], Awaitable[T]],
    again: Callable[[Any, int], bool | Awaitable[bool]] = lambda error, retries: True,
    *,
    on: type[Exception] | tuple[type[Exception], ...] = MattermostError,
    got_through: Callable[[], bool] = lambda: False,
) -> T:
    """`again` gets each such error and the number of retries so far. If it says no, the error is raised.

    An attempt that `got_through` before it failed starts the pauses afresh.
    """

    async def should_retry(state: RetryCallState) -> bool:
        if not isinstance(error := _error_of(state), on):
            return False
        if got_through():
            state.attempt_number = 1
        verdict = again(error, state.attempt_number - 1)
        return await verdict if inspect.isawaitable(verdict) else verdict

    async def call() -> T:
        return await attempt()

    return await AsyncRetrying(retry=should_retry, wait=pause)(call)


def pause(state: RetryCallState) -> float:
    asked = getattr(_error_of(state), "retry_after", None)
    return max(_BACK_OFF(state), 0 if asked is None else asked + _MARGIN(state))


def _error_of(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None
