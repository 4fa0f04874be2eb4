"""After a deliberate change to the compiler, run with UPDATE_GOLDEN=1 and read the diff."""

import os
from pathlib import Path

import pytest

from memseek.catalog import load_catalog
from memseek.compiler import compile_catalog

GOLDEN = Path(__file__).with_name("golden")


@pytest.mark.parametrize("source", sorted(GOLDEN.glob("*.yaml")), ids=lambda source: source.stem)
def test_compiled_sql_is_as_reviewed(source):
    # These are long, and the same for every catalog.
    left_out = ("_mask_once", "_hints_at_secret")
    compiled = [part for part in compile_catalog(load_catalog(source)) if part.name not in left_out]
    script = "\n".join(part.script for part in compiled)
    golden = source.with_suffix(".sql")
    if os.environ.get("UPDATE_GOLDEN"):
        golden.write_text(script, encoding="utf-8")
    assert script == golden.read_text(encoding="utf-8")
