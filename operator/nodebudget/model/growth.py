"""Who is using up a signal, how fast, and how far each can go.

Each pod's own trend comes first, as it is not disturbed by other pods coming and going. The node's trend then adds
what is too small to show in any one pod, and what grows outside pods.
"""

from collections.abc import Mapping
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from nodebudget.model.forecast import Grower
from nodebudget.model.limit_risk import LimitRisk
from nodebudget.model.node import Node
from nodebudget.model.pod import Pod
from nodebudget.model.risk import Policy
from nodebudget.model.samples import Samples
from nodebudget.model.series import Point, Series
from nodebudget.model.settings import Settings
from nodebudget.model.signals import RESOURCE, Signal
from nodebudget.model.trend import MAX_REACH, Trend, find_trend, room_below_peak
from nodebudget.model.usage import Usage

_WARM_UP_SECONDS = 600
_SKEW = 0.35  # of the node's growth: node and pod figures are up to 15 s apart, so they never quite add up
_MOST_GROWERS = 50


class Scene(Struct, frozen=True):
    """Everything about a node that its signals are judged on."""

    node: Node
    settings: Settings
    pods: Mapping[str, Pod]  # those that are running, by stats UID
    usage: Usage
    samples: Samples
    limit_risks: list[LimitRisk]
    policy: Policy
    now: float


def could_run_out(series: Series, headroom: float, longest: float) -> bool:
    """A quick test that spares calm nodes the search for growers."""
    flat = series.flat
    end, last = flat[-2], flat[-1]
    if (last - min(flat[1::2])) * MAX_REACH * 2 < headroom:
        return False
    return any(
        (last - value) * min(MAX_REACH, longest / (end - time)) * 2 >= headroom
        for time, value in zip(flat[:-2:2], flat[1:-2:2], strict=True)
    )


def find_growers(scene: Scene, signal: Signal, headroom: float) -> list[Grower]:
    """Fastest first."""
    longest = scene.policy.outer_horizon
    growers, others = [], []
    for pod in scene.pods.values():
        if pod.stats_uid not in scene.usage.pods.rows:
            continue
        points = scene.samples.pod_points(pod.stats_uid, signal)
        trend = find_trend(points, headroom, longest)
        if trend and trend.rate * longest * _MOST_GROWERS >= headroom:
            growers.append(_grower(scene, signal, pod, points, trend))
        else:
            others.append((pod, points))
    node_points = scene.samples.signals[signal].points
    whole = find_trend(node_points, headroom, longest)
    if whole and (rest := whole.rate - sum(grower.rate for grower in growers)) > _SKEW * whole.rate:
        shares = [share for pod, points in others if (share := _share(scene, signal, pod, points, whole))]
        owned = sum(share.rate for share in shares)
        if rest - owned > _SKEW * whole.rate:
            room = room_below_peak(node_points, whole.start)
            shares.append(Grower(None, rest - owned, whole.start, whole.reach, room, whole.swing))
            owned = rest
        growers += [replace(share, rate=share.rate * rest / owned) for share in shares]
    return sorted(
        (grower for grower in growers if grower.room or grower.frees), key=lambda grower: -grower.rate
    )


def is_page_cache(scene: Scene, growers: list[Grower]) -> bool:
    """Whether the working set grows while the memory that cannot be reclaimed does not."""
    tables = [table for table in scene.samples.tables if table.time >= growers[0].since]
    if len(tables) < 2 or tables[0].unreclaimable is None or tables[-1].unreclaimable is None:
        return False
    expected = sum(grower.rate for grower in growers) * (tables[-1].time - tables[0].time)
    return abs(tables[-1].unreclaimable - tables[0].unreclaimable) < expected / 4


def _share(scene: Scene, signal: Signal, pod: Pod, points: list[Point], whole: Trend) -> Grower | None:
    """A pod's part in the node's trend. One that arrived meanwhile explains its part, but is not growing."""
    before = [point for point in points if point[0] <= whole.start]
    arrived = not before and pod.started > whole.start - 60
    (start, first), (end, last) = (whole.start, 0) if arrived else (before or points[:1])[-1], points[-1]
    if end <= start or last <= first:
        return None
    grower = _grower(scene, signal, pod, points, replace(whole, rate=(last - first) / (end - start), swing=0))
    return replace(grower, room=0) if arrived else grower


def _grower(scene: Scene, signal: Signal, pod: Pod, points: list[Point], trend: Trend) -> Grower:
    resource, (measured, used) = RESOURCE[signal], points[-1]
    ceiling = _ceiling(scene, pod, resource, used)
    room, frees = min(max(ceiling - used, 0), room_below_peak(points, trend.start, pod.started)), 0.0
    for risk in scene.limit_risks if resource == "ephemeral-storage" else ():
        if risk.pod is pod and risk.eviction_time is not None:
            room, frees = trend.rate * (risk.eviction_time - scene.usage.clock_offset - measured), used
    return Grower(pod, trend.rate, trend.start, trend.reach, max(room, 0), trend.swing, frees)


def _ceiling(scene: Scene, pod: Pod, resource: str, used: float) -> float:
    request = pod.demand.requests.get(resource, 0)
    if used <= request and scene.now - pod.started < _WARM_UP_SECONDS:
        return request
    if resource == "memory":
        return pod.demand.memory_ceiling or inf
    config = scene.settings.config
    return config.pod_pids_limit if resource == "pids" and config and config.pod_pids_limit > 0 else inf
