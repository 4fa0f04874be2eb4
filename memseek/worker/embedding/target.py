"""The model that a workspace's new vectors must come from."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from memseek.worker.connections import WorkspaceCalls

# One row for each text.
Vectors = NDArray[np.float32]


class Target(BaseModel):
    space_id: int
    space_name: str
    makes_vectors: bool
    vocabulary_size: int
    provider: str
    declared_provider: dict[str, Any] | None
    model: str
    dimensions: int
    batch: int
    max_text_chars: int
    params: dict[str, Any]


async def read_target(workspace: WorkspaceCalls) -> Target:
    return Target.model_validate(await workspace.value("_embedding_target"))
