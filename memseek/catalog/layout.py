"""Gathers a catalog's files, in the folder layout or the one-file layout, into one document."""

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from memseek.catalog.errors import CatalogError, Place, shown, suggestion
from memseek.catalog.yaml_reader import YamlList, YamlMap, read_documents

MAX_PARTS = 256

_LISTS = (
    *("collections", "views", "derivations", "triggers", "processors"),
    *("artifacts", "mcp", "retentions", "packages"),
)
_SETTINGS = ("models", "search", "rank", "answers", "feedback", "memory")
_SECTIONS = (*_LISTS, *_SETTINGS, "package", "profiles")
# Files whose whole top level is one part, and the section that the part belongs to.
_SECTION_OF_FOLDER = {
    "derivations": "derivations",
    "triggers": "triggers",
    "mcp": "mcp",
    "packages": "packages",
}
_SECTION_OF_FILE = {"conf/models": "models", "conf/rank_default": "rank"}


def gather(files: Mapping[str, str]) -> YamlMap:
    document = YamlMap(Place())
    for path, content in read_documents(files).items():
        for section, value, place in _sections(path, content):
            _add(document, section, value, place)
    return document


def _sections(path: str, content: Any) -> Iterator[tuple[str, Any, Place]]:
    if content is None:
        return
    if not isinstance(content, YamlMap):
        message = f"a catalog file holds keys such as `collections:`, not {shown(content)}"
        raise CatalogError("schema", message, Place(path, 1))
    stem = str(PurePosixPath(path).with_suffix(""))
    folder = _SECTION_OF_FOLDER.get(stem.rpartition("/")[0].partition("/")[0])
    if stem == "conf/deployment_overrides":
        message = "`collection_profiles` is not supported: every search runs in PostgreSQL; remove this file"
        raise CatalogError("capability", message, content.place)
    if stem in _SECTION_OF_FILE:
        yield _SECTION_OF_FILE[stem], content, content.place
    elif folder and folder not in content:
        yield folder, [content], content.place
    else:
        for key, value in content.items():
            if key not in _SECTIONS:
                of_package = key in ("name", "version", "description")
                hint = "; it belongs under `package`" if of_package else suggestion(key, _SECTIONS)
                message = f"unknown key {shown(key)}{hint}"
                raise CatalogError("schema", message, content.places[key])
            if value is not None:
                yield key, value, content.places[key]


def _add(document: YamlMap, section: str, value: Any, place: Place) -> None:
    if section == "package":
        section, value = "packages", [_package(value, place)]
    elif section == "mcp" and isinstance(value, dict) and "tools" in value:
        value = [value]
    if section in _LISTS:
        if section not in document:
            document.put(section, YamlList(place), place)
        for part in _parts(section, value, place):
            document[section].put(part, getattr(part, "place", place))
            if len(document[section]) > MAX_PARTS:
                raise CatalogError("budget", f"a catalog has at most {MAX_PARTS} {section}", place)
        return
    if not isinstance(value, YamlMap):
        raise CatalogError("schema", f"`{section}` holds keys and values, not {shown(value)}", place)
    if section not in document:
        document.put(section, YamlMap(place), place)
    for key in value:
        if key in document[section]:
            message = f"{section}.{key} is already set at {document[section].places[key]}"
            raise CatalogError("duplicate", message, value.places[key])
        document[section].put(key, value[key], value.places[key])


def _package(value: Any, place: Place) -> Any:
    if not isinstance(value, str):
        return value
    package = YamlMap(place)
    for key, text in zip(("name", "version"), value.split("@", 1), strict=False):
        package.put(key, text, place)
    return package


def _parts(section: str, value: Any, place: Place) -> Iterator[Any]:
    """A section is a list of parts, or a map from each part's name to the rest of it."""
    if isinstance(value, list):
        for part in value:
            yield _named(part, None, place) if isinstance(part, str) else part
    elif isinstance(value, YamlMap):
        for name, body in value.items():
            yield _named(name, body, value.places[name])
    else:
        raise CatalogError("schema", f"`{section}` is a list, or a map by name, not {shown(value)}", place)


def _named(name: str, body: Any, place: Place) -> YamlMap:
    part = YamlMap(place) if body is None else body
    if not isinstance(part, YamlMap):
        raise CatalogError("schema", f"{shown(name)} holds keys and values, not {shown(body)}", place)
    if part.get("name", name) != name:
        message = f"the part under {shown(name)} calls itself {shown(part['name'])}"
        raise CatalogError("schema", message, part.places["name"])
    part.place = place
    part.put("name", name, place)
    return part
