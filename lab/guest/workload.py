"""The workload program as an image archive, because the guest can reach no registry."""

import hashlib
import json
import tarfile
from pathlib import Path

from lab.guest.packages import output_of

IMAGE = "lab.invalid/workload:1"


def build_image(folder: Path) -> Path:
    folder.mkdir()
    output_of("gcc", "-static", "-O2", "-o", folder / "workload", Path(__file__).with_suffix(".c"))
    layer = _archive(folder / "layer.tar", "workload")
    config = {
        "os": "linux",
        "architecture": "amd64",
        "config": {"Entrypoint": ["/workload"]},
        "rootfs": {
            "type": "layers",
            "diff_ids": [f"sha256:{hashlib.sha256(layer.read_bytes()).hexdigest()}"],
        },
    }
    manifest = [{"RepoTags": [IMAGE], "Config": "config.json", "Layers": [layer.name]}]
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return _archive(folder / "image.tar", "manifest.json", "config.json", layer.name)


def _archive(path: Path, *neighbours: str) -> Path:
    with tarfile.open(path, "w") as archive:
        for name in neighbours:
            archive.add(path.with_name(name), name)
    return path
