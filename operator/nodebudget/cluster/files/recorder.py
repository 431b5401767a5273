"""Writes a recording: only the fields that the model reads, and whole frames or nothing."""

import gzip
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import Raw

from nodebudget.cluster.files.inputs import MAX_BYTES, InputError
from nodebudget.cluster.frame import FORMAT_VERSION, Frame, KubeletReplies
from nodebudget.model.configz import Configz

STANDARD_OUTPUT = "-"


class Recorder:
    """Use with `with`. Never replaces a file, and leaves none behind if no frame was taken."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.frames = 0
        self._written = self._unpacked = 0

    def __enter__(self) -> Self:
        try:
            new = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            target = os.dup(1) if self.path == STANDARD_OUTPUT else os.open(self.path, new, 0o600)
        except FileExistsError:
            raise InputError(self.path, "already exists: choose another name, or remove it") from None
        except OSError as error:
            raise InputError(self.path, f"cannot be written: {error.strerror}") from None
        self._file = os.fdopen(target, "wb", buffering=0)
        return self

    def __exit__(self, *_: object) -> None:
        with self._file:
            if self.path != STANDARD_OUTPUT:
                self._file.truncate(self._written)  # drops a frame that was cut short
        if self.path != STANDARD_OUTPUT and not self.frames:
            Path(self.path).unlink(missing_ok=True)

    def write(self, frame: Frame) -> None:
        """Each frame is a gzip member of its own, so the file is whole after every one."""
        line = encode_frame(frame) + b"\n"
        kept = f"{self.frames} frames are kept"
        if self._unpacked + len(line) > MAX_BYTES:
            raise InputError(self.path, f"reached the {MAX_BYTES >> 30} GiB that -f can read; {kept}")
        data = gzip.compress(line, compresslevel=4) if self.path.endswith(".gz") else line
        left = memoryview(data)
        try:
            while left:
                left = left[self._file.write(left) :]
        except OSError as error:
            raise InputError(self.path, f"cannot be written: {error.strerror}; {kept}") from None
        self._written, self._unpacked = self._written + len(data), self._unpacked + len(line)
        self.frames += 1


def encode_frame(frame: Frame) -> bytes:
    """The objects must have been through `trim`."""
    time = None if frame.time is None else datetime.fromtimestamp(round(frame.time, 3), UTC)
    items: list[Raw] = frame.nodes + frame.pods + frame.events
    kubelets = {name: _replies(replies) for name, replies in frame.kubelets.items()}
    head = {"apiVersion": "v1", "kind": "List", "version": FORMAT_VERSION, "time": time}
    return msgspec.json.encode(head | {"items": items, "kubelets": kubelets})


def _replies(replies: KubeletReplies) -> dict[str, Any]:
    fields = {
        "summary": replies.summary,
        "configz": replies.config and Configz(replies.config),
        "summaryFailure": replies.summary_failure,
        "configzFailure": replies.config_failure,
    }
    return {name: value for name, value in fields.items() if value}
