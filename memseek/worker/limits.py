"""Room for a call: for the reasoning that comes before an answer, and for the prompt on a local server."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

Messages = Sequence[Mapping[str, str]]

_REASONING_TOKENS = 16_000
_CONTEXT_STEP = 8192
_USUAL_OUTPUT_TOKENS = 2048

# What this process has learnt of models, by name and address.
_seen_reasoning: set[tuple[str, str | None]] = set()
_ollama_contexts: dict[tuple[str, str | None], int] = {}


def _identity(arguments: Mapping[str, Any]) -> tuple[str, str | None]:
    return arguments["model"], arguments.get("api_base")


def output_limit(
    answer_tokens: int | None, arguments: Mapping[str, Any], known: Mapping[str, Any]
) -> int | None:
    """Providers count reasoning as output, and our limits are for the answer. `known` is from litellm's map."""
    if answer_tokens and known.get("supports_reasoning"):
        most: int = known.get("max_output_tokens") or answer_tokens + _REASONING_TOKENS
        return min(answer_tokens + _REASONING_TOKENS, most)
    # We do not know how much such a model can write, and asking for more is refused.
    return None if _identity(arguments) in _seen_reasoning else answer_tokens


def note_cut_off_reasoning(arguments: Mapping[str, Any]) -> None:
    _seen_reasoning.add(_identity(arguments))


def size_of(messages: Messages) -> int:
    return sum(len(message["content"].encode(errors="replace")) for message in messages)


def ollama_context(arguments: Mapping[str, Any], messages: Messages, output_tokens: int | None) -> int:
    """Ollama loads the model anew for each other size, so the size moves in steps, and never down."""
    # Prose has four bytes to a token, but dates, numbers and most scripts other than Latin have nearer two.
    needed = size_of(messages) // 2 + (output_tokens or _USUAL_OUTPUT_TOKENS)
    size = math.ceil(needed / _CONTEXT_STEP) * _CONTEXT_STEP
    identity = _identity(arguments)
    _ollama_contexts[identity] = max(size, _ollama_contexts.get(identity, 0))
    return _ollama_contexts[identity]


def was_prompt_cut(messages: Messages, tokens_read: int) -> bool:
    """Ollama's OpenAI-style endpoint cuts a prompt to its context, or half of it, and says so only by this count."""
    context = 2 ** round(math.log2(max(tokens_read, 2048)))
    return abs(tokens_read - context) <= 4 and size_of(messages) / 4 > tokens_read * 1.2
