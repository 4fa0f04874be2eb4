"""YAML text to JSON-like values that remember their file and line.

Scalars follow YAML 1.2, so `NO`, `on`, `12:30` and `2024-05-01` stay text.
"""

import math
import re
from collections.abc import Mapping
from typing import Any, NoReturn

import yaml

from memseek.catalog.errors import CatalogError, Place, shown

MAX_DEPTH = 64
# Counted over all files, after aliases are expanded, which is what stops a "billion laughs" file.
MAX_VALUES = 100_000

_NULL = re.compile(r"|~|null|Null|NULL")
_BOOLEAN = re.compile(r"true|True|TRUE|false|False|FALSE")
_INTEGER = re.compile(r"[-+]?(0|[1-9](_?[0-9]){0,99})")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|(0|[1-9][0-9]*)(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class YamlMap(dict[str, Any]):
    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place
        self.places: dict[str | int, Place] = {}

    def put(self, key: str, value: Any, place: Place) -> None:
        self[key] = value
        self.places[key] = place


class YamlList(list[Any]):
    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place
        self.places: dict[str | int, Place] = {}

    def put(self, value: Any, place: Place) -> None:
        self.places[len(self)] = place
        self.append(value)


def locate(value: Any, *path: str | int) -> Place:
    """The place of the deepest step of `path` that was written. Steps that match nothing are skipped."""
    place: Place = getattr(value, "place", Place())
    for step in path:
        if isinstance(value, YamlMap | YamlList) and step in value.places:
            place, value = value.places[step], value[step]  # type: ignore[index]
    return place


def read_documents(files: Mapping[str, str]) -> dict[str, Any]:
    """Each file's one document, or None for an empty one, in name order."""
    reader = _Reader()
    return {file: _read(reader, file, files[file]) for file in sorted(files)}


def _read(reader: "_Reader", file: str, text: str) -> Any:
    try:
        return reader.read(file, text.removeprefix("\ufeff"))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 0
        problem = ", ".join(filter(None, [error.context, error.problem]))
        if 0 < line <= len(lines := text.split("\n")):
            problem += f", in {shown(lines[line - 1].rstrip())}"
            if re.search("[\t\xa0]", "".join(lines[max(line - 2, 0) : line])):
                problem += (
                    "; there is a tab or a no-break space here or just above, where YAML wants plain spaces"
                )
            elif line > 1 and (glued := re.match(r"\s*(\w+:)\S", lines[line - 2])):
                problem += f"; on the line above, put a space after {shown(glued[1])}"
            elif error.problem and error.problem.startswith("mapping values"):
                problem += "; check its indentation, and quote text that holds a colon"
            elif error.problem and error.problem.startswith("did not find expected key"):
                problem += "; check its indentation"
        raise CatalogError("yaml", f"not valid YAML: {problem}", Place(file, line)) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise CatalogError("yaml", f"not valid YAML: {error.reason}", Place(file, line)) from None
    except UnicodeEncodeError as error:
        line = text.count("\n", 0, error.start) + 1
        raise CatalogError("yaml", "not valid Unicode: a lone surrogate", Place(file, line)) from None


class _Reader:
    """Builds values from parser events: libyaml's own composer overflows the C stack on deep nesting."""

    def __init__(self) -> None:
        self.values = 0

    def read(self, file: str, text: str) -> Any:
        self.file = file
        self.anchors: dict[str, Any] = {}
        self.events = yaml.parse(text, Loader=yaml.CBaseLoader)
        document = None
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                following = self.value(next(self.events), 0)
                if document is not None and following is not None:
                    self.fail("a second YAML document starts here; use one per file", self.place(event))
                document = document if following is None else following
        return document

    def place(self, event: Any) -> Place:
        return Place(self.file, event.start_mark.line + 1)

    def fail(self, message: str, place: Place, reason: str = "yaml") -> NoReturn:
        raise CatalogError(reason, message, place)

    def count(self, value_size: int, depth: int, place: Place) -> None:
        self.values += value_size
        if depth > MAX_DEPTH:
            self.fail(f"nested more than {MAX_DEPTH} levels deep", place)
        if self.values > MAX_VALUES:
            self.fail(f"more than {MAX_VALUES} values once aliases are expanded", place)

    def value(self, event: Any, depth: int) -> Any:
        place = self.place(event)
        self.count(1, depth, place)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                self.fail(f"*{event.anchor} names no finished anchor; quote text that starts with *", place)
            return self.copy(self.anchors[event.anchor], depth, place)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            self.fail(f"the tag {shown(event.tag)} is not supported; quote text that starts with !", place)
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = self.scalar(event, place)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = YamlList(place)
            while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
                value.put(self.value(item, depth + 1), self.place(item))
        else:
            value = self.mapping(place, depth)
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def scalar(self, event: yaml.ScalarEvent, place: Place) -> Any:
        text = event.value
        if _UNSTORABLE.search(text):
            self.fail(f"{shown(text)} holds a NUL or a lone surrogate, which cannot be stored", place)
        if event.style or event.tag:
            return text
        if _NULL.fullmatch(text):
            return None
        if _BOOLEAN.fullmatch(text):
            return text.lower() == "true"
        if _INTEGER.fullmatch(text):
            return int(text)
        if _FLOAT.fullmatch(text) and math.isfinite(float(text)):
            return float(text)
        return text

    def mapping(self, place: Place, depth: int) -> YamlMap:
        mapping = YamlMap(place)
        inherited: list[Any] = []
        while not isinstance(key := next(self.events), yaml.MappingEndEvent):
            key_place = self.place(key)
            if not isinstance(key, yaml.ScalarEvent):
                self.fail('a key must be text; put a template in quotes, as in "{{name}}"', key_place)
            self.scalar(key, key_place)
            value = self.value(next(self.events), depth + 1)
            if key.value == "<<" and not key.style:
                inherited += value if isinstance(value, list) else [value]
            elif key.value in mapping:
                first = mapping.places[key.value].line
                self.fail(f"the key {shown(key.value)} is already on line {first}", key_place, "duplicate")
            else:
                mapping.put(key.value, value, key_place)
        for parent in inherited:
            if not isinstance(parent, YamlMap):
                self.fail("<< merges mappings only", place)
            for name in parent:
                if name not in mapping:
                    mapping.put(name, parent[name], parent.places[name])
        return mapping

    def copy(self, value: Any, depth: int, place: Place) -> Any:
        """Each use of an anchor is its own copy, because defaults are filled in place."""
        self.count(1 + len(value) // 20 if isinstance(value, str) else 1, depth, place)
        if isinstance(value, YamlMap):
            mapping = YamlMap(value.place)
            for key, item in value.items():
                mapping.put(
                    self.copy(key, depth, place), self.copy(item, depth + 1, place), value.places[key]
                )
            return mapping
        if isinstance(value, YamlList):
            items = YamlList(value.place)
            for index, item in enumerate(value):
                items.put(self.copy(item, depth + 1, place), value.places[index])
            return items
        return value
