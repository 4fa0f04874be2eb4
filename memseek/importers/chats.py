"""Chat exports as records: what every format shares, and ChatGPT's and Claude's."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from memseek.importers.report import Entry, Report

# ChatGPT writes citations, names and widgets between private-use characters: a kind, then its fields.
_MARKER = re.compile("( ?)\ue200([^\ue200\ue201]*)\ue201")
_STRAY_MARKS = re.compile("[\ue200-\ue206]|【\\d+(?::\\d+)?†[^】]{0,200}】")
_PART_KINDS = {
    **dict.fromkeys(("tool_use", "tool_result"), "tool calls and results"),
    **dict.fromkeys(("thinking", "redacted_thinking", "reasoning"), "reasoning"),
    **dict.fromkeys(("image", "image_url", "input_image", "document", "file", "input_file"), "attachments"),
}


class Message(NamedTuple):
    session_id: str
    id: str
    role: str
    text: str
    occurred_at: str | None
    # False for a report that arrives between turns, which has the ordinal of the turn after it.
    is_turn: bool = True
    # Of its conversation.
    title: str | None = None
    speaker: str | None = None
    # The dedupe key under which the Claude Code plugin would have captured it.
    captured_as: str | None = None


class ChatFormat(NamedTuple):
    name: str
    recognises: Callable[[dict[str, Any]], bool]
    # Counts what it leaves out, by kind.
    messages: Callable[[dict[str, Any], Counter[str]], Iterable[Message]]
    # For a format whose objects do not each say all that their messages need.
    completed: Callable[[Iterable[Entry]], Iterable[Entry]] = iter

    def read(self, objects: Iterable[Entry], report: Report) -> Iterator[Entry]:
        """What was said, as records. Tool traffic, reasoning and attachments are left out."""
        seen: dict[str, set[str]] = defaultdict(set)
        turns: Counter[str] = Counter()
        for place, value in self.completed(objects):
            try:
                said = [message for message in self.messages(value, report.left_out) if message.text.strip()]
            except (LookupError, TypeError, AttributeError, ValueError, OverflowError) as error:
                report.skip(place, f"it is not in {self.name}'s format ({type(error).__name__}: {error})")
                continue
            for message in said:
                session = message.session_id
                # The transcript of a resumed session repeats lines of the one before it.
                if message.id in seen[session]:
                    continue
                content = {"role": message.role, "session_id": session, "ordinal": turns[session]}
                record = {
                    "text": message.text,
                    "content": content | _given(title=message.title, speaker=message.speaker),
                    "dedupe_key": f"{self.name}:{session}:{message.id}",
                }
                seen[session].add(message.id)
                turns[session] += message.is_turn
                yield Entry(
                    place, record | _given(occurred_at=message.occurred_at, captured_as=message.captured_as)
                )


def text_parts(content: str | list[Any], left_out: Counter[str]) -> list[str]:
    """The words in a message's content, as chat APIs give it: a string, or a list of parts."""
    texts = []
    for part in [content] if isinstance(content, str) else content:
        kind = str(part.get("type", "text")) if isinstance(part, dict) else "text"
        text = part.get("text") if isinstance(part, dict) else part
        if kind in ("text", "input_text", "output_text") and isinstance(text, str):
            texts.append(text)
        else:
            left_out[_PART_KINDS.get(kind, "other parts of messages")] += 1
    return texts


def iso_time(seconds: float | None) -> str | None:
    return datetime.fromtimestamp(seconds, UTC).isoformat() if seconds else None


def _given(**fields: Any) -> dict[str, str]:
    return {name: value for name, value in fields.items() if value and isinstance(value, str)}


def _branch(parents: dict[str, Any], leaf: str | None) -> list[str]:
    """Edits and regenerations make a tree. This is the way from its root to one leaf."""
    branch: dict[str, None] = {}
    while leaf in parents and leaf not in branch:
        branch[leaf] = None
        leaf = parents[leaf]
    return [*reversed(branch)]


def _chatgpt_messages(conversation: dict[str, Any], left_out: Counter[str]) -> Iterator[Message]:
    nodes = conversation["mapping"]
    parents = {node_id: node.get("parent") for node_id, node in nodes.items()}
    branch = _branch(parents, conversation.get("current_node") or next(reversed(nodes), None))
    left_out["messages on other branches"] += sum(
        bool(nodes[other].get("message")) for other in nodes.keys() - branch
    )

    seconds = conversation.get("create_time")
    for node_id in branch:
        if not (message := nodes[node_id].get("message")):
            continue
        seconds = message.get("create_time") or seconds
        role = message["author"]["role"]
        if role == "tool" or message.get("recipient") not in (None, "all"):
            left_out["tool calls and results"] += 1
        elif role not in ("user", "assistant") or (message.get("metadata") or {}).get(
            "is_visually_hidden_from_conversation"
        ):
            left_out["system messages"] += 1
        elif message["content"].get("content_type") in ("thoughts", "reasoning_recap"):
            left_out["reasoning"] += 1
        else:
            # Speech is an object with a `text`; an image is an object without one.
            parts = message["content"].get("parts") or []
            texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
            left_out["attachments"] += texts.count(None)
            yield Message(
                session_id=str(conversation.get("conversation_id") or conversation.get("id") or branch[0]),
                id=node_id,
                role=role,
                text=_STRAY_MARKS.sub("", _MARKER.sub(_as_shown, "\n\n".join(filter(None, texts)))),
                occurred_at=iso_time(seconds),
                title=conversation.get("title"),
            )


def _as_shown(marker: re.Match[str]) -> str:
    """The words that a marker stands for in its sentence. A citation or a widget has none."""
    kind, *fields = marker[2].split("\ue202")
    shown = ""
    if fields and kind.endswith("entity"):
        shown = fields[0]
        with suppress(ValueError, LookupError, TypeError):
            shown = str(json.loads(shown)[1])
    elif fields and kind in ("url", "link_title", "video"):
        shown = f"[{fields[0]}]({fields[-1]})" if fields[-1].startswith("http") else fields[0]
    return shown and marker[1] + shown


def _claude_messages(conversation: dict[str, Any], left_out: Counter[str]) -> Iterator[Message]:
    messages = {message["uuid"]: message for message in conversation["chat_messages"]}
    parents = {uuid: message.get("parent_message_uuid") for uuid, message in messages.items()}
    # An older export is a plain list. A newer one may not say which branch was on screen: the newest, then.
    branch = [*messages]
    if any(parents.values()):
        leaf = conversation.get("current_leaf_message_uuid")
        if leaf not in messages:
            answered = set(parents.values())
            leaves = (uuid for uuid in reversed(messages) if uuid not in answered)
            leaf = max(leaves, key=lambda uuid: messages[uuid].get("created_at") or "")
        branch = _branch(parents, leaf)
    left_out["messages on other branches"] += len(messages) - len(branch)
    for message in map(messages.__getitem__, branch):
        left_out["attachments"] += max(len(message.get(name) or ()) for name in ("attachments", "files"))
        yield Message(
            session_id=str(conversation["uuid"]),
            id=message["uuid"],
            role="user" if message["sender"] == "human" else "assistant",
            text="\n\n".join(text_parts(message.get("content") or message.get("text") or "", left_out)),
            occurred_at=message.get("created_at") or conversation.get("created_at"),
            title=conversation.get("name"),
        )


CHATGPT = ChatFormat("chatgpt", lambda value: "mapping" in value and "text" not in value, _chatgpt_messages)
CLAUDE = ChatFormat("claude", lambda value: "chat_messages" in value, _claude_messages)
