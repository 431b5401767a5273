"""kube-state-metrics on the same objects, cut down to the eight families that this job needs."""

import statistics
from pathlib import Path
from time import monotonic, sleep

from benchmarks.scale.fleet import Fleet
from benchmarks.scale.meters import cpu_seconds, memory_mib, scrape
from lab.client import Json
from lab.process import Process, free_port

FAMILIES = [
    *(f"kube_node_status_{name}" for name in ("capacity", "allocatable", "condition")),
    *(f"kube_pod_container_resource_{name}" for name in ("requests", "limits")),
    *(f"kube_pod_status_{name}" for name in ("phase", "qos_class", "reason")),
]


def measure(binary: Path, fleet: Fleet) -> Json:
    port, start = free_port(), monotonic()
    url = f"http://127.0.0.1:{port}"
    flags = {
        "kubeconfig": fleet.plane.kubeconfig,
        "resources": "pods,nodes",
        "metric-allowlist": ",".join(FAMILIES),
        "host": "127.0.0.1",
        "port": port,
        "telemetry-host": "127.0.0.1",
        "telemetry-port": free_port(),
    }
    pods = sum(len(machine.pods) for machine in fleet.machines)
    with Process(
        [binary, *(f"--{k}={v}" for k, v in flags.items())], fleet.plane.folder / "peer.log"
    ) as peer:
        # It has no signal for "synced". So wait until it falls idle, and then check that it has every pod.
        checking = 0.0

        def synced() -> tuple[float, float] | None:
            nonlocal checking
            cpu, wall = cpu_seconds(peer.pid), monotonic() - start
            sleep(0.5)
            if not cpu or cpu_seconds(peer.pid) - cpu > 0.02:
                return None
            if scrape(url).body.count(b'phase="Running"} 1') >= pods:
                return cpu - checking, wall
            checking += cpu_seconds(peer.pid) - cpu
            return None

        cpu, wall = peer.until(synced, "kube-state-metrics had every pod", 900)
        times = [scrape(url).seconds for _ in range(3)]
        return {
            "peak memory (MiB)": memory_mib(peer.pid, peak=True),
            "CPU to first sync (s)": cpu,
            "wall time to first sync (s)": wall,
            "series": scrape(url).series,
            "scrape time (s)": statistics.median(times),
        }
