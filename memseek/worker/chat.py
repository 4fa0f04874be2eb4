"""One chat call through litellm. Whatever happens comes back as a reply for the database to judge."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from memseek.settings import DEFAULT_OPENAI_MODEL, Settings
from memseek.worker import faults, limits
from memseek.worker.job import JobDeferredError
from memseek.worker.litellm_loader import load_litellm
from memseek.worker.providers import (
    address_of,
    catalog_arguments,
    follows_openai_targets,
    goes_to_operator,
    operator_arguments,
    with_access,
)
from memseek.worker.replies import UnreadableReplyError, read_object
from memseek.worker.schemas import portable, without_idle_nulls

Json = dict[str, Any]

# Where targets fail in different ways, the first of these decides: waiting is safer than blaming the input.
_FAULTS = ("model_unavailable", "model_error", "model_refused", "no_api_key", "no_model")
# litellm keeps a client for each distinct timeout, so giving it the run's own would connect anew for every call.
_CLIENT_TIMEOUT_SECONDS = 86_400
_NO_MODEL = "No chat model is set. Set MEMSEEK_MODEL, or export OPENAI_API_KEY, and restart the worker."
_HARMLESS = [
    {"role": "system", "content": "Reply with one JSON object."},
    {"role": "user", "content": "There is nothing to note. Keep the reply as short as it can be."},
]
_HARMLESS_SECONDS = 60
_HARMLESS_OUTPUT_TOKENS = 256


async def ask_model(request: Mapping[str, Any], settings: Settings) -> tuple[Json, str]:
    """Try the request's targets in order. Returns the reply, and the model's own words for a correction."""
    if settings.llm_fake:
        return {"fault": "no_model", "detail": "LLM_FAKE is set, so no chat model is called."}, ""
    failed = []
    for target in request["targets"] or [None]:
        try:
            reply, words = await (await _prepare(request, target, settings)).make()
        except JobDeferredError as wait:
            reply = {"fault": wait.waiting_for, "detail": wait.detail}
        if "fault" not in reply:
            return reply, words
        failed.append(reply)
    return min(failed, key=lambda reply: _FAULTS.index(reply["fault"])), ""


def _choose(request: Mapping[str, Any], target: str | None, settings: Settings) -> tuple[Json, Json]:
    """litellm's arguments for `provider:model` or for the operator's model, and how that provider is asked."""
    if target and not goes_to_operator(target, request["providers"], follows_openai_targets(settings)):
        name, _, model = target.partition(":")
        declared = request["providers"].get(name, {})
        if declared.get("adapter") == "fake":
            raise JobDeferredError("no_model", _NO_MODEL)
        return catalog_arguments(name, model, declared, settings), declared
    if not (arguments := operator_arguments(settings)):
        raise JobDeferredError("no_model", _NO_MODEL)
    return arguments, {"json_capability": settings.model_json}


async def _prepare(request: Mapping[str, Any], target: str | None, settings: Settings) -> "_Call":
    arguments, declared = _choose(request, target, settings)
    litellm = await load_litellm()
    model = arguments["model"]
    try:
        name, provider, *_ = litellm.get_llm_provider(model, api_base=arguments.get("api_base"))
    except litellm.BadRequestError:
        raise JobDeferredError("no_model", f"litellm knows no {model}. Name it as provider/model.") from None
    arguments = with_access(arguments, provider, settings)
    schema = json.loads(request["schema"])
    enforced = {
        "name": "reply",
        # Gemini has one budget for all of a schema's bounds, and does not say how large it is.
        "schema": portable(json.loads(request["narrowed"]), with_bounds="gemini" not in model),
        "strict": declared.get("json_schema_strict", False),
    }
    formats = {
        "json_schema": {"type": "json_schema", "json_schema": enforced},
        "json_object": {"type": "json_object"},
    }
    arguments |= {
        "response_format": formats.get(declared.get("json_capability", "json_schema")),
        "temperature": request["params"].get("temperature"),
    }
    if model == DEFAULT_OPENAI_MODEL:
        # Reasoning is paid for, and counts against the daily budget.
        arguments["reasoning_effort"] = "low"
    if is_ollama := provider in ("ollama", "ollama_chat"):
        # As `ollama/`, litellm would flatten the messages into one prompt of its own making.
        arguments["model"] = f"ollama_chat/{name}"
    return _Call(
        litellm,
        model,
        arguments,
        request,
        schema,
        known=litellm.model_cost.get(model) or litellm.model_cost.get(name, {}),
        limit_field=declared.get("token_limit_field", "max_tokens"),
        is_ollama=is_ollama,
        may_cut=is_ollama or bool(arguments.get("api_base") or address_of(provider, settings)),
    )


@dataclass
class _Call:
    litellm: ModuleType
    model: str
    arguments: Json
    request: Mapping[str, Any]
    schema: Json
    known: Json
    limit_field: str
    is_ollama: bool
    may_cut: bool

    async def make(self) -> tuple[Json, str]:
        messages = self.request["messages"]
        try:
            response = await self._send(messages, self.request["timeout"])
        except Exception as error:  # litellm's errors share no base class of its own.
            return {"model": self.model} | await self._explain(error), ""
        choice = response.choices[0]
        words = _words(choice.message)
        reply = {"model": self.model, **_usage(response, messages, words)}
        if refusal := _refusal(choice):
            return reply | await self._blame_input("model_refused", f"declined: {refusal}", reply), ""
        if (
            self.may_cut
            and "estimated" not in reply
            and limits.was_prompt_cut(messages, reply["prompt_tokens"])
        ):
            detail = (
                f"{self.model} read only {reply['prompt_tokens']} tokens of the prompt. Give it more context."
            )
            return reply | {"fault": "model_refused", "detail": detail}, ""
        if choice.finish_reason == "length":
            if _has_reasoned(response, words):
                limits.note_cut_off_reasoning(self.arguments)
            return reply | {"unreadable": "it was cut off at the output limit, so be briefer"}, words
        try:
            output = read_object(words, self.schema)
        except UnreadableReplyError as error:
            return reply | {"unreadable": str(error)}, words
        return reply | {"output": without_idle_nulls(output, self.schema, self.schema)}, words

    async def _send(self, messages: limits.Messages, seconds: float, usual_limit: int | None = None) -> Any:
        answer_tokens = self.request["params"].get("max_output_tokens")
        limit = limits.output_limit(answer_tokens or usual_limit, self.arguments, self.known)
        arguments = self.arguments | {self.limit_field: limit}
        if self.is_ollama:
            # Left alone, Ollama cuts what does not fit its small default context, and answers 200.
            arguments["num_ctx"] = limits.ollama_context(self.arguments, messages, limit)
            arguments["extra_body"] = {"truncate": False, "shift": False}
        # The queue does the retrying, where the wait is visible and holds no slot.
        async with asyncio.timeout(seconds):
            response = await self.litellm.acompletion(
                **arguments,
                messages=messages,
                timeout=_CLIENT_TIMEOUT_SECONDS,
                max_retries=0,
                drop_params=True,
            )
        if not response.choices:
            raise ValueError("the response holds no reply")
        return response

    async def _explain(self, error: Exception) -> Json:
        if isinstance(error, TimeoutError):
            detail = f"{self.model} did not answer within max_wall_s. Trying again."
            return {"fault": "model_error", "detail": detail}
        if faults.never_connected(error):
            return self._unavailable("cannot be reached")
        status = faults.status_of(error)
        if status in faults.BUSY:
            state = "is out of quota (insufficient_quota)" if faults.is_out_of_quota(error) else "is busy"
            headers = getattr(error, "litellm_response_headers", None) or {}
            return self._unavailable(f"answers {status}: it {state}") | {
                "retry_after": headers.get("retry-after")
            }
        if status in faults.REFUSED:
            # Only this kind of detail may quote the prompt: it goes to the run, where erasure reaches it.
            reason = faults.reason_of(error, self.arguments)
            return await self._blame_input("model_refused", f"refused the request: {reason}")
        kind = "model_unavailable" if status in (401, 402, 404) else "model_error"
        return await self._blame_input(kind, f"failed with {type(error).__name__} ({status}). Trying again.")

    async def _blame_input(self, kind: str, what: str, spent: Mapping[str, Any] | None = None) -> Json:
        """The fault, if the same request with no record in it is taken. If not, why not, which quotes no record."""
        try:
            response = await self._send(_HARMLESS, _HARMLESS_SECONDS, _HARMLESS_OUTPUT_TOKENS)
        except Exception as error:
            reason = faults.reason_of(error, self.arguments)
            return self._unavailable(f"fails whatever it is asked ({faults.status_of(error)}): {reason}")
        choice = response.choices[0]
        usage = _usage(response, _HARMLESS, _words(choice.message))
        for count in ("prompt_tokens", "completion_tokens", "cost"):
            usage[count] = usage.get(count, 0) + (spent or {}).get(count, 0)
        if refusal := _refusal(choice):
            return usage | self._unavailable(f"declines whatever it is asked: {refusal}")
        return usage | {"fault": kind, "detail": f"{self.model} {what}"}

    def _unavailable(self, what: str) -> Json:
        return {
            "fault": "model_unavailable",
            "detail": f"{self.model} {what.rstrip('.')}. Work resumes by itself.",
        }


def _words(message: Any) -> str:
    """Some servers give the answer as a call of a tool, though none was offered."""
    calls = [call.function.arguments or "" for call in message.tool_calls or ()]
    content = message.content or ""
    return "\n".join(calls) if calls and "{" not in content else content


def _refusal(choice: Any) -> str | None:
    message = choice.message
    stated = getattr(message, "refusal", None) or (message.provider_specific_fields or {}).get("refusal")
    return stated or (
        "its content filter stopped the reply" if choice.finish_reason == "content_filter" else None
    )


def _has_reasoned(response: Any, words: str) -> bool:
    details = getattr(getattr(response, "usage", None), "completion_tokens_details", None)
    reasoning = getattr(response.choices[0].message, "reasoning_content", None)
    return bool(getattr(details, "reasoning_tokens", 0) or reasoning or words.lstrip().startswith("<th"))


def _usage(response: Any, messages: limits.Messages, words: str) -> Json:
    usage = getattr(response, "usage", None)
    if usage and usage.prompt_tokens:
        cost = response._hidden_params.get("response_cost") or 0
        return {
            "prompt_tokens": usage.prompt_tokens,
            "completion_tokens": usage.completion_tokens,
            "cost": cost,
        }
    # A server that reports no usage must still count against the budget.
    return {
        "prompt_tokens": limits.size_of(messages) // 4,
        "completion_tokens": len(words.encode(errors="replace")) // 4,
        "estimated": True,
    }
