"""Varied workloads, as bulky as real ones: a cache of one repeated pod would flatter the operator."""

import random
import uuid
from dataclasses import dataclass
from time import time

from lab.client import Json
from lab.objects import MI, timestamp

MEMORY_MI = (64, 128, 200, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096)


@dataclass(frozen=True, eq=False)
class Workload:
    namespace: str
    prefix: str
    memory: int
    containers: tuple[str, ...]
    manifest: Json
    status: Json

    def pod(self, suffix: str, node: str) -> Json:
        metadata = self.manifest["metadata"] | {"name": self.prefix + suffix}
        return self.manifest | {"metadata": metadata, "spec": self.manifest["spec"] | {"nodeName": node}}


def daemon_sets(pick: random.Random) -> list[Workload]:
    """The first has no limit, so it can leak until its node evicts."""
    return [
        _workload(
            pick, "kube-system", name, "DaemonSet", {"requests": {"cpu": "50m", "memory": "128Mi"}}, 128
        )
        for name in ("log-shipper", "node-exporter", "network-agent")
    ]


def application(pick: random.Random, number: int) -> Workload:
    """One in twenty is BestEffort, one in five Guaranteed, and one in seven has no limit."""
    memory, share = pick.choice(MEMORY_MI), pick.random()
    requests = {"cpu": f"{pick.randrange(1, 50) * 10}m", "memory": f"{memory}Mi"}
    limits = (
        requests if share < 0.25 else {} if share < 0.4 else {"memory": f"{memory * pick.randint(2, 3)}Mi"}
    )
    resources = {} if share < 0.05 else {"requests": requests, "limits": limits}
    kind = "StatefulSet" if pick.random() < 0.15 else "ReplicaSet"
    return _workload(pick, f"team-{pick.randrange(60)}", f"service-{number}", kind, resources, memory)


def _workload(
    pick: random.Random, namespace: str, name: str, kind: str, resources: Json, mi: int
) -> Workload:
    revision = f"{pick.getrandbits(36):09x}"
    owner = f"{name}-{revision}" if kind == "ReplicaSet" else name
    small = {"cpu": "20m", "memory": "64Mi"}
    extra = {"requests": small, "limits": small} if resources else {}
    containers, initial = [_container("app", resources)], []
    if kind != "DaemonSet":
        if pick.random() < 0.6:
            containers.append(_container("proxy", extra))
        if pick.random() < 0.2:
            initial.append(_container("agent", extra) | {"restartPolicy": "Always"})
    reference = {"apiVersion": "apps/v1", "kind": kind, "name": owner, "controller": True}
    manifest = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "namespace": namespace,
            "labels": {"app.kubernetes.io/name": name, "pod-template-hash": revision},
            "annotations": {
                "prometheus.io/scrape": "true",
                "checksum/config": f"{pick.getrandbits(256):064x}",
            },
            "ownerReferences": [reference | {"uid": str(uuid.uuid4())}],
        },
        "spec": {
            "initContainers": initial,
            "containers": containers,
            "volumes": [{"name": "scratch", "emptyDir": {}}],
        },
    }
    since = timestamp(time() - 86400)
    conditions = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")
    status = {
        "phase": "Running",
        "startTime": since,
        "hostIP": "198.18.0.1",
        "podIP": "198.19.0.1",
        "conditions": [{"type": each, "status": "True", "lastTransitionTime": since} for each in conditions],
        "initContainerStatuses": [_running(pick, each, since) for each in initial],
        "containerStatuses": [_running(pick, each, since) for each in containers],
    }
    names = tuple(each["name"] for each in containers + initial)
    return Workload(namespace, f"{owner}-", mi * MI, names, manifest, status)


def _container(name: str, resources: Json) -> Json:
    probe = {"httpGet": {"path": "/healthz", "port": 8080}}
    return {
        "name": name,
        "image": f"lab.invalid/{name}:1",
        "ports": [{"containerPort": 8080}],
        "env": [{"name": f"SETTING_{i}", "value": f"value-{i}"} for i in range(8)],
        "livenessProbe": probe,
        "readinessProbe": probe,
        "volumeMounts": [{"name": "scratch", "mountPath": "/scratch"}],
        "resources": resources,
    }


def _running(pick: random.Random, container: Json, since: str) -> Json:
    return {
        "name": container["name"],
        "image": container["image"],
        "imageID": f"{container['image']}@sha256:{pick.getrandbits(256):064x}",
        "containerID": f"containerd://{pick.getrandbits(256):064x}",
        "ready": True,
        "started": True,
        "restartCount": 0,
        "state": {"running": {"startedAt": since}},
        "resources": container["resources"],
        "allocatedResources": container["resources"].get("requests", {}),
    }
