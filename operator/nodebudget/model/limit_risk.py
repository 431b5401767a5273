"""Pods that are close to a storage limit of their own, or heading for one."""

from math import inf

from msgspec import Struct

from nodebudget.model.forecast import KUBELET_DELAY_SECONDS, Grower, time_to_use_up
from nodebudget.model.growth import could_run_out
from nodebudget.model.pod import Pod
from nodebudget.model.scene import Scene
from nodebudget.model.storage_limits import LimitReading, StorageLimit
from nodebudget.model.trend import find_trend

_CLOSE = 0.9


class LimitRisk(Struct, frozen=True, gc=False):
    pod: Pod
    limit: StorageLimit
    used: int
    eviction_time: float | None

    @property
    def share(self) -> float:
        return self.used / max(self.limit.size, 1)


def limit_risks(scene: Scene) -> list[LimitRisk]:
    """One for each pod, on the limit that it will reach first; the most urgent first."""
    found = []
    for uid, readings in scene.limit_readings.items():
        risks = (
            LimitRisk(scene.pods[uid], each.limit, each.used, _eviction_time(scene, each))
            for each in readings
        )
        soon = scene.now + scene.policy.horizon
        if close := [risk for risk in risks if risk.share >= _CLOSE or (risk.eviction_time or inf) <= soon]:
            found.append(min(close, key=_urgency))
    return sorted(found, key=_urgency)


def _urgency(risk: LimitRisk) -> tuple[float, float]:
    return risk.eviction_time or inf, -risk.share


def _eviction_time(scene: Scene, reading: LimitReading) -> float | None:
    headroom, series = (
        reading.limit.size - reading.used,
        scene.samples.limits[reading.stats_uid, reading.limit],
    )
    longest, growers = scene.policy.outer_horizon, []
    if could_run_out(series, headroom, longest) and (trend := find_trend(series.points, headroom, longest)):
        growers.append(Grower(None, trend.rate, trend.start, trend.reach, trend.room, trend.swing))
    seconds = time_to_use_up(headroom, growers)
    if seconds is None:
        return None
    return max(scene.now, reading.time + scene.usage.clock_offset + seconds + KUBELET_DELAY_SECONDS)
