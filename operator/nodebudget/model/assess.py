"""One node, assessed. The NodeBudget, the metrics and the command line are three views of this result."""

from msgspec.structs import replace

from nodebudget.model.assessment import Assessment, History
from nodebudget.model.budget import budgets
from nodebudget.model.cascade import Victim, cascade, exposed_by_requests
from nodebudget.model.conditions import conditions
from nodebudget.model.eviction_record import Warned, merge_traces, update_record
from nodebudget.model.evictions import Cause, Eviction
from nodebudget.model.findings.live import node_findings
from nodebudget.model.growth import falls_fast
from nodebudget.model.level import QUIET_SECONDS, Ground, current_level, gap, hold
from nodebudget.model.limit_risk import LimitRisk, limit_risks
from nodebudget.model.pod import Pod
from nodebudget.model.ranking import Candidate, eviction_order, ranking_request
from nodebudget.model.risk import Policy, Risk
from nodebudget.model.samples import Samples
from nodebudget.model.scene import Scene
from nodebudget.model.signal_risk import SignalRisk, judge_signal
from nodebudget.model.signals import RESOURCE, Signal
from nodebudget.model.snapshot import Snapshot
from nodebudget.model.storage_limits import LimitReading
from nodebudget.model.thresholds import configured_as

_ORDER_LENGTH = 10
_DEFAULT_POLICY = Policy()


def assess(
    snapshot: Snapshot, history: History, now: float, policy: Policy = _DEFAULT_POLICY
) -> tuple[Assessment, History]:
    node, usage = snapshot.node, snapshot.usage
    evidence = _evidence(snapshot)
    record, new_evictions = update_record(history.record, evidence, history.warned, now)
    counted = [pod for pod in snapshot.pods if not pod.finished]
    evicted = {each.uid for each in evidence.values() if each.cause is not Cause.OOM_KILL}
    running = [pod for pod in counted if pod.uid not in evicted] if evicted else counted
    budget = budgets(node, counted, snapshot.settings.withheld)

    samples = history.samples.extended(usage) if usage else history.samples
    signals, limits = _judge(snapshot, running, samples, history, policy, now)
    current = current_level(snapshot, signals, budget.get("memory"), running, record.recent, now)
    levels = hold(current, history.levels, has_usage=usage is not None)
    level = levels[0]

    leading = signals.get(level.signal) if level.signal else None
    order = eviction_order(leading.signal, node, running, usage) if leading and usage else []
    victims: list[Victim] = []
    relieved = level.risk is Risk.EVICTING and leading is not None and leading.risk is Risk.LOW
    if level.risk >= Risk.MEDIUM and not relieved:
        victims = cascade(leading, order, policy) if leading else _exposed(snapshot, running)
    flagged = [victim.candidate.pod for victim in victims if level.risk >= Risk.HIGH] + [
        risk.pod for risk in limits
    ]
    warned = _renew_warnings(history.warned, flagged, now)

    assessment = Assessment(
        node=node,
        time=now,
        level=level,
        rose=level.risk > max(history.levels[0].risk if history.levels else Risk.LOW, Risk.LOW),
        falling_fast=any(
            falls_fast(series, signals[name].headroom)
            for name, series in samples.signals.items()
            if name in signals
        ),
        gap=gap(snapshot),
        usage=usage,
        usage_problem=snapshot.usage_problem,
        config_problem=snapshot.config_problem,
        faults=snapshot.faults,
        settings=snapshot.settings,
        budgets=budget,
        signals=signals,
        order=tuple(order[:_ORDER_LENGTH]),
        victims=tuple(victims),
        limit_risks=tuple(limits),
        warned=warned,
        findings=node_findings(node, counted, snapshot.settings.config, snapshot.usage_findings),
        evictions=tuple(evidence.values()),
        new_evictions=new_evictions,
        record=record,
        conditions=conditions(snapshot, level.risk, budget, history.conditions, now),
    )
    return assessment, History(
        samples=samples,
        signals=signals,
        levels=levels,
        warned=warned,
        record=record,
        conditions=assessment.conditions,
    )


def _evidence(snapshot: Snapshot) -> dict[str, Eviction]:
    """Traces from before the node was made belong to an earlier node of the same name."""
    created = snapshot.node.created or 0
    traces = [trace for pod in snapshot.pods for trace in pod.traces]
    workloads = {pod.uid: pod.workload for pod in snapshot.pods} if snapshot.traces else {}
    traces += [replace(trace, workload=workloads.get(trace.uid, trace.workload)) for trace in snapshot.traces]
    return merge_traces(trace for trace in traces if not trace.time or trace.time >= created)


def _judge(
    snapshot: Snapshot, running: list[Pod], samples: Samples, history: History, policy: Policy, now: float
) -> tuple[dict[Signal, SignalRisk], list[LimitRisk]]:
    usage, config = snapshot.usage, snapshot.settings.config
    if usage is None:
        return {}, []
    pods = {pod.stats_uid: pod for pod in running}
    readings: dict[str, list[LimitReading]] = {}
    for reading in usage.limit_readings if config is None or config.local_storage_capacity_isolation else ():
        if reading.stats_uid in pods and not pods[reading.stats_uid].exempt:
            readings.setdefault(reading.stats_uid, []).append(reading)
    scene = Scene(snapshot.node, snapshot.settings, pods, usage, samples, readings, policy, now)
    held = {
        RESOURCE[level.signal]: level.risk
        for level in reversed(history.levels)
        if level.signal and level.ground is Ground.USAGE
    }
    judged = {
        signal: judge_signal(scene, signal, history.signals.get(signal), held.get(RESOURCE[signal], Risk.LOW))
        for signal in samples.signals
    }
    signals = {}
    for signal in usage.observations:
        # containerfs is always one of the other two disks under another name.
        if state := judged.get(configured_as(signal, usage.layout)):
            signals[signal] = state if state.signal is signal else replace(state, signal=signal)
    return signals, limit_risks(scene)


def _exposed(snapshot: Snapshot, running: list[Pod]) -> list[Victim]:
    return [
        Victim(Candidate(pod, ranking_request(pod, snapshot.node, "memory"), None))
        for pod in exposed_by_requests(running)
    ]


def _renew_warnings(warned: dict[str, Warned], flagged: list[Pod], now: float) -> dict[str, Warned]:
    """A warning outlasts its cause a little, as the traces of an eviction come after the pod has gone."""
    if not warned and not flagged:
        return warned
    recent = {uid: warning for uid, warning in warned.items() if now - warning.until < QUIET_SECONDS}
    return recent | {
        pod.uid: Warned(recent[pod.uid].since if pod.uid in recent else now, now) for pod in flagged
    }
