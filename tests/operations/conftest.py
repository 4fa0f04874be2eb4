import pytest

from tests.operations.lived_in import scripted_model
from tests.support.cluster import throwaway_cluster


@pytest.fixture(scope="package")
def other_server():
    """The superuser's URL on a server that these tests have to themselves."""
    with throwaway_cluster() as cluster:
        yield cluster.url()


@pytest.fixture(scope="package")
def model():
    with scripted_model() as server:
        yield server
