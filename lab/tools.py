"""Pinned programs from conda-forge, so that nothing has to be installed by hand.

`python -m lab.tools [SPEC...]` installs ahead of time, which a namespace with no route out needs.
"""

import asyncio
import fcntl
import os
import sys
from pathlib import Path

KUBERNETES = "1.34.3"
PACKAGES = {
    "etcd": "etcd==3.4.16",
    "kube-apiserver": f"kubernetes-server=={KUBERNETES}",
    "kube-controller-manager": f"kubernetes-server=={KUBERNETES}",
    "kube-scheduler": f"kubernetes-server=={KUBERNETES}",
    "kubectl": f"kubernetes-client=={KUBERNETES}",
    "helm": "kubernetes-helm==4.2.0",
}
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "nodebudget-lab"


def tool(program: str, spec: str | None = None) -> Path:
    """The path of a program, from its pinned package or from `spec`, such as `kubernetes-node==1.34.3`."""
    return install(spec or PACKAGES[program]) / "bin" / program


def install(spec: str) -> Path:
    """Each package gets a prefix of its own, so that two versions can stand side by side."""
    prefix = CACHE / spec.replace("==", "-")
    complete = prefix / "complete"
    prefix.mkdir(parents=True, exist_ok=True)
    with (prefix / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            print(f"Installing {spec} into {CACHE}", file=sys.stderr)
            asyncio.run(_download(spec, prefix))
            complete.touch()
    return prefix


async def _download(spec: str, prefix: Path) -> None:
    import rattler  # Imported late: it is large, and is needed once.

    records = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, cache_dir=CACHE / "packages", show_progress=False)


if __name__ == "__main__":
    for wanted in sys.argv[1:] or PACKAGES.values():
        install(PACKAGES.get(wanted, wanted))
