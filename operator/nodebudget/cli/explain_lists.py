"""The lists of `explain`: who goes next and why, what has happened, what is wrong, and what to do."""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from nodebudget.api.types import (
    AtRiskPod,
    FindingStatus,
    NodeBudget,
    RankedPod,
    RecentEviction,
    Status,
    TopGrower,
)
from nodebudget.cli.budget_text import rough
from nodebudget.model.findings.finding import CATALOGUE
from nodebudget.model.node import Node
from nodebudget.model.rounding import rough_duration
from nodebudget.model.signals import RESOURCE, Signal

_PODS, _CALM_PODS, _EVICTIONS, _FINDINGS_PER_CODE = 6, 3, 6, 3
_NAME_WIDTH = 46
_SEVERITY_STYLES = {"error": "bold red", "warning": "yellow"}


class Section(NamedTuple):
    title: str
    note: str
    body: RenderableType


def line_of_pods(status: Status, everything: bool) -> Iterator[Section]:
    at_risk = status.at_risk_pods
    if at_risk:
        ordered = f"in the order that eviction on {status.signal} would reach them"
        note = ordered if status.basis == "Kubelet" else "the order is unknown without usage"
        own_limits = status.risk in ("Low", "Unknown")
        body = _pods(at_risk if everything else at_risk[:_PODS], status.at_risk_pods_total, status)
        yield Section("Pods at risk", "near a storage limit of their own" if own_limits else note, body)
    if status.eviction_order and (everything or not at_risk):
        first = status.eviction_order if everything else status.eviction_order[:_CALM_PODS]
        yield Section("Eviction order", f"if {status.signal} ran short now", _pods(first, 0, status))


def _pods(pods: Sequence[RankedPod], total: int, status: Status) -> Table:
    grid = _grid(None, _NAME_WIDTH, None)
    for place, pod in enumerate(pods, 1):
        reason = pod.reason
        if isinstance(pod, AtRiskPod) and (due := pod.expected_eviction_time):
            reason += f"; full in about {rough_duration((due - status.observed_time).total_seconds())}"
        number = str(place) if status.basis == "Kubelet" else "-"
        grid.add_row(number, _name(pod), Text(pod.qos_class, "dim"), reason)
    if total > len(pods):
        grid.add_row("", Text(f"and {total - len(pods)} more", "dim"))
    return grid


def recent(status: Status, everything: bool) -> Iterator[Section]:
    ended = sorted(
        status.recent_evictions + status.recent_oom_kills, key=lambda each: each.time, reverse=True
    )
    grid = _grid(None, _NAME_WIDTH)
    for each in ended if everything else ended[:_EVICTIONS]:
        age = rough_duration((status.observed_time - each.time).total_seconds())
        grid.add_row(
            Text(f"{age} ago" if each.time.timestamp() else "earlier", "dim"), _name(each), _fate(each)
        )
    if not everything and len(ended) > _EVICTIONS:
        grid.add_row("", Text(f"and {len(ended) - _EVICTIONS} more", "dim"))
    if ended:
        yield Section("Recent evictions and OOM kills", "", grid)


def _fate(eviction: RecentEviction) -> Text:
    fate = {
        "oom-kill": f"container {eviction.container} was OOM-killed",
        "storage-limit": "evicted for passing its own storage limit",
        "admission": "rejected by the kubelet",
        "other": "evicted",
    }.get(eviction.cause, f"evicted for lack of {eviction.cause}")
    warned = f", warned {rough_duration(eviction.warned_seconds)} ahead" if eviction.warned_seconds else ""
    return Text.assemble((fate, "red"), warned)


def findings(status: Status, everything: bool) -> Iterator[Section]:
    by_code: dict[str, list[FindingStatus]] = {}
    for finding in status.findings:
        by_code.setdefault(finding.code, []).append(finding)
    grid, left = _grid(None), status.findings_total
    for code, found in by_code.items():
        rule = CATALOGUE.get(code)  # a newer operator may know more codes
        shown = found if everything else found[:_FINDINGS_PER_CODE]
        lines = [_finding(each) for each in shown]
        lines += [Text(f"{rule.consequence} {rule.fix}", "dim")] if rule else []
        grid.add_row(
            Text(code, _SEVERITY_STYLES.get(rule.severity if rule else "", "")), Text("\n").join(lines)
        )
        left -= len(shown)
    if left > 0:
        grid.add_row("", Text(f"and {left} more", "dim"))
    if by_code:
        yield Section("Findings", "", grid)


def _finding(finding: FindingStatus) -> Text:
    container = f" ({finding.container})" if finding.container else ""
    subject = (_name(finding), f"{container}: ") if finding.name else ()
    return Text.assemble(*subject, finding.message)


def advice(budget: NodeBudget, node: Node, everything: bool) -> Iterator[Section]:
    grid = _grid(None)
    for step in _steps(budget, node, everything):
        grid.add_row("-", step)
    yield Section("What to do", "", grid)


def _steps(budget: NodeBudget, node: Node, everything: bool) -> Iterator[Text]:
    status, grower, name = budget.status, budget.status.top_grower, shlex.quote(budget.metadata.name)
    at_risk = status.risk not in ("Low", "Unknown")
    pods_by_fix: dict[str, list[AtRiskPod]] = {}
    for pod in status.at_risk_pods if everything else status.at_risk_pods[:_PODS]:
        pods_by_fix.setdefault(pod.fix, []).append(pod)
    if grower and at_risk:
        rate = f"{rough(RESOURCE[Signal(status.signal)], grower.per_minute)} a minute"
        if grower.outside_pods:
            yield Text(f"Look at the node's own processes and files: usage outside pods grows by {rate}.")
        else:
            yield Text.assemble("Start with ", _name(grower), f" ({grower.workload}): it grows by {rate}.")
    for fix, pods in pods_by_fix.items():
        yield Text.assemble(Text(", ").join(map(_name, pods)), f": {fix}.")
    if status.risk in ("High", "Evicting") and not node.cordoned:
        yield Text.assemble("Keep new pods away meanwhile: ", (f"kubectl cordon {name}", "bold"))
    if status.risk == "Unknown" or status.basis == "Requests":
        yield Text("Do not take the node for safe: first supply what is missing." + _missing(status))
    elif status.risk == "Low" and not pods_by_fix:
        yield Text("Nothing is urgent." + (" See the findings above." if status.findings else ""))


def _missing(status: Status) -> str:
    """The message gives one cause, which may not be the want of usage."""
    causes = [each.message for each in status.conditions if each.type == "UsageAvailable" and each.message]
    return "".join(f" Usage: {cause}." for cause in causes)


def _name(pod: RankedPod | RecentEviction | FindingStatus | TopGrower) -> Text:
    return Text(f"{pod.namespace}/{pod.name}", "cyan")


def _grid(*max_widths: int | None) -> Table:
    """Columns as wide as their content, up to these widths, and a last one that takes the rest."""
    grid = Table.grid(padding=(0, 2), expand=True)
    for width in max_widths:
        grid.add_column(max_width=width, overflow="fold")
    grid.add_column(ratio=1, overflow="fold")
    return grid
