"""The lab's own promises, on which the safety of every other test rests."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from lab.client import EVENTS, NODES, PODS
from lab.replay import Replay
from lab.waiting import eventually

ROOT = Path(__file__).parents[2]


def python(code, *wrapper):
    command = [*wrapper, sys.executable, "-c", code]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False).stdout


@pytest.mark.usefixtures("isolated")
def test_a_namespace_has_local_addresses_and_no_route_out():
    code = """
import socket
socket.create_server(("198.19.255.1", 0))
print(*{route.split()[0] for route in open("/proc/net/route")} - {"Iface", "lo"}, "checked")
"""
    assert python(code, sys.executable, "-m", "lab.isolate") == "checked\n"


def test_a_child_ends_when_its_parent_is_killed():
    code = """
import os, pathlib, lab.process
print(lab.process.Process(["sleep", "600"], pathlib.Path(os.devnull)).pid, flush=True)
os.kill(os.getpid(), 9)
"""
    state = Path(f"/proc/{int(python(code))}/stat")

    def ended():
        try:
            return ") Z " in state.read_text()
        except (FileNotFoundError, ProcessLookupError):
            return True

    assert eventually(ended, "the child to end")


def test_a_replay_joins_pods_events_and_statistics_by_their_new_uids(plane, kubelets, recordings):
    replay = Replay(plane.client, kubelets, "memory-hard", "replayed", "shop", start=170)
    first = json.loads((recordings / "memory-hard.outcome.json").read_text())["evicted"][0]

    uids = {pod["metadata"]["name"]: pod["metadata"]["uid"] for pod in plane.client.items(PODS)}
    (event,) = plane.client.items(f"{EVENTS}?fieldSelector=reason=Evicted")
    measured = {pod["podRef"]["name"]: pod["podRef"]["uid"] for pod in replay.kubelet.summary()["pods"]}
    address = plane.client.get(f"{NODES}/replayed")["status"]["addresses"][0]["address"]

    assert event["involvedObject"]["uid"] == uids[first["pod"]]
    assert measured["leak"] == uids["leak"]
    assert address == replay.kubelet.address
