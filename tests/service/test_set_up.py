"""A mistake in the set-up ends `nodebudget run` with one line that says how to fix it."""

import os
import socket
import subprocess

import pytest

from lab import accounts
from lab.operator_process import NODEBUDGET
from lab.process import free_port
from tests.service.cluster import OPERATOR_RULES, READ_PODS, remove_crd


def refusal(*flags, **variables):
    variables = {"PATH": os.environ["PATH"], "HOME": "/nonexistent", **variables}
    command = [NODEBUDGET, "run", f"--listen=127.0.0.1:{free_port()}", *flags]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    return line


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--listen=8080", "HOST:PORT"),
        ("--listen=:70000", "HOST:PORT"),
        ("--lease=../secrets/x", "NAMESPACE/NAME"),
        ("--kubelet-access=direct", "--kubelet-service-account"),
        ("--write-rate=nan", "--write-rate"),
        ("--poll-interval=10ms", "at least 1s"),
    ],
)
def test_bad_flag(flag, words):
    assert words in refusal(flag)


def test_flags_have_variables():
    assert "--horizon" in refusal(NODEBUDGET_HORIZON="soon")


def test_no_kubeconfig():
    assert "pass --kubeconfig" in refusal()


def test_unknown_context(plane):
    assert "'elsewhere'" in refusal(f"--kubeconfig={plane.kubeconfig}", "--context=elsewhere")


def test_wrong_token(plane):
    line = refusal(f"--kubeconfig={plane.kubeconfig_with('not-the-token')}")
    assert "refused the credentials" in line
    assert "not-the-token" not in line


def test_missing_permission(plane):
    accounts.grant(plane, "nodebudget/no-pods", [rule for rule in OPERATOR_RULES if rule != READ_PODS])
    line = refusal(f"--kubeconfig={accounts.kubeconfig_of(plane, 'nodebudget/no-pods')}")
    assert 'cannot list resource "pods"' in line


def test_missing_crd(plane):
    remove_crd(plane)
    assert "kubectl apply -f crds/" in refusal(f"--kubeconfig={plane.kubeconfig}")


def test_port_in_use(plane):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        line = refusal(f"--kubeconfig={plane.kubeconfig}", f"--listen=127.0.0.1:{taken.getsockname()[1]}")
    assert "change --listen" in line
