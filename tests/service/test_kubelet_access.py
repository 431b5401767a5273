"""`proxy`, `direct` and `off` on a real API server, with simulated kubelets."""

import pytest
import trustme
from aiohttp import web

from lab import accounts
from tests.service.cluster import (
    DIRECT,
    KUBELET_ACCOUNT,
    OPERATOR_RULES,
    add_polled_node,
    assert_matches_report,
    rule,
    wait_for,
)


def test_direct_sends_only_the_kubelet_accounts_token(plane, kubelets, start_operator):
    kubelet, _ = add_polled_node(plane, kubelets, "a")
    operator = start_operator(*DIRECT)
    status = wait_for(operator, plane, "a", risk="Low", basis="Kubelet")
    assert status["reservation"]["source"] == "Kubelet"
    assert {seen.path for seen in kubelet.seen} == {"/stats/summary", "/configz"}
    (token,) = {seen.token for seen in kubelet.seen}
    assert accounts.holder_of(plane, token) == f"system:serviceaccount:{KUBELET_ACCOUNT.replace('/', ':')}"
    assert_matches_report(operator, plane, *DIRECT)


@pytest.mark.parametrize("remedy", ["--kubelet-insecure-tls", "--kubelet-ca-file"])
def test_an_untrusted_kubelet_gets_no_token_until_a_flag_allows_it(
    plane, kubelets, start_operator, tmp_path, remedy
):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    kubelet, _ = add_polled_node(plane, kubelets, "a", ca=authority)
    with start_operator(*DIRECT) as operator:
        assert remedy in wait_for(operator, plane, "a", risk="Unknown", basis="Requests")["message"]
    assert not kubelet.seen

    flag = f"{remedy}={tmp_path / 'ca.pem'}" if remedy.endswith("file") else remedy
    wait_for(start_operator(*DIRECT, flag), plane, "a", risk="Low", basis="Kubelet")


def test_a_missing_kubelet_account_is_named(plane, kubelets, start_operator):
    kubelet, _ = add_polled_node(plane, kubelets, "a")
    operator = start_operator("--kubelet-access=direct", "--kubelet-service-account=nodebudget/absent")
    assert "--kubelet-service-account nodebudget/absent" in wait_for(operator, plane, "a")["message"]
    assert not kubelet.seen


def test_usage_without_settings_is_not_called_low(plane, kubelets, start_operator):
    async def refuse_configz(request):
        return web.Response(status=403) if request.path == "/configz" else None

    kubelet, _ = add_polled_node(plane, kubelets, "a")
    kubelet.hook = refuse_configz
    status = wait_for(start_operator(*DIRECT), plane, "a", basis="Kubelet")
    assert status["risk"] == "Unknown"
    assert "nodes/configz" in status["message"]


def test_proxy_names_its_permission_and_recovers_with_it(isolated, plane, kubelets, start_operator):
    account = "nodebudget/proxying"
    kubelet, _ = add_polled_node(plane, kubelets, "a")
    accounts.grant(plane, account, OPERATOR_RULES)
    kubeconfig = accounts.kubeconfig_of(plane, account)
    operator = start_operator("--kubelet-access=proxy", "--poll-interval=1s", kubeconfig=kubeconfig)
    assert "nodes/proxy" in wait_for(operator, plane, "a", basis="Requests")["message"]

    accounts.grant(plane, account, [*OPERATOR_RULES, rule("", "nodes/proxy", "get")])
    wait_for(operator, plane, "a", risk="Low", basis="Kubelet")
    assert {seen.token for seen in kubelet.seen} == {None}


def test_off_leaves_the_kubelets_alone(plane, kubelets, start_operator):
    kubelet, _ = add_polled_node(plane, kubelets, "a")
    wait_for(start_operator("--kubelet-access=off"), plane, "a", basis="Requests")
    assert not kubelet.seen
