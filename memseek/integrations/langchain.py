"""Memory for LangChain's `create_agent`."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.messages import AnyMessage, HumanMessage
from langchain_core.tools import StructuredTool
from langgraph.runtime import Runtime, get_runtime

from memseek.integrations.guard import Outcome, shared_guard
from memseek.integrations.turns import TIMEOUT_SECONDS, TOOLS, MemoryTool, Turns, with_brief
from memseek.sdk import SyncMemseekClient

_TURNS_RESENT = 3
_MOST_SENT_THREADS = 10_000


class MemseekMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """`entity` is the user's name, or a function that finds it in the run's `Runtime`. A thread is a session."""

    def __init__(
        self,
        client: SyncMemseekClient,
        *,
        entity: str | Callable[[Runtime[Any]], str],
        timeout: float = TIMEOUT_SECONDS,
    ) -> None:
        self._guard = shared_guard(client, timeout)
        self._entity = entity
        self._last_sent: dict[tuple[str, str | None], str | None] = {}
        self.tools = [self._tool(tool) for tool in TOOLS]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse]
    ) -> ModelResponse:
        brief = self._turns(request.runtime).brief(_task(request)).result()
        return self._noting_step(request, handler(_briefed(request, brief)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        brief = await self._turns(request.runtime).brief(_task(request))
        return self._noting_step(request, await handler(_briefed(request, brief)))

    def after_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        self._capture(state, runtime).result()

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await self._capture(state, runtime)

    def _noting_step(self, request: ModelRequest[Any], response: ModelResponse) -> ModelResponse:
        """A run that goes on may have its messages summarised or trimmed before it ends. Nothing waits for this."""
        if any(getattr(message, "tool_calls", None) for message in response.result):
            self._capture(request.state, request.runtime)
        return response

    def _capture(self, state: AgentState[Any], runtime: Runtime[Any]) -> Outcome[None]:
        turns, messages = self._turns(runtime), state["messages"]
        thread = turns.entity, turns.session_id
        start = _window_start(messages, self._last_sent.get(thread))
        if len(self._last_sent) > _MOST_SENT_THREADS:
            self._last_sent.clear()
        self._last_sent[thread] = messages[-1].id if messages else None
        return turns.capture(messages[start:], all_new=False)

    def _turns(self, runtime: Runtime[Any]) -> Turns:
        thread = runtime.execution_info and runtime.execution_info.thread_id
        entity = self._entity(runtime) if callable(self._entity) else self._entity
        return Turns(self._guard, entity, None if thread is None else str(thread))

    def _tool(self, tool: MemoryTool) -> StructuredTool:
        def use(**arguments: Any) -> str:
            return self._turns(get_runtime()).use(tool, arguments).result()

        return StructuredTool(name=tool.name, description=tool.description, args_schema=tool.schema, func=use)


def _window_start(messages: Sequence[AnyMessage], last_sent: str | None) -> int:
    """Another process may have sent more since, so enough is sent again for `add_messages` to find its place.

    Turns that say the same count once: a window with nothing else would be taken for a second try.
    """
    asked: set[str] = set()
    is_sent = False
    for place in reversed(range(len(messages))):
        is_sent = is_sent or messages[place].id == last_sent
        if is_sent and isinstance(messages[place], HumanMessage):
            asked.add(messages[place].text)
            if len(asked) == _TURNS_RESENT:
                return place
    return 0


def _last_asked(request: ModelRequest[Any]) -> HumanMessage | None:
    return next(
        (message for message in reversed(request.messages) if isinstance(message, HumanMessage)), None
    )


def _task(request: ModelRequest[Any]) -> str:
    return str(asked.text) if (asked := _last_asked(request)) else ""


def _briefed(request: ModelRequest[Any], brief: str) -> ModelRequest[Any]:
    """For this call alone: the brief stays out of the agent's state, and so out of its checkpoints."""
    if not brief:
        return request
    if not (asked := _last_asked(request)):
        return request.override(messages=[HumanMessage(brief), *request.messages])
    content = with_brief(brief, asked.content, lambda text: {"type": "text", "text": text})
    briefed = asked.model_copy(update={"content": content})
    return request.override(
        messages=[briefed if message is asked else message for message in request.messages]
    )
