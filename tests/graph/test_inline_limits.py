"""A derivation that runs in the writer's transaction refuses the keys that it could not honour."""

import pytest

from memseek.catalog import CatalogError, parse_catalog

CATALOG = """
collections:
  notes: {mode: event, schema: {properties: {stars: integer}}}
  loud: {mode: event}
derivations:
  shout:
    sources: {new: {collections: [notes], %s}}
    tasks: [{id: s, use: sql, with: {query: "select upper(text) as text, array[id] as citations from new"}}]
    emit: {collection: loud, %s}
"""


@pytest.mark.parametrize(
    ("source", "emit", "key"),
    [
        ("where: {stars: {gte: 4}}", "", "where"),
        ("max_chars: 80", "", "max_chars"),
        ("", "inherit: [stars]", "inherit"),
        ("", "skip_repeats: true", "skip_repeats"),
    ],
)
def test_a_key_that_would_be_ignored_is_refused(source, emit, key):
    with pytest.raises(CatalogError, match=f"writer's transaction.*`{key}`"):
        parse_catalog({"catalog.yaml": CATALOG % (source, emit)}, trusted=True)
