from uuid import uuid4

import pytest


@pytest.fixture
def entity(workspace):
    """A name of this test's own. Erasing it afterwards takes its unfinished work out of later tests' way."""
    name = f"e{uuid4().hex[:8]}"
    yield name
    workspace.sql("select erase(entity => e.entity) from _entities e where e.entity = %s", name)
