"""Builds the Dockerfile with no registry: buildah, on a stand-in base of Debian with its Python.

`python -m lab.image` needs root and the network, and leaves the image at `ARCHIVE` for a guest to import.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from lab.tools import CACHE

REPOSITORY, TAG = "lab.invalid/nodebudget", "test"
ARCHIVE = CACHE / "nodebudget-image.tar"
BASE = CACHE / "stand-in-base"
SOURCE = Path(__file__).parent.parent
TRUSTED = "etc/ssl/certs/ca-certificates.crt"


def bootstrap_base() -> None:
    with tempfile.TemporaryDirectory(dir=CACHE) as name:
        root = Path(name, "root")
        wanted = ["--variant=minbase", "--include=python3-venv,ca-certificates"]
        subprocess.run(["debootstrap", *wanted, "bookworm", root], stdout=subprocess.DEVNULL, check=True)
        for unneeded in ("var/cache/apt", "var/lib/apt/lists", "usr/share/doc", "usr/share/locale"):
            shutil.rmtree(root / unneeded)
        # So that pip trusts whatever mirror or proxy this machine does.
        shutil.copy(Path("/", TRUSTED), root / TRUSTED)
        root.rename(BASE)


def build() -> None:
    with tempfile.TemporaryDirectory(dir=CACHE) as store:
        own = ["buildah", "--storage-driver=vfs", f"--root={store}/root", f"--runroot={store}/run"]

        def buildah(*arguments: str | Path) -> None:
            subprocess.run([*own, *arguments], check=True)

        buildah("from", "--name=base", "scratch")
        buildah("add", "--quiet", "base", BASE, "/")
        buildah("config", "--env=PATH=/usr/bin:/bin", "base")
        buildah("commit", "--quiet", "--rm", "base", "localhost/stand-in")
        flags = ["--isolation=chroot", "--pull-never", "--build-arg=BASE_IMAGE=localhost/stand-in"]
        buildah("build", *flags, "--tag=built", SOURCE)
        ARCHIVE.unlink(missing_ok=True)
        buildah("push", "--quiet", "built", f"docker-archive:{ARCHIVE}:{REPOSITORY}:{TAG}")


if __name__ == "__main__":
    if os.geteuid() or not (shutil.which("buildah") and shutil.which("debootstrap")):
        sys.exit("Building the image takes root, and the Debian packages buildah and debootstrap.")
    CACHE.mkdir(parents=True, exist_ok=True)
    if not BASE.exists():
        bootstrap_base()
    build()
