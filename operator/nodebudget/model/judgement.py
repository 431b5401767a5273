"""What a node's usage shows: the risk on each signal, and on each pod's own storage limits."""

from msgspec import Struct
from msgspec.structs import replace

from nodebudget.model.growth import falls_fast
from nodebudget.model.level import Ground, Level
from nodebudget.model.limit_risk import LimitRisk, limit_risks
from nodebudget.model.risk import Risk
from nodebudget.model.scene import Scene
from nodebudget.model.signal_risk import SignalRisk, judge_signal
from nodebudget.model.signals import RESOURCE, Signal
from nodebudget.model.thresholds import configured_as


class Judgement(Struct, frozen=True):
    signals: dict[Signal, SignalRisk] = {}
    limit_risks: tuple[LimitRisk, ...] = ()
    falling_fast: bool = False


def judge(scene: Scene, previous: dict[Signal, SignalRisk], levels: tuple[Level, ...]) -> Judgement:
    held = {
        RESOURCE[each.signal]: each.risk
        for each in reversed(levels)
        if each.signal and each.ground is Ground.USAGE
    }
    judged = {
        signal: judge_signal(scene, signal, previous.get(signal), held.get(RESOURCE[signal], Risk.LOW))
        for signal in scene.samples.signals
    }
    signals = {}
    for signal in scene.usage.observations:
        # containerfs is always one of the other two disks under another name.
        if state := judged.get(configured_as(signal, scene.usage.layout)):
            signals[signal] = state if state.signal is signal else replace(state, signal=signal)
    return Judgement(signals, tuple(limit_risks(scene)), _falling_fast(scene, judged))


def _falling_fast(scene: Scene, judged: dict[Signal, SignalRisk]) -> bool:
    return any(
        falls_fast(scene.samples.signals[signal], state.headroom) for signal, state in judged.items()
    ) or any(
        falls_fast(scene.samples.limits[uid, each.limit], each.limit.size - each.used)
        for uid, readings in scene.limit_readings.items()
        for each in readings
    )
