"""A small synchronous API client: plain paths and dictionaries, sharing no code with the operator."""

import json
import ssl
from pathlib import Path
from typing import Any

import urllib3

Json = dict[str, Any]

JSON = "application/json"
NODES = "/api/v1/nodes"
PODS = "/api/v1/pods"
EVENTS = "/api/v1/events"
BUDGETS = "/apis/nodebudget.dev/v1alpha1/nodebudgets"


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status


def collection_of(body: Json) -> str:
    version, namespace = body["apiVersion"], body["metadata"].get("namespace")
    root = "/api/v1" if version == "v1" else f"/apis/{version}"
    kind = body["kind"].lower()
    plural = kind + "es" if kind.endswith("s") else kind[:-1] + "ies" if kind.endswith("y") else kind + "s"
    return f"{root}/namespaces/{namespace}/{plural}" if namespace else f"{root}/{plural}"


def path_of(body: Json) -> str:
    return f"{collection_of(body)}/{body['metadata']['name']}"


class Client:
    def __init__(self, server: str, ca_file: Path, token: str) -> None:
        self.server = server
        self._authorization = {"Authorization": f"Bearer {token}"}
        trust = ssl.create_default_context(cafile=ca_file)
        self._pool = urllib3.PoolManager(ssl_context=trust, maxsize=8, retries=False, timeout=900)

    def open(
        self, path: str, method: str = "GET", body: object = None, media: str = JSON, accept: str = JSON
    ) -> urllib3.BaseHTTPResponse:
        """A successful reply, to be read as it comes."""
        reply = self._pool.request(
            method,
            self.server + path,
            body=None if body is None else json.dumps(body),
            headers=self._authorization | {"Content-Type": media, "Accept": f"{accept}, */*"},
            preload_content=False,
        )
        if reply.status >= 400:
            raise ApiError(reply.status, f"{method} {path}: {reply.data.decode()}")
        return reply

    def text(self, method: str, path: str, body: object = None, media: str = JSON) -> str:
        return self.open(path, method, body, media).data.decode()

    def request(self, method: str, path: str, body: object = None, media: str = JSON) -> Json:
        reply: Json = json.loads(self.text(method, path, body, media))
        return reply

    def get(self, path: str) -> Json:
        return self.request("GET", path)

    def find(self, path: str) -> Json | None:
        try:
            return self.get(path)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def items(self, path: str) -> list[Json]:
        return list(self.get(path)["items"])

    def post(self, path: str, body: Json) -> Json:
        return self.request("POST", path, body)

    def patch(self, path: str, changes: Json) -> Json:
        return self.request("PATCH", path, changes, "application/merge-patch+json")

    def delete(self, path: str, grace_seconds: int = 0) -> None:
        """Deletes an object or a collection, by default at once: no kubelet is there to finish the job."""
        self.text("DELETE", path, {"gracePeriodSeconds": grace_seconds})

    def create(self, body: Json) -> Json:
        """Creates the object with its status, and its namespace if need be."""
        if namespace := body["metadata"].get("namespace"):
            self.ensure_namespace(namespace)
        created = self.post(collection_of(body), body)
        if "status" in body and body["kind"] != "Node":  # Only a Node keeps its status on creation.
            return self.patch(f"{path_of(created)}/status", {"status": body["status"]})
        return created

    def apply(self, body: Json) -> None:
        self.text(
            "PATCH", f"{path_of(body)}?fieldManager=lab&force=true", body, "application/apply-patch+yaml"
        )

    def ensure_namespace(self, name: str) -> None:
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})

    def status_of(self, node: str) -> Json:
        """The status of a node's NodeBudget; empty until there is one."""
        return dict((self.find(f"{BUDGETS}/{node}") or {}).get("status", {}))

    def ready(self) -> bool:
        try:
            return self.text("GET", "/readyz") == "ok"
        except (ApiError, urllib3.exceptions.HTTPError):
            return False
