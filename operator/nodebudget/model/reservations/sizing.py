"""What a node that does not exist yet would leave for workloads."""

from msgspec import Struct
from msgspec.structs import replace

from nodebudget.model.allocatable import Withheld, allocatable, withheld
from nodebudget.model.configz import KubeletConfig
from nodebudget.model.quantity import GI, MI
from nodebudget.model.reservations.catalogue import ALIASES, MODELS, PROVIDERS, Model
from nodebudget.model.reservations.machine import Feature, Machine

_M_FAMILY_PODS = {1: 8, 2: 29, 4: 58, 16: 234, 64: 737}  # EC2's pod limit, from this many cores up


class Plan(Struct, frozen=True, kw_only=True):
    """What the sizes under comparison share."""

    max_pods: int | None = None
    eni_pods: int | None = None
    disk: int = 0
    kernel_share: float = 0.0
    features: frozenset[Feature] = frozenset()
    overrides: KubeletConfig = KubeletConfig()
    daemon_sets: dict[str, int] = {}
    pod: dict[str, int] = {}


class Share(Struct, frozen=True, kw_only=True):
    """One resource, from its advertised size downwards."""

    nominal: int
    capacity: int
    withheld: Withheld
    allocatable: int
    daemon_sets: int

    @property
    def left(self) -> int:
        return max(self.allocatable - self.daemon_sets, 0)

    @property
    def gone(self) -> float:
        return 1 - self.left / self.nominal


class Sizing(Struct, frozen=True):
    model: Model
    shares: dict[str, Share]
    pods_that_fit: int | None
    limited_by: str


def choose_model(name: str, os: str | None, minor_version: int | None) -> Model:
    """A model by name, or the provider's for that version, or else its newest confirmed one."""
    name = ALIASES.get(name, name)
    models = [model for model in MODELS.values() if name in (model.provider, model.name)]
    if not models:
        similar = [model.name for model in MODELS.values() if name.startswith(model.provider)]
        raise ValueError(f"{name[:40]!r} is not a provider or a model; try {', '.join(similar or PROVIDERS)}")
    os = os or models[0].os
    models = [model for model in models if model.os == os]
    if minor_version is None:
        models.sort(key=lambda model: not model.confirmed)
    fitting = [model for model in models if minor_version is None or model.since <= minor_version]
    if not fitting:
        raise ValueError(f"{name} has no model for {os}" + f" on 1.{minor_version}" * bool(models))
    return fitting[0]


def size_node(model: Model, cores: int, memory: int, plan: Plan) -> Sizing:
    max_pods = plan.max_pods or plan.eni_pods or model.max_pods or _general_purpose_pods(cores)
    nominal = {"memory": memory, "cpu": cores * 1000, "ephemeral-storage": plan.disk, "pods": max_pods}
    capacity = nominal | {"memory": memory - int(memory * plan.kernel_share) // MI * MI}
    machine = Machine(
        cores=cores,
        nominal_mi=memory // MI,
        reported_gi=capacity["memory"] // GI,
        max_pods=max_pods,
        eni_pods=plan.eni_pods or max_pods,
        disk_gi=plan.disk // GI,
        features=plan.features,
    )
    config = _overridden(model.settings(machine), plan.overrides)
    held, offered = withheld(config, capacity), capacity | allocatable(config, capacity)
    shares = {
        name: Share(
            nominal=amount,
            capacity=capacity[name],
            withheld=held.get(name, Withheld()),
            allocatable=offered[name],
            daemon_sets=plan.daemon_sets.get(name, 0),
        )
        for name, amount in nominal.items()
        if amount
    }
    return Sizing(model, shares, *(_fit(shares, plan.pod) if plan.pod else (None, "")))


def _general_purpose_pods(cores: int) -> int:
    return max(pods for least, pods in _M_FAMILY_PODS.items() if cores >= least)


def _overridden(config: KubeletConfig, overrides: KubeletConfig) -> KubeletConfig:
    return replace(
        config,
        kube_reserved=(config.kube_reserved or {}) | (overrides.kube_reserved or {}),
        system_reserved=(config.system_reserved or {}) | (overrides.system_reserved or {}),
        eviction_hard=(config.eviction_hard or {}) | (overrides.eviction_hard or {}),
    )


def _fit(shares: dict[str, Share], pod: dict[str, int]) -> tuple[int, str]:
    return min(
        (shares[name].left // request, name) for name, request in (pod | {"pods": 1}).items() if request
    )
