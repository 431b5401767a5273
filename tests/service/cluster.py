"""Steps and readings that the operator's tests share."""

import json
import subprocess
from time import time

from lab import accounts, objects
from lab.client import BUDGETS, NODES, path_of
from lab.operator_process import NODEBUDGET
from lab.waiting import eventually

KUBELET_ACCOUNT = "nodebudget/kubelet"
DIRECT = ("--kubelet-access=direct", f"--kubelet-service-account={KUBELET_ACCOUNT}", "--poll-interval=1s")
LEASE = "--lease=default/nodebudget"
LOW_ON_MEMORY = "The node was low on resource: memory. Threshold quantity: 100Mi, available: 90Mi. "


def rule(group, resources, verbs):
    return {"apiGroups": [group], "resources": resources.split(), "verbs": verbs.split()}


READ_PODS = rule("", "pods", "list watch")
WRITE_STATUS = rule("nodebudget.dev", "nodebudgets/status", "patch")
OPERATOR_RULES = [
    READ_PODS,
    WRITE_STATUS,
    rule("", "nodes events", "list watch"),
    rule("", "events serviceaccounts/token", "create"),
    rule("nodebudget.dev", "nodebudgets", "list watch create patch delete"),
    rule("coordination.k8s.io", "leases", "get create update"),
]


def add_node(plane, name, *pods):
    """Each pod is a name, and requests 100Mi."""
    plane.client.create(objects.node(name))
    return [add_pod(plane, pod, name) for pod in pods]


def add_pod(plane, name, node, memory="100Mi"):
    return plane.client.create(objects.pod(name, node, {"memory": memory}))


def add_polled_node(plane, kubelets, name, used=200 * objects.MI, **options):
    """A node with one pod, named after it, and a simulated kubelet. Returns the kubelet and the pod."""
    accounts.grant(plane, KUBELET_ACCOUNT, accounts.KUBELET_READER)
    kubelet, pod = kubelets.add(name, **options), add_pod(plane, f"{name}-app", name)
    set_usage(kubelet, pod, used)
    plane.client.create(kubelet.advertised_by(objects.node(name)))
    return kubelet, pod


def set_usage(kubelet, pod, used):
    kubelet.summary = lambda: objects.summary(pod["spec"]["nodeName"], [(pod, used)])


def evict(plane, pod, message=LOW_ON_MEMORY):
    """Leaves the traces that a kubelet leaves: an Event, and the pod's status."""
    names = {key: pod["metadata"][key] for key in ("name", "namespace", "uid")}
    event = {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"generateName": "evicted-", "namespace": names["namespace"]},
        "involvedObject": {"kind": "Pod", **names},
        "reason": "Evicted",
        "message": message,
        "source": {"component": "kubelet", "host": pod["spec"]["nodeName"]},
        "firstTimestamp": objects.timestamp(time()),
    }
    plane.client.create(event)
    ended = {"phase": "Failed", "reason": "Evicted", "message": message}
    plane.client.patch(f"{path_of(pod)}/status", {"status": ended})


def remove_node(plane, name):
    plane.client.delete(f"{NODES}/{name}")


def requested(plane, node):
    return plane.client.status_of(node).get("resources", {}).get("memory", {}).get("requested")


def wait_for(operator, plane, node, **wanted):
    """The node's status, once it has these values."""

    def matching():
        status = plane.client.status_of(node)
        return status if status and wanted.items() <= status.items() else None

    return operator.until(matching, f"{node} had {wanted}")


def log_records(operator, containing=""):
    lines = operator.logs().split("\n")[:-1]
    return [record for record in map(json.loads, lines) if containing in record["message"]]


def assert_matches_report(operator, plane, *flags):
    """The NodeBudgets and the metrics come to say what a fresh `nodebudget report` says."""
    access = [flag for flag in flags if "kubelet" in flag] or ["--kubelet-access=off"]
    command = [NODEBUDGET, "report", "-o", "json", f"--kubeconfig={plane.kubeconfig}", *access]
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.stdout, done.stderr
    fresh = _gist(json.loads(done.stdout)["items"])
    series = {
        name: (each["basis"], _bytes(each["resources"]["memory"]["requested"]))
        for name, each in fresh.items()
    }

    def live():
        basis = {
            each.labels["node"]: each.labels["basis"] for each in operator.samples("nodebudget_node_info")
        }
        memory = operator.samples("nodebudget_node_requested_memory_bytes")
        exported = {each.labels["node"]: (basis.get(each.labels["node"]), each.value) for each in memory}
        return _gist(plane.client.items(BUDGETS)), exported

    try:
        operator.until(lambda: live() == (fresh, series), "it agreed with a fresh report")
    except TimeoutError:
        assert live() == (fresh, series)


def _gist(budgets):
    """All but the times, and the history that a report cannot have."""
    keys = (
        "risk",
        "basis",
        "signal",
        "reservation",
        "resources",
        "signals",
        "evictionOrder",
        "atRiskPodsTotal",
    )
    return {
        each["metadata"]["name"]: {key: each.get("status", {}).get(key) for key in keys}
        | {"owner": [owner["uid"] for owner in each["metadata"].get("ownerReferences", ())]}
        for each in budgets
    }


def _bytes(quantity):
    unit = {"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30}.get(quantity[-2:])
    return int(quantity[:-2]) * unit if unit else int(quantity)


def remove_crd(plane):
    crd = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/nodebudgets.nodebudget.dev"
    plane.client.delete(crd)
    eventually(lambda: not plane.client.find(crd) and not plane.client.find(BUDGETS), "the CRD had gone")


def evictions(operator):
    return operator.metric("nodebudget_evictions_total", cause="memory")
