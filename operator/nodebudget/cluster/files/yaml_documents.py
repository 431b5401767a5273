"""YAML as JSON documents, at the speed that a dump of a large cluster needs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
import yaml
import yaml_rs
from msgspec import Raw

from nodebudget.cluster.files.inputs import MAX_DEPTH, InputError
from nodebudget.cluster.files.yaml_limits import check_yaml, describe_yaml_error

BATCH_CHARACTERS = 200_000

_NO_ALIASES = yaml_rs.AliasLimits(max_total_replayed_events=0)
_DEEP_LINE = re.compile(rf"\n[ \t?:-]{{{2 * MAX_DEPTH}}}")
_ITEMS, _ITEM = "\nitems:", "\n- "
_AFTER_ITEMS = re.compile(r"\n(?![ \n#]|- )")


def yaml_documents(path: str, text: str) -> list[Raw]:
    if "\0" in text:
        raise InputError(path, "not JSON or YAML, but a binary file or an archive")
    try:
        documents = _load(path, text.replace("\r\n", "\n").replace("\r", "\n"))
        if any(map(_is_cut_short, documents)):
            raise InputError(path, "the YAML is cut short: a list has items but no kind")
        return [_encode(each) for each in documents if each is not None]
    except yaml.YAMLError as error:
        raise InputError(path, describe_yaml_error(error)) from None
    except (ValueError, TypeError, yaml_rs.YAMLDecodeError) as error:
        first, *_, last = 2 * str(error).splitlines()  # in between, the parser quotes the file
        cause = first if first == last else f"{first.removeprefix('YAML parse error at ')}: {last}"
        raise InputError(path, f"not valid YAML: {cause[:200]}") from None


def _is_cut_short(document: Any) -> bool:
    """YAML that ends early is still valid, but kubectl writes a list's kind after its items."""
    return (
        isinstance(document, dict) and {"apiVersion", "items"} <= document.keys() and "kind" not in document
    )


def _load(path: str, text: str) -> list[Any]:
    """yaml-rs is ten times faster, but aliases and deep nesting, which kubectl never writes, need PyYAML."""
    if not (_DEEP_LINE.search(text) or _DEEP_LINE.match("\n" + text[: 2 * MAX_DEPTH])):
        with suppress(yaml_rs.YAMLDecodeError):  # the whole text gives the error its line
            if whole_list := _load_in_batches(text):
                return [whole_list]
        try:
            return _parse(text)
        except yaml_rs.YAMLDecodeError as error:
            if not str(error).startswith("alias "):
                raise
    check_yaml(path, text)
    return list(yaml.load_all(text, yaml.CSafeLoader))


def _load_in_batches(text: str) -> dict[str, Any] | None:
    """One List as kubectl lays it out. Parsed whole, it would take twelve times its size in memory."""
    key = text.find(_ITEMS + _ITEM)
    after = _AFTER_ITEMS.search(text, key + len(_ITEMS)) if key >= 0 else None
    match after and _parse(f"{text[:key]}{_ITEMS} []{text[after.start() :]}"):
        case [{"items": []} as rest] if after:
            batches = _batches(text, key + len(_ITEMS), after.start())
            return {**rest, "items": [_encode(item) for batch in batches for item in _parse(batch)]}
    return None


def _batches(text: str, start: int, end: int) -> Iterator[str]:
    while start < end:
        cut = text.find(_ITEM, start + BATCH_CHARACTERS, end)
        cut = end if cut < 0 else cut
        yield text[start : cut + 1]
        start = cut


def _parse(text: str) -> list[Any]:
    """The documents, or the entries if the only document is a sequence."""
    loaded = yaml_rs.loads(text, parse_datetime=False, alias_limits=_NO_ALIASES)
    return loaded if isinstance(loaded, list) else [loaded]


def _encode(document: Any) -> Raw:
    """kubectl leaves a commit hash such as 12e4567 unquoted, which other parsers take for a number."""
    items = document.get("items") if isinstance(document, dict) else None
    for item in items if isinstance(items, list) else [document]:
        match item:
            case {"metadata": {"labels": dict(labels)}}:
                labels |= {name: str(each) for name, each in labels.items() if isinstance(each, int | float)}
    return Raw(msgspec.json.encode(document))
