"""Finds the references in templates. Rendering them is SQL's job."""

import re
from collections.abc import Iterator
from typing import Any

_REFERENCE = re.compile(r"\{\{\s*([^{}\s.]+(?:\.[^{}\s.]+)*)\s*\}\}")

Path = tuple[str | int, ...]


def templates(tree: Any, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """Each string in a tree that holds a `{{`, with its path."""
    if isinstance(tree, dict | list):
        for step, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from templates(child, (*path, step))
    elif isinstance(tree, str) and "{{" in tree:
        yield path, tree


def references(template: str) -> list[str]:
    """The dotted names that a template refers to."""
    return _REFERENCE.findall(template)


def has_stray_braces(template: str) -> bool:
    return template.count("{{") != len(references(template)) or "{{{" in template


def sole_reference(template: str) -> str | None:
    """The name, if the template is exactly one reference, and so keeps its value's type."""
    match = _REFERENCE.fullmatch(template)
    return match[1] if match else None
