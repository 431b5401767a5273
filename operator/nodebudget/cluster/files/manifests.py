"""Finds the pod specs in manifests, keeping the line of each field."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import yaml

from nodebudget.cluster.files.inputs import MAX_DEPTH, TOO_DEEP, InputError, read_text
from nodebudget.cluster.files.located import Form, Value, located_documents
from nodebudget.cluster.files.yaml_limits import describe_yaml_error
from nodebudget.model.findings.spec import FieldPath
from nodebudget.model.objects import PodSpec

MAX_MANIFEST_BYTES = 64 << 20

_TEMPLATE = ("spec", "template", "spec")
_POD_SPEC_AT = {
    "Pod": ("spec",),
    "PodTemplate": ("template", "spec"),
    "CronJob": ("spec", "jobTemplate", *_TEMPLATE),
    **dict.fromkeys(
        ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job"), _TEMPLATE
    ),
}

Shape = dict[str, "Shape"] | list["Shape"] | None
"""The part of a value to keep: a mapping's fields ("*" for all), a list's items, or a single value."""

_RESOURCES: Shape = {"requests": {"*": None}, "limits": {"*": None}}
_CONTAINERS: Shape = [{"name": None, "restartPolicy": None, "resources": _RESOURCES}]
_POD_SPEC: Shape = {
    "containers": _CONTAINERS,
    "initContainers": _CONTAINERS,
    "resources": _RESOURCES,
    "volumes": [{"name": None, "emptyDir": {"sizeLimit": None}}],
    "priorityClassName": None,
}
_KIND = re.compile(r"[A-Za-z][A-Za-z0-9-]*")
_HELM_SOURCE = re.compile(r"^# Source: (\S+)", re.MULTILINE)


class Manifest(NamedTuple):
    kind: str
    namespace: str
    name: str
    spec: PodSpec | None  # None for a kind that runs no pods
    lines: dict[FieldPath, int]  # by path from the pod's spec
    template: str = ""  # the Helm template that it came from

    def line_of(self, path: FieldPath) -> int:
        """Of the field, or of its nearest parent when it is missing."""
        return next(self.lines[path[:end]] for end in range(len(path), -1, -1) if path[:end] in self.lines)


class _MalformedError(Exception):
    def __init__(self, value: Value, cause: str) -> None:
        super().__init__(f"line {value.line}: {cause}")


def read_manifests(path: str) -> list[Manifest]:
    """Every Kubernetes object in the file; other documents are passed over. Raises InputError."""
    text = read_text(path, MAX_MANIFEST_BYTES)
    try:
        return _manifests(path, text)
    except RecursionError:
        problem = InputError(path, TOO_DEEP)
    except yaml.YAMLError as error:
        problem = InputError(path, describe_yaml_error(error))
    except _MalformedError as error:
        problem = InputError(path, str(error))
    except InputError as error:
        problem = error
    if "{{" in text and not _HELM_SOURCE.search(text):
        problem.args = (f"{problem} (if this is a Helm template, lint the output of `helm template`)",)
    raise problem


def _manifests(path: str, text: str) -> list[Manifest]:
    found = []
    lines = text.split("\n") if _HELM_SOURCE.search(text) else []
    previous = 0
    for document in located_documents(path, text):
        sources = _HELM_SOURCE.findall("\n".join(lines[previous : document.line]))
        found += [each._replace(template=sources[-1] if sources else "") for each in _objects(document)]
        previous = document.line
    return found


def _objects(value: Value, implied_kind: str = "", depth: int = 0) -> Iterator[Manifest]:
    if depth > MAX_DEPTH:
        raise _MalformedError(value, TOO_DEEP)
    entries = list(value.children())
    if value.form == "list":
        for _, item in entries:
            yield from _objects(item, implied_kind, depth + 1)
        return
    # A key that `<<` brought in comes from an earlier line, and may be overridden.
    kinds = [each for key, each in entries if key == "kind" and each.line >= value.line]
    if kinds[1:]:
        raise _MalformedError(kinds[-1], "a second `kind` in one document; is a `---` missing?")
    fields = dict(entries)
    kind = _text(fields.get("kind")) or implied_kind
    custom = "." in _text(fields.get("apiVersion"))  # a custom resource may share a workload's name
    if "apiVersion" in fields and ("spec" in fields or "items" in fields) and not _is_kind(kind, custom):
        raise _MalformedError(
            fields.get("kind", value), f"{kind[:40]!r} is not a kind" if kind else "no kind"
        )
    if kind.endswith("List") and "items" in fields and any(fields["items"].children()):
        yield from _objects(fields["items"], kind.removesuffix("List"), depth + 1)
    elif kind:
        yield _manifest(kind, custom, value, fields)


def _is_kind(kind: str, custom: bool) -> bool:
    """A misspelt kind would pass for a custom resource, and go unchecked."""
    near = [known for known in (*_POD_SPEC_AT, "List") if kind.lower().removesuffix("s") == known.lower()]
    return kind in near if near and not custom else bool(_KIND.fullmatch(kind))


def _manifest(kind: str, custom: bool, whole: Value, fields: dict[str | int, Value]) -> Manifest:
    metadata = dict(fields["metadata"].children()) if "metadata" in fields else {}
    name = _text(metadata.get("name")) or _text(metadata.get("generateName"))
    value: Value | None = None
    for key in _POD_SPEC_AT.get(kind, _TEMPLATE):
        value = fields.get(key)
        fields = dict(value.children()) if value else {}
    lines: dict[FieldPath, int] = {(): whole.line}
    spec = PodSpec() if kind in _POD_SPEC_AT and not custom else None
    # Other kinds count when they embed a template in the usual place, as Rollout and DeploymentConfig do.
    if value and "containers" in fields:
        spec = msgspec.convert(_keep(value, _POD_SPEC, (), lines), PodSpec)
    return Manifest(kind, _text(metadata.get("namespace")), name, spec, lines)


def _keep(value: Value, shape: Shape, path: FieldPath, lines: dict[FieldPath, int]) -> object:
    lines[path] = value.line
    wanted: Form = "single value" if shape is None else "list" if isinstance(shape, list) else "mapping"
    if value.form != wanted:
        field = ".".join(map(str, path))
        raise _MalformedError(value, f"{field} must be a {wanted}, not a {value.form}")
    if shape is None:
        return value.scalar()
    if isinstance(shape, list):
        return [_keep(item, shape[0], (*path, index), lines) for index, item in value.children()]
    kept: dict[str | int, object] = {}
    for key, child in dict(value.children()).items():
        if child.form != "null" and (key in shape or "*" in shape):
            kept[key] = _keep(child, shape.get(str(key)), (*path, key), lines)
    return kept


def _text(value: Value | None) -> str:
    return value.scalar() if value and value.form == "single value" else ""
