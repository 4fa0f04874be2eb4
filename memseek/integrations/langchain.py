"""Memory for LangChain's `create_agent`."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.messages import HumanMessage
from langchain_core.tools import StructuredTool
from langgraph.runtime import Runtime, get_runtime

from memseek.integrations.guard import Guard, Outcome
from memseek.integrations.turns import TIMEOUT_SECONDS, TOOLS, MemoryTool, Turns, with_brief
from memseek.sdk import SyncMemseekClient

_TURNS_RESENT = 20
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
        self._guard = Guard(client, timeout)
        self._entity = entity
        self._sent: set[tuple[str, str | None]] = set()
        self.tools = [self._tool(tool) for tool in TOOLS]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse]
    ) -> ModelResponse:
        return handler(_briefed(request, self._turns(request.runtime).brief(_task(request)).result()))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        return await handler(_briefed(request, await self._turns(request.runtime).brief(_task(request))))

    def after_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        self._capture(state, runtime).result()

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await self._capture(state, runtime)

    def _capture(self, state: AgentState[Any], runtime: Runtime[Any]) -> Outcome[None]:
        """The state does not say which messages are this run's. Once a thread has been sent, its end is enough."""
        turns, messages = self._turns(runtime), state["messages"]
        thread = turns.entity, turns.session_id
        asked = [place for place, message in enumerate(messages) if isinstance(message, HumanMessage)]
        if turns.session_id and thread in self._sent and len(asked) > _TURNS_RESENT:
            messages = messages[asked[-_TURNS_RESENT] :]
        if len(self._sent) > _MOST_SENT_THREADS:
            self._sent.clear()
        self._sent.add(thread)
        return turns.capture(messages, all_new=False)

    def _turns(self, runtime: Runtime[Any]) -> Turns:
        thread = runtime.execution_info and runtime.execution_info.thread_id
        entity = self._entity(runtime) if callable(self._entity) else self._entity
        return Turns(self._guard, entity, None if thread is None else str(thread))

    def _tool(self, tool: MemoryTool) -> StructuredTool:
        def use(**arguments: Any) -> str:
            return self._turns(get_runtime()).use(tool, arguments).result()

        return StructuredTool(name=tool.name, description=tool.description, args_schema=tool.schema, func=use)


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
