"""How one catalog differs from another, and whether stored records would still mean what they did."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from memseek.catalog.models.catalog import Definition

Spec = dict[str, Any]
_COMMENTARY = ("description", "title", "examples", "default", "deprecated", "$comment", "$schema")


class Change(NamedTuple):
    kind: str
    name: str
    before: Spec | None
    after: Spec | None

    @property
    def verb(self) -> str:
        return "added" if self.before is None else "removed" if self.after is None else "changed"


def changes_between(before: Iterable[Definition], after: Iterable[Definition]) -> list[Change]:
    old, new = _by_name(before), _by_name(after)
    return [
        Change(*key, old.get(key), new.get(key)) for key in sorted(old | new) if old.get(key) != new.get(key)
    ]


def _by_name(definitions: Iterable[Definition]) -> dict[tuple[str, str], Spec]:
    return {(d.kind, f"{d.name}@{d.version}" if "active" in d.spec else d.name): d.spec for d in definitions}


def follows_table(before: Spec, after: Spec) -> bool:
    """Its records are copies, which are made again from the table in whatever shape the catalog asks for."""
    return bool(before.get("source") or after.get("source"))


def reinterpretations(before: Spec, after: Spec) -> Iterator[str]:
    """Each edit of a collection version under which its stored records might not have been admitted as they are."""
    if follows_table(before, after):
        return
    if after["mode"] not in (before["mode"], "mixed"):
        yield f"its mode changes from {before['mode']} to {after['mode']}"
    if before["text_projection"] != after["text_projection"]:
        yield "its text_projection changes"
    if set(before["required_processors"]) != set(after["required_processors"]):
        yield "its required processors change"
    narrowings = list(_narrowings(before["schema"], after["schema"], ""))
    yield from narrowings
    if not narrowings:
        for name, field in before["fields"].items():
            kept = after["fields"].get(name)
            if kept is None or (kept["path"], kept["type"]) != (field["path"], field["type"]):
                yield f"the field {name} is {'removed' if kept is None else 'changed'}"


def changed_properties(before: Spec, after: Spec) -> list[str]:
    if follows_table(before, after):
        return []
    old = before["schema"]["properties"]
    return [name for name, schema in after["schema"]["properties"].items() if old.get(name) != schema]


def _narrowings(old: Any, new: Any, path: str) -> Iterator[str]:
    subject = f"the property {path}" if path else "its schema"
    if not isinstance(old, dict) or not isinstance(new, dict):
        if old != new:
            yield f"{subject} changes"
        return
    for keyword in sorted((old | new).keys() - _COMMENTARY):
        was, now = old.get(keyword), new.get(keyword)
        if keyword == "properties":
            for name, schema in (was or {}).items():
                inner = f"{path}.{name}".lstrip(".")
                if name in (now or {}):
                    yield from _narrowings(schema, new[keyword][name], inner)
                else:
                    yield f"the property {inner} is removed"
        elif keyword == "required":
            for name in sorted(set(now or ()) - set(was or ())):
                yield f"the property {f'{path}.{name}'.lstrip('.')} becomes required"
        elif keyword == "items" and was is not None and now is not None:
            yield from _narrowings(was, now, f"{path}[]")
        elif (keyword in old, was) != (keyword in new, now) and not _widens(keyword, was, now):
            yield f"{subject} changes its `{keyword}`"


def _widens(keyword: str, was: Any, now: Any) -> bool:
    if keyword == "additionalProperties":
        return now in (None, True)
    if keyword == "enum":
        return was is not None and (now is None or all(value in now for value in was))
    if keyword.startswith(("min", "max")):
        return now is None or (was is not None and (now < was if keyword.startswith("min") else now > was))
    return False
