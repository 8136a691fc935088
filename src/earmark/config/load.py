"""From files, `--set` and plain dicts to a checked `Config`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from earmark.config import paper
from earmark.config.base import Section
from earmark.config.model import Config
from earmark.errors import EarmarkError, nearest
from earmark.files.text import read_text
from earmark.home import workflow_home

MISSPELT = 0.8  # difflib's likeness of two words
DOTTED_KEYS = ("sweep", "features", "methods", "names", "published")  # keyed by the user's words


class _TextLoader(yaml.BaseLoader):
    """Leaves every value as text for the model to convert, and refuses a repeated key."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value.lower() in seen:
                raise yaml.MarkedYAMLError(
                    None, None, f"{key.value!r} is set twice", key.start_mark
                )
            seen.add(key.value.lower())
        return mapping


def _parse_yaml(text: str, where: str) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise EarmarkError(f"{where}{line}: {error.problem}.") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise EarmarkError(f"{where} is not YAML: {error}") from None


def read_config_file(name: str | Path) -> dict[str, Any]:
    """A YAML or JSON file, or the name of a shipped config such as `mobiphone`."""
    shipped = workflow_home() / "config" / f"{Path(name).stem}.yaml"
    is_bare = str(Path(name).parent) in (".", "config")
    path = shipped if is_bare and not Path(name).is_file() and shipped.is_file() else Path(name)
    content = _parse_yaml(read_text(path).expandtabs(2).replace("\xa0", " "), str(name)) or {}
    if not isinstance(content, dict):
        raise EarmarkError(f"{name} must hold `key: value` lines.")
    return content


def parse_assignment(text: str) -> dict[str, Any]:
    """One `section.key=value`. A value in brackets or braces is YAML."""
    key, equals, value = text.partition("=")
    if not equals:
        raise EarmarkError(f"--set {text}: expected section.key=value.")
    is_nested = value.lstrip().startswith(("[", "{"))
    return {key.strip(): _parse_yaml(value, f"--set {key}") if is_nested else value}


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win, key by key. `a.b: 1` stands for `a: {b: 1}`."""
    merged: dict[str, Any] = {}
    for layer in layers:
        _merge_into(merged, layer, "")
    return merged


def _merge_into(target: dict[str, Any], layer: Mapping[str, Any], parent: str) -> None:
    for key, value in layer.items():
        key = str(key) if parent in DOTTED_KEYS else str(key).strip().lower()
        if "." in key and parent != "sweep":
            key, rest = key.split(".", 1)
            value = {rest: value}
        if isinstance(value, Mapping):
            if not isinstance(target.get(key), dict):
                target[key] = {}
            _merge_into(target[key], value, key)
        else:
            target[key] = value


def _all_keys(section: type[Section], prefix: str = "") -> Iterator[str]:
    for name, field in section.model_fields.items():
        yield prefix + name
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            yield from _all_keys(field.annotation, f"{prefix}{name}.")


def _unknown_key(location: Sequence[str]) -> str:
    key, parent = ".".join(location), "".join(f"{part}." for part in location[:-1])
    sections: dict[str, type[Section]] = {"features": paper.Feature, "methods": paper.OwnMethod}
    own = sections.get(location[0])
    keys = list(_all_keys(own, parent) if own else _all_keys(Config))
    misplaced = [k for k in keys if k.rpartition(".")[2] == location[-1]]
    siblings = [k for k in keys if k.startswith(parent) and "." not in k[len(parent) :]]
    return f"{key}: no such setting; did you mean {nearest(key, misplaced or siblings)!r}?"


def _describe(error: Mapping[str, Any]) -> str:
    location = [str(part) for part in error["loc"]]
    key, given = ".".join(location), error["input"]
    if error["type"] == "extra_forbidden":
        return _unknown_key(location)
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}".removeprefix(": ")
    if error["type"] == "literal_error":
        choices = re.findall(r"'([^']+)'", error["ctx"]["expected"])
        return f"{key}: {given!r} is not valid; did you mean {nearest(str(given), choices)!r}?"
    problem = "should hold `key: value` pairs" if error["type"] == "model_type" else error["msg"]
    return f"{key}: {problem}, but it is {given!r}."


def own_keys(given: Mapping[str, Any], warn: Callable[[str], None]) -> dict[str, Any]:
    """Earmark's part of a config that it shares with another workflow."""
    merged, known = merge(given), Config.model_fields
    for key in sorted(merged.keys() - known.keys()):
        for near in get_close_matches(key, known, 1, MISSPELT):
            warn(f"Earmark leaves the config key {key!r} to your rules. Did you mean {near!r}?")
    return {key: value for key, value in merged.items() if key in known}


def make_config(*layers: Mapping[str, Any]) -> Config:
    """The defaults under `layers`, checked."""
    try:
        # Twice, so that a default of 30 and a typed 30 are both 30.0, and give one key.
        return Config.model_validate(Config.model_validate(merge(*layers)).model_dump())
    except ValidationError as failure:
        problems = "\n".join(_describe(error) for error in failure.errors())
        raise EarmarkError(f"Bad config. {problems}") from None
