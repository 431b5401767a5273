"""`report --by LABEL`: the budgets of nodes added up, for capacity reviews."""

from collections import Counter
from collections.abc import Collection, Iterator

from msgspec import Struct

from nodebudget.api.convert import POOL_LABEL
from nodebudget.cli.budget_text import amount, percent, rough
from nodebudget.cli.terminal import print_table
from nodebudget.model.assessment import Assessment
from nodebudget.model.quantity import format_amount


class Group(Struct):
    value: str | None  # None for the nodes without the label, and for the total
    nodes: int
    risks: dict[str, int]
    resources: dict[str, dict[str, str]]  # a sum is left out unless it is known for every node


class Totals(Struct):
    label: str
    groups: list[Group]
    total: Group


_COLUMNS = (  # header, resource, sum, whether as a share of allocatable, whether only in wide
    ("CPU-CAPACITY", "cpu", "capacity", False, True),
    ("CPU-ALLOC", "cpu", "allocatable", False, False),
    ("CPU-REQ", "cpu", "requested", True, False),
    ("CPU-USED", "cpu", "used", True, True),
    ("MEM-CAPACITY", "memory", "capacity", False, False),
    ("MEM-ALLOC", "memory", "allocatable", False, False),
    ("MEM-REQ", "memory", "requested", True, False),
    ("MEM-DAEMONSETS", "memory", "requestedByDaemonSets", True, True),
    ("MEM-LIMITS", "memory", "limits", True, True),
    ("MEM-USED", "memory", "used", True, False),
    ("MEM-UNREQ", "memory", "unrequested", False, False),
    ("LARGEST-FIT", "memory", "largestUnrequested", False, True),
    ("PODS", "pods", "requested", False, False),
)


def totals_by(assessments: Collection[Assessment], label: str) -> Totals:
    members: dict[str | None, list[Assessment]] = {}
    for each in assessments:
        value = (each.node.pool or None) if label == POOL_LABEL else each.node.labels.get(label)
        members.setdefault(value, []).append(each)
    values = sorted(members, key=lambda value: (value is None, value))
    return Totals(label, [_add_up(value, members[value]) for value in values], _add_up(None, assessments))


def _add_up(value: str | None, nodes: Collection[Assessment]) -> Group:
    resources = {
        name: {field: format_amount(name, total) for field, total in _sums(name, nodes)}
        for name in sorted({name for each in nodes for name in each.budgets})
    }
    return Group(value, len(nodes), dict(Counter(each.risk.label for each in nodes)), resources)


def _sums(resource: str, nodes: Collection[Assessment]) -> Iterator[tuple[str, int]]:
    having = [each for each in nodes if resource in each.budgets]
    budgets = [each.budgets[resource] for each in having]
    yield "capacity", sum(each.capacity for each in budgets)
    yield "allocatable", sum(each.allocatable for each in budgets)
    if not any(each.faults for each in nodes):
        yield "requested", sum(each.requested for each in budgets)
        yield "requestedByDaemonSets", sum(each.requested_by_daemon_sets for each in budgets)
        yield "unrequested", sum(each.unrequested for each in budgets)
        yield "largestUnrequested", max(each.unrequested for each in budgets)
        yield "limits", sum(each.limits for each in budgets)
    used = [each.usage.used[resource] for each in having if each.usage and resource in each.usage.used]
    if len(used) == len(having):
        yield "used", sum(used)


def print_totals(totals: Totals, *, wide: bool) -> None:
    columns = [column[:-1] for column in _COLUMNS if wide or not column[-1]]
    named = [("<none>" if each.value is None else each.value or '""', each) for each in totals.groups]
    rows = [
        [
            name,
            str(group.nodes),
            str(sum(group.risks.get(risk, 0) for risk in ("Medium", "High", "Evicting"))),
            str(group.risks.get("Unknown", 0)),
            *(_cell(group, resource, field, as_share) for _, resource, field, as_share in columns),
        ]
        for name, group in [*named, ("TOTAL", totals.total)]
    ]
    first = totals.label.rpartition("/")[2].upper()
    print_table([first, "NODES", "AT-RISK", "UNKNOWN", *(column[0] for column in columns)], rows)


def _cell(group: Group, resource: str, field: str, as_share: bool) -> str:
    sums = group.resources.get(resource, {})
    if field not in sums:
        return "?"
    share = percent(amount(resource, sums[field]), amount(resource, sums["allocatable"]))
    return rough(resource, sums[field]) + (f"({share})" if as_share else "")
