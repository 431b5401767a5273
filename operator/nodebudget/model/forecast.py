"""When growth uses up a signal's headroom."""

from collections.abc import Collection
from math import inf

from msgspec import Struct

from nodebudget.model.pod import Pod

KUBELET_DELAY_SECONDS = 5  # it looks every ten seconds


class Grower(Struct, frozen=True, gc=False):
    pod: Pod | None  # None for growth outside pods
    rate: float  # a second
    since: float
    reach: float  # seconds for which the trend is trusted
    room: float = inf  # growth that is left before a limit, a request in warm-up, or an earlier peak
    swing: float = 0
    frees: float = 0  # what it holds now, if it is evicted for a limit of its own once out of room
    owner_unknown: bool = False  # the kubelet has not measured every pod twice since the growth began

    @property
    def name(self) -> str:
        return f"{self.pod.namespace}/{self.pod.workload}" if self.pod else "outside pods"

    def growth(self, seconds: float) -> float:
        return min(self.rate * min(seconds, self.reach), self.room)


def time_to_use_up(headroom: float, growers: Collection[Grower]) -> float | None:
    """Seconds from the observation, or None if the growers stop first."""
    if headroom < 0:
        return 0.0
    swings = sum(min(grower.swing, grower.room) ** 2 for grower in growers) ** 0.5
    left, rate, elapsed = headroom - swings, sum(grower.rate for grower in growers), 0.0
    for stop, grower in sorted(
        ((min(g.reach, g.room / g.rate), g) for g in growers), key=lambda pair: pair[0]
    ):
        if rate * (stop - elapsed) > left:
            return elapsed + max(left, 0) / rate
        left -= rate * (stop - elapsed)
        if grower.frees and stop < grower.reach:
            left += grower.frees + grower.room
        rate, elapsed = max(rate - grower.rate, 1e-12), stop
    return None
