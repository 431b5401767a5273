"""One node, assessed. The NodeBudget, the metrics and the command line are three views of this result."""

from msgspec.structs import replace

from nodebudget.model.assessment import Assessment, History
from nodebudget.model.budget import budgets
from nodebudget.model.cascade import Victim, cascade, exposed_by_requests
from nodebudget.model.conditions import conditions
from nodebudget.model.eviction_record import Warned, merge_traces, update_record
from nodebudget.model.evictions import Cause, Eviction
from nodebudget.model.findings.live import node_findings
from nodebudget.model.judgement import Judgement, judge
from nodebudget.model.level import QUIET_SECONDS, Level, current_level, gap, hold
from nodebudget.model.pod import Pod
from nodebudget.model.ranking import Candidate, eviction_order, ranking_request
from nodebudget.model.risk import Policy, Risk
from nodebudget.model.scene import set_scene
from nodebudget.model.signal_risk import SignalRisk
from nodebudget.model.snapshot import Snapshot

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
    judgement = Judgement()
    if usage:
        judgement = judge(
            set_scene(snapshot, usage, running, samples, policy, now), history.signals, history.levels
        )
    signals = judgement.signals
    current = current_level(snapshot, signals, budget.get("memory"), running, record.recent, now)
    levels = hold(current, history.levels, has_usage=usage is not None)
    level = levels[0]

    leading = signals.get(level.signal) if level.signal else None
    order = eviction_order(leading.signal, node, running, usage) if leading and usage else []
    victims = _victims(snapshot, level, leading, order, running, policy)
    flagged = [victim.candidate.pod for victim in victims] if level.risk >= Risk.HIGH else []
    warned = _renew_warnings(history.warned, flagged + [risk.pod for risk in judgement.limit_risks], now)

    assessment = Assessment(
        node=node,
        time=now,
        level=level,
        rose=level.risk > max(history.levels[0].risk if history.levels else Risk.LOW, Risk.LOW),
        falling_fast=judgement.falling_fast,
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
        limit_risks=judgement.limit_risks,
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


def _victims(
    snapshot: Snapshot,
    level: Level,
    leading: SignalRisk | None,
    order: list[Candidate],
    running: list[Pod],
    policy: Policy,
) -> list[Victim]:
    if level.risk < Risk.MEDIUM:
        return []
    if leading is None:
        exposed = exposed_by_requests(running)
        return [
            Victim(Candidate(pod, ranking_request(pod, snapshot.node, "memory"), None)) for pod in exposed
        ]
    return cascade(leading, order, policy)


def _renew_warnings(warned: dict[str, Warned], flagged: list[Pod], now: float) -> dict[str, Warned]:
    """A warning outlasts its cause a little, as the traces of an eviction come after the pod has gone."""
    if not warned and not flagged:
        return warned
    recent = {uid: warning for uid, warning in warned.items() if now - warning.until < QUIET_SECONDS}
    return recent | {
        pod.uid: Warned(recent[pod.uid].since if pod.uid in recent else now, now) for pod in flagged
    }
