"""The rules under promtool, and their options in the chart. The cases are in alerts/."""

import json
import re
from pathlib import Path

import pytest
import yaml

from deploy import render
from deploy.generate import ROOT
from lab.prometheus import promtool


def alerts_in(text):
    return {rule["alert"]: rule for rule in yaml.safe_load(text)["groups"][0]["rules"] if "alert" in rule}


ALERTS = alerts_in((ROOT / "deploy/alerts.yaml").read_text())
CASES = sorted(Path(__file__).with_name("alerts").glob("*.yaml"))


@pytest.mark.parametrize("cases", CASES, ids=lambda path: path.stem)
def test_firing_and_silence(cases):
    promtool("test", "rules", cases)


def test_only_a_pool_is_critical_and_nothing_is_info():
    severities = {name: rule["labels"]["severity"] for name, rule in ALERTS.items()}
    assert severities == dict.fromkeys(ALERTS, "warning") | {"NodeBudgetPoolEvicting": "critical"}


@pytest.mark.parametrize("name", ALERTS)
def test_alert_has_a_runbook(name):
    runbook = (ROOT / "docs/alerts.md").read_text().partition(f"\n### {name}\n")[2].partition("\n#")[0]
    assert re.findall(r"\*\*(\w+)\.\*\*", runbook) == ["Meaning", "Impact", "Diagnosis", "Fix"]


def test_schema_lets_each_alert_be_disabled():
    schema = json.loads((render.CHART / "values.schema.json").read_text())
    assert schema["properties"]["alerts"]["properties"]["disabled"]["items"]["enum"] == list(ALERTS)


def test_values_reach_the_rules(tmp_path):
    values = {
        "runbookUrl": "https://wiki.invalid/alerts",
        "labels": {"team": "platform"},
        "disabled": ["NodeBudgetPoolEvicting"],
        "thresholds": {"nearEvictionLevel": 1, "storageLimitRatio": 0.95, "storageLimitSeconds": 1000000},
    }
    (tmp_path / "values.json").write_text(json.dumps({"alerts": values, "kubelet": {"access": "off"}}))
    text = render.rules(f"--values={tmp_path}/values.json")
    (tmp_path / "rules.yaml").write_text(text)
    promtool("check", "rules", tmp_path / "rules.yaml")

    alerts = alerts_in(text)
    assert ALERTS.keys() - alerts.keys() == {"NodeBudgetPoolEvicting", "NodeBudgetUsageMissing"}
    near = alerts["NodeBudgetNodeNearEviction"]
    assert ">= 1\n" in near["expr"]
    assert ">= 0.95\n" in alerts["NodeBudgetPodNearStorageLimit"]["expr"]
    assert near["labels"] == {"severity": "warning", "team": "platform"}
    assert near["annotations"]["runbook_url"] == "https://wiki.invalid/alerts#nodebudgetnodeneareviction"
    assert "${" not in text
