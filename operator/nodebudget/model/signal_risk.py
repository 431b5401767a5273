"""The risk on one signal: from its thresholds, its headroom and its growth."""

from enum import Enum, auto

from msgspec import Struct

from nodebudget.model.forecast import KUBELET_DELAY_SECONDS, Grower
from nodebudget.model.growth import could_run_out, find_growers, is_page_cache
from nodebudget.model.image_collection import awaits_collection, collection_keeps_up, owned_by_pods
from nodebudget.model.node import hugepages
from nodebudget.model.risk import Risk, bands, level_of
from nodebudget.model.scene import Scene
from nodebudget.model.signals import CONDITION, RESOURCE, Observation, Signal
from nodebudget.model.timing import MetSince, first_action, grace_ends, met_since


class Note(Enum):
    EXHAUSTION = auto()  # no threshold comes first, so the kubelet will not act
    GRACE_PERIOD = auto()
    PAGE_CACHE_GROWTH = auto()
    IN_CHECK = auto()  # by image garbage collection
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
    met_since: MetSince = ()
    to_reclaim: int = 0  # what the kubelet frees beyond the threshold once it acts

    @property
    def share(self) -> float:
        return self.headroom / self.capacity


def judge_signal(scene: Scene, signal: Signal, previous: SignalRisk | None, held: Risk) -> SignalRisk:
    """`held` is the level that the node already has on this resource."""
    seen, known = scene.usage.observations[signal], scene.settings.thresholds
    thresholds = known[signal] if known else ()
    first = max((threshold.size.of(seen.capacity) for threshold in thresholds), default=0)
    exhausted_at = _unusable(scene, signal, seen)
    headroom = seen.available - max(first, exhausted_at)
    was_acting = previous is not None and previous.risk is Risk.EVICTING
    # With no earlier sample, only the node's condition tells how long a grace period has run.
    raised = None if previous else scene.node.pressure.get(CONDITION[RESOURCE[signal]])
    met = met_since(
        thresholds,
        seen,
        previous.met_since if previous else (),
        min(raised or seen.time, seen.time),
        was_acting=was_acting,
    )

    in_check = collection_keeps_up(scene, signal)
    growers = _growers(scene, signal, headroom, previous)
    growers = owned_by_pods(scene, signal, growers) if in_check else growers
    due = first_action(thresholds, seen, met, exhausted_at, growers) if growers or met else None
    time = None if due is None else max(scene.now, due + scene.usage.clock_offset + KUBELET_DELAY_SECONDS)

    note = (
        Note.EXHAUSTION
        if known and (not first or exhausted_at > first)
        else Note.IN_CHECK
        if in_check
        else None
    )
    risk = Risk.LOW if time is None else level_of(time - scene.now, scene.policy.horizons, held)
    time = time if risk > Risk.LOW else None
    if time and growers and RESOURCE[signal] == "memory" and is_page_cache(scene, growers):
        risk, note = Risk.MEDIUM, Note.PAGE_CACHE_GROWTH
    if growers or not in_check:
        risk = max(risk, level_of(headroom, bands(RESOURCE[signal], seen.capacity), held))
    if (
        met
        and not was_acting
        and awaits_collection(scene, signal, -headroom, min(filter(None, met)), growers)
    ):
        risk, note, time = Risk.MEDIUM, Note.COLLECTING_IMAGES, None
    elif met and min(grace_ends(thresholds, met)) <= seen.time:
        risk, time = Risk.EVICTING, scene.now
    elif met:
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
        met_since=met,
        to_reclaim=thresholds[0].minimum_reclaim.of(seen.capacity) if thresholds else 0,
    )


def _growers(scene: Scene, signal: Signal, headroom: int, previous: SignalRisk | None) -> list[Grower]:
    series, longest = scene.samples.signals[signal], scene.policy.outer_horizon
    worth_a_look = (previous and previous.growers) or could_run_out(series, headroom, longest)
    return find_growers(scene, signal, headroom) if worth_a_look else []


def _unusable(scene: Scene, signal: Signal, seen: Observation) -> int:
    """Before 1.37 the kubelet counts hugepages as available, though ordinary pods cannot use them."""
    reserved = hugepages(scene.node.capacity) if signal is Signal.MEMORY else 0
    return reserved if reserved and seen.capacity > scene.node.capacity.get("memory", 0) - reserved / 2 else 0
