"""Liveness: each background task must keep showing that it runs, even while the API server is away."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from time import monotonic

Beat = Callable[[], None]
Task = Callable[[Beat], Awaitable[None]]

STALL_SECONDS = 180.0  # longer than any one request or back-off

log = logging.getLogger(__name__)


class Health:
    def __init__(self) -> None:
        self._beats: dict[str, float] = {}
        self._dead: list[str] = []

    @asynccontextmanager
    async def running(self, tasks: Mapping[str, Task]) -> AsyncIterator[None]:
        """Each task is meant to go on until the block ends, and to call its argument as it does."""
        started = [asyncio.create_task(self._watch_over(*each), name=each[0]) for each in tasks.items()]
        try:
            yield
        finally:
            for task in started:
                task.cancel()
            await asyncio.gather(*started, return_exceptions=True)

    async def _watch_over(self, name: str, task: Task) -> None:
        def beat() -> None:
            self._beats[name] = monotonic()

        beat()
        try:
            await task(beat)
        except Exception:
            log.exception("The task %r failed", name)
        finally:
            self._beats.pop(name, None)
        self._dead.append(name)

    def problems(self) -> list[str]:
        stalled = [name for name, at in self._beats.items() if monotonic() - at > STALL_SECONDS]
        return [f"{name}: ended" for name in self._dead] + [f"{name}: stalled" for name in stalled]
