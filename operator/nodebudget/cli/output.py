"""kubectl's `-o`, and output for programs."""

from enum import StrEnum
from typing import Annotated

import msgspec
import typer


class Output(StrEnum):
    TABLE = "table"
    WIDE = "wide"
    JSON = "json"
    YAML = "yaml"

    @property
    def is_data(self) -> bool:
        return self in (Output.JSON, Output.YAML)


OutputOption = Annotated[Output, typer.Option("--output", "-o", help="The output format.")]


def print_data(value: object, output: Output) -> None:
    """Anything that msgspec encodes, as JSON or YAML."""
    if output is Output.YAML:
        typer.echo(msgspec.yaml.encode(msgspec.to_builtins(value)), nl=False)  # times as RFC 3339
    else:
        typer.echo(msgspec.json.format(msgspec.json.encode(value), indent=2))
