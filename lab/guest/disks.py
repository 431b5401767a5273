"""The guest's two disks: a RAM disk with the drivers, and a root disk with the kubelet."""

import json
import re
import secrets
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from lab.client import Json
from lab.control_plane import ControlPlane
from lab.guest.network import GUEST, NODE, POD_RANGE
from lab.guest.packages import output_of, unpacked
from lab.guest.workload import IMAGE

INIT = Path(__file__).with_name("init")
BUSYBOX = "**/bin/busybox"
PROGRAMS = (
    *(f"usr/bin/{name}" for name in ("containerd", "containerd-shim-runc-v2", "ctr")),
    *(f"usr/lib/cni/{name}" for name in ("loopback", "ptp", "host-local")),
    "usr/sbin/runc",
)
MODULES_IN_ORDER = (
    *("virtio_ring", "virtio", "virtio_pci_legacy_dev", "virtio_pci_modern_dev", "virtio_pci"),
    *("virtio_blk", "virtio_console", "failover", "net_failover", "virtio_net", "veth", "overlay"),
)
CONTAINERD = f"""version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{IMAGE}"
cni.bin_dir = "/bin"
"""
POD_NETWORK = {
    "cniVersion": "0.4.0",
    "name": "pods",
    "type": "ptp",
    "ipam": {"type": "host-local", "subnet": POD_RANGE, "routes": [{"dst": "0.0.0.0/0"}]},
}
KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "authentication": {"x509": {"clientCAFile": "/etc/ca.pem"}},
    "tlsCertFile": "/etc/kubelet.pem",
    "tlsPrivateKeyFile": "/etc/kubelet.pem",
    "makeIPTablesUtilChains": False,
    "resolvConf": "",
}


def ram_disk(folder: Path) -> Path:
    modules = {
        f"modules/{position:02}-{name}.ko": unpacked(f"**/modules/*/kernel/**/{name}.ko")
        for position, name in enumerate(MODULES_IN_ORDER)
    }
    tree = _lay_out(folder / "ram", modules, "disk")
    names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*")))
    command: list[str | Path] = [unpacked(BUSYBOX), "cpio", "-o", "-H", "newc", "-F", folder / "ram.cpio"]
    subprocess.run(command, input=names, cwd=tree, text=True, capture_output=True, check=True)
    return folder / "ram.cpio"


def root_disk(folder: Path, files: Mapping[str, Path | str], mebibytes: int, inodes: int) -> Path:
    tree = _lay_out(folder / "root", files, "proc", "sys", "run", "tmp", "var/log")
    disk = folder / "root.ext4"
    output_of("/sbin/mkfs.ext4", "-q", "-m", "0", "-N", str(inodes), "-d", tree, disk, f"{mebibytes}M")
    shutil.rmtree(tree)
    return disk


def software(kubelet: Path, images: Sequence[Path]) -> dict[str, Path | str]:
    programs = [kubelet, *map(unpacked, PROGRAMS)]
    linked = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=False).stdout
    return {
        **{f"bin/{program.name}": program for program in programs},
        **{name: Path("/", name) for name in re.findall(r"/(\S+) \(0x", linked)},
        **{f"images/{position}.tar": archive for position, archive in enumerate(images)},
    }


def configuration(plane: ControlPlane, settings: Json) -> dict[str, Path | str]:
    kubeconfig = json.loads(plane.kubeconfig.read_text())
    kubeconfig["clusters"][0]["cluster"]["certificate-authority"] = "/etc/ca.pem"
    serving = plane.ca.issue_cert(str(GUEST.ip), NODE)
    return {
        "etc/ca.pem": plane.ca_file,
        "etc/cni/net.d/pods.conf": json.dumps(POD_NETWORK),
        "etc/containerd/config.toml": CONTAINERD,
        "etc/hosts": "127.0.0.1 localhost\n",
        "etc/kubeconfig": json.dumps(kubeconfig),
        "etc/kubelet.json": json.dumps(KUBELET | settings),
        "etc/kubelet.pem": serving.private_key_and_cert_chain_pem.bytes().decode(),
        "etc/machine-id": secrets.token_hex(16),
        "etc/network": f"NODE={NODE} INTERFACE={GUEST}\n",
        "etc/passwd": "root:x:0:0:root:/:/bin/sh\n",
        "etc/resolv.conf": "",
    }


def _lay_out(tree: Path, files: Mapping[str, Path | str], *empty_folders: str) -> Path:
    for name in ("dev", *empty_folders):
        (tree / name).mkdir(parents=True)
    for name, content in {"init": INIT, "bin/busybox": unpacked(BUSYBOX), **files}.items():
        target = tree / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copy(content, target)
        else:
            target.write_text(content)
    return tree
