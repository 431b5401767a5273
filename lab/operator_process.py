"""The real `nodebudget run` in a process of its own, seen only through its port and its log."""

import os
import secrets
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import urllib3
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from lab.control_plane import ControlPlane
from lab.process import Process, free_port

NODEBUDGET = Path(sys.executable).parent / "nodebudget"


class Operator(Process):
    """Polls no kubelet unless the flags say `--kubelet-access`."""

    def __init__(
        self,
        plane: ControlPlane,
        *flags: str | Path,
        kubeconfig: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        listen = f"127.0.0.1:{free_port()}"
        self.url = f"http://{listen}"
        own = [f"--listen={listen}", f"--kubeconfig={kubeconfig or plane.kubeconfig}"]
        super().__init__(
            [NODEBUDGET, "run", *own, *flags],
            plane.folder / f"operator-{secrets.token_hex(3)}.log",
            {**os.environ, "NODEBUDGET_KUBELET_ACCESS": "off", **(env or {})},
        )

    def get(self, path: str) -> tuple[int, str]:
        """The status and body of a reply; status 0 while nothing answers."""
        try:
            reply = urllib3.request("GET", self.url + path, retries=False, timeout=60)
        except urllib3.exceptions.HTTPError:
            return 0, ""
        return reply.status, reply.data.decode()

    def ready(self, timeout: float = 90) -> Self:
        self.until(lambda: self.get("/readyz")[0] == 200, "the operator was ready", timeout)
        return self

    def samples(self, name: str, /, **labels: str) -> list[Sample]:
        """The series of that full name that carry these labels, from a new scrape."""
        lines = "\n".join(line for line in self.get("/metrics")[1].split("\n") if line.startswith(name))
        return [
            sample
            for family in text_string_to_metric_families(lines)
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]

    def metric(self, name: str, /, **labels: str) -> float | None:
        """The value of the one such series, or None when there is none."""
        found = self.samples(name, **labels)
        if len(found) > 1:
            raise LookupError(f"{len(found)} series match {name} {labels}")
        return found[0].value if found else None
