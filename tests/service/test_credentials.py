"""Kubeconfigs are read as kubectl reads them, and their contents never reach an error."""

import base64
import json
import os
import sys

import pytest

from nodebudget.cluster.server import credentials
from nodebudget.cluster.server.client import NODES, Client
from nodebudget.cluster.server.credentials import Credentials
from nodebudget.cluster.server.errors import ClusterError

SECRET = "s3cret-token"


def kubeconfig(path, user, name="one", **cluster):
    body = {
        "current-context": name,
        "clusters": [{"name": name, "cluster": {"server": f"https://{name}.invalid", **cluster}}],
        "users": [{"name": name, "user": user}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
    }
    path.write_text(json.dumps(body))
    return path


def lab_kubeconfig(plane, path, user):
    return kubeconfig(path, user, server=plane.server, **{"certificate-authority": str(plane.ca_file)})


async def test_the_first_file_chooses_the_context(tmp_path, monkeypatch):
    files = [kubeconfig(tmp_path / name, {"token": name}, name) for name in ("first", "second")]
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, files)))
    assert Credentials().server == "https://first.invalid"
    assert await Credentials(context="second").authorization() == "Bearer second"


@pytest.mark.parametrize(
    "text",
    [
        f"users: [{{name: a, user: {{token: {SECRET}",
        f"{SECRET}",
        f"current-context: a\ncontexts: [{{name: a, context: {{user: a}}}}]\n"
        f"users: [{{name: a, user: {{token: {SECRET}}}}}]",
        "",
    ],
)
def test_a_broken_kubeconfig_is_named_and_not_quoted(tmp_path, text):
    (tmp_path / "config").write_text(text)
    with pytest.raises(ClusterError, match=str(tmp_path / "config")) as raised:
        Credentials(tmp_path / "config")
    assert SECRET not in str(raised.value)


async def test_a_token_for_another_server_is_not_adopted(tmp_path, monkeypatch):
    monkeypatch.setattr(credentials, "RELOAD_SECONDS", 0)
    loaded = Credentials(kubeconfig(tmp_path / "config", {"token": "mine"}))
    kubeconfig(tmp_path / "config", {"token": "theirs"}, server="https://other.invalid")
    assert not await loaded.replace("Bearer mine")
    assert await loaded.authorization() == "Bearer mine"


async def test_client_certificate(plane, tmp_path):
    issued = plane.ca.issue_cert("someone.invalid", common_name="someone", organization_name="system:masters")
    pems = {"client-certificate-data": issued.cert_chain_pems[0], "client-key-data": issued.private_key_pem}
    user = {key: base64.b64encode(pem.bytes()).decode() for key, pem in pems.items()}
    async with Client(lab_kubeconfig(plane, tmp_path / "config", user)) as client:
        assert json.loads(await client.request("GET", NODES))["kind"] == "NodeList"


async def test_a_plugin_is_run_again_when_its_token_is_refused(plane, tmp_path, monkeypatch):
    def issue(token):
        reply = {"apiVersion": version, "kind": "ExecCredential", "status": {"token": token}}
        (tmp_path / "plugin.py").write_text(f"print({json.dumps(reply)!r})")

    monkeypatch.setattr(credentials, "RELOAD_SECONDS", 0)
    version = "client.authentication.k8s.io/v1"
    plugin = {"apiVersion": version, "command": sys.executable, "args": [str(tmp_path / "plugin.py")]}
    issue("expired")
    async with Client(lab_kubeconfig(plane, tmp_path / "config", {"exec": plugin})) as client:
        issue(plane.token)
        assert json.loads(await client.request("GET", NODES))["kind"] == "NodeList"


async def test_an_untrusted_api_server_is_refused(plane, tmp_path):
    async with Client(kubeconfig(tmp_path / "config", {"token": SECRET}, server=plane.server)) as client:
        with pytest.raises(ClusterError, match="certificate failed verification"):
            await client.request("GET", NODES)
