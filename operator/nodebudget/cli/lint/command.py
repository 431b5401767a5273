"""`lint`: the findings that a pod would have, from its manifest."""

import gc
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated

import typer

from nodebudget.cli.errors import Failure, printable
from nodebudget.cli.lint.result import Remark, Result, print_result
from nodebudget.cli.output import Output, OutputOption, print_data
from nodebudget.cli.terminal import progress, warn
from nodebudget.cluster.files.inputs import InputError, find_files
from nodebudget.cluster.files.manifests import Manifest, read_manifests
from nodebudget.model.findings.finding import CATALOGUE, Severity
from nodebudget.model.findings.spec import check_spec

_NOTHING = "holds no Kubernetes object"


class FailOn(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"
    NEVER = "never"


def lint(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH...", help="Files, folders, or - for standard input.")
    ] = None,
    files: Annotated[
        list[str] | None,
        typer.Option("--filename", "-f", metavar="PATH", help="A PATH, as kubectl takes it."),
    ] = None,
    show_all: Annotated[bool, typer.Option("--all", help="Also show matters of taste.")] = False,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="CODE", help="Leave out these codes.", autocompletion=lambda: list(CATALOGUE)),
    ] = None,
    fail_on: Annotated[FailOn, typer.Option(help="Exit with 1 from this severity up.")] = FailOn.WARNING,
    output: OutputOption = Output.TABLE,
) -> None:
    """Check the requests and limits in manifests.

    Exits with 0 when they pass, 1 for findings, and 2 when some input cannot be read.

    \b
    Examples:
      nodebudget lint deploy/
      helm template shop ./chart | nodebudget lint -
      nodebudget lint app.yaml --ignore NoMemoryRequest --fail-on error -o json
    """
    paths = [*(files or ()), *(paths or ())]
    if not paths:
        raise Failure("name a file, a folder, or - for standard input")
    hidden = {code.strip() for codes in ignore or () for code in codes.split(",")}
    if unknown := hidden - CATALOGUE.keys():
        raise Failure(f"--ignore: {min(unknown)!r} is not a code; the codes are {', '.join(CATALOGUE)}")
    hidden |= {code for code, rule in CATALOGUE.items() if rule.quiet and not show_all}
    gc.disable()  # it would walk a large document's tree again and again while that is being built
    try:
        result = _check(paths, hidden)
    finally:
        gc.enable()
    if output.is_data:
        print_data(result, output)
    elif result.objects:
        print_result(result)
    for error in result.errors:
        typer.echo(f"error: {printable(error)}", err=True)
    if result.errors:
        raise typer.Exit(2)
    if fail_on is not FailOn.NEVER and any(
        f.severity.rank <= Severity(fail_on).rank for f in result.findings
    ):
        raise typer.Exit(1)


def _check(paths: list[str], hidden: set[str]) -> Result:
    result, unread = Result(), []
    files = list(dict.fromkeys(find_files(paths)))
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
    if not result.objects and not result.errors:
        result.errors = [str(InputError(path, _NOTHING)) for path in paths]
    else:
        # A folder may hold other YAML, but a file that was named should not pass unread.
        for file in unread:
            warn(str(InputError(file, _NOTHING)))
    return result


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
