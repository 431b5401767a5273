"""`make demo`: the real operator on a real API server, watching recorded nodes head for eviction."""

import argparse
import json
import signal
import sys
from contextlib import ExitStack, suppress
from time import localtime, sleep, strftime, time

from lab.accounts import KUBELET_READER, grant
from lab.client import Json
from lab.control_plane import ControlPlane, control_plane
from lab.kubelets import Kubelets
from lab.operator_process import NODEBUDGET, Operator
from lab.replay import RECORDINGS, Replay
from lab.tools import tool

READER = "default/kubelet-reader"
LEAKING, BUSY = "node-a", "node-c"
# Node, recording, namespace, and how many seconds into the recording to start.
CAST = [
    (LEAKING, "memory-hard", "shop", 45),
    ("node-b", "disk", "reports", 30),
    (BUSY, "steady", "web", 45),
    ("node-d", "warm-up", "search", 45),
]
FIRST_EVICTION: Json = json.loads((RECORDINGS / "memory-hard.outcome.json").read_text())["evicted"][0]


def introduce(plane: ControlPlane, operator: Operator, due: float) -> None:
    print(f"""
A real API server and the real operator are running. The four kubelets are simulated, and replay
recordings of a real one:

  node-a  a pod leaks memory; the kubelet evicts a bystander at {strftime("%H:%M:%S", localtime(due))}
  node-b  pods fill the disk
  node-c  98% requested, and healthy
  node-d  a pod warms up inside its request

In another terminal:

  export KUBECONFIG={plane.kubeconfig} PATH={tool("kubectl").parent}:{NODEBUDGET.parent}:$PATH
  kubectl get nodebudget {LEAKING} -o yaml
  nodebudget explain {LEAKING} --kubelet-access direct --kubelet-service-account {READER}
  curl {operator.url}/metrics

Ctrl-C stops everything and removes it.""")


def headline(statuses: list[Json]) -> object:
    """What is worth a new table: any change on the leaking node, and a change of risk on the others."""
    return statuses[0], [status.get("risk") for status in statuses]


def show(plane: ControlPlane, leaking: Json) -> None:
    print(f"\n{strftime('%H:%M:%S')} $ kubectl get nodebudgets")
    print(plane.kubectl("get", "nodebudgets"), end="")
    if leaking["risk"] != "Low":
        print(f"{LEAKING}: {leaking['message']}")


def failures(seen: list[tuple[float, list[Json]]], operator: Operator, due: float) -> list[str]:
    """What the demo promises to show, and did not."""
    victim = FIRST_EVICTION["pod"]
    warnings = [now[0] for at, now in seen if at < due and now[0].get("risk") == "High"]
    busy = {now[2].get("risk") for _, now in seen}
    promises = {
        f"{LEAKING} was High before the eviction": warnings,
        f"{victim} was first in line": warnings and warnings[-1]["evictionOrder"][0]["name"] == victim,
        "the eviction had a forecast time": any("expectedEvictionTime" in status for status in warnings),
        "the metrics counted the eviction": operator.metric(
            "nodebudget_evictions_total", node=LEAKING, cause="memory"
        ),
        f"{BUSY} was assessed, and raised no alarm": "Low" in busy and not busy & {"High", "Evicting"},
    }
    return [promise for promise, kept in promises.items() if not kept]


def demo(unattended: bool) -> None:
    with ExitStack() as stack:
        print("Starting etcd, kube-apiserver and nodebudget...")
        plane = stack.enter_context(control_plane())
        plane.ensure_crds()
        grant(plane, READER, KUBELET_READER)
        access = [f"--kubelet-service-account={READER}", f"--kubelet-ca-file={plane.ca_file}"]
        operator = stack.enter_context(Operator(plane, "--kubelet-access=direct", *access)).ready()
        kubelets = stack.enter_context(Kubelets(plane.ca))
        replays = [
            stack.enter_context(Replay(plane.client, kubelets, recording, node, namespace, start))
            for node, recording, namespace, start in CAST
        ]
        due = replays[0].now_of(FIRST_EVICTION["time"])
        introduce(plane, operator, due)
        seen: list[tuple[float, list[Json]]] = [(time(), [{} for _ in CAST])]
        while not (unattended and (seen[-1][1][0].get("recentEvictions") or time() > due + 60)):
            if not operator.running:
                sys.exit(f"The operator stopped:\n{operator.logs()}")
            sleep(2)
            statuses = [plane.client.status_of(node) for node, *_ in CAST]
            if all(statuses) and headline(statuses) != headline(seen[-1][1]):
                seen.append((time(), statuses))
                show(plane, statuses[0])
        if missed := failures(seen, operator, due):
            sys.exit("The demo did not show that: " + "; ".join(missed))
        print("\nThe warning came first, named the right pod, and the eviction was counted.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unattended", action="store_true", help="check the first eviction, then exit")
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        demo(parser.parse_args().unattended)
