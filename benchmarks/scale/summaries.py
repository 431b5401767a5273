"""Full-size `/stats/summary` replies, filled into byte templates so that 5,000 kubelets stay cheap.

The shape is kubelet 1.34's: pressure-stall figures on every cgroup, and indented JSON.
"""

import json
import re
from functools import cache

from lab.client import Json
from lab.objects import GI, MI

DISK = 128 * GI
NOW = "%(time)s"
STALL = {"total": 18410508, "avg10": 0.09, "avg60": 0.77, "avg300": 2.98}
PSI = {"full": STALL, "some": STALL}
TRAFFIC = {"name": "eth0", "rxBytes": 41607712, "rxErrors": 0, "txBytes": 191683545, "txErrors": 0}
NETWORK = {"time": NOW, **TRAFFIC, "interfaces": [TRAFFIC]}


def _cgroup(used: str, available: str | None = None) -> Json:
    memory = {"time": NOW, "usageBytes": used, "workingSetBytes": used, "rssBytes": used}
    return {
        "startTime": "%(started)s",
        "cpu": {"time": NOW, "usageNanoCores": 10846567, "usageCoreNanoSeconds": 116236000000, "psi": PSI},
        "memory": memory
        | ({"availableBytes": available} if available else {})
        | {"pageFaults": 383651, "majorPageFaults": 1160, "psi": PSI},
        "io": {"time": NOW, "psi": PSI},
        "swap": {"time": NOW, "swapUsageBytes": 0},
    }


def _disk(used: str | int) -> Json:
    space = {"time": NOW, "availableBytes": "%(free)d", "capacityBytes": DISK, "usedBytes": used}
    return space | {"inodesFree": 8_000_000, "inodes": 8_388_608, "inodesUsed": 48}


def _template(shape: Json, depth: int) -> bytes:
    text = json.dumps(shape, indent=1).replace("\n", "\n" + " " * depth)
    return re.sub(r'"(%\(\w+\)d)"', r"\1", text).encode()


@cache
def pod_template(containers: tuple[str, ...]) -> bytes:
    """The first container uses `main` bytes, and each other one `side`."""
    blocks = [
        {"name": name, **_cgroup("%(side)d" if i else "%(main)d"), "rootfs": _disk(MI), "logs": _disk(MI)}
        for i, name in enumerate(containers)
    ]
    shape = {
        "podRef": {"name": "%(name)s", "namespace": "%(namespace)s", "uid": "%(uid)s"},
        "containers": blocks,
        **_cgroup("%(used)d"),
        "network": NETWORK,
        "volume": [_disk("%(disk)d") | {"name": "scratch"}, _disk(12288) | {"name": "kube-api-access"}],
        "ephemeral-storage": _disk("%(disk)d"),
        "process_stats": {"process_count": 2 * len(containers)},
    }
    return _template(shape, 2)


NODE_TEMPLATE = _template(
    {
        "nodeName": "%(name)s",
        "systemContainers": [
            {"name": "kubelet", **_cgroup("%(kubelet)d")},
            {"name": "runtime", **_cgroup("%(kubelet)d")},
            {"name": "pods", **_cgroup("%(pods)d", "%(pods_available)d")},
        ],
        **_cgroup("%(used)d", "%(available)d"),
        "network": NETWORK,
        "fs": _disk("%(disk)d"),
        "runtime": {"imageFs": _disk(20 * GI), "containerFs": _disk(20 * GI)},
        "rlimit": {"time": NOW, "maxpid": 4_194_304, "curproc": "%(processes)d"},
    },
    1,
)
