"""The chart as Helm renders it, for the generated files and for the tests."""

import subprocess
from pathlib import Path
from textwrap import dedent

import yaml

from lab.client import Json
from lab.tools import KUBERNETES, tool

CHART = Path(__file__).parent / "chart"
RELEASE = NAMESPACE = "nodebudget"


def helm(*arguments: str | Path) -> str:
    done = subprocess.run([tool("helm"), *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        raise ChildProcessError(f"helm: {done.stderr}")
    return done.stdout


def template(*flags: str | Path) -> str:
    return helm("template", RELEASE, CHART, "-n", NAMESPACE, "--kube-version", KUBERNETES, *flags)


def objects(*flags: str | Path) -> list[Json]:
    return [body for body in yaml.safe_load_all(template(*flags)) if body]


def only(kind: str, *flags: str | Path) -> Json:
    (found,) = (body for body in objects(*flags) if body["kind"] == kind)
    return found


def rules(*flags: str) -> str:
    """The chart's PrometheusRule as a plain rules file."""
    resource = template("--set=prometheusRule.enabled=true", "-s", "templates/prometheusrule.yaml", *flags)
    return dedent(resource.partition("\nspec:\n")[2]).strip() + "\n"
