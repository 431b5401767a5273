"""What can be checked of a dashboard without Grafana. slow/test_monitoring.py runs its queries."""

import json
import re
from itertools import combinations

import pytest
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.cog.plugins import register_default_plugins
from grafana_foundation_sdk.models.dashboard import Dashboard

from deploy.generate import ROOT
from tests.deploy.boards import BOARDS

# Those that kubernetes-mixin's dashboards use for the same kinds of figure.
UNITS = {"bytes", "none", "percentunit", "s", "short"}

pytestmark = pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")
each_board = pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)


def overrides(panel):
    return panel["fieldConfig"].get("overrides", [])


@each_board
def test_grafanas_own_types_read_it_back_whole(board):
    register_default_plugins()
    read = json.loads(JSONEncoder().encode(Dashboard.from_json(board)))
    del read["links"][0]["placement"]  # A default that the dashboards leave out.
    assert read == board


@each_board
def test_panels_tile_the_grid(board):
    cells = [
        {(x, y) for x in range(at["x"], at["x"] + at["w"]) for y in range(at["y"], at["y"] + at["h"])}
        for at in (panel["gridPos"] for panel in board["panels"])
    ]
    assert not any(one & other for one, other in combinations(cells, 2))
    covered = set().union(*cells)
    assert covered == {(x, y) for x in range(24) for y in range(len(covered) // 24)}
    assert len({panel["id"] for panel in board["panels"]}) == len(cells)


@each_board
def test_each_panel_has_a_description_a_known_unit_and_the_chosen_data_source(board):
    for panel in board["panels"]:
        settings = [setting for override in overrides(panel) for setting in override["properties"]]
        units = {setting["value"] for setting in settings if setting["id"] == "unit"}
        assert (units or {panel["fieldConfig"]["defaults"]["unit"]}) <= UNITS, panel["title"]
        assert panel["description"]
        assert {part["datasource"]["uid"] for part in (panel, *panel["targets"])} == {"${datasource}"}


@each_board
def test_overrides_name_fields_that_exist(board):
    for panel in board["panels"]:
        names = {target.get("legendFormat") for target in panel["targets"]}
        for step in panel.get("transformations", []):
            names |= set(step["options"].get("renameByName", {}).values())
        matched = {o["matcher"]["options"] for o in overrides(panel) if o["matcher"]["id"] == "byName"}
        assert matched <= names, panel["title"]


@each_board
def test_variables_are_defined_and_links_lead_to_the_other_dashboard(board):
    text = json.dumps(board)
    defined = {variable["name"] for variable in board["templating"]["list"]}
    assert set(re.findall(r"\$\{?([a-z]+)", text)) == defined >= {"datasource", "cluster", "pool"}
    assert set(re.findall(r"/d/([\w-]+)", text)) == BOARDS.keys() - {board["uid"]}


def test_every_metric_in_a_dashboard_or_rule_is_in_the_reference():
    used = json.dumps(BOARDS) + (ROOT / "deploy/alerts.yaml").read_text()
    names = {name.removesuffix("_bucket") for name in re.findall(r"(?<![:\w])nodebudget_\w+", used)}
    assert names <= set(re.findall(r"nodebudget_\w+", (ROOT / "docs/metrics.md").read_text()))
