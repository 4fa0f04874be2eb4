"""Artifacts in use, and feedback on those uses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from memseek.sdk.calls import Caller, Calls
from memseek.sdk.operation import Json


@dataclass(frozen=True)
class BoundArtifact:
    """A rendering whose `id` feedback can name. `telemetry_attributes` suit a tracing span."""

    id: str
    content: str
    artifact: Json
    render_sha256: str
    telemetry_attributes: Json
    snapshot_id: str | None
    learning_target: Json | None
    expires_at: str
    truncated: bool


class ArtifactCalls(Calls):
    def __init__(self, client: Caller, name: str) -> None:
        super().__init__(client)
        self._name = name

    async def render(self, parameters: Mapping[str, Any]) -> Json:
        return await self._client.call("render_artifact", name=self._name, parameters=parameters)

    async def snapshot(self, parameters: Mapping[str, Any]) -> Json:
        """Store the rendering as a record."""
        return await self._client.call("snapshot_artifact", name=self._name, parameters=parameters)

    async def current_snapshot(self, parameters: Mapping[str, Any]) -> Json:
        """The stored rendering, and whether it is stale."""
        return await self._client.call("artifact", name=self._name, parameters=parameters)

    async def bind(self, parameters: Mapping[str, Any], *, snapshot: bool = False) -> BoundArtifact:
        """Render, and note the use."""
        use = await self._client.call(
            "use_artifact", name=self._name, parameters=parameters, snapshot=snapshot
        )
        return BoundArtifact(
            id=use["id"],
            content=use["content"],
            artifact=use["artifact"],
            render_sha256=use["render_sha256"],
            telemetry_attributes=use["telemetry"],
            snapshot_id=use["snapshot_id"],
            learning_target=use["learning_target"],
            expires_at=use["expires_at"],
            truncated=use["render"]["truncated"],
        )

    def use(self, parameters: Mapping[str, Any], *, snapshot: bool = False) -> "ArtifactUse":
        """`bind`, as a context manager."""
        return ArtifactUse(self, parameters, snapshot)


@dataclass(frozen=True)
class ArtifactUse:
    artifact: ArtifactCalls
    parameters: Mapping[str, Any]
    snapshot: bool

    async def __aenter__(self) -> BoundArtifact:
        return await self.artifact.bind(self.parameters, snapshot=self.snapshot)

    async def __aexit__(self, *exception: object) -> None:
        """A use holds nothing open, and how it went is for the caller to say."""


class FeedbackCalls(Calls):
    async def submit(self, *, use_id: str | UUID, kind: str, source: str, **details: Any) -> Json:
        """`details`: score, label, comment, expected, actual_excerpt, dedupe_key, execution_refs."""
        return await self._client.call("feedback", id=use_id, kind=kind, source=source, **details)

    def for_use(self, use_id: str | UUID) -> "UseFeedbackCalls":
        return UseFeedbackCalls(self._client, use_id)


class UseFeedbackCalls(Calls):
    def __init__(self, client: Caller, use_id: str | UUID) -> None:
        super().__init__(client)
        self._use_id = use_id

    async def thumbs_up(self, **details: Any) -> Json:
        return await self._submit("thumbs_up", **details)

    async def thumbs_down(self, **details: Any) -> Json:
        return await self._submit("thumbs_down", **details)

    async def correction(self, *, expected: str, **details: Any) -> Json:
        return await self._submit("correction", expected=expected, **details)

    async def evaluation(self, *, score: float, source: str = "evaluator", **details: Any) -> Json:
        return await self._submit("evaluation", source, score=score, **details)

    async def _submit(self, kind: str, source: str = "end_user", **details: Any) -> Json:
        return await self._client.call("feedback", id=self._use_id, kind=kind, source=source, **details)
