"""Service accounts with chosen rights, to see the operator as something less than an administrator."""

from collections.abc import Sequence
from pathlib import Path

from lab.client import Json
from lab.control_plane import ControlPlane

RBAC = "rbac.authorization.k8s.io"
KUBELET_READER = [{"apiGroups": [""], "resources": ["nodes/stats", "nodes/configz"], "verbs": ["get"]}]


def grant(plane: ControlPlane, account: str, rules: Sequence[Json]) -> None:
    """Creates the account NAMESPACE/NAME and gives it exactly these cluster-wide rules."""
    namespace, name = account.split("/")
    role = {"name": f"lab-{namespace}-{name}"}
    objects: list[Json] = [
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name, "namespace": namespace}},
        {"apiVersion": f"{RBAC}/v1", "kind": "ClusterRole", "metadata": role, "rules": list(rules)},
        {
            "apiVersion": f"{RBAC}/v1",
            "kind": "ClusterRoleBinding",
            "metadata": role,
            "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole"} | role,
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": namespace}],
        },
    ]
    plane.client.ensure_namespace(namespace)
    for body in objects:
        plane.client.apply(body)


def token_of(plane: ControlPlane, account: str) -> str:
    namespace, name = account.split("/")
    path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token"
    return str(plane.client.post(path, {"spec": {"expirationSeconds": 86400}})["status"]["token"])


def kubeconfig_of(plane: ControlPlane, account: str) -> Path:
    return plane.kubeconfig_with(token_of(plane, account))


def holder_of(plane: ControlPlane, token: str) -> str | None:
    """The user that a token stands for, found as a kubelet would find it."""
    review = plane.client.post("/apis/authentication.k8s.io/v1/tokenreviews", {"spec": {"token": token}})
    return review["status"].get("user", {}).get("username") or None
