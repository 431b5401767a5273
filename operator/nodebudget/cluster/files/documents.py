"""A dump's text as a sequence of JSON documents, whether it holds JSON, YAML or logs in between."""

import re

import msgspec
from msgspec import Raw

from nodebudget.cluster.files.inputs import TOO_DEEP, InputError, read_text
from nodebudget.cluster.files.yaml_documents import yaml_documents

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[)')
_LOGS_START = "\n==== START logs for container "
_LOGS = re.compile(r"\n==== START logs for ([^\r\n]*)(?s:.*?)(?:==== END logs for \1|(?P<cut>\Z))")
_SEQUENCE = msgspec.json.Decoder(Raw)


def read_documents(path: str) -> list[Raw]:
    # What the model reads is ASCII, so a stray byte in a log or an annotation is no reason to refuse.
    text = read_text(path, errors="replace")
    if _LOGS_START in text:
        text = _without_logs(path, text)
    try:
        return _from_json(path, text) if _JSON_START.match(text) else yaml_documents(path, text)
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
