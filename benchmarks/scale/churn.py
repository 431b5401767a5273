"""The steady change of a busy cluster, sent through the API server."""

import itertools
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from time import monotonic, time

from benchmarks.scale.fleet import Fleet
from lab.client import NODES
from lab.objects import timestamp

POD_WRITES_A_SECOND, POD_WRITES_A_STEP = 20, 4
STEPS_A_SECOND = POD_WRITES_A_SECOND // POD_WRITES_A_STEP
NODE_REPORT_SECONDS = 300  # How often a kubelet posts a status that has not changed.
NODE_REPLACEMENT_SECONDS = 10


class Churn:
    def __init__(self, fleet: Fleet, replace_nodes: bool) -> None:
        self.fleet, self.replace_nodes = fleet, replace_nodes
        self.pod_writes = self.nodes_replaced = self._reports = 0

    def step(self, number: int) -> None:
        fleet, seconds = self.fleet, number / STEPS_A_SECOND
        self._change_pods()
        while self._reports < seconds * len(fleet.machines) / NODE_REPORT_SECONDS:
            self._report_status(fleet.machines[self._reports % len(fleet.machines)].name)
        if self.replace_nodes and number % (STEPS_A_SECOND * NODE_REPLACEMENT_SECONDS) == 0:
            fleet.replace_node(fleet.pick.randrange(len(fleet.machines)))
            self.nodes_replaced += 1

    def _change_pods(self) -> None:
        """A pod goes, one of another workload comes and starts, and a third changes only its status."""
        fleet, pick = self.fleet, self.fleet.pick
        machine = pick.choice(fleet.machines)
        fleet.remove_pod(machine, pick.choice(machine.pods[len(fleet.daemon_sets) :]))
        fleet.add_pod(machine, pick.choice(fleet.applications))
        probed = fleet.path(pick.choice(pick.choice(fleet.machines).pods))
        self._stamp(probed, "/status/conditions/2/lastTransitionTime")
        self.pod_writes += POD_WRITES_A_STEP

    def _report_status(self, node: str) -> None:
        self._stamp(f"{NODES}/{node}", "/status/conditions/3/lastHeartbeatTime")
        self._reports += 1

    def _stamp(self, path: str, field: str) -> None:
        change = [{"op": "add", "path": field, "value": timestamp(time())}]
        self.fleet.client.text("PATCH", f"{path}/status", change, "application/json-patch+json")


@contextmanager
def repeating(step: Callable[[int], None], interval: float) -> Iterator[None]:
    """Calls `step` on a fixed schedule in the background. Its failure is raised on the way out."""
    stop, start = threading.Event(), monotonic()

    def loop() -> None:
        for number in itertools.count():
            if stop.wait(start + number * interval - monotonic()):
                return
            step(number)

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(loop)
        try:
            yield
        finally:
            stop.set()
        running.result()
