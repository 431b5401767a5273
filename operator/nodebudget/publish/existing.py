"""The UID and version of each NodeBudget: enough to notice an edit, a deletion or an orphan."""

from collections.abc import Callable, Collection
from typing import NamedTuple


class Stamp(NamedTuple):
    uid: str
    version: str


class Existing:
    """Told by the watch and by the replies to writes, in whichever order those arrive."""

    def __init__(self) -> None:
        self._stamps: dict[str, Stamp] = {}
        self._names: dict[str, str] = {}
        self.on_change: Callable[[str], None] | None = None

    def get(self, name: str) -> Stamp | None:
        return self._stamps.get(name)

    def names(self) -> list[str]:
        return list(self._stamps)

    def uids(self) -> Collection[str]:
        return self._names.keys()

    def put(self, name: str, uid: str, version: str) -> None:
        if known := self._stamps.get(name):
            if (len(version), version) <= (len(known.version), known.version):  # whole numbers, as text
                return
            del self._names[known.uid]
        self._stamps[name], self._names[uid] = Stamp(uid, version), name
        if self.on_change:
            self.on_change(name)

    def remove(self, uid: str) -> None:
        if name := self._names.pop(uid, None):
            del self._stamps[name]
            if self.on_change:
                self.on_change(name)
