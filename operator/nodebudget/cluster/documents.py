"""A dump's text as a sequence of JSON documents, whether it holds JSON, YAML or logs in between."""

import gc
import re
from typing import Any

import msgspec
import yaml
import yaml_rs
from msgspec import Raw

from nodebudget.cluster.files import MAX_DEPTH, TOO_DEEP, InputError, read_text
from nodebudget.cluster.yaml_limits import check_yaml, describe_yaml_error

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[)')
_LOGS_START = "\n==== START logs for container "
_LOGS = re.compile(r"\n==== START logs for ([^\r\n]*)(?s:.*?)(?:==== END logs for \1|(?P<cut>\Z))")
_ANCHOR = re.compile(r"&(?<![^\s\[{,]&)[^\s&]")
_DEEP_LINE = re.compile(rf"\n[ \t?:-]{{{2 * MAX_DEPTH}}}")
_SEQUENCE = msgspec.json.Decoder(Raw)


def read_documents(path: str) -> list[Raw]:
    # What the model reads is ASCII, so a stray byte in a log or an annotation is no reason to refuse.
    text = read_text(path, errors="replace")
    if _LOGS_START in text:
        text = _without_logs(path, text)
    try:
        return _from_json(path, text) if _JSON_START.match(text) else _from_yaml(path, text)
    except RecursionError:
        raise InputError(path, TOO_DEEP) from None


def _without_logs(path: str, text: str) -> str:
    """`kubectl cluster-info dump` writes each container's log between its lists."""

    def blank(logs: re.Match[str]) -> str:
        if logs["cut"] is not None:
            raise InputError(path, "the dump is cut short, inside a container's log")
        return "\n" * logs[0].count("\n")  # keeps the line numbers of later errors

    return _LOGS.sub(blank, text)


def _from_json(path: str, text: str) -> list[Raw]:
    try:
        return _SEQUENCE.decode_lines(text)
    except msgspec.DecodeError as error:
        if not (found := re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", str(error))):
            raise InputError(path, "the JSON is cut short") from None
        line = text.encode().count(b"\n", 0, int(found[2])) + 1
        raise InputError(path, f"line {line}: not valid JSON: {found[1]}") from None


def _from_yaml(path: str, text: str) -> list[Raw]:
    if "\0" in text:
        raise InputError(path, "not JSON or YAML, but a binary file or an archive")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    gc.disable()  # millions of new dicts would start one fruitless collection after another
    try:
        loaded = _load_yaml(path, text)
        documents = loaded if isinstance(loaded, list) else [loaded]
        return [Raw(msgspec.json.encode(_quote_labels(each))) for each in documents if each is not None]
    except yaml.YAMLError as error:
        raise InputError(path, describe_yaml_error(error)) from None
    except (ValueError, TypeError, yaml_rs.YAMLDecodeError) as error:
        first, *_, last = 2 * str(error).splitlines()  # in between, the parser quotes the file
        cause = first if first == last else f"{first.removeprefix('YAML parse error at ')}: {last}"
        raise InputError(path, f"not valid YAML: {cause[:200]}") from None
    finally:
        gc.enable()


def _load_yaml(path: str, text: str) -> Any:
    """yaml-rs is ten times faster, but knows no merge keys or depth limit. kubectl's output needs neither."""
    if _ANCHOR.search(text) or _DEEP_LINE.search(text) or _DEEP_LINE.match("\n" + text[: 2 * MAX_DEPTH]):
        check_yaml(path, text)
        return list(yaml.load_all(text, yaml.CSafeLoader))
    return yaml_rs.loads(text, parse_datetime=False)


def _quote_labels(document: Any) -> Any:
    """kubectl leaves a commit hash such as 12e4567 unquoted, which other parsers take for a number."""
    items = document.get("items") if isinstance(document, dict) else None
    for item in items if isinstance(items, list) else [document]:
        match item:
            case {"metadata": {"labels": dict(labels)}}:
                labels |= {
                    name: str(value) for name, value in labels.items() if isinstance(value, int | float)
                }
    return document
