"""Everything that follows from a pod's resources. Replicas share one, so it is worked out and stored once."""

from sys import intern
from weakref import WeakValueDictionary

from msgspec import Struct, msgpack

from nodebudget.model.findings.spec import SpecReview, review_spec
from nodebudget.model.objects import PodSpec, PodStatus, Resources, Volume
from nodebudget.model.qos import Qos, qos_class
from nodebudget.model.quantity import parse_quantity, to_amount
from nodebudget.model.requests import Nanos, pod_limits, pod_requests, ranking_requests, resize_is_infeasible
from nodebudget.model.storage_limits import StorageLimit, storage_limits


class Demand(Struct, frozen=True, eq=False, weakref=True):
    requests: dict[str, int]
    limits: dict[str, int]
    ranked_by: dict[str, int]
    ranked_by_before_1_34: dict[str, int]
    qos: Qos
    memory_ceiling: int | None  # None when some container may use any amount
    storage_limits: tuple[StorageLimit, ...]
    local_volumes: tuple[str, ...]
    memory_volumes: tuple[str, ...]
    review: SpecReview

    @property
    def can_outgrow_memory_request(self) -> bool:
        return self.memory_ceiling is None or self.memory_ceiling > self.requests.get("memory", 0)


_shared: WeakValueDictionary[bytes, Demand] = WeakValueDictionary()
_encode = msgpack.Encoder().encode


def demand_of(spec: PodSpec, status: PodStatus) -> Demand:
    """Raises QuantityError for a malformed or negative amount."""
    volumes = [v for v in spec.volumes if v.empty_dir or v.host_path or v.config_map or v.git_repo]
    statuses = status.container_statuses + status.init_container_statuses
    shape = _encode(
        (
            (spec.containers, spec.init_containers, spec.resources, spec.overhead, volumes),
            (spec.priority, spec.priority_class_name, status.qos_class, resize_is_infeasible(status)),
            [
                (each.name, each.resources, each.allocated_resources)
                for each in statuses
                if each.resources or each.allocated_resources
            ],
            (status.resources, status.allocated_resources),
        )
    )
    demand = _shared.get(shape)
    if demand is None:
        demand = _shared[shape] = _work_out(spec, status, volumes)
    return demand


def _work_out(spec: PodSpec, status: PodStatus, volumes: list[Volume]) -> Demand:
    requests, limits = _amounts(pod_requests(spec, status)), _amounts(pod_limits(spec, status))
    ranked_by, earlier = (_amounts(ranking_requests(spec, status, before_1_34=old)) for old in (False, True))
    return Demand(
        requests=requests,
        limits=limits,
        ranked_by=requests if ranked_by == requests else ranked_by,
        ranked_by_before_1_34=requests if earlier == requests else earlier,
        qos=Qos(status.qos_class) if status.qos_class in tuple(Qos) else qos_class(spec),
        memory_ceiling=limits.get("memory") if _is_memory_capped(spec) else None,
        storage_limits=storage_limits(spec),
        local_volumes=tuple(v.name for v in volumes if not (v.empty_dir and v.empty_dir.medium)),
        memory_volumes=tuple(v.name for v in volumes if v.empty_dir and v.empty_dir.medium == "Memory"),
        review=review_spec(spec),
    )


def _is_memory_capped(spec: PodSpec) -> bool:
    running = [*spec.containers, *(each for each in spec.init_containers if each.is_sidecar)]
    by_pod = spec.resources is not None and _limits_memory(spec.resources.limits)
    return by_pod or all(_limits_memory(each.resources.limits) for each in running)


def _limits_memory(limits: Resources) -> bool:
    return parse_quantity(limits.get("memory")).nanos > 0


def _amounts(exact: Nanos) -> dict[str, int]:
    return {intern(name): to_amount(name, nanos) for name, nanos in exact.items() if nanos}
