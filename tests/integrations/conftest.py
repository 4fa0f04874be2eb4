import pytest


@pytest.fixture(scope="module")
def ws(publish):
    return publish("agent_memory")
