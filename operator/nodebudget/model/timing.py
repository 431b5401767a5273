"""When a signal's thresholds were met, whether they act, and when the first of them will."""

from collections.abc import Collection

from nodebudget.model.forecast import Grower, time_to_use_up
from nodebudget.model.signals import Observation
from nodebudget.model.thresholds import Threshold

MetSince = tuple[float | None, ...]
"""For each threshold, by the kubelet's clock. Empty when none is met."""


def met_since(
    thresholds: tuple[Threshold, ...],
    seen: Observation,
    earlier: MetSince,
    first_met: float,
    *,
    was_acting: bool,
) -> MetSince:
    """A threshold that was acting stays met until its minimum reclaim is freed."""
    earlier = earlier if len(earlier) == len(thresholds) else (None,) * len(thresholds)
    times = tuple(
        (first_met if since is None else since)
        if threshold.is_met(seen, reclaiming=was_acting and since is not None)
        else None
        for threshold, since in zip(thresholds, earlier, strict=True)
    )
    return times if any(since is not None for since in times) else ()


def grace_ends(thresholds: tuple[Threshold, ...], met: MetSince) -> list[float]:
    return [
        since + each.grace_seconds for each, since in zip(thresholds, met, strict=False) if since is not None
    ]


def first_action(
    thresholds: tuple[Threshold, ...],
    seen: Observation,
    met: MetSince,
    exhausted_at: int,
    growers: Collection[Grower],
) -> float | None:
    """By the kubelet's clock: when a threshold acts, or the signal runs out."""
    times = grace_ends(thresholds, met)
    floors = [(each.size.of(seen.capacity), each.grace_seconds) for each in thresholds]
    for floor, grace in [(exhausted_at, 0.0), *floors]:
        seconds = time_to_use_up(seen.available - floor, growers)
        if seconds is not None:
            times.append(seen.time + seconds + grace)
    return min(times, default=None)
