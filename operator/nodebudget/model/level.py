"""The node's level: the worst that its evidence shows, held for two quiet minutes so that it does not flap."""

from collections.abc import Iterator
from enum import Enum, auto
from math import inf

from msgspec import Struct

from nodebudget.model.budget import Budget
from nodebudget.model.evictions import NODE_PRESSURE, Eviction
from nodebudget.model.pod import Pod
from nodebudget.model.risk import Risk
from nodebudget.model.settings import Source
from nodebudget.model.signal_risk import Note, SignalRisk
from nodebudget.model.signals import CONDITION, RESOURCE, Signal
from nodebudget.model.snapshot import Snapshot

QUIET_SECONDS = 120
_FRESH_EVICTION_SECONDS = 300
_LINGERING_SECONDS = 420  # a condition outlasts its cause by five minutes
_NEARLY_ALL_REQUESTED = 0.9
_FIRST_SIGNAL = {resource: signal for signal, resource in reversed(RESOURCE.items())}


class Ground(Enum):
    """What a level rests on."""

    USAGE = auto()
    PRESSURE = auto()
    EVICTION = auto()
    REQUESTS = auto()
    GAP = auto()  # something is missing, so Low cannot be claimed


class Level(Struct, frozen=True, gc=False):
    risk: Risk
    signal: Signal | None
    ground: Ground
    time: float


def current_level(
    snapshot: Snapshot,
    signals: dict[Signal, SignalRisk],
    memory: Budget | None,
    pods: list[Pod],
    recent: tuple[Eviction, ...],
    now: float,
) -> Level:
    if snapshot.awaiting_poll and snapshot.usage is None:
        return Level(Risk.UNKNOWN, None, Ground.GAP, now)
    worst = min(signals.values(), key=_urgency, default=None)
    levels = [Level(worst.risk, worst.signal, Ground.USAGE, now)] if worst else []
    levels += _distress(snapshot, signals, recent, now)
    nearly_full = memory is not None and memory.requested >= _NEARLY_ALL_REQUESTED * memory.allocatable > 0
    if not signals and nearly_full and any(pod.demand.can_outgrow_memory_request for pod in pods):
        levels.append(Level(Risk.MEDIUM, Signal.MEMORY, Ground.REQUESTS, now))
    level = max(levels, key=lambda each: each.risk, default=None)
    needed = Risk.HIGH if not snapshot.node.ready else Risk.MEDIUM if gap(snapshot) else Risk.LOW
    return (
        level
        if level and level.risk >= needed
        else Level(Risk.UNKNOWN, worst.signal if worst else None, Ground.GAP, now)
    )


def hold(level: Level, held: tuple[Level, ...], *, has_usage: bool) -> tuple[Level, ...]:
    """The levels of the last two minutes that are not outdone by a later one, worst first."""
    still = (
        each
        for each in held
        if each.risk > max(level.risk, Risk.LOW)
        and level.time - each.time < QUIET_SECONDS
        and not (has_usage and each.ground is Ground.REQUESTS)
    )
    return (*still, level)


def gap(snapshot: Snapshot) -> str:
    """Why the node cannot be called Low, if so."""
    usage, thresholds = snapshot.usage, snapshot.settings.thresholds
    if snapshot.faults:
        return f"the assessment is incomplete: {snapshot.faults[0]}"
    if not snapshot.node.ready:
        return "the node is not Ready"
    if usage is None:
        return f"no usage data: {snapshot.usage_problem}"
    if thresholds is None:
        return f"the eviction thresholds are unknown: {snapshot.config_problem}"
    for signal, configured in thresholds.items():
        expected = signal in (Signal.MEMORY, Signal.NODEFS) or configured
        absent_on_windows = snapshot.node.os == "windows" and RESOURCE[signal] in ("inodes", "pids")
        if expected and not absent_on_windows and signal not in usage.observations:
            return f"the kubelet does not report {signal}"
    return ""


def _urgency(state: SignalRisk) -> tuple[int, float, float]:
    return -state.risk, state.eviction_time or inf, state.share


def _distress(
    snapshot: Snapshot, signals: dict[Signal, SignalRisk], recent: tuple[Eviction, ...], now: float
) -> Iterator[Level]:
    """Pressure conditions and fresh evictions, unless usage shows that their signals have recovered since."""
    marks = [
        (Ground.EVICTION, [str(each.cause)], each.time or now)
        for each in recent
        if each.cause in NODE_PRESSURE and now - (each.time or now) < _FRESH_EVICTION_SECONDS
    ]
    for condition, since in snapshot.node.pressure.items():
        marks.append(
            (Ground.PRESSURE, [name for name in CONDITION if CONDITION[name] == condition], since or 0)
        )
    for ground, resources, since in marks:
        states = [state for state in signals.values() if RESOURCE[state.signal] in resources]
        if resources and not _recovered(snapshot, states, ground, since, now):
            signal = min(states, key=_urgency).signal if states else _FIRST_SIGNAL[resources[0]]
            yield Level(Risk.HIGH, signal, ground, now)


def _recovered(
    snapshot: Snapshot, states: list[SignalRisk], ground: Ground, since: float, now: float
) -> bool:
    usage, source = snapshot.usage, snapshot.settings.source
    if not states or usage is None or source is Source.UNEXPLAINED:
        return False
    if ground is Ground.PRESSURE:
        if source is Source.MODEL and now - since > _LINGERING_SECONDS:
            return False  # the kubelet has some threshold that the model does not know of
        # Images that cross a threshold raise the condition until they are deleted. The next poll will tell.
        by_images = any(state.note in (Note.IN_CHECK, Note.COLLECTING_IMAGES) for state in states)
        if by_images and all(
            state.risk is Risk.LOW or state.note is Note.COLLECTING_IMAGES for state in states
        ):
            return True
    return all(usage.observations[state.signal].time >= since and not state.met_since for state in states)
