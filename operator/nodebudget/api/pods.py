"""The pods of an assessment, as the resource lists them."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import asdict

from nodebudget.api.times import optional_timestamp
from nodebudget.api.types import MAX_AT_RISK, AtRiskPod, RankedPod
from nodebudget.model import advice
from nodebudget.model.assessment import Assessment
from nodebudget.model.quantity import format_amount
from nodebudget.model.ranking import Candidate, ranking_request
from nodebudget.model.signals import RESOURCE


def eviction_order(assessment: Assessment) -> list[RankedPod]:
    signal = assessment.level.signal
    if signal is None:
        return []
    return [_ranked(each, RESOURCE[signal], advice.place_reason(signal, each)) for each in assessment.order]


def at_risk_pods(assessment: Assessment) -> list[AtRiskPod]:
    """A pod in both kinds of danger is listed once, at its place in the line."""
    near_limit = {pod.uid: pod for pod in _near_limits(assessment)}
    in_line = list(islice(_in_line(assessment), MAX_AT_RISK))
    for pod in in_line:
        if limited := near_limit.pop(pod.uid, None):
            pod.storage_limit, pod.expected_eviction_time = (
                limited.storage_limit,
                limited.expected_eviction_time,
            )
            pod.reason, pod.fix = f"{pod.reason}; also {limited.reason}", f"{pod.fix}; also {limited.fix}"
    return [*in_line, *near_limit.values()][:MAX_AT_RISK]


def _in_line(assessment: Assessment) -> Iterator[AtRiskPod]:
    state, grower = assessment.leading, assessment.top_grower
    for victim in assessment.victims:
        candidate = victim.candidate
        if state is None:
            yield _at_risk(
                assessment,
                _ranked(candidate, "memory", advice.exposure_reason(candidate)),
                advice.EXPOSURE_FIX,
            )
            continue
        to_blame = grower is not None and grower.pod is candidate.pod
        fix = advice.victim_fix(state.signal, victim, assessment.victims[-1], is_top_grower=to_blame)
        reason = advice.victim_reason(state.signal, victim)
        yield _at_risk(assessment, _ranked(candidate, RESOURCE[state.signal], reason), fix)


def _near_limits(assessment: Assessment) -> Iterator[AtRiskPod]:
    resource = "ephemeral-storage"
    for risk in assessment.limit_risks:
        candidate = Candidate(risk.pod, ranking_request(risk.pod, assessment.node, resource), risk.used)
        pod = _at_risk(
            assessment, _ranked(candidate, resource, advice.limit_reason(risk)), advice.limit_fix(risk)
        )
        pod.storage_limit = format_amount(resource, risk.limit.size)
        pod.expected_eviction_time = optional_timestamp(risk.eviction_time)
        yield pod


def _at_risk(assessment: Assessment, pod: RankedPod, fix: str) -> AtRiskPod:
    warning = assessment.warned.get(pod.uid)
    return AtRiskPod(
        **asdict(pod), fix=fix, warned_time=optional_timestamp(warning.since if warning else None)
    )


def _ranked(candidate: Candidate, resource: str, reason: str) -> RankedPod:
    pod = candidate.pod
    return RankedPod(
        namespace=pod.namespace,
        name=pod.name,
        uid=pod.uid,
        workload=pod.workload,
        qos_class=str(pod.qos),
        priority=pod.priority,
        request=format_amount(resource, candidate.request),
        usage=None if candidate.usage is None else format_amount(resource, candidate.usage),
        reason=reason,
    )
