"""Why a pod stands where it does in the line, and what would move it out."""

from math import ceil

from nodebudget.model.cascade import Victim
from nodebudget.model.limit_risk import LimitRisk
from nodebudget.model.quantity import MI, format_amount
from nodebudget.model.ranking import Candidate
from nodebudget.model.rounding import rough_bytes
from nodebudget.model.signals import RESOURCE, Signal, rough_figure, rough_rate
from nodebudget.model.storage_limits import Scope


def place_reason(signal: Signal, candidate: Candidate) -> str:
    resource, used, priority = RESOURCE[signal], candidate.usage, f"priority {candidate.pod.priority}"
    if used is None:
        return f"the kubelet has no statistics for it, which puts it first; {priority}"
    if resource in ("inodes", "pids"):
        return f"uses {used} {'inodes' if resource == 'inodes' else 'processes'}; {priority}"
    if not candidate.request:
        return f"uses {rough_bytes(used)} with no request; {priority}"
    side = "above" if used > candidate.request else "within"
    return f"uses {rough_bytes(used)}, {side} its request of {rough_bytes(candidate.request)}; {priority}"


def victim_reason(signal: Signal, victim: Victim) -> str:
    growing = f"grows by {rough_rate(signal, victim.growth_rate)}; " if victim.growth_rate else ""
    return growing + place_reason(signal, victim.candidate)


def victim_fix(signal: Signal, victim: Victim, last: Victim, *, is_top_grower: bool) -> str:
    """`last` is the victim after which the signal holds: a pod that outranks it is not reached."""
    resource, candidate = RESOURCE[signal], victim.candidate
    if candidate.usage is None:
        return "get its containers running"
    if is_top_grower:
        cap = "the kubelet's podPidsLimit" if resource == "pids" else f"a limit on {resource}"
        return f"stop its growth at {rough_figure(signal, candidate.usage)}" + (
            "" if resource == "inodes" else f", or cap it with {cap}"
        )
    priority = f"a priority above {max(last.candidate.pod.priority, candidate.pod.priority)}"
    needed = candidate.usage + victim.growth
    if resource in ("inodes", "pids") or needed <= candidate.request:
        return f"give it {priority}"
    request = f"request at least {_in_whole_mebibytes(needed)} of {resource}"
    # Priority only orders pods within a group, and pods above their request all go before the others.
    last_is_above = (last.candidate.usage or 0) + last.growth > last.candidate.request
    return f"{request}, or give it {priority}" if last is not victim and last_is_above else request


def exposure_reason(candidate: Candidate) -> str:
    ceiling = candidate.pod.demand.memory_ceiling
    if not candidate.request:
        return "has no memory request, so any use is above it"
    return f"requests {rough_bytes(candidate.request)} and may grow " + (
        f"to {rough_bytes(ceiling)}" if ceiling else "without limit"
    )


EXPOSURE_FIX = "set its memory request to what it uses, and its limit equal to that"


def limit_reason(risk: LimitRisk) -> str:
    return f"uses {rough_bytes(risk.used)} of the {rough_bytes(risk.limit.size)} {_limit_name(risk)}"


def limit_fix(risk: LimitRisk) -> str:
    return f"delete files, or raise the {_limit_name(risk)}"


def _limit_name(risk: LimitRisk) -> str:
    if risk.limit.scope is Scope.EMPTY_DIR:
        return f"sizeLimit of emptyDir {risk.limit.name}"
    owner = "its containers together" if risk.limit.scope is Scope.POD else f"container {risk.limit.name}"
    return f"ephemeral-storage limit of {owner}"


def _in_whole_mebibytes(amount: float) -> str:
    return format_amount("memory", ceil(amount / MI) * MI)
