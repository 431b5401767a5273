"""Writes pods into etcd as the API server would have: as protobuf, with defaults and managed fields."""

import itertools
from collections.abc import Iterator

import msgspec
import urllib3

from benchmarks.scale.workloads import Workload
from lab.client import Client, Json, collection_of, path_of

# Each is as long as what replaces it, so that protobuf's length prefixes stay right.
SUFFIX, NODE = "zzzzzzz", "node-zzzzz"
BATCH = 100


def create(client: Client, pod: Json, status: Json) -> Json:
    client.post(f"{collection_of(pod)}?fieldManager=kube-controller-manager", pod)
    return client.patch(f"{path_of(pod)}/status?fieldManager=kubelet", {"status": status})


class Mould:
    """One pod of a workload that went through the API server, from which the others are cast."""

    def __init__(self, client: Client, workload: Workload) -> None:
        pod = workload.pod(SUFFIX, NODE)
        client.ensure_namespace(workload.namespace)
        self._uid = create(client, pod, workload.status)["metadata"]["uid"].encode()
        self._stored = client.open(path_of(pod), accept="application/vnd.kubernetes.protobuf").read()
        self._key = f"/registry/pods/{workload.namespace}/{workload.prefix}"
        client.delete(path_of(pod))

    def cast(self, suffix: str, node: str, uid: str) -> tuple[bytes, bytes]:
        value = self._stored.replace(SUFFIX.encode(), suffix.encode()).replace(NODE.encode(), node.encode())
        return (self._key + suffix).encode(), value.replace(self._uid, uid.encode())


def put(etcd_url: str, records: Iterator[tuple[bytes, bytes]]) -> None:
    while batch := list(itertools.islice(records, BATCH)):
        puts = [{"requestPut": {"key": key, "value": value}} for key, value in batch]
        body = msgspec.json.encode({"success": puts})
        reply = urllib3.request("POST", f"{etcd_url}/v3/kv/txn", body=body, timeout=300)
        if reply.status != 200:
            raise ConnectionError(f"etcd refused a batch: {reply.data.decode()}")
