"""One chat call through litellm. Whatever happens comes back as a reply for the database to judge."""

import asyncio
import os
from collections.abc import Mapping
from typing import Any

import httpx

from memseek.settings import Settings
from memseek.worker.job import JobDeferredError
from memseek.worker.litellm_loader import load_litellm
from memseek.worker.providers import is_openai, litellm_arguments
from memseek.worker.replies import UnreadableReplyError, read_object

Json = dict[str, Any]

# Where targets fail in different ways, the first of these decides: waiting is safer than blaming the input.
_FAULTS = ("model_unavailable", "model_error", "model_refused", "no_api_key", "no_model")
# litellm keeps a client for each distinct timeout, so giving it the run's own would connect anew for every call.
_CLIENT_TIMEOUT_SECONDS = 86_400
_NO_MODEL = {
    "fault": "no_model",
    "detail": "No chat model is set. Set MEMSEEK_MODEL or OPENAI_API_KEY, and restart the worker.",
}


async def ask_model(request: Mapping[str, Any], settings: Settings) -> tuple[Json, str]:
    """Try the request's targets in order. Returns the reply, and the model's own words for a correction."""
    if settings.llm_fake:
        return {"fault": "no_model", "detail": "LLM_FAKE is set, so no chat model is called."}, ""
    faults = []
    for target in request["targets"] or [None]:
        try:
            arguments = _arguments(request, target, settings)
        except JobDeferredError as wait:
            faults.append({"fault": wait.waiting_for, "detail": wait.detail})
            continue
        reply, words = await _call(arguments, request) if arguments else (_NO_MODEL, "")
        if "fault" not in reply:
            return reply, words
        faults.append(reply)
    return min(faults, key=lambda fault: _FAULTS.index(fault["fault"])), ""


def _arguments(request: Mapping[str, Any], target: str | None, settings: Settings) -> Json | None:
    """litellm's arguments for `provider:model`, or for the operator's model. None if that is no model."""
    provider: Json = {"json_capability": settings.model_json}
    if target is not None:
        name, _, model = target.partition(":")
        provider = request["providers"].get(name, {})
        if provider.get("adapter") == "fake":
            return None
        if is_openai(name, provider) and not os.environ.get("OPENAI_API_KEY"):
            # So that a catalog written for OpenAI runs unchanged for an operator who has another model.
            return _arguments(request, None, settings)
        arguments = litellm_arguments(name, model, provider)
    elif settings.model:
        arguments = {"model": settings.model, "api_base": settings.model_api_base}
        if settings.model_api_base and settings.model.startswith("openai/"):
            # A local server needs no key, but the OpenAI client insists on one.
            arguments["api_key"] = os.environ.get("OPENAI_API_KEY") or "none"
    else:
        return None
    schema = {
        "name": "reply",
        "schema": request["schema"],
        "strict": provider.get("json_schema_strict", False),
    }
    formats = {
        "json_schema": {"type": "json_schema", "json_schema": schema},
        "json_object": {"type": "json_object"},
    }
    return arguments | {
        "response_format": formats.get(provider.get("json_capability", "json_schema")),
        "temperature": request["params"].get("temperature"),
        provider.get("token_limit_field", "max_tokens"): request["params"].get("max_output_tokens"),
    }


async def _call(arguments: Json, request: Mapping[str, Any]) -> tuple[Json, str]:
    litellm = await load_litellm()
    model = arguments["model"]
    try:
        litellm.get_llm_provider(model, api_base=arguments.get("api_base"))
    except litellm.BadRequestError:
        return {"fault": "no_model", "detail": f"litellm knows no {model}. Name it as provider/model."}, ""
    try:
        # The queue does the retrying, where the wait is visible and holds no slot.
        async with asyncio.timeout(request["timeout"]):
            response = await litellm.acompletion(
                **arguments,
                messages=request["messages"],
                timeout=_CLIENT_TIMEOUT_SECONDS,
                max_retries=0,
                drop_params=True,
            )
        choice = response.choices[0]
    except Exception as error:  # litellm's errors share no base class of its own.
        return {"model": model, **_fault(model, error)}, ""
    words = choice.message.content or ""
    reply = {"model": model, **_usage(response, request, words)}
    if choice.finish_reason == "length":
        return reply | {"unreadable": "it was cut off at the output limit, so be briefer"}, words
    try:
        output = read_object(words, request["schema"].get("required", ()))
    except UnreadableReplyError as error:
        return reply | {"unreadable": str(error)}, words
    return reply | {"output": output}, words


def _usage(response: Any, request: Mapping[str, Any], words: str) -> Json:
    usage = getattr(response, "usage", None)
    if usage and usage.prompt_tokens:
        cost = response._hidden_params.get("response_cost") or 0
        return {
            "prompt_tokens": usage.prompt_tokens,
            "completion_tokens": usage.completion_tokens,
            "cost": cost,
        }
    # A server that reports no usage must still count against the budget.
    sent = sum(len(message["content"].encode(errors="replace")) for message in request["messages"])
    return {
        "prompt_tokens": sent // 4,
        "completion_tokens": len(words.encode(errors="replace")) // 4,
        "estimated": True,
    }


def _fault(model: str, error: Exception) -> Json:
    status = getattr(error, "status_code", 500)
    if isinstance(error, TimeoutError):
        return {"fault": "model_error", "detail": f"{model} did not answer within max_wall_s. Trying again."}
    if _never_connected(error):
        return {"fault": "model_unavailable", "detail": f"{model} cannot be reached. Trying again."}
    if status in (400, 413, 422):
        # Only this detail may quote the prompt: it goes to the run, where erasure reaches it.
        return {"fault": "model_refused", "detail": f"{model} refused the request: {error}"}
    fault = "model_unavailable" if status in (401, 402, 403, 404, 429, 502, 503, 529) else "model_error"
    advice = "Check its name and key." if status in (401, 402, 403, 404) else "Trying again."
    detail = f"{model} failed with {type(error).__name__} ({status}). {advice}"
    retry_after = (getattr(error, "litellm_response_headers", None) or {}).get("retry-after")
    return {"fault": fault, "detail": detail, "retry_after": retry_after}


def _never_connected(error: BaseException | None) -> bool:
    """litellm reports this as the server's own error 500."""
    while error is not None and not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        error = error.__cause__ or error.__context__
    return error is not None
