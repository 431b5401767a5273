"""Who is using up a signal, how fast, and how far each can go.

Each pod's own trend comes first, as it is not disturbed by other pods coming and going. The node's trend then
adds what does not show in any one pod, and what grows outside pods.
"""

from math import inf

from msgspec.structs import replace

from nodebudget.model.forecast import Grower
from nodebudget.model.pod import Pod
from nodebudget.model.scene import Scene
from nodebudget.model.series import Point, Series
from nodebudget.model.signals import RESOURCE, Signal
from nodebudget.model.trend import MAX_REACH, Trend, find_trend, room_below_peak

_WARM_UP_SECONDS = 600
_START_UP_SECONDS = 60
_SKEW = 0.35  # of the node's growth: node and pod figures are up to 15 s apart, so they never quite add up
_MOST_GROWERS = 50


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
    node_points = scene.samples.signals[signal].points
    whole = find_trend(node_points, headroom, longest)
    growers, others = [], []
    for pod in scene.pods.values():
        if pod.stats_uid not in scene.usage.pods.rows:
            continue
        points = scene.samples.pod_points(pod.stats_uid, signal)
        points = [point for point in points if point[0] >= pod.started - scene.usage.clock_offset] or points[
            -1:
        ]
        trend = find_trend(points, headroom, longest)
        if trend is None or trend.rate * longest * _MOST_GROWERS < headroom:
            others.append((pod, points))
            continue
        if whole and whole.reach > trend.reach and abs(whole.rate - trend.rate) < _SKEW * whole.rate:
            trend = replace(trend, reach=whole.reach)  # the node is sampled more often, and bears it out
        growers.append(_grower(scene, signal, pod, points, trend))
    if whole and (rest := whole.rate - sum(grower.rate for grower in growers)) > _SKEW * whole.rate:
        growers += _share_out(scene, signal, others, whole, rest)
    return sorted((each for each in growers if each.room or each.frees), key=lambda grower: -grower.rate)


def is_page_cache(scene: Scene, growers: list[Grower]) -> bool:
    """Whether the working set grows while the memory that cannot be reclaimed does not."""
    tables = [table for table in scene.samples.tables if table.time >= growers[0].since]
    if len(tables) < 2 or tables[0].unreclaimable is None or tables[-1].unreclaimable is None:
        return False
    expected = sum(grower.rate for grower in growers) * (tables[-1].time - tables[0].time)
    return abs(tables[-1].unreclaimable - tables[0].unreclaimable) < expected / 4


def _share_out(
    scene: Scene, signal: Signal, pods: list[tuple[Pod, list[Point]]], whole: Trend, rest: float
) -> list[Grower]:
    """Divides `rest` of the node's trend: to pods that are rising, to pods that arrived, and what is left."""
    node_points = scene.samples.signals[signal].points
    span = node_points[-1][0] - whole.start
    middle = whole.start + span / 2
    shares, arrived, unmeasured = [], 0.0, False
    for pod, points in pods:
        (end, last), earlier = points[-1], points[:-1] or points
        start, first = next((point for point in reversed(earlier) if point[0] <= middle), earlier[0])
        # Volumes are measured a minute or two apart, and a first rise may be no more than a start-up.
        if last > first and end > middle and (len(points) > 2 or start > pod.started + _START_UP_SECONDS):
            rising = replace(whole, rate=(last - first) / (end - start), swing=0)
            shares.append(_grower(scene, signal, pod, points, rising))
        if pod.started - scene.usage.clock_offset > whole.start:
            arrived += points[0][1] / span
        unmeasured |= len(points) < 2 or points[-2][0] < whole.start
    owned = sum(share.rate for share in shares)
    if owned and rest - owned <= _SKEW * whole.rate:
        return [replace(share, rate=share.rate * rest / owned) for share in shares]
    if (left := rest - owned - arrived) > _SKEW * whole.rate:
        room = room_below_peak(node_points, whole.start)
        shares.append(
            Grower(None, left, whole.start, whole.reach, room, whole.swing, owner_unknown=unmeasured)
        )
    return shares


def _grower(scene: Scene, signal: Signal, pod: Pod, points: list[Point], trend: Trend) -> Grower:
    resource, (measured, used) = RESOURCE[signal], points[-1]
    ceiling = _ceiling(scene, pod, resource, used)
    room, frees = min(max(ceiling - used, 0), room_below_peak(points, trend.start)), 0.0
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
