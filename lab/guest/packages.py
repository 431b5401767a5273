"""What the guest is made of, from Debian and conda-forge.

`python -m lab.guest.packages [KUBELET_VERSION...]` installs it, which cannot be done inside the namespace.
"""

import fcntl
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from lab.tools import CACHE, KUBERNETES, tool

KUBELETS = {"1.31": "1.31.4", "1.32": "1.32.3", "1.33": "1.33.4", "1.34": KUBERNETES}
HOST_PACKAGES = ("qemu-system-x86", "e2fsprogs", "gcc", "libc6-dev", "libseccomp2")
# Unpacked and never installed: these must not start on the host.
GUEST_PACKAGES = ("busybox-static", "containerd", "containernetworking-plugins", "runc")
KERNEL = "linux-image-cloud-amd64"
UNPACKED = CACHE / "guest"


def kubelet(version: str) -> Path:
    return tool("kubelet", f"kubernetes-node=={KUBELETS[version]}")


def unpacked(pattern: str) -> Path:
    """The one file of the guest's Debian packages that matches."""
    found = [path for path in UNPACKED.glob(pattern) if path.is_file()]
    if len(found) != 1:
        raise FileNotFoundError(f"no single {pattern} in {UNPACKED}: run `python -m lab.guest.packages`")
    return found[0]


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, text=True, check=True).stdout


def install_debian_packages() -> None:
    if not shutil.which("apt-get"):
        sys.exit("The guest is built from Debian's packages, and this machine has no apt-get.")
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "guest.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        present = output_of("dpkg-query", "--show", "--showformat=${Package}=${db:Status-Status} ").split()
        missing = [name for name in HOST_PACKAGES if f"{name}=installed" not in present]
        if missing or not UNPACKED.exists():
            output_of("apt-get", "update", "-qq")
        if missing:
            output_of("apt-get", "install", "-qq", "--no-install-recommends", *missing)
        if not UNPACKED.exists():
            _unpack()


def _unpack() -> None:
    kernel = re.findall(r"Depends: (linux-image\S+)", output_of("apt-cache", "depends", KERNEL))
    with tempfile.TemporaryDirectory(dir=CACHE) as name:
        folder = Path(name)
        output_of("apt-get", "download", "-qq", *GUEST_PACKAGES, *kernel, cwd=folder)
        for archive in folder.glob("*.deb"):
            output_of("dpkg-deb", "--extract", archive, folder / "files")
        (folder / "files").rename(UNPACKED)


if __name__ == "__main__":
    install_debian_packages()
    for wanted in sys.argv[1:] or ["1.34"]:
        kubelet(wanted)
