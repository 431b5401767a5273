"""A pod's requests and limits: as the scheduler sums them, and as the kubelet ranks by them.

Sums are exact, in nanos. They are rounded once per pod, as the scheduler does.
"""

from collections.abc import Callable, Iterable
from typing import Literal

from nodebudget.model.objects import Container, ContainerStatus, PodSpec, PodStatus, Requirements, Resources
from nodebudget.model.quantity import QuantityError, parse_quantity

Nanos = dict[str, int]
Side = Literal["requests", "limits"]

_NO_STATUS = PodStatus()


def pod_requests(spec: PodSpec, status: PodStatus = _NO_STATUS) -> Nanos:
    return total(_scheduled(spec, status, "requests"), _exact(spec.overhead))


def pod_limits(spec: PodSpec, status: PodStatus = _NO_STATUS) -> Nanos:
    """Not a ceiling on usage: a container without a limit adds nothing."""
    limits = _scheduled(spec, status, "limits")
    return total(limits, {name: extra for name, extra in _exact(spec.overhead).items() if limits.get(name)})


def ranking_requests(spec: PodSpec, status: PodStatus = _NO_STATUS, *, before_1_34: bool = False) -> Nanos:
    """What the eviction manager holds usage against: allocated values, with rules that changed in 1.34."""
    statuses = _statuses(status)

    def allocated(container: Container) -> Nanos:
        known = statuses.get(container.name)
        return _exact(
            known.allocated_resources if known and known.allocated_resources else container.resources.requests
        )

    if before_1_34:
        base = _largest([total(*map(allocated, spec.containers)), *map(allocated, spec.init_containers)])
    elif spec.resources and any(map(_is_pod_level, spec.resources.requests | spec.resources.limits)):
        admitted = _exact(spec.resources.requests) | _exact(status.allocated_resources)
        base = {name: admitted[name] for name in spec.resources.requests if _is_pod_level(name)}
    else:
        base = aggregate(spec, allocated)
    return total(base, {name: extra for name, extra in _exact(spec.overhead).items() if base.get(name)})


def aggregate(spec: PodSpec, amount: Callable[[Container], Nanos]) -> Nanos:
    """The most that is needed at once: by the running pod, or by one init step and the sidecars before it."""
    sidecars: Nanos = {}
    steps = []
    for container in spec.init_containers:
        steps.append(total(sidecars, amount(container)))
        if container.is_sidecar:
            sidecars = steps[-1]
    return _largest([total(sidecars, *map(amount, spec.containers)), *steps])


def resize_is_infeasible(status: PodStatus) -> bool:
    for condition in status.conditions:
        if condition.type == "PodResizePending":
            return condition.reason == "Infeasible"
    return status.resize == "Infeasible"


def _scheduled(spec: PodSpec, status: PodStatus, side: Side) -> Nanos:
    infeasible = resize_is_infeasible(status)
    statuses = _statuses(status)
    for container in spec.init_containers:
        if not container.is_sidecar:
            statuses.pop(container.name, None)

    def held(wanted: Requirements, known: ContainerStatus | PodStatus | None) -> Nanos:
        if known is None or known.resources is None:
            return _exact(getattr(wanted, side))
        allocated = known.allocated_resources if side == "requests" else None
        desired = None if infeasible else getattr(wanted, side)
        return _largest(map(_exact, (desired, getattr(known.resources, side), allocated)))

    summed = aggregate(spec, lambda container: held(container.resources, statuses.get(container.name)))
    if spec.resources:
        pod_level = held(spec.resources, status)
        summed |= {
            name: pod_level.get(name, 0) for name in getattr(spec.resources, side) if _is_pod_level(name)
        }
    return summed


def _statuses(status: PodStatus) -> dict[str, ContainerStatus]:
    return {each.name: each for each in status.container_statuses + status.init_container_statuses}


def _is_pod_level(resource: str) -> bool:
    return resource in ("cpu", "memory") or resource.startswith("hugepages-")


def _exact(resources: Resources | None) -> Nanos:
    if not resources:
        return {}
    exact = {name: parse_quantity(value).nanos for name, value in resources.items()}
    if min(exact.values()) < 0:
        raise QuantityError("a request or limit is negative")
    return exact


def total(*parts: dict[str, int]) -> dict[str, int]:
    summed: dict[str, int] = {}
    for part in parts:
        for name, amount in part.items():
            summed[name] = summed.get(name, 0) + amount
    return summed


def _largest(parts: Iterable[Nanos]) -> Nanos:
    largest: Nanos = {}
    for part in parts:
        for name, nanos in part.items():
            largest[name] = max(largest.get(name, 0), nanos)
    return largest
