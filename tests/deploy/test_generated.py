"""A generated file that differs from its source fails here."""

import pytest
import yaml

from deploy import render
from deploy.generate import ROOT, SOURCES


@pytest.mark.parametrize("path", SOURCES)
def test_file_matches_its_source(path):
    assert (ROOT / path).read_text() == SOURCES[path](), "run `make generate`"


def test_chart_has_the_version_of_the_package():
    chart = yaml.safe_load((render.CHART / "Chart.yaml").read_text())
    assert f'\nversion = "{chart["appVersion"]}"\n' in (ROOT / "pyproject.toml").read_text()
