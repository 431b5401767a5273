"""Image garbage collection keeps a healthy disk right at its threshold, so nearness alone means nothing."""

from nodebudget.model.forecast import Grower
from nodebudget.model.risk import bands
from nodebudget.model.scene import Scene
from nodebudget.model.signals import RESOURCE, Layout, Signal

COLLECTION_SECONDS = 120  # for deleting images, and for the figures to show it
_OVERSHOOT_PERCENT = 1  # the collector looks only every five minutes


def holds_images(scene: Scene, signal: Signal) -> bool:
    return RESOURCE[signal] == "ephemeral-storage" and (
        signal is Signal.IMAGEFS or scene.usage.layout is Layout.SINGLE
    )


def collection_keeps_up(scene: Scene, signal: Signal) -> bool:
    if not holds_images(scene, signal):
        return False
    seen, config = scene.usage.observations[signal], scene.settings.config
    starts_at = config.image_gc_high_threshold_percent if config else 85
    if starts_at >= 100:  # switched off, but the kubelet still deletes images before it evicts
        return scene.usage.image_bytes >= bands(RESOURCE[signal], seen.capacity)[1]
    return 100 * (1 - seen.available / seen.capacity) <= starts_at + _OVERSHOOT_PERCENT


def owned_by_pods(scene: Scene, signal: Signal, growers: list[Grower]) -> list[Grower]:
    """The pods among the growers, unless they add only the trickle of logs that every node has."""
    inner, _ = bands(RESOURCE[signal], scene.usage.observations[signal].capacity)
    # Growth of no known owner counts once it is more than all the images that could be deleted.
    grown = sum(each.rate * (scene.usage.measured - each.since) for each in growers if each.owner_unknown)
    pods = [each for each in growers if each.pod or (each.owner_unknown and grown > scene.usage.image_bytes)]
    outlook = scene.policy.outer_horizon
    return pods if sum(min(grower.rate * outlook, grower.room) for grower in pods) >= inner / 2 else []
