"""A real Prometheus and promtool, from Debian's packages because conda-forge has no promtool.

`python -m lab.prometheus` unpacks them without root, unless they are on the PATH already.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import urllib3

from lab.client import Json
from lab.process import Process, free_port
from lab.tools import CACHE

UNPACKED = CACHE / "prometheus"


def program(name: str) -> str | None:
    return shutil.which(name) or shutil.which(name, path=UNPACKED / "usr/bin")


def promtool(*arguments: str | Path, stdin: str | None = None) -> None:
    command = [program("promtool") or "promtool", *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode:
        raise ChildProcessError(done.stdout + done.stderr)


def install() -> None:
    if not shutil.which("apt-get"):
        sys.exit("Put prometheus and promtool on the PATH: this machine has no apt-get to fetch them.")
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as name:
        folder = Path(name)
        (folder / "partial").mkdir()
        own = ["Dir::State::Lists=" + name, "Dir::Cache=" + name, "APT::Sandbox::User=root"]
        apt = ["apt-get", "-qq", *(f"-o{option}" for option in own)]
        subprocess.run([*apt, "update"], check=True)
        # From Debian 13, promtool is a package of its own.
        subprocess.run([*apt, "download", "?or(~n^prometheus$,~n^promtool$)"], cwd=folder, check=True)
        for archive in folder.glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", archive, folder / "files"], check=True)
        (folder / "files").rename(UNPACKED)


class Prometheus(Process):
    """Scrapes operators as the chart's ServiceMonitor has them scraped."""

    def __init__(
        self, folder: Path, rules: str, urls: Sequence[str], interval: str = "30s", cluster: str = ""
    ) -> None:
        self.url = f"127.0.0.1:{free_port()}"
        own = {"namespace": "nodebudget"} | ({"cluster": cluster} if cluster else {})
        targets = [
            {
                "targets": [url.removeprefix("http://")],
                "labels": own | {"pod": f"nodebudget-{number}"},
            }
            for number, url in enumerate(urls)
        ]
        (folder / "rules.yaml").write_text(rules)
        scrape = {"job_name": "nodebudget", "honor_labels": True, "static_configs": targets}
        config = {"global": {"scrape_interval": interval}, "rule_files": ["rules.yaml"]}
        (folder / "config.yaml").write_text(json.dumps(config | {"scrape_configs": [scrape]}))
        flags = [f"--config.file={folder}/config.yaml", f"--storage.tsdb.path={folder}/data"]
        command = [program("prometheus") or "prometheus", *flags, f"--web.listen-address={self.url}"]
        super().__init__(command, folder / "prometheus.log")
        self.until(lambda: "ready to receive" in self.logs(), "Prometheus was ready")

    def ask(self, path: str, **parameters: str) -> Any:
        reply = urllib3.request("GET", f"http://{self.url}/api/v1/{path}", fields=parameters, timeout=120)
        if reply.status != 200:
            raise ValueError(f"{parameters}: {reply.data.decode()}")
        return reply.json()["data"]

    def query(self, expr: str, **parameters: str) -> list[Json]:
        return list(self.ask("query", query=expr, **parameters)["result"])

    def firing(self) -> list[Json]:
        return [alert for alert in self.ask("alerts")["alerts"] if alert["state"] == "firing"]


if __name__ == "__main__" and not (program("prometheus") and program("promtool")):
    install()
