"""The model that a workspace's new vectors must come from."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from memseek.catalog.models.providers import LOCAL_PROVIDER
from memseek.settings import Settings
from memseek.worker.job import Job

# One row for each text.
Vectors = NDArray[np.float32]


class Target(BaseModel):
    space_id: int
    space_name: str
    makes_vectors: bool
    vocabulary_size: int
    encoded_data: re.Pattern[str]
    provider: str
    declared_provider: dict[str, Any] | None
    model: str
    dimensions: int
    batch: int
    max_text_chars: int
    params: dict[str, Any]
    query_prefix: str = ""
    passage_prefix: str = ""
    settings: Settings

    @property
    def is_local(self) -> bool:
        return self.provider == LOCAL_PROVIDER and not self.declared_provider

    def step(self, local_size: int) -> int:
        """How many texts to embed between commits.

        For a provider it is one request's worth, so that work moves on under the tightest rate limit.
        """
        return local_size if self.is_local else self.batch


async def read_target(job: Job) -> Target:
    return Target(**await job.workspace.value("_embedding_target"), settings=job.settings)
