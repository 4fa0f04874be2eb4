"""The message objects of other libraries as plain JSON. What they mean is decided in SQL, by `add_messages`."""

from collections.abc import Iterable, Mapping
from typing import Any

from memseek.errors import MemseekError

# Megabytes that would be sent with every turn, only to be left out.
_MEDIA = frozenset(
    ("image", "image_url", "input_image", "audio", "input_audio", "video", "file", "input_file", "document")
)
_PAYLOADS = frozenset(("source", "data", "base64", "image_url", "input_audio", "file", "file_data"))


def plain_messages(messages: Any) -> list[Any]:
    """Takes a list of messages, one message, a string, or a provider's whole response."""
    if isinstance(messages, str | Mapping) or hasattr(messages, "model_dump"):
        messages = [messages]
    elif not isinstance(messages, Iterable):
        raise MemseekError(
            "request_schema", f"messages: must be a list of messages, not {type(messages).__name__}"
        )
    elif isinstance(messages, tuple) and len(messages) == 2 and isinstance(messages[0], str):
        messages = [messages]
    plain = map(_plain, messages)
    return [item for message in plain for item in (message["output"] if _is_response(message) else [message])]


def _is_response(message: Any) -> bool:
    return isinstance(message, dict) and message.get("object") == "response"


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return value
    if hasattr(value, "model_dump"):
        # What a LangChain tool keeps beside its result can be any object.
        value = value.model_dump(exclude={"artifact", "response_metadata", "usage_metadata"}, warnings=False)
    if isinstance(value, Mapping):
        if isinstance(kind := value.get("type"), str) and kind in _MEDIA and not _PAYLOADS.isdisjoint(value):
            return {"type": kind, "data": None}
        return {name: item if name in ("args", "input") else _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, bytes) else value
