"""JSON and YAML values that know their line. Children are read on demand: a manifest is mostly skipped."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import yaml
from yaml.constructor import SafeConstructor

from nodebudget.cluster.files.inputs import InputError
from nodebudget.cluster.files.yaml_limits import check_yaml

Form = Literal["mapping", "list", "single value", "null"]

_JSON = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
_SPACE = re.compile(r"\s*")
_SEPARATOR = re.compile(r"[\s,:]*")
_JSON_FORMS: dict[str, Form] = {"{": "mapping", "[": "list", "n": "null"}
_YAML = SafeConstructor()
_YAML_TAG = "tag:yaml.org,2002:"


class JsonValue(NamedTuple):
    text: str
    start: int
    line: int

    @property
    def form(self) -> Form:
        return _JSON_FORMS.get(self.text[self.start], "single value")

    def scalar(self) -> str:
        return str(_JSON.raw_decode(self.text, self.start)[0])

    def children(self) -> Iterator[tuple[str | int, "Value"]]:
        values = _json_values(self.text, self.start + 1, self.line, _SEPARATOR, until="]}")
        if self.form == "mapping":
            yield from ((key.scalar(), next(values)) for key in values)
        elif self.form == "list":
            yield from enumerate(values)


class YamlValue(NamedTuple):
    node: yaml.Node
    line: int  # of its key, where it has one

    @property
    def form(self) -> Form:
        if isinstance(self.node, yaml.ScalarNode):
            return "null" if self.node.tag == _YAML_TAG + "null" else "single value"
        return "mapping" if isinstance(self.node, yaml.MappingNode) else "list"

    def scalar(self) -> str:
        """As written, but for the integers that YAML spells as 1_000, 0x10 or 010."""
        node = self.node
        # Kubernetes does not read 1:30 as a number in base 60, as PyYAML does.
        if isinstance(node, yaml.ScalarNode) and node.tag == _YAML_TAG + "int" and ":" not in node.value:
            with suppress(ValueError, IndexError):
                return str(_YAML.construct_yaml_int(node))
        return str(node.value)

    def children(self) -> Iterator[tuple[str | int, "Value"]]:
        if isinstance(self.node, yaml.MappingNode):
            _YAML.flatten_mapping(self.node)  # applies `<<`
            for key, value in self.node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise yaml.MarkedYAMLError(problem="a key must be text", problem_mark=key.start_mark)
                yield key.value, YamlValue(value, key.start_mark.line + 1)
        elif isinstance(self.node, yaml.SequenceNode):
            yield from enumerate(YamlValue(item, item.start_mark.line + 1) for item in self.node.value)


Value = JsonValue | YamlValue


def located_documents(path: str, text: str) -> Iterator[Value]:
    """Raises InputError, or RecursionError for deep JSON. A value's children can still raise YAMLError."""
    if text.lstrip().startswith(("{", "[")):
        try:
            return iter(list(_json_values(text, 0, 1, _SPACE)))
        except json.JSONDecodeError as error:
            # Under any other name it may be YAML in flow style.
            if ".json" in Path(path).name.lower():
                raise InputError(path, f"line {error.lineno}: not valid JSON: {error.msg}") from None
    check_yaml(path, text)
    return (YamlValue(node, node.start_mark.line + 1) for node in yaml.compose_all(text, yaml.CSafeLoader))


def _json_values(
    text: str, start: int, line: int, gap: re.Pattern[str], until: str = ""
) -> Iterator[JsonValue]:
    end = start
    while (
        (skipped := gap.match(text, end)) and skipped.end() < len(text) and text[skipped.end()] not in until
    ):
        line += text.count("\n", start, skipped.end())
        start = skipped.end()
        end = _JSON.raw_decode(text, start)[1]
        yield JsonValue(text, start, line)
