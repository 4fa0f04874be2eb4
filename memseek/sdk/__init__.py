"""Memseek from Python."""

from memseek.errors import MemseekError
from memseek.sdk.artifacts import BoundArtifact
from memseek.sdk.blocking import SyncMemseekClient
from memseek.sdk.client import MemseekClient

# The name under which programs written for the HTTP API catch it.
MemseekHTTPError = MemseekError

__all__ = ["BoundArtifact", "MemseekClient", "MemseekError", "MemseekHTTPError", "SyncMemseekClient"]
