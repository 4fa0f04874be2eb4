from tests.derive.conftest import entity  # noqa: F401
