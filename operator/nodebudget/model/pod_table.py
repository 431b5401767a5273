"""What each pod used at one poll, as the kubelet measures it for each signal.

The figures lie in one flat array: at 150,000 pods, an object for each would not fit the memory budget.
"""

from array import array
from collections.abc import Mapping
from math import nan

from msgspec import Struct
from msgspec.structs import replace

from nodebudget.model.pod import Pod
from nodebudget.model.signals import RESOURCE, Layout, Observation, Signal
from nodebudget.model.summary import DiskUse, PodStats, total_use

_MEMORY_AGE, _MEMORY, _DISK_AGE, _PROCESSES, _BYTES, _INODES, _IMAGEFS_BYTES, _IMAGEFS_INODES = range(8)

_SINGLE = {
    signal: {"memory": _MEMORY, "ephemeral-storage": _BYTES, "inodes": _INODES, "pids": _PROCESSES}[resource]
    for signal, resource in RESOURCE.items()
}
_SPLIT_IMAGE = _SINGLE | {Signal.IMAGEFS: _IMAGEFS_BYTES, Signal.IMAGEFS_INODES: _IMAGEFS_INODES}
_SPLIT_DISK = _SPLIT_IMAGE | {Signal.CONTAINERFS: _IMAGEFS_BYTES, Signal.CONTAINERFS_INODES: _IMAGEFS_INODES}
_COLUMNS = {Layout.SINGLE: _SINGLE, Layout.SPLIT_IMAGE: _SPLIT_IMAGE, Layout.SPLIT_DISK: _SPLIT_DISK}
_PLACE = {signal: place for place, signal in enumerate(Signal)}
_AGE_COLUMN = {_MEMORY: _MEMORY_AGE, _BYTES: _DISK_AGE, _INODES: _DISK_AGE}


class PodTable(Struct, frozen=True, gc=False):
    time: float  # by the kubelet's clock
    columns: dict[Signal, int]
    rows: dict[str, int]  # by stats UID, where the pod's figures begin
    figures: "array[int] | array[float]"
    whole: "array[float]"  # what the node used of each signal
    unreclaimable: int | None  # the node's memory that is known not to be page cache

    def usage(self, stats_uid: str, signal: Signal) -> int | None:
        row = self.rows.get(stats_uid)
        return None if row is None else int(self.figures[row + self.columns[signal]])

    def point(self, stats_uid: str, signal: Signal) -> tuple[float, float] | None:
        """The usage, after the time at which it was measured."""
        row, column = self.rows.get(stats_uid), self.columns[signal]
        if row is None:
            return None
        age = self.figures[row + _AGE_COLUMN[column]] if column in _AGE_COLUMN else 0
        return self.time - age, self.figures[row + column]

    def total(self, signal: Signal) -> float:
        width = len(self.figures) // len(self.rows) if self.rows else 1
        return sum(self.figures[self.columns[signal] :: width])

    def outside(self, signal: Signal) -> float:
        """What the node used beyond its pods. NaN if the signal was not observed."""
        return self.whole[_PLACE[signal]] - self.total(signal)

    def memory_falls(self, earlier: "PodTable", least: float) -> list[str]:
        before, now = earlier.figures, self.figures
        return [
            uid
            for uid, row in self.rows.items()
            if (was := earlier.rows.get(uid)) is not None
            and before[was + _MEMORY] - now[row + _MEMORY] > least
        ]

    def compact(self) -> "PodTable":
        """Half the size, and precise enough for trends."""
        return replace(self, figures=array("f", self.figures))


def tabulate(
    stats: Mapping[str, PodStats],
    pods: Mapping[str, Pod],
    layout: Layout,
    observations: dict[Signal, Observation],
    anonymous: int | None,
    previous: PodTable | None,
) -> PodTable:
    time = max(seen.time for seen in observations.values())
    whole = [seen.capacity - seen.available if (seen := observations.get(each)) else nan for each in _PLACE]
    columns, width = _COLUMNS[layout], 6 if layout is Layout.SINGLE else 8
    if previous and previous.columns is columns and previous.rows.keys() == stats.keys():
        rows = previous.rows
    else:
        rows = {pods[uid].stats_uid if uid in pods else uid: index * width for index, uid in enumerate(stats)}
    figures: list[int] = []
    for uid in rows:
        entry, pod = stats[uid], pods.get(uid)
        figures += _row(entry, pod.demand.local_volumes if pod else (), layout, time)
        if pod and pod.demand.memory_volumes and anonymous is not None:
            anonymous += sum(
                v.used_bytes or 0 for v in entry.volume or () if v.name in pod.demand.memory_volumes
            )
    return PodTable(time, columns, rows, array("q", figures), array("f", whole), anonymous)


def _row(stats: PodStats, local_volumes: tuple[str, ...], layout: Layout, time: float) -> list[int]:
    on_nodefs: list[DiskUse | None] = [
        volume for volume in stats.volume or () if volume.name in local_volumes
    ]
    on_imagefs: list[DiskUse | None] = []
    writable_layers = on_imagefs if layout is Layout.SPLIT_DISK else on_nodefs
    for container in stats.containers or ():
        on_nodefs.append(container.logs)
        writable_layers.append(container.rootfs)
    memory, processes = stats.memory, stats.process_stats
    used, inodes, measured = total_use(on_nodefs)
    row = [
        round(time - memory.time.timestamp()) if memory and memory.time else 0,
        (memory and memory.working_set_bytes) or 0,
        round(time - measured) if measured else 0,
        (processes and processes.process_count) or 0,
        used,
        inodes,
    ]
    return row if layout is Layout.SINGLE else [*row, *total_use(on_imagefs)[:2]]
