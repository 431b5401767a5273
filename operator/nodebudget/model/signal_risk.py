"""The risk on one signal: from its thresholds, its headroom and its growth."""

from enum import Enum, auto

from msgspec import Struct

from nodebudget.model.forecast import KUBELET_DELAY_SECONDS, Grower, time_to_use_up
from nodebudget.model.growth import could_run_out, find_growers, is_page_cache
from nodebudget.model.image_collection import (
    COLLECTION_SECONDS,
    collection_keeps_up,
    holds_images,
    owned_by_pods,
)
from nodebudget.model.node import hugepages
from nodebudget.model.risk import Risk, bands
from nodebudget.model.scene import Scene
from nodebudget.model.signals import CONDITION, RESOURCE, Observation, Signal
from nodebudget.model.thresholds import Threshold


class Note(Enum):
    EXHAUSTION = auto()  # no threshold comes first, so the kubelet will not act
    GRACE_PERIOD = auto()
    PAGE_CACHE_GROWTH = auto()
    COLLECTING_IMAGES = auto()


class SignalRisk(Struct, frozen=True, gc=False):
    signal: Signal
    available: int
    capacity: int
    threshold: int | None  # the first that would be met; 0 when there is none, None when not known
    headroom: int
    risk: Risk
    eviction_time: float | None = None
    growers: tuple[Grower, ...] = ()
    note: Note | None = None
    met_since: tuple[float | None, ...] = ()  # for each threshold, if any is met
    to_reclaim: int = 0  # what the kubelet frees beyond the threshold once it acts

    @property
    def share(self) -> float:
        return self.headroom / self.capacity


def judge_signal(scene: Scene, signal: Signal, previous: SignalRisk | None) -> SignalRisk:
    seen, known = scene.usage.observations[signal], scene.settings.thresholds
    thresholds = known[signal] if known else ()
    first = max((threshold.size.of(seen.capacity) for threshold in thresholds), default=0)
    exhausted_at = _unusable(scene, signal, seen)
    headroom = seen.available - max(first, exhausted_at)
    note = Note.EXHAUSTION if known and (not first or exhausted_at > first) else None
    met_since = _met_since(scene, signal, thresholds, previous)
    inner, outer = bands(RESOURCE[signal], seen.capacity)

    growers: list[Grower] = []
    was_growing = previous is not None and bool(previous.growers)
    if was_growing or could_run_out(scene.samples.signals[signal], headroom, scene.policy.outer_horizon):
        growers = find_growers(scene, signal, headroom)
    kept_in_check = collection_keeps_up(scene, signal)
    if kept_in_check:
        growers = owned_by_pods(scene, signal, growers)

    time = (
        _eviction_time(scene, seen, thresholds, met_since, exhausted_at, growers)
        if growers or met_since
        else None
    )
    risk = (
        Risk.LOW if time is None else Risk.HIGH if time - scene.now <= scene.policy.horizon else Risk.MEDIUM
    )
    if time is not None and growers and RESOURCE[signal] == "memory" and is_page_cache(scene, growers):
        risk, note = Risk.MEDIUM, Note.PAGE_CACHE_GROWTH
    if growers or not kept_in_check:
        risk = max(risk, Risk.HIGH if headroom < inner else Risk.MEDIUM if headroom < outer else Risk.LOW)
    if met_since:
        was_evicting = previous is not None and previous.risk is Risk.EVICTING
        if not was_evicting and _awaits_collection(scene, signal, headroom, met_since, growers):
            risk, note, time = Risk.MEDIUM, Note.COLLECTING_IMAGES, None
        elif any(
            _acts(threshold, since, seen) for threshold, since in zip(thresholds, met_since, strict=True)
        ):
            risk, time = Risk.EVICTING, scene.now
        else:
            risk, note = Risk.HIGH, Note.GRACE_PERIOD
    return SignalRisk(
        signal=signal,
        available=seen.available,
        capacity=seen.capacity,
        threshold=first if known else None,
        headroom=headroom,
        risk=risk,
        eviction_time=time,
        growers=tuple(growers) if risk > Risk.LOW else (),
        note=note,
        met_since=met_since,
        to_reclaim=thresholds[0].minimum_reclaim.of(seen.capacity) if thresholds else 0,
    )


def _unusable(scene: Scene, signal: Signal, seen: Observation) -> int:
    """Before 1.37 the kubelet counts hugepages as available, though ordinary pods cannot use them."""
    reserved = hugepages(scene.node.capacity) if signal is Signal.MEMORY else 0
    return reserved if reserved and seen.capacity > scene.node.capacity.get("memory", 0) - reserved / 2 else 0


def _acts(threshold: Threshold, since: float | None, seen: Observation) -> bool:
    return since is not None and seen.time - since >= threshold.grace_seconds


def _met_since(
    scene: Scene, signal: Signal, thresholds: tuple[Threshold, ...], previous: SignalRisk | None
) -> tuple[float | None, ...]:
    seen = scene.usage.observations[signal]
    earlier = previous.met_since if previous and len(previous.met_since) == len(thresholds) else ()
    times: list[float | None] = []
    for index, threshold in enumerate(thresholds):
        since = earlier[index] if earlier else None
        if not threshold.is_met(seen, reclaiming=_acts(threshold, since, seen)):
            since = None
        elif since is None:
            # With no earlier sample, only the node's condition tells how long a grace period has run.
            raised = None if previous else scene.node.pressure.get(CONDITION[RESOURCE[signal]])
            since = min(raised or seen.time, seen.time)
        times.append(since)
    return tuple(times) if any(since is not None for since in times) else ()


def _eviction_time(
    scene: Scene,
    seen: Observation,
    thresholds: tuple[Threshold, ...],
    met_since: tuple[float | None, ...],
    exhausted_at: int,
    growers: list[Grower],
) -> float | None:
    times = [
        since + t.grace_seconds for t, since in zip(thresholds, met_since, strict=False) if since is not None
    ]
    for floor, grace in [
        (exhausted_at, 0.0),
        *((t.size.of(seen.capacity), t.grace_seconds) for t in thresholds),
    ]:
        seconds = time_to_use_up(seen.available - floor, growers)
        if seconds is not None:
            times.append(seen.time + seconds + grace)
    if not times:
        return None
    time = max(scene.now, min(times) + scene.usage.clock_offset + KUBELET_DELAY_SECONDS)
    return time if time - scene.now <= scene.policy.outer_horizon else None


def _awaits_collection(
    scene: Scene, signal: Signal, headroom: int, met_since: tuple[float | None, ...], growers: list[Grower]
) -> bool:
    """Whether the disk was seen to cross just now, through no pod's doing, with enough images to delete."""
    since = min(time for time in met_since if time is not None)
    return (
        holds_images(scene, signal)
        and scene.samples.signals[signal].flat[0] < since
        and scene.usage.observations[signal].time - since < COLLECTION_SECONDS
        and scene.usage.image_bytes > -headroom
        and not owned_by_pods(scene, signal, growers)
        and not _pods_grew(scene, signal, -headroom)
    )


def _pods_grew(scene: Scene, signal: Signal, amount: int) -> bool:
    """A burst leaves no trend, but shows between the oldest and the newest of the recent samples."""
    earlier, latest = scene.samples.tables[-4:][0], scene.usage.pods
    growth = sum((latest.usage(uid, signal) or 0) - (earlier.usage(uid, signal) or 0) for uid in latest.rows)
    return growth > max(amount, bands(RESOURCE[signal], scene.usage.observations[signal].capacity)[0] / 2)
