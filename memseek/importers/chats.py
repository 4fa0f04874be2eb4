"""ChatGPT's and Claude's data exports, and Claude Code's transcripts, as messages."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from memseek.importers.report import Entry, Report

# What Claude Code writes in the user's name: slash commands, shell escapes, notices and their output.
_NOT_TYPED_BY_THE_USER = (
    "<command-name>", "<command-message>", "<local-command-", "<bash-input>", "<bash-stdout>",
    "<task-notification>", "[Request interrupted by user",
)  # fmt: skip
# What it puts in front of words that the user did type.
_PREAMBLE = re.compile(r"\A(?:\s*<(system-reminder|ide_\w+)>.*?(?:</\1>\s*|\Z))+", re.S)


class Message(NamedTuple):
    session_id: str
    id: str
    role: str
    text: str
    occurred_at: str | None


class ChatFormat(NamedTuple):
    name: str
    recognises: Callable[[dict[str, Any]], bool]
    messages: Callable[[dict[str, Any]], Iterable[Message]]

    def read(self, objects: Iterable[Entry], report: Report) -> Iterator[Entry]:
        """What the two sides said, as records. Tool traffic, reasoning and attachments are left out."""
        seen: dict[str, set[str]] = defaultdict(set)
        for place, value in objects:
            try:
                said = [message for message in self.messages(value) if message.text.strip()]
            except (LookupError, TypeError, AttributeError, ValueError, OverflowError) as error:
                report.skip(place, f"it is not in {self.name}'s format ({type(error).__name__}: {error})")
                continue
            for message in said:
                session = message.session_id
                # The transcript of a resumed session repeats lines of the one before it.
                if message.id in seen[session]:
                    continue
                record = {
                    "text": message.text,
                    "content": {"role": message.role, "session_id": session, "ordinal": len(seen[session])},
                    "dedupe_key": f"{self.name}:{session}:{message.id}",
                }
                if message.occurred_at:
                    record["occurred_at"] = message.occurred_at
                seen[session].add(message.id)
                yield Entry(place, record)


def _chatgpt_messages(conversation: dict[str, Any]) -> Iterator[Message]:
    # Edits and regenerations make a tree. The conversation is the branch that was last on screen.
    nodes = dict(conversation["mapping"])
    branch = []
    node_id = conversation.get("current_node") or next(reversed(nodes), None)
    while node_id in nodes:
        node = nodes.pop(node_id)
        branch.append((node_id, node.get("message")))
        node_id = node.get("parent")

    seconds = conversation.get("create_time")
    for node_id, message in reversed(branch):
        if not message:
            continue
        seconds = message.get("create_time") or seconds
        role = message["author"]["role"]
        if (
            role in ("user", "assistant")
            and message.get("recipient") in (None, "all")
            and not (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
        ):
            # Speech is an object with a `text`; an image is an object without one.
            parts = message["content"].get("parts") or []
            texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
            yield Message(
                session_id=str(
                    conversation.get("conversation_id") or conversation.get("id") or branch[-1][0]
                ),
                id=node_id,
                role=role,
                text="\n\n".join(filter(None, texts)),
                occurred_at=datetime.fromtimestamp(seconds, UTC).isoformat() if seconds else None,
            )


def _claude_messages(conversation: dict[str, Any]) -> Iterator[Message]:
    for message in conversation["chat_messages"]:
        yield Message(
            session_id=str(conversation["uuid"]),
            id=message["uuid"],
            role="user" if message["sender"] == "human" else "assistant",
            text="\n\n".join(_text_blocks(message.get("content") or message.get("text") or "")),
            occurred_at=message.get("created_at") or conversation.get("created_at"),
        )


def _claude_code_messages(event: dict[str, Any]) -> Iterator[Message]:
    role = event.get("type")
    if role not in ("user", "assistant"):
        return
    if any(event.get(flag) for flag in ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")):
        return
    if event["message"].get("model") == "<synthetic>":
        return
    blocks = filter(None, (_PREAMBLE.sub("", block) for block in _text_blocks(event["message"]["content"])))
    text = "\n\n".join(block for block in blocks if not block.lstrip().startswith(_NOT_TYPED_BY_THE_USER))
    yield Message(str(event["sessionId"]), event["uuid"], role, text, event.get("timestamp"))


def _text_blocks(content: str | list[dict[str, Any]]) -> list[str]:
    if isinstance(content, str):
        return [content]
    return [block["text"] for block in content if block.get("type") == "text"]


def _is_claude_code_event(value: dict[str, Any]) -> bool:
    return (
        "type" in value
        and "text" not in value
        and not value.keys().isdisjoint(("sessionId", "leafUuid", "messageId"))
    )


CLAUDE_CODE = ChatFormat("claude-code", _is_claude_code_event, _claude_code_messages)
CHAT_FORMATS = (
    ChatFormat("chatgpt", lambda value: "mapping" in value and "text" not in value, _chatgpt_messages),
    ChatFormat("claude", lambda value: "chat_messages" in value, _claude_messages),
    CLAUDE_CODE,
)
