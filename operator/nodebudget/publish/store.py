"""What publishing needs of the API server, stated here because reading and writing share no code."""

from collections.abc import Callable
from typing import Literal, Protocol

from nodebudget.model.objects import Metadata

Outcome = Metadata | Literal["conflict", "failed"]


class Store(Protocol):
    async def turn(self, beat: Callable[[], None]) -> None: ...

    async def apply(self, name: str, body: object) -> Outcome: ...

    async def replace_status(self, name: str, version: str, status: object) -> Outcome: ...

    async def delete(self, name: str, uid: str) -> Outcome: ...

    async def create_event(self, namespace: str, event: object) -> Outcome: ...
