"""Memseek from Python."""

from memseek.errors import MemseekError
from memseek.sdk.artifacts import BoundArtifact
from memseek.sdk.blocking import SyncMemseekClient
from memseek.sdk.client import MemseekClient
from memseek.sdk.entity import Entity, SyncEntity
from memseek.sdk.results import Brief, Change, Hit, Message, Record

# The name under which programs written for the HTTP API catch it.
MemseekHTTPError = MemseekError

__all__ = [
    "BoundArtifact",
    "Brief",
    "Change",
    "Entity",
    "Hit",
    "MemseekClient",
    "MemseekError",
    "MemseekHTTPError",
    "Message",
    "Record",
    "SyncEntity",
    "SyncMemseekClient",
]
