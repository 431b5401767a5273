"""The inputs of the providers' formulas."""

from enum import StrEnum

from msgspec import Struct


class Feature(StrEnum):
    AZURE_CNI = "azure-cni"
    CONTROL_PLANE = "control-plane"
    IMAGE_STREAMING = "image-streaming"
    LOCAL_SSD = "local-ssd"
    NO_CPU_MINIMUM = "no-cpu-minimum"
    SHARED_CORE = "shared-core"
    SIZING_V1 = "sizing-v1"
    UBUNTU = "ubuntu"


class Machine(Struct, frozen=True, kw_only=True, gc=False):
    cores: int
    nominal_mi: int  # the advertised memory, before firmware and kernel take their share
    reported_gi: int  # the Node's memory capacity, rounded down
    max_pods: int
    eni_pods: int  # what the instance type's network interfaces can address, whatever max_pods is
    disk_gi: int = 0
    features: frozenset[Feature] = frozenset()
