"""Results that are worked out from networks, kept in bounded memory and not for long."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar, cast

from cachetools import TTLCache

from mnist_core.network.network import Network, forget_unused_networks

MOST_BYTES, SECONDS_KEPT = 100e6, 60
BYTES_OF_A_SMALL_RESULT = 500_000

Function = TypeVar("Function", bound=Callable[..., Any])

RESULTS: TTLCache[Hashable, tuple[Any, int]] = TTLCache(
    MOST_BYTES, SECONDS_KEPT, getsizeof=lambda entry: entry[1]
)
LOCK = threading.Lock()


def remembered(copies: int = 0) -> Callable[[Function], Function]:
    """Like `lru_cache`, but an entry counts for the weights that it keeps alive.

    Those are its arguments', and as many more `copies` of them as the result holds.
    """

    def decorate(function: Function) -> Function:
        @wraps(function)
        def remembering(*arguments: Hashable) -> Any:
            with LOCK:
                entry = RESULTS.get((function, arguments))
            if not entry:
                networks = {each for each in arguments if isinstance(each, Network)}
                size = sum(array.nbytes for each in networks for array in each.weights)
                entry = function(*arguments), (1 + copies) * size + BYTES_OF_A_SMALL_RESULT
            with LOCK, suppress(ValueError):  # It is too large to keep.
                RESULTS[function, arguments] = entry  # Writing it again renews its time.
            return entry[0]

        return cast(Function, remembering)

    return decorate


def forget_unused() -> None:
    forget_unused_networks()
    with LOCK:
        RESULTS.expire()
