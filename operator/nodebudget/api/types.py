"""The NodeBudget resource. Each description here is what `kubectl explain` shows."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

GROUP, VERSION, PLURAL, KIND = "nodebudget.dev", "v1alpha1", "nodebudgets", "NodeBudget"
API_VERSION = f"{GROUP}/{VERSION}"
MAX_AT_RISK, MAX_FINDINGS = 50, 20


def _doc(text: str) -> Meta:
    return Meta(description=text)


Namespace = Annotated[str, _doc("The pod's namespace.")]
PodName = Annotated[str, _doc("The pod's name.")]
PodUid = Annotated[str, _doc("The pod's UID.")]
Workload = Annotated[str, _doc("The pod's controller as Kind/name, or Pod/name if it has none.")]


class Field(Struct, rename="camel", omit_defaults=True, kw_only=True):
    """A part of the resource. A field that has no value is left out."""


class TopGrower(Field, kw_only=True):
    namespace: Namespace = ""
    name: PodName = ""
    workload: Workload = ""
    outside_pods: Annotated[bool, _doc("True when no pod owns the growth.")] = False
    per_minute: Annotated[str, _doc("Its growth in a minute, in the signal's unit.")]


class Reservation(Field, kw_only=True):
    source: Annotated[
        Literal["Kubelet", "Model", "Unexplained"],
        _doc(
            "Kubelet: read from /configz. Model: inferred from a provider's formula that fits the Node exactly."
        ),
    ]
    model: Annotated[str, _doc("The provider's model that reproduces the Node, such as aks-1.29.")] = ""


class Resource(Field, kw_only=True):
    capacity: Annotated[str, _doc("The Node's capacity.")]
    kube_reserved: Annotated[str | None, _doc("Reserved for Kubernetes' daemons. Absent when not known.")] = (
        None
    )
    system_reserved: Annotated[str | None, _doc("Reserved for the system. Absent when not known.")] = None
    eviction_threshold: Annotated[
        str | None, _doc("Withheld as the hard threshold. Absent when not known.")
    ] = None
    allocatable: Annotated[str, _doc("The Node's allocatable.")]
    requested: Annotated[str, _doc("The pods' requests, summed as the scheduler does.")]
    requested_by_daemon_sets: Annotated[str, _doc("The part of requested that DaemonSet pods hold.")]
    unrequested: Annotated[str, _doc("Allocatable less requested: the largest request that still fits.")]
    limits: Annotated[str, _doc("The pods' limits, summed. A container without a limit adds nothing.")]
    used: Annotated[str | None, _doc("What pods use, by the kubelet. Absent without usage data.")] = None


class SignalStatus(Field, kw_only=True):
    name: Annotated[str, _doc("The kubelet's name for the signal.")]
    risk: Annotated[str, _doc("The risk on this signal alone, at this moment.")]
    capacity: Annotated[str, _doc("The whole of what the signal measures.")]
    available: Annotated[str, _doc("What the kubelet observes.")]
    threshold: Annotated[
        str | None,
        _doc("The first threshold to be met, hard or soft. 0 when there is none; absent when not known."),
    ] = None
    headroom: Annotated[
        str, _doc("What is left before the threshold, or before exhaustion if that comes first.")
    ]
    expected_eviction_time: Annotated[datetime | None, _doc("This signal's forecast.")] = None


class RankedPod(Field, kw_only=True):
    namespace: Namespace
    name: PodName
    uid: PodUid
    workload: Workload
    qos_class: Annotated[str, _doc("The pod's QoS class. It does not set the order.")]
    priority: Annotated[int, _doc("The pod's priority.")]
    request: Annotated[str, _doc("The request that the kubelet holds the usage against.")]
    usage: Annotated[str | None, _doc("What the pod uses, in the signal's unit. Absent when not known.")] = (
        None
    )
    reason: Annotated[str, _doc("Why the pod stands here.")]


class AtRiskPod(RankedPod, kw_only=True):
    fix: Annotated[str, _doc("What would move the pod out of the line.")]
    storage_limit: Annotated[str | None, _doc("The pod's own storage limit, when that is the danger.")] = None
    expected_eviction_time: Annotated[datetime | None, _doc("When the pod should reach that limit.")] = None
    warned_time: Annotated[
        datetime | None, _doc("Since when it is listed at High, or for its own limit.")
    ] = None


class FindingStatus(Field, kw_only=True):
    code: Annotated[str, _doc("The finding's stable code.")]
    namespace: Namespace = ""
    name: Annotated[str, _doc("One pod of the workload. Absent for a finding about the node.")] = ""
    container: Annotated[str, _doc("The container, if the finding is about one.")] = ""
    message: Annotated[str, _doc("What is wrong.")]


class RecentEviction(Field, kw_only=True):
    time: Annotated[datetime, _doc("When it happened.")]
    namespace: Namespace
    name: PodName
    uid: PodUid
    workload: Workload = ""
    container: Annotated[str, _doc("The container, for an OOM kill.")] = ""
    cause: Annotated[
        str,
        _doc(
            "memory, ephemeral-storage, inodes or pids (node pressure); storage-limit, admission, oom-kill or other."
        ),
    ]
    message: Annotated[str, _doc("The kubelet's own words.")] = ""
    warned_seconds: Annotated[
        int | None,
        _doc("For how long the pod had been listed at High, or for its own limit. Absent if not watched."),
    ] = None


class EvictionRecord(Field, kw_only=True):
    totals: Annotated[dict[str, int], _doc("Counts by cause. The metrics' counters resume from them.")]
    counted: Annotated[
        list[str], _doc("Digests of those that left traces, so that a restart counts none twice.")
    ]


class StatusCondition(Field, kw_only=True):
    type: Annotated[str, _doc("Assessed, EvictionRisk (High or worse), Overcommitted or UsageAvailable.")]
    status: Annotated[Literal["True", "False", "Unknown"], _doc("Whether the condition holds.")]
    reason: Annotated[str, _doc("The cause, in one word.")]
    message: Annotated[str, _doc("The cause, for people.")]
    last_transition_time: Annotated[datetime, _doc("When the status last changed.")]


class Display(Field, kw_only=True):
    signal: Annotated[str, _doc("The SIGNAL column.")]
    headroom: Annotated[str, _doc("The HEADROOM column.")]
    eta: Annotated[str, _doc("The ETA column.")]
    next_victim: Annotated[str, _doc("The NEXT-VICTIM column.")]
    cpu_requested: Annotated[str, _doc("The CPU-REQ column.")]
    memory_requested: Annotated[str, _doc("The MEM-REQ column.")]
    grower: Annotated[str, _doc("The GROWER column.")]


class Status(Field, kw_only=True):
    risk: Annotated[
        Literal["Evicting", "High", "Medium", "Low", "Unknown"],
        _doc("How near the node is to evicting. Missing or stale data never reads as Low."),
    ]
    basis: Annotated[
        Literal["Kubelet", "Requests"], _doc("Kubelet: measured usage. Requests: pods and nodes alone.")
    ]
    message: Annotated[str, _doc("One sentence to act on.")]
    signal: Annotated[str, _doc("The eviction signal at the worst level.")] = ""
    expected_eviction_time: Annotated[datetime | None, _doc("The forecast. Absent with no trend.")] = None
    top_grower: Annotated[TopGrower | None, _doc("What is using up the signal fastest.")] = None
    reservation: Annotated[Reservation, _doc("Where the split of capacity and the thresholds come from.")]
    resources: Annotated[dict[str, Resource], _doc("The budget of each resource, in exact quantities.")]
    signals: Annotated[list[SignalStatus], _doc("Each signal that the kubelet observes.")]
    eviction_order: Annotated[
        list[RankedPod], _doc("The kubelet's next ten on signal. Exempt pods are left out.")
    ]
    at_risk_pods: Annotated[
        list[AtRiskPod],
        _doc(
            f"The pods that an eviction would reach, in order, then those near a storage limit; at most {MAX_AT_RISK}."
        ),
    ]
    at_risk_pods_total: Annotated[int, _doc("How many pods are at risk, listed or not.")]
    findings: Annotated[
        list[FindingStatus], _doc(f"Likely mistakes, one per workload and code; at most {MAX_FINDINGS}.")
    ]
    findings_total: Annotated[int, _doc("How many findings there are, listed or not.")]
    recent_evictions: Annotated[
        list[RecentEviction], _doc("The last ten evictions and rejections, oldest first.")
    ]
    recent_oom_kills: Annotated[list[RecentEviction], _doc("The last ten OOM kills, oldest first.")]
    eviction_record: Annotated[EvictionRecord, _doc("What a restarted operator takes over.")]
    observed_time: Annotated[datetime, _doc("When this assessment was made.")]
    conditions: Annotated[list[StatusCondition], _doc("The standard conditions.")]
    display: Annotated[Display, _doc("Text for kubectl's columns. It may change in any release.")]


class OwnerReference(Field, kw_only=True):
    api_version: str
    kind: str
    name: str
    uid: str


class Metadata(Field, kw_only=True):
    name: str
    labels: dict[str, str] = {}
    owner_references: list[OwnerReference] = []


class NodeBudget(Field, kw_only=True):
    """One node's budget and eviction risk. It is named after the node, and written by nodebudget alone."""

    api_version: str
    kind: str
    metadata: Metadata
    status: Status
