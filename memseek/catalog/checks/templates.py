"""A template may refer only to what will have a value."""

from collections.abc import Collection, Mapping
from typing import Any

from memseek.catalog.errors import shown
from memseek.catalog.models.base import Model
from memseek.catalog.templates import has_stray_braces, references, strings

# Each name, with the names that may follow it after a dot; None where any may.
Names = Mapping[str, Collection[str] | None]


def check_templates(owner: Model, tree: Any, names: Names, *path: str | int) -> set[str]:
    """Check every string in `tree`, written at `path` below `owner`. Gives the names that were used."""
    used = set()
    for below, template in strings(tree, path):
        for name in (name for name in names if "{{" not in template and f"{{{name}}}" in template):
            message = f"{shown(template)} has single braces, which fill in nothing; write {{{{{name}}}}}"
            owner.fail("template", message, *below)
        if has_stray_braces(template):
            owner.fail("template", f"{shown(template)} has a {{{{ that starts no {{{{name}}}}", *below)
        for reference in references(template):
            name, *steps = reference.split(".")
            owner.require_known("template value", name, names, *below)
            if steps and (members := names[name]) is not None:
                known = [f"{name}.{member}" for member in members] or [name]
                owner.require_known("template value", f"{name}.{steps[0]}", known, *below)
            used.add(name)
    return used
