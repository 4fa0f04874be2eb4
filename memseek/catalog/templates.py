"""Finds the references in templates. Rendering them is SQL's job."""

import re
from collections.abc import Iterator
from typing import Any

_REFERENCE = re.compile(r"\{\{\s*([^{}\s.]+(?:\.[^{}\s.]+)*)\s*\}\}")

Path = tuple[str | int, ...]


def strings(tree: Any, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """Each string in a tree, with its path."""
    if isinstance(tree, dict | list):
        for step, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from strings(child, (*path, step))
    elif isinstance(tree, str):
        yield path, tree


def templates(tree: Any) -> Iterator[tuple[Path, str]]:
    return ((path, text) for path, text in strings(tree) if "{{" in text)


def references(template: str) -> list[str]:
    """The dotted names that a template refers to."""
    return _REFERENCE.findall(template)


def pieces(template: str) -> list[str]:
    """Text and references by turns, starting and ending with text, which may be empty."""
    return _REFERENCE.split(template)


def has_stray_braces(template: str) -> bool:
    return template.count("{{") != len(references(template)) or "{{{" in template


def sole_reference(template: str) -> str | None:
    """The name, if the template is exactly one reference, and so keeps its value's type."""
    match = _REFERENCE.fullmatch(template)
    return match[1] if match else None
