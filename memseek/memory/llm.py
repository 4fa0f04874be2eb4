"""The chat model, for a program's own prompts. These calls are not queued, recorded or counted in a budget."""

from collections.abc import Mapping, Sequence
from typing import Any

from memseek.errors import MemseekError
from memseek.memory.results import LLMResponse
from memseek.settings import Settings
from memseek.worker import faults
from memseek.worker.litellm_loader import load_litellm
from memseek.worker.providers import operator_arguments, with_access


class LLM:
    def __init__(self, model: str, settings: Settings) -> None:
        self.model = model
        self._settings = settings

    async def complete(self, prompt: str, *, system: str | None = None, **options: Any) -> str:
        messages = [{"role": "system", "content": system}] if system else []
        return (await self.complete_full([*messages, {"role": "user", "content": prompt}], **options)).content

    async def complete_full(self, messages: Sequence[Mapping[str, Any]], **options: Any) -> LLMResponse:
        """`options`, such as `max_tokens` and `temperature`, are litellm's."""
        litellm = await load_litellm()
        arguments = operator_arguments(self._settings) or {}
        try:
            _, provider, *_ = litellm.get_llm_provider(self.model, api_base=arguments.get("api_base"))
            arguments = with_access(arguments, provider, self._settings) | {"drop_params": True} | options
            response = await litellm.acompletion(**arguments, messages=list(messages))
            choice = response.choices[0]
        except Exception as error:  # litellm's errors share no base class of its own.
            detail = f"the model call failed: {faults.reason_of(error, arguments)}"
            raise MemseekError("model_error", detail, 502) from None
        return LLMResponse(
            content=choice.message.content or "",
            model=self.model,
            usage={
                "prompt_tokens": response.usage.prompt_tokens,
                "completion_tokens": response.usage.completion_tokens,
                "total_tokens": response.usage.total_tokens,
            },
            finish_reason=choice.finish_reason,
            raw=response,
        )
