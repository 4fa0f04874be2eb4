"""Memory for the OpenAI Agents SDK."""

import inspect
import json
import secrets
from dataclasses import dataclass, replace
from typing import Any, cast

from agents import FunctionTool, RunConfig, Session, SessionABC, Tool, TResponseInputItem, UserError
from agents.run_config import CallModelData, CallModelInputFilter, ModelInputData
from agents.tool_context import ToolContext

from memseek.integrations.guard import Outcome, shared_guard
from memseek.integrations.items import find_items, item_record
from memseek.integrations.turns import TIMEOUT_SECONDS, TOOLS, MemoryTool, Turns, with_brief
from memseek.sdk import Message, SyncMemseekClient
from memseek.sdk.operation import Json

_CLEARED = ("openai-agents", "cleared")


class MemseekSession(SessionABC):
    """One conversation of the user `entity`, which is also stored in their memory.

    A new object goes on from the stored messages. A `history` session keeps tool calls and images too.
    """

    def __init__(
        self,
        session_id: str,
        client: SyncMemseekClient,
        *,
        entity: str,
        history: Session | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> None:
        self.session_id = session_id
        self.session_settings = history.session_settings if history else None
        self._turns = Turns(shared_guard(client, timeout), entity, self._stored_session_id)
        self._history = history
        self._items: list[TResponseInputItem] = []
        self._is_loaded = False
        self._briefs = False
        self._ahead: dict[str, Outcome[str]] = {}

    def run_config(self, base: RunConfig | None = None) -> RunConfig:
        """`base`, with this user's brief for each call of the model, and this user behind `memory_tools()`."""
        base, self._briefs = base or RunConfig(), True
        return replace(base, call_model_input_filter=_Briefing(self, base.call_model_input_filter))

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        if self._history:
            return await self._history.get_items(limit)
        items = await self._own_items()
        return items[:] if limit is None else items[max(len(items) - limit, 0) :]

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        if self._history:
            await self._history.add_items(items)
        else:
            (await self._own_items()).extend(items)
        self._ahead = {}
        if items:
            if self._briefs and (last := cast(Json, items[-1])).get("role") == "user":
                # The model is called next, so its brief can be made while this is stored.
                self._ahead = {_text(last): self._turns.brief(_text(last))}
            await self._turns.capture(items, all_new=True)

    async def pop_item(self) -> TResponseInputItem | None:
        """A message that is taken back is forgotten too."""
        if self._history:
            item = await self._history.pop_item()
        else:
            item = items.pop() if (items := await self._own_items()) else None
        if item and (role := cast(Json, item).get("role")) and _text(cast(Json, item)).strip():
            turns = self._turns

            def forget(again: bool) -> None:
                spoken = _spoken(turns)
                if spoken and spoken[-1].role == role and not again:
                    turns.memory.forget(spoken[-1].id)

            await turns.guard.write(turns.entity, forget)
        return item

    async def clear_session(self) -> None:
        """Starts the conversation afresh. What was said stays in the user's memory, as an earlier conversation."""
        if self._history:
            await self._history.clear_session()
        self._items, self._is_loaded = [], True
        guard, entity = self._turns.guard, self._turns.entity
        self._turns = Turns(guard, entity, f"{self.session_id}#{secrets.token_hex(4)}")
        note = item_record(entity, _CLEARED, self.session_id, {"session_id": self._turns.session})
        await guard.write(entity, lambda again: guard.client.records.ingest(**note))

    def _brief(self, task: str) -> Outcome[str]:
        return self._ahead.pop(task, None) or self._turns.brief(task)

    def _stored_session_id(self) -> str:
        turns = self._turns
        found = find_items(turns.guard.client, turns.entity, _CLEARED, key=self.session_id)
        session_id: str = found[0]["value"]["session_id"] if found else self.session_id
        if callable(turns.session):
            turns.session = session_id
        return session_id

    async def _own_items(self) -> list[TResponseInputItem]:
        """Until the stored messages could be read, and hold all that this object was given, that is all there is."""
        turns = self._turns
        if self._is_loaded or (self._items and turns.guard.has_queued(turns.entity)):
            return self._items
        stored: list[Message] | None = await turns.guard.read(lambda: _spoken(turns), None)
        if stored is not None and not self._is_loaded:
            spoken = [{"role": m.role, "content": m.text} for m in stored]
            self._items, self._is_loaded = cast(list[TResponseInputItem], spoken), True
        return self._items


@dataclass
class _Briefing:
    session: MemseekSession
    first: CallModelInputFilter | None

    async def __call__(self, data: CallModelData[Any]) -> ModelInputData:
        filtered = self.first(data) if self.first else data.model_data
        sent = await filtered if inspect.isawaitable(filtered) else filtered
        items: list[Any] = list(sent.input)
        place = max((place for place, item in enumerate(items) if item.get("role") == "user"), default=None)
        if place is not None and (brief := await self.session._brief(_text(items[place]))):
            content = with_brief(
                brief, items[place]["content"], lambda text: {"type": "input_text", "text": text}
            )
            items[place] = {**items[place], "content": content}
        return replace(sent, input=items)


def memory_tools() -> list[Tool]:
    """They act for the session whose `run_config()` the run has, so one agent can serve every user."""
    return [_tool(tool) for tool in TOOLS]


def _tool(tool: MemoryTool) -> FunctionTool:
    async def use(context: ToolContext[Any], arguments: str) -> str:
        briefing = context.run_config and context.run_config.call_model_input_filter
        if not isinstance(briefing, _Briefing):
            raise UserError("memory_tools() need a user: run the agent with run_config=session.run_config()")
        try:
            given = json.loads(arguments)
        except ValueError:
            given = None
        return await briefing.session._turns.use(tool, given)

    return FunctionTool(tool.name, tool.description, tool.schema, use)


def _spoken(turns: Turns) -> list[Message]:
    return turns.memory.messages(turns.session_id or "", roles=("user", "assistant"))


def _text(message: Json) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
