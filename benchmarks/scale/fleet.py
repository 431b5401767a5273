"""The cluster under test: its nodes, their kubelets and their pods, kept in step with the API server."""

import itertools
import random
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from time import time

from benchmarks.scale import storage
from benchmarks.scale.machines import Machine, Resident
from benchmarks.scale.workloads import Workload, application, daemon_sets
from lab.client import NODES, path_of
from lab.control_plane import ControlPlane
from lab.kubelets import Kubelet, Kubelets
from lab.objects import timestamp

PODS_A_WORKLOAD = 100


class Fleet:
    def __init__(self, plane: ControlPlane, kubelets: Kubelets, nodes: int, pods_a_node: int) -> None:
        self.plane, self.client, self.kubelets, self.size = plane, plane.client, kubelets, pods_a_node
        self.pick = random.Random(1)
        self.daemon_sets = daemon_sets(self.pick)
        workloads = max(20, nodes * pods_a_node // PODS_A_WORKLOAD)
        self.applications = [application(self.pick, number) for number in range(workloads)]
        self._node_numbers, self._pod_numbers = itertools.count(), itertools.count()
        self._kubelet_of: dict[str, Kubelet] = {}
        self.machines = [self._machine() for _ in range(nodes)]

    def fill(self) -> None:
        """Nodes go through the API server. Pods go straight into etcd, behind its back, for speed."""
        workloads = self.daemon_sets + self.applications
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self._register, self.machines))
            made = pool.map(lambda workload: storage.Mould(self.client, workload), workloads)
            moulds = dict(zip(workloads, made, strict=True))
        self.plane.stop_apiserver()
        storage.put(self.plane.etcd_url, self._records(moulds))
        self.plane.start_apiserver(timeout=900)

    def _records(self, moulds: dict[Workload, storage.Mould]) -> Iterator[tuple[bytes, bytes]]:
        for machine in self.machines:
            for workload in self._tenants():
                suffix, uid = self._suffix(), str(uuid.uuid4())
                machine.pods.append(Resident(workload, workload.prefix + suffix, uid))
                yield moulds[workload].cast(suffix, machine.name, uid)

    def add_pod(self, machine: Machine, workload: Workload) -> None:
        """Two writes: the pod, and then its status."""
        body, now = workload.pod(self._suffix(), machine.name), timestamp(time())
        made = storage.create(self.client, body, workload.status | {"startTime": now})["metadata"]
        machine.pods.append(Resident(workload, made["name"], made["uid"], now.encode()))

    def remove_pod(self, machine: Machine, pod: Resident) -> None:
        self.client.delete(self.path(pod))
        machine.pods.remove(pod)

    def replace_node(self, position: int) -> None:
        old, new = self.machines[position], self._machine()
        for pod in list(old.pods):
            self.remove_pod(old, pod)
        self.client.delete(f"{NODES}/{old.name}")
        self.kubelets.remove(self._kubelet_of.pop(old.name))
        new.leaking_since, new.polls = old.leaking_since, old.polls
        self._register(new)
        self.machines[position] = new
        for workload in self._tenants():
            self.add_pod(new, workload)

    @staticmethod
    def path(pod: Resident) -> str:
        metadata = {"name": pod.name, "namespace": pod.workload.namespace}
        return path_of({"apiVersion": "v1", "kind": "Pod", "metadata": metadata})

    def _machine(self) -> Machine:
        machine = Machine(f"node-{next(self._node_numbers):05}", self.size)
        kubelet = self._kubelet_of[machine.name] = self.kubelets.add(machine.name)
        kubelet.summary = machine.summary
        return machine

    def _register(self, machine: Machine) -> None:
        node = machine.node(pool=int(machine.name[-1]))
        self.client.create(self._kubelet_of[machine.name].advertised_by(node))

    def _tenants(self) -> list[Workload]:
        return self.daemon_sets + self.pick.choices(self.applications, k=self.size - len(self.daemon_sets))

    def _suffix(self) -> str:
        return f"{next(self._pod_numbers):07x}"
