"""Memory for a Pydantic AI agent."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar

from pydantic_ai import AgentRunResult, FunctionToolset, RunContext, Tool
from pydantic_ai.capabilities import AbstractCapability, CapabilityState
from pydantic_ai.messages import (
    BaseToolCallPart,
    BaseToolReturnPart,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    TextContent,
    TextPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext

from memseek.integrations.guard import Outcome, shared_guard
from memseek.integrations.turns import TIMEOUT_SECONDS, TOOLS, MemoryTool, Turns, with_brief
from memseek.sdk import SyncMemseekClient
from memseek.sdk.operation import Json


@dataclass
class MemseekMemory(AbstractCapability[Any]):
    """`entity` is the user's name, or a function that finds it in the `RunContext`. A conversation is a session."""

    client: SyncMemseekClient
    _: KW_ONLY
    entity: str | Callable[[RunContext[Any]], str]
    timeout: float = TIMEOUT_SECONDS

    _ahead: ClassVar[CapabilityState[dict[str, Outcome[str]]]] = CapabilityState(dict)

    def __post_init__(self) -> None:
        self._guard = shared_guard(self.client, self.timeout)

    @classmethod
    def get_serialization_name(cls) -> None:
        """A client cannot be written in an agent's spec."""

    def get_toolset(self) -> FunctionToolset[Any]:
        return FunctionToolset([self._tool(tool) for tool in TOOLS], id="memseek")

    async def before_run(self, ctx: RunContext[Any]) -> None:
        """The first brief is made while the run is set up, unless a tool that was put off may yet forget something."""
        last = ctx.messages[-1] if ctx.messages else None
        if isinstance(ctx.prompt, str) and not (isinstance(last, ModelResponse) and last.tool_calls):
            self._ahead(ctx)[ctx.prompt] = self._turns(ctx).brief(ctx.prompt)

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """What this hook changes is sent, and is not kept in the history."""
        messages = list(request_context.messages)
        for place, message in reversed(list(enumerate(messages))):
            if isinstance(message, ModelRequest) and (prompts := _users_prompts(message, ctx.prompt)):
                task = _text(asked := prompts[-1])
                if brief := await (self._ahead(ctx).pop(task, None) or self._turns(ctx).brief(task)):
                    briefed = replace(asked, content=with_brief(brief, asked.content, str))
                    messages[place] = replace(
                        message, parts=[briefed if p is asked else p for p in message.parts]
                    )
                    request_context.messages = messages
                break
        return request_context

    async def after_run(self, ctx: RunContext[Any], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        messages, new = result.all_messages(), result.new_messages()
        # As from a chat UI, which sends the whole conversation each time. Its last message is not among the new ones.
        was_asked_in_history = bool(new) and not isinstance(new[0], ModelRequest)
        said = _said(messages, None) if was_asked_in_history else _said(new, ctx.prompt)
        await self._turns(ctx).capture(list(said), all_new=not was_asked_in_history)
        return result

    def _turns(self, ctx: RunContext[Any]) -> Turns:
        return Turns(
            self._guard, self.entity(ctx) if callable(self.entity) else self.entity, ctx.conversation_id
        )

    def _tool(self, tool: MemoryTool) -> Tool[Any]:
        async def use(ctx: RunContext[Any], /, **arguments: Any) -> str:
            return await self._turns(ctx).use(tool, arguments)

        return Tool.from_schema(use, tool.name, tool.description, tool.schema, takes_ctx=True)


def _text(prompt: UserPromptPart) -> str:
    parts = [prompt.content] if isinstance(prompt.content, str) else prompt.content
    return "\n".join(
        p if isinstance(p, str) else p.content for p in parts if isinstance(p, str | TextContent)
    )


def _users_prompts(message: ModelMessage, prompt: object) -> list[UserPromptPart]:
    """What a tool adds to its result comes as a user's prompt too. The framework's own words come as subclasses."""
    follows_tools = any(isinstance(part, ToolReturnPart) for part in message.parts)
    return [
        part
        for part in message.parts
        if type(part) is UserPromptPart and (not follows_tools or part.content is prompt)
    ]


def _said(messages: Sequence[ModelMessage], prompt: object) -> Iterator[Json]:
    for message in messages:
        users = _users_prompts(message, prompt)
        for part in message.parts:
            if type(part) is UserPromptPart:
                yield {"role": "user" if part in users else "tool", "content": _text(part)}
            elif isinstance(part, TextPart):
                yield {"role": "assistant", "content": part.content}
            elif isinstance(part, BaseToolCallPart):
                yield {"type": "function_call", "name": part.tool_name, "arguments": part.args_as_json_str()}
            elif isinstance(part, BaseToolReturnPart):
                yield {"role": "tool", "name": part.tool_name, "content": part.model_response_str()}
