"""Pods that are close to a storage limit of their own, or heading for one."""

from collections.abc import Mapping

from msgspec import Struct

from nodebudget.model.forecast import KUBELET_DELAY_SECONDS, Grower, time_to_use_up
from nodebudget.model.pod import Pod
from nodebudget.model.risk import Policy
from nodebudget.model.samples import Samples
from nodebudget.model.storage_limits import LimitReading, StorageLimit
from nodebudget.model.trend import find_trend
from nodebudget.model.usage import Usage

_CLOSE = 0.9


class LimitRisk(Struct, frozen=True, gc=False):
    pod: Pod
    limit: StorageLimit
    used: int
    eviction_time: float | None

    @property
    def share(self) -> float:
        return self.used / max(self.limit.size, 1)


def limit_risks(
    pods: Mapping[str, Pod], usage: Usage, samples: Samples, policy: Policy, now: float
) -> list[LimitRisk]:
    """One for each pod, on the limit that it will reach first; the most urgent first."""
    found = []
    for reading in usage.limit_readings:
        pod = pods.get(reading.stats_uid)
        if pod is None or pod.exempt:
            continue
        seconds = _time_to_limit(reading, samples, policy)
        time = None
        if seconds is not None:
            time = max(now, reading.time + usage.clock_offset + seconds + KUBELET_DELAY_SECONDS)
        risk = LimitRisk(pod, reading.limit, reading.used, time)
        if risk.share >= _CLOSE or (time is not None and time - now <= policy.horizon):
            found.append(risk)
    found.sort(key=lambda risk: (risk.eviction_time is None, risk.eviction_time, -risk.share))
    first: dict[str, LimitRisk] = {}
    for risk in found:
        first.setdefault(risk.pod.uid, risk)
    return list(first.values())


def _time_to_limit(reading: LimitReading, samples: Samples, policy: Policy) -> float | None:
    headroom = reading.limit.size - reading.used
    points = samples.limits[reading.stats_uid, reading.limit].points
    growers = []
    if trend := find_trend(points, headroom, policy.horizon):
        growers.append(Grower(None, trend.rate, trend.start, trend.reach, trend.room, trend.swing))
    return time_to_use_up(headroom, growers)
