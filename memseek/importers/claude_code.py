"""Claude Code's transcripts as messages."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from configparser import ConfigParser
from contextlib import suppress
from itertools import groupby
from typing import Any

from memseek import resources
from memseek.importers.chats import ChatFormat, Message, text_parts
from memseek.importers.report import Entry

_RULES = ConfigParser()
_RULES.read_string((resources.PLUGIN_RULES / "prompts.ini").read_text("utf-8"))
_PREAMBLE, _RELAYED, _HOST_TAG = (
    re.compile(_RULES["prompts"][name].replace("\n", "")) for name in ("preamble", "relayed", "host_tag")
)
# Slash commands, shell escapes and their output are not conversation.
_COMMANDS = (
    "<command-name>", "<command-message>", "<local-command-", "<bash-input>", "<bash-stdout>",
    "[Request interrupted by user",
)  # fmt: skip
# Best first.
_TITLES = ("customTitle", "aiTitle", "summary")


def captured_prefix(session_id: str) -> str:
    """How the plugin starts the dedupe key of each message that it captures in a session."""
    return f"claude:{hashlib.sha256(session_id.encode(errors='backslashreplace')).hexdigest()[:16]}:"


def _completed(events: Iterable[Entry]) -> Iterator[Entry]:
    """Each event with its transcript's title, which may come last, and with the id of the prompt that it follows."""
    for _, group in groupby(events, key=lambda event: event.place.rpartition(":")[0]):
        transcript = [(place, _slimmed(event)) for place, event in group]
        # A summary may be of another session's messages.
        own = {str(event.get("uuid")) for _, event in transcript}
        naming = [
            event for _, event in transcript if "leafUuid" not in event or str(event["leafUuid"]) in own
        ]
        title = next((event[name] for name in _TITLES for event in reversed(naming) if event.get(name)), None)
        prompt_id = None
        for place, event in transcript:
            prompt_id = event.get("promptId") or prompt_id
            yield Entry(place, event | {"title": title, "promptId": prompt_id})


def _slimmed(event: dict[str, Any]) -> dict[str, Any]:
    """Without what tools returned, which is nearly all of a transcript that may run to hundreds of megabytes."""
    result = event.get("toolUseResult")
    if not (isinstance(result, dict) and "agentId" in result):
        event.pop("toolUseResult", None)
    # An event of another shape is named when it is read.
    with suppress(LookupError, TypeError):
        event["message"]["content"] = [
            block if block["type"] == "text" else {"type": block["type"]}
            for block in event["message"]["content"]
        ]
    return event


def _messages(event: dict[str, Any], left_out: Counter[str]) -> Iterator[Message]:
    if event.get("type") == "attachment" and event["attachment"].get("type") == "queued_command":
        # Typed while Claude was working. Notices that arrive meanwhile are queued in the same way.
        queued = event["attachment"]
        origin = queued.get("origin") or {
            "kind": None if queued.get("commandMode", "prompt") == "prompt" else "other"
        }
        as_prompt = {"type": "user", "message": {"content": queued["prompt"]}, "origin": origin}
        event = {"isMeta": queued.get("isMeta")} | event | as_prompt
    if event.get("type") not in ("user", "assistant"):
        return
    if event.get("isSidechain"):
        left_out["subagents' messages"] += 1
    elif event["message"].get("model") == "<synthetic>" or any(
        map(event.get, ("isMeta", "isCompactSummary", "isApiErrorMessage"))
    ):
        left_out["system messages"] += 1
    else:
        session, prompt_id = str(event["sessionId"]), event.get("promptId")
        for suffix, role, text, is_turn in _said(event, left_out):
            yield Message(
                session,
                f"{event['uuid']}{suffix}",
                role,
                text,
                event.get("timestamp"),
                is_turn,
                event.get("title"),
                captured_as=f"{captured_prefix(session)}{role}:{prompt_id or ''}",
            )


def _said(event: dict[str, Any], left_out: Counter[str]) -> Iterator[tuple[str, str, str, bool]]:
    """What tells it from the event's other messages, its role, its text, and whether it is a turn."""
    texts = text_parts(event["message"]["content"], left_out)
    blocks = [text for text in texts if not _PREAMBLE.sub("", text).lstrip().startswith(_COMMANDS)]
    left_out["commands"] += len(texts) - len(blocks)
    if event["type"] == "assistant":
        yield "", "assistant", "\n\n".join(filter(None, blocks)), True
        return
    origin = event.get("origin")
    is_human = not isinstance(origin, dict) or origin.get("kind") in (None, "human")
    parts = [_typed_and_relayed(block) if is_human else ("", block) for block in blocks]
    typed, relayed = ("\n\n".join(filter(None, (part[side] for part in parts))) for side in (0, 1))
    yield "", "user", typed, True
    yield ":tool", "tool", relayed, not typed.strip() and "<task-notification>" not in relayed
    if isinstance(result := event.get("toolUseResult"), dict) and "agentId" in result:
        yield ":agent", "tool", "\n\n".join(text_parts(result.get("content") or "", left_out)), False


def _typed_and_relayed(prompt: str) -> tuple[str, str]:
    """The person's words, and what a tool or another agent said in their turn."""
    start = found.start() if (found := _RELAYED.search(prompt)) else len(prompt)
    typed = _PREAMBLE.sub("", prompt[:start])
    return ("", typed + prompt[start:]) if _HOST_TAG.match(typed) else (typed, prompt[start:])


def _is_event(value: dict[str, Any]) -> bool:
    return (
        "type" in value
        and "text" not in value
        and not value.keys().isdisjoint(("sessionId", "leafUuid", "messageId"))
    )


CLAUDE_CODE = ChatFormat("claude-code", _is_event, _messages, _completed)
