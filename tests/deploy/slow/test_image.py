"""The built image, installed by the chart, on a real kubelet with the real controllers around it."""

import json
from contextlib import ExitStack

import pytest
import urllib3

from deploy import render
from lab import image
from lab.client import PODS
from lab.control_plane import control_plane
from lab.guest import network
from lab.guest.machine import Machine, boot
from lab.process import Process
from lab.tools import tool
from tests.deploy import release

CONTROLLERS = "deployment,replicaset,serviceaccount,root-ca-cert-publisher,clusterrole-aggregation,disruption"
WAIT = 900


@pytest.fixture
def cluster(isolated):
    admission = ["--disable-admission-plugins=TaintNodesByCondition"]
    with control_plane(address=network.link(), flags=admission) as plane, ExitStack() as stack:
        flags = [f"--kubeconfig={plane.kubeconfig}", f"--root-ca-file={plane.ca_file}", "--secure-port=0"]
        command = [tool("kube-controller-manager"), *flags, f"--controllers={CONTROLLERS}"]
        stack.enter_context(Process(command, plane.folder / "controllers.log"))
        stack.enter_context(plane.scheduler())
        guest = stack.enter_context(boot(plane, Machine(images=[image.ARCHIVE], disk_mebibytes=4096)))
        stack.callback(lambda: print(plane.kubectl("describe", "pods,nodebudgets", "--all-namespaces")))
        yield plane, guest


def test_pod_writes_nodebudgets_with_its_own_account(cluster, tmp_path):
    plane, guest = cluster
    # No kube-proxy runs, so the API server's Service address leads nowhere.
    server = {"KUBERNETES_SERVICE_HOST": plane.address, "KUBERNETES_SERVICE_PORT": str(plane.port)}
    values = {
        "image": {"repository": image.REPOSITORY, "tag": image.TAG},
        "extraEnv": [{"name": name, "value": value} for name, value in server.items()],
        "podSecurityContext": {"runAsUser": 1000770000},  # As OpenShift would choose one.
    }
    (tmp_path / "values.json").write_text(json.dumps(values))
    plane.kubectl("create", "namespace", render.NAMESPACE)
    plane.kubectl("label", "namespace", render.NAMESPACE, "pod-security.kubernetes.io/enforce=restricted")
    release.install(plane, f"--values={tmp_path}/values.json")

    def rolled_out():
        return plane.client.get(release.DEPLOYMENT)["status"].get("availableReplicas")

    guest.until(rolled_out, "the pod passed its probes", WAIT)
    guest.until(lambda: plane.client.status_of(network.NODE).get("risk") == "Low", "the node was Low", WAIT)
    status = plane.client.status_of(network.NODE)
    assert (status["basis"], status["reservation"]["source"]) == ("Kubelet", "Kubelet")

    (pod,) = plane.client.items(PODS)
    assert pod["spec"]["serviceAccountName"] == render.RELEASE
    assert pod["status"]["containerStatuses"][0]["restartCount"] == 0
    metrics = urllib3.request(
        "GET", f"http://{pod['status']['podIP']}:8080/metrics", timeout=60
    ).data.decode()
    assert f'nodebudget_node_risk_level{{node="{network.NODE}"}} 0' in metrics
    assert "Traceback" not in plane.kubectl("logs", "-n", render.NAMESPACE, pod["metadata"]["name"])
    # Only with a controller manager does the viewer role reach the built-in one.
    plane.kubectl("create", "clusterrolebinding", "viewer", "--clusterrole=view", "--user=viewer")
    assert plane.kubectl("get", "nodebudgets", "--as=viewer", "-o=name").endswith(f"/{network.NODE}\n")
