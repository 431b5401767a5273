"""Polling with a deadline, because a fixed sleep fails on a loaded machine."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def eventually(
    probe: Callable[[], T | None], what: str = "the condition", timeout: float = 60, interval: float = 0.1
) -> T:
    """Returns the probe's first truthy result."""
    deadline = time.monotonic() + timeout
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(interval)
    return result
