"""Applies the rules to each file, and says what could not be checked."""

from collections.abc import Iterator
from pathlib import Path

from nodebudget.cli.lint.result import Remark, Result
from nodebudget.cli.terminal import progress, warn
from nodebudget.cluster.files.inputs import InputError, find_files
from nodebudget.cluster.files.manifests import Manifest, read_manifests
from nodebudget.model.findings.spec import check_spec

_NOTHING = "holds no Kubernetes object"
_UNRENDERED = "a chart's templates are not checked; lint the output of `helm template`"


def check_paths(paths: list[str], hidden: set[str]) -> Result:
    result, unread = Result(), []
    charts = {file: "" if file in paths else _chart_of(file) for file in find_files(paths)}
    files = [file for file, chart in charts.items() if not chart]
    with progress("Reading") as update:
        for file in files:
            update(f"Reading {file} ({result.files + 1} of {len(files)})")
            result.files += 1
            try:
                manifests = read_manifests(file)
            except InputError as error:
                result.errors.append(str(error))
                continue
            if not manifests and file in paths:
                unread.append(file)
            result.objects += len(manifests)
            result.workloads += sum(manifest.spec is not None for manifest in manifests)
            remarks = (each for manifest in manifests for each in _remarks(file, manifest))
            result.findings += sorted((r for r in remarks if r.code not in hidden), key=lambda r: r.line)
    for chart in dict.fromkeys(filter(None, charts.values())):
        # A run that left out everything there was to check must not pass.
        (warn if result.workloads else result.errors.append)(f"{chart}: {_UNRENDERED}")
    if not result.objects and not result.errors:
        result.errors = [str(InputError(path, _NOTHING)) for path in paths]
    else:
        # A folder may hold other YAML, but a file that was named should not pass unread.
        for file in unread:
            warn(str(InputError(file, _NOTHING)))
    return result


def _chart_of(file: str) -> str:
    """The Helm chart that the file is a template of, if any."""
    above = (folder.parent for folder in Path(file).parents if folder.name == "templates")
    return next((str(folder) for folder in above if (folder / "Chart.yaml").exists()), "")


def _remarks(file: str, manifest: Manifest) -> Iterator[Remark]:
    if manifest.spec is None:
        return
    if not manifest.spec.containers:
        warn(f"{file}:{manifest.line_of(())}: {manifest.kind}/{manifest.name} has no containers to check")
    for path, finding in check_spec(manifest.spec):
        yield Remark(
            file=file,
            line=manifest.line_of(path),
            template=manifest.template,
            code=finding.code,
            severity=finding.rule.severity,
            kind=manifest.kind,
            namespace=manifest.namespace,
            name=manifest.name,
            container=finding.container,
            message=finding.message,
            consequence=finding.rule.consequence,
            fix=finding.rule.fix,
        )
