"""Times the commands that need no cluster, from start to exit, against their targets."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

MANIFESTS = 2000
_DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-{index}
  namespace: shop
  labels: {{app.kubernetes.io/name: app-{index}, app.kubernetes.io/part-of: shop}}
spec:
  replicas: 3
  selector:
    matchLabels: {{app: app-{index}}}
  template:
    metadata:
      labels: {{app: app-{index}}}
    spec:
      serviceAccountName: app-{index}
      containers:
        - name: app
          image: example.com/app:1.{index}
          args: [--listen, ":8080", --log-level, info]
          ports:
            - {{name: http, containerPort: 8080}}
          env:
            - {{name: REGION, value: north}}
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {{name: app-{index}, key: password}}
          readinessProbe:
            httpGet: {{path: /readyz, port: http}}
          resources:
            requests: {{cpu: 100m, memory: {memory}}}
            limits: {{memory: 4Gi}}
          volumeMounts:
            - {{name: cache, mountPath: /cache}}
        - name: proxy
          image: example.com/proxy:2
          resources:
            requests: {{cpu: 10m, memory: 32Mi}}
      volumes:
        - name: cache
          emptyDir: {{sizeLimit: 1Gi}}
"""


def write_manifests(folder: Path) -> None:
    """A file each, and all in one stream. Every tenth has a finding."""
    texts = [
        _DEPLOYMENT.format(index=index, memory=f"{100 + index}{'Mi' if index % 10 else 'm'}")
        for index in range(MANIFESTS)
    ]
    (folder / "stream.yaml").write_text("---\n".join(texts))
    (folder / "files").mkdir()
    for index, text in enumerate(texts):
        (folder / "files" / f"app-{index}.yaml").write_text(text)


def measure(arguments: list[str], expected: str) -> tuple[float, float]:
    """Seconds on the clock and of CPU."""
    before, start = os.times(), time.perf_counter()
    done = subprocess.run([Path(sys.executable).with_name("nodebudget"), *arguments], capture_output=True)
    elapsed, after = time.perf_counter() - start, os.times()
    if expected not in done.stdout.decode():
        raise SystemExit(f"{arguments[0]} did not print {expected!r}: {done.stderr.decode()}")
    return (
        elapsed,
        after.children_user + after.children_system - before.children_user - before.children_system,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    linted = f"{MANIFESTS // 10} warnings"
    missed = False
    with TemporaryDirectory() as folder:
        write_manifests(Path(folder))
        print(f"{'median of ' + str(runs):<28}{'clock':>8}{'CPU':>8}{'target':>8}")
        for name, arguments, expected, target in (
            ("quantity", ["quantity", "500M"], "499998720", 0.3),
            ("size", ["size", "--provider", "gke", "--cpu", "4", "--memory", "16Gi"], "2623Mi", 0.3),
            (f"lint, {MANIFESTS} files", ["lint", f"{folder}/files"], linted, 3.0),
            (f"lint, {MANIFESTS} in one stream", ["lint", f"{folder}/stream.yaml"], linted, 3.0),
        ):
            timings = [measure(arguments, expected) for _ in range(runs)]
            clock, cpu = map(statistics.median, zip(*timings, strict=True))
            missed |= clock > target
            print(f"{name:<28}{clock:>7.2f}s{cpu:>7.2f}s{target:>7.1f}s{'  MISSED' * (clock > target)}")
    sys.exit(missed)


if __name__ == "__main__":
    main()
