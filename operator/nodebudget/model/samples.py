"""The usage that a node's trends are drawn from."""

from math import isnan

from msgspec import Struct

from nodebudget.model.pod_table import PodTable
from nodebudget.model.series import REMEMBERED_SECONDS, Point, Series, thinned_out
from nodebudget.model.signals import Signal
from nodebudget.model.storage_limits import StorageLimit
from nodebudget.model.usage import Usage

_TABLES_PER_DOUBLING = 2
_NEWEST_TABLES = 2  # kept besides, since a fast leak gives only a few samples
_EMPTY = Series()
_MIRRORS = (Signal.CONTAINERFS, Signal.CONTAINERFS_INODES)


class Samples(Struct, frozen=True, gc=False):
    serial: int = 0
    measured: float = 0.0
    signals: dict[Signal, Series] = {}  # what is used of each
    limits: dict[tuple[str, StorageLimit], Series] = {}
    tables: tuple[PodTable, ...] = ()
    table_count: int = 0
    memory_peaks: dict[str, Point] = {}  # of pods that have fallen back, since thinning loses the tops

    def pod_points(self, stats_uid: str, signal: Signal) -> list[Point]:
        points: list[Point] = []
        for table in self.tables:
            point = table.point(stats_uid, signal)
            # A figure that the kubelet served twice may differ by the rounding of its age.
            if point and (not points or point[0] > points[-1][0] + 1):
                points.append(point)
        return points

    def outside_points(self, signal: Signal) -> list[Point]:
        by_time = {table.time: table.outside(signal) for table in self.tables}
        return [(time, value) for time, value in sorted(by_time.items()) if not isnan(value)]

    def extended(self, usage: Usage) -> "Samples":
        if usage.serial == self.serial:
            return self
        if usage.measured < self.measured - 60:  # the node's clock was set back
            return Samples().extended(usage)
        tables, count = [*self.tables, usage.pods.compact()], self.table_count
        if usage.measured > self.measured:
            count += 1
            dropped = (
                len(tables)
                - 1
                - _NEWEST_TABLES
                - thinned_out(max(count - _NEWEST_TABLES, 1), _TABLES_PER_DOUBLING)
            )
            if dropped >= 0:
                del tables[dropped]
        else:
            del tables[-2:-1]
        return Samples(
            serial=usage.serial,
            measured=max(usage.measured, self.measured),
            signals={
                signal: self.signals.get(signal, _EMPTY).extended(seen.time, seen.capacity - seen.available)
                for signal, seen in usage.observations.items()
                if signal not in _MIRRORS
            },
            limits={
                (key := (each.stats_uid, each.limit)): self.limits.get(key, _EMPTY).extended(
                    each.time, each.used
                )
                for each in usage.limit_readings
            },
            tables=tuple(table for table in tables if usage.pods.time - table.time <= REMEMBERED_SECONDS),
            table_count=count,
            memory_peaks=self._peaks(usage.pods),
        )

    def _peaks(self, latest: PodTable) -> dict[str, Point]:
        peaks = {
            uid: peak
            for uid, peak in self.memory_peaks.items()
            if uid in latest.rows and latest.time - peak[0] <= REMEMBERED_SECONDS
        }
        for uid, peak in latest.memory_falls(self.tables[-1]) if self.tables else ():
            # A peak that is nearly as high renews the older one, which would otherwise lapse.
            highest = peaks.get(uid, peak)[1]
            if peak[1] >= 0.9 * highest:
                peaks[uid] = peak[0], max(peak[1], highest)
        return peaks
