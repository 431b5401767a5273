"""Minimal Nodes, Pods and kubelet replies that a real API server and the operator accept."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from time import time

from lab.client import Json

MI, GI = 1 << 20, 1 << 30
MEMORY, RESERVED, THRESHOLD, DISK = 8 * GI, 924 * MI, 100 * MI, 100 * GI
CONFIGZ: Json = {
    "kubeletconfig": {
        "evictionHard": {"memory.available": "100Mi", "nodefs.available": "10%", "nodefs.inodesFree": "5%"},
        "evictionPressureTransitionPeriod": "5m0s",
        "kubeReserved": {"cpu": "100m", "memory": "924Mi"},
        "enforceNodeAllocatable": ["pods"],
        "imageGCHighThresholdPercent": 85,
        "imageGCLowThresholdPercent": 80,
        "localStorageCapacityIsolation": True,
    }
}


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def node(name: str, labels: Mapping[str, str] | None = None) -> Json:
    """Ready for a day, with 4 cores and 8Gi, of which `CONFIGZ` leaves 3900m and 7Gi allocatable."""
    since = timestamp(time() - 86400)
    states = {"MemoryPressure": "False", "DiskPressure": "False", "PIDPressure": "False", "Ready": "True"}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {"kubernetes.io/os": "linux", **(labels or {})}},
        "status": {
            "capacity": {"cpu": "4", "memory": "8Gi", "ephemeral-storage": "100Gi", "pods": "110"},
            "allocatable": {"cpu": "3900m", "memory": "7Gi", "ephemeral-storage": "90Gi", "pods": "110"},
            "conditions": [{"type": k, "status": v, "lastTransitionTime": since} for k, v in states.items()],
            "nodeInfo": {"kubeletVersion": "v1.34.3", "operatingSystem": "linux", "architecture": "amd64"},
        },
    }


def pod(
    name: str,
    node_name: str,
    requests: Mapping[str, str] | None = None,
    limits: Mapping[str, str] | None = None,
    namespace: str = "default",
) -> Json:
    """Running for an hour, with one container."""
    resources = {"requests": dict(requests or {}), "limits": dict(limits or {})}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {
            "nodeName": node_name,
            "containers": [{"name": "app", "image": "lab.invalid/app:1", "resources": resources}],
        },
        "status": {"phase": "Running", "startTime": timestamp(time() - 3600)},
    }


def summary(node_name: str, usage: Sequence[tuple[Json, int]] = (), outside_pods: int = 500 * MI) -> Json:
    """Fresh statistics for a `node`, from pairs of a created pod and its working set in bytes."""
    now = timestamp(time())
    in_pods = sum(used for _, used in usage)

    def memory(used: int, of: int | None = None) -> Json:
        figures = {"time": now, "usageBytes": used, "workingSetBytes": used, "rssBytes": used}
        return figures if of is None else figures | {"availableBytes": max(0, of - used)}

    def disk(used: int) -> Json:
        size = {
            "capacityBytes": DISK,
            "availableBytes": 80 * GI,
            "inodes": 6_000_000,
            "inodesFree": 5_900_000,
        }
        return size | {"time": now, "usedBytes": used, "inodesUsed": 10}

    return {
        "node": {
            "nodeName": node_name,
            "systemContainers": [{"name": "pods", "memory": memory(in_pods, MEMORY - RESERVED)}],
            "memory": memory(in_pods + outside_pods, MEMORY),
            "fs": disk(20 * GI),
            "runtime": {"imageFs": disk(5 * GI), "containerFs": disk(5 * GI)},
            "rlimit": {"time": now, "maxpid": 4_194_304, "curproc": 500},
        },
        "pods": [
            {
                "podRef": {key: body["metadata"][key] for key in ("name", "namespace", "uid")},
                "startTime": body["status"].get("startTime"),
                "containers": [{"name": "app", "memory": memory(used), "rootfs": disk(MI), "logs": disk(MI)}],
                "memory": memory(used),
                "ephemeral-storage": disk(2 * MI),
                "process_stats": {"process_count": 1},
            }
            for body, used in usage
        ],
    }
