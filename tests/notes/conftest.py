from tests.graph.conftest import brain, gbrain, new_brain  # noqa: F401
