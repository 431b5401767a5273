"""The one sentence on a node that a person can act on."""

from nodebudget.model.assessment import Assessment
from nodebudget.model.level import Ground
from nodebudget.model.risk import Risk
from nodebudget.model.rounding import rough_bytes, rough_duration
from nodebudget.model.signal_risk import Note, SignalRisk
from nodebudget.model.signals import CONDITION, RESOURCE, Signal, rough_figure, rough_rate

_ON_EXHAUSTION = {"memory": "the OOM killer will act", "pids": "new processes will fail"}


def message(assessment: Assessment) -> str:
    clauses = [_situation(assessment), *_culprit(assessment), *_casualties(assessment)]
    if assessment.gap and assessment.risk is not Risk.UNKNOWN:
        clauses.append(assessment.gap)
    sentence = "; ".join(clauses).rstrip(".") + "."
    return sentence if sentence.startswith(tuple(Signal)) else sentence[0].upper() + sentence[1:]


def _situation(assessment: Assessment) -> str:
    level, state = assessment.level, assessment.leading
    resource = RESOURCE[level.signal or Signal.MEMORY]
    if level.ground is Ground.GAP:
        return assessment.gap
    if level.time < assessment.time:
        was = "met its threshold" if level.risk is Risk.EVICTING else f"was at {level.risk} risk"
        past = f"{level.signal} {was} less than two minutes ago"
        return f"{past}; now {_signal(state, assessment.time)}" if state else past
    if level.ground is Ground.PRESSURE:
        return f"the node reports {CONDITION[resource]}"
    if level.ground is Ground.EVICTION:
        return f"the kubelet has just evicted for lack of {resource}"
    if state is None:
        memory = assessment.budgets["memory"]
        percent = memory.requested * 100 // memory.allocatable
        return f"{percent}% of memory is requested, and pods can outgrow their requests"
    return _signal(state, assessment.time)


def _signal(state: SignalRisk, now: float) -> str:
    due = f"in about {rough_duration(state.eviction_time - now)}" if state.eviction_time else ""
    if state.risk is Risk.EVICTING:
        available, threshold = (
            rough_figure(state.signal, n) for n in (state.available, state.threshold or 0)
        )
        return f"the kubelet is evicting: {state.signal} is {available} against a threshold of {threshold}"
    if state.note is Note.GRACE_PERIOD:
        return f"{state.signal} is below its soft threshold, and the grace period ends {due or 'in over an hour'}"
    if state.note is Note.COLLECTING_IMAGES:
        return f"{state.signal} has just met its threshold, and deleting unused images should clear it"
    if state.note is Note.EXHAUSTION and (state.risk > Risk.LOW or RESOURCE[state.signal] == "memory"):
        outcome = _ON_EXHAUSTION.get(RESOURCE[state.signal], "writes will fail")
        left = f"{state.signal} has {_headroom(state)} left" + (f" and runs out {due}" if due else "")
        return f"{left}; no threshold comes first, so {outcome} and the kubelet will not evict"
    if due:
        return f"{state.signal} will cause an eviction {due}, with {_headroom(state)} of headroom now"
    if state.risk is Risk.LOW:
        return f"no eviction is expected; the closest signal is {state.signal}, with {_headroom(state)} of headroom"
    return f"{state.signal} has only {_headroom(state)} of headroom"


def _culprit(assessment: Assessment) -> list[str]:
    state, usage, grower = assessment.leading, assessment.usage, assessment.top_grower
    if not state or not usage or assessment.risk < Risk.MEDIUM:
        return []
    clauses = []
    if grower:
        who = f"{grower.pod.namespace}/{grower.pod.name}" if grower.pod else "usage outside pods"
        cache = ", mostly in page cache" if state.note is Note.PAGE_CACHE_GROWTH else ""
        clauses.append(f"{who} grows by {rough_rate(state.signal, grower.rate)}{cache}")
    if RESOURCE[state.signal] == "memory" and usage.page_cache > (usage.working_set or 0) / 2:
        clauses.append(
            f"the working set is mostly page cache ({rough_bytes(usage.page_cache)}), which the kubelet counts as used"
        )
    return clauses


def _casualties(assessment: Assessment) -> list[str]:
    clauses, state = [], assessment.leading
    if assessment.victims and state and state.note is not Note.EXHAUSTION:
        pod = assessment.victims[0].candidate.pod
        clauses.append(f"{pod.namespace}/{pod.name} goes first")
    for risk in assessment.limit_risks[:1]:
        clauses.append(
            f"{risk.pod.namespace}/{risk.pod.name} is at {risk.share:.0%} of its own storage limit"
        )
    return clauses


def _headroom(state: SignalRisk) -> str:
    return rough_figure(state.signal, state.headroom)
