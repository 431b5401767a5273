"""Image garbage collection keeps a healthy disk right at its threshold, so nearness alone means nothing."""

from nodebudget.model.forecast import Grower
from nodebudget.model.risk import bands
from nodebudget.model.scene import Scene
from nodebudget.model.signals import RESOURCE, Layout, Signal

_COLLECTION_SECONDS = 120  # for deleting images, and for the figures to show it
_OVERSHOOT_PERCENT = 1  # the collector looks only every five minutes


def collection_keeps_up(scene: Scene, signal: Signal) -> bool:
    if not _holds_images(scene, signal):
        return False
    usage, config = scene.usage, scene.settings.config
    seen, starts_at = usage.observations[signal], config.image_gc_high_threshold_percent if config else 85
    _, outer = bands(RESOURCE[signal], seen.capacity)
    if starts_at >= 100:  # switched off, but the kubelet still deletes images before it evicts
        return usage.image_bytes >= outer
    if (
        usage.image_bytes < outer <= usage.pods.total(signal)
    ):  # pods fill the disk, and there is little to collect
        return False
    return 100 * (1 - seen.available / seen.capacity) <= starts_at + _OVERSHOOT_PERCENT


def owned_by_pods(scene: Scene, signal: Signal, growers: list[Grower]) -> list[Grower]:
    """Leaves out what is not the pods' doing, and the trickle of their logs, which rotate."""

    def counts(grower: Grower) -> bool:
        grown = grower.rate * (scene.usage.measured - grower.since)
        # Growth of no known owner counts once it is more than all the images that could be deleted.
        return (
            grown > _trickle(scene, signal)
            if grower.pod
            else grower.owner_unknown and grown > scene.usage.image_bytes
        )

    return list(filter(counts, growers))


def awaits_collection(
    scene: Scene, signal: Signal, lacking: int, since: float, growers: list[Grower]
) -> bool:
    """Whether the disk was seen to cross just now, through no pod's doing, with enough images to delete."""
    if not _holds_images(scene, signal):
        return False
    # A burst leaves no trend, but shows over the last few samples.
    burst = scene.usage.pods.total(signal) - scene.samples.tables[-4:][0].total(signal)
    return (
        scene.samples.signals[signal].flat[0] < since
        and scene.usage.observations[signal].time - since < _COLLECTION_SECONDS
        and scene.usage.image_bytes > lacking
        and burst <= max(lacking, 4 * _trickle(scene, signal))
        and not owned_by_pods(scene, signal, growers)
    )


def _holds_images(scene: Scene, signal: Signal) -> bool:
    return signal is Signal.IMAGEFS or (signal is Signal.NODEFS and scene.usage.layout is Layout.SINGLE)


def _trickle(scene: Scene, signal: Signal) -> float:
    return bands(RESOURCE[signal], scene.usage.observations[signal].capacity)[0] / 8
