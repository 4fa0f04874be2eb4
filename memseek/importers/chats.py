"""ChatGPT's and Claude's data exports, and Claude Code's transcripts, as messages."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from configparser import ConfigParser
from datetime import UTC, datetime
from typing import Any, NamedTuple

from memseek import resources
from memseek.importers.report import Entry, Report

_RULES = ConfigParser()
_RULES.read_string((resources.PLUGIN_RULES / "prompts.ini").read_text("utf-8"))
_PREAMBLE, _RELAYED, _HOST_TAG = (
    re.compile(_RULES["prompts"][name].replace("\n", "")) for name in ("preamble", "relayed", "host_tag")
)
# Slash commands, shell escapes and their output are not conversation.
_LEFT_OUT = (
    "<command-name>", "<command-message>", "<local-command-", "<bash-input>", "<bash-stdout>",
    "[Request interrupted by user",
)  # fmt: skip


class Message(NamedTuple):
    session_id: str
    id: str
    role: str
    text: str
    occurred_at: str | None
    # False for a report that arrives between turns, which has the ordinal of the turn after it.
    is_turn: bool = True


class ChatFormat(NamedTuple):
    name: str
    recognises: Callable[[dict[str, Any]], bool]
    messages: Callable[[dict[str, Any]], Iterable[Message]]

    def read(self, objects: Iterable[Entry], report: Report) -> Iterator[Entry]:
        """What was said, as records. Tool traffic, reasoning and attachments are left out."""
        seen: dict[str, set[str]] = defaultdict(set)
        turns: Counter[str] = Counter()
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
                    "content": {"role": message.role, "session_id": session, "ordinal": turns[session]},
                    "dedupe_key": f"{self.name}:{session}:{message.id}",
                }
                if message.occurred_at:
                    record["occurred_at"] = message.occurred_at
                seen[session].add(message.id)
                turns[session] += message.is_turn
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
    session, content, time = str(event["sessionId"]), event["message"]["content"], event.get("timestamp")
    blocks = [
        block
        for block in _text_blocks(content)
        if not _PREAMBLE.sub("", block).lstrip().startswith(_LEFT_OUT)
    ]
    if role == "assistant":
        yield Message(session, event["uuid"], role, "\n\n".join(filter(None, blocks)), time)
        return
    origin = event.get("origin")
    is_human = not isinstance(origin, dict) or origin.get("kind") in (None, "human")
    parts = [_typed_and_relayed(block) if is_human else ("", block) for block in blocks]
    typed, relayed = ("\n\n".join(filter(None, (part[side] for part in parts))) for side in (0, 1))
    yield Message(session, event["uuid"], "user", typed, time)
    is_turn = not typed.strip() and "<task-notification>" not in relayed
    yield Message(session, f"{event['uuid']}:tool", "tool", relayed, time, is_turn)
    if isinstance(result := event.get("toolUseResult"), dict) and "agentId" in result:
        report = "\n\n".join(_text_blocks(result.get("content") or ""))
        yield Message(session, f"{event['uuid']}:agent", "tool", report, time, is_turn=False)


def _typed_and_relayed(prompt: str) -> tuple[str, str]:
    """The person's words, and what a tool or another agent said in their turn."""
    start = found.start() if (found := _RELAYED.search(prompt)) else len(prompt)
    typed = _PREAMBLE.sub("", prompt[:start])
    return ("", typed + prompt[start:]) if _HOST_TAG.match(typed) else (typed, prompt[start:])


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
