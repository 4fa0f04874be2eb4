"""Checks that need the whole catalog. Each refuses the first fault that it finds, with its file and line."""

from memseek.catalog.checks import (
    artifacts,
    collections,
    cycles,
    derivations,
    memory,
    names,
    packages,
    patterns,
    views,
)
from memseek.catalog.models.catalog import Catalog


def check(catalog: Catalog) -> None:
    for topic in (names, collections, views, derivations, cycles, artifacts, packages, memory, patterns):
        topic.check(catalog)
