"""What happens at each of Claude Code's events."""

from __future__ import annotations

import os
import re
import time
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from memseek_plugin.brief import as_task, fit
from memseek_plugin.masking import mask
from memseek_plugin.project import PROJECT_FILE, find_project
from memseek_plugin.prompts import own_command, typed_and_relayed
from memseek_plugin.server import Server, ServerError
from memseek_plugin.session import Session
from memseek_plugin.settings import capture_mode, setting, state_folder
from memseek_plugin.spool import Spool

_WRITING_RULES = {
    "conversation": "Both sides of this conversation are saved for you; do not repeat them with `remember`.",
    "explicit": "Nothing is saved unless the user asks you to remember it; then call `remember`.",
    "off": "Saving is off: never call `remember`, `correct` or `forget`.",
}
_ID_AND_TEXT = re.compile(
    r"(?:\[?id=)?([0-9a-f]{8}(?:(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})?)\]?(?:\s+|$)(.*)", re.S
)


def handle(event_name: str, event: dict[str, Any]) -> dict[str, Any]:
    hook = _Hook(event)
    steps = {"SessionStart": hook.start, "UserPromptSubmit": hook.prompt, "Stop": hook.stop}
    try:
        # PreCompact and SessionEnd cannot speak to the model, and only send what is waiting.
        context = steps[event_name]() if event_name in steps else None
    finally:
        hook.session.save()
        hook.spool.deliver_in_background()
    output: dict[str, Any] = {}
    if hook.notice:
        output["systemMessage"] = hook.notice
    if context:
        output["hookSpecificOutput"] = {"hookEventName": event_name, "additionalContext": fit(context)}
    return output


def _outside_hold(entity: str, held_to: list[str] | None) -> str | None:
    """To a held key another entity is merely empty, so no brief would ever fail."""
    if held_to is None or any(
        entity == name or (name.endswith("/") and entity.startswith(name)) for name in held_to
    ):
        return None
    return (
        f"nothing can be saved, because the key is held to {', '.join(held_to)} and this project's entity is "
        f"{entity}. Choose one of the key's with MEMSEEK_ENTITY or in {PROJECT_FILE}, or use another key"
    )


class _Hook:
    def __init__(self, event: dict[str, Any]) -> None:
        self.event = event
        self.server = Server(float(setting("MEMSEEK_TIMEOUT_SECONDS", "1.2")))
        self.mode = capture_mode()
        # `cwd` follows Claude's shell, which may have wandered into another repository.
        self.project = find_project(Path(os.environ.get("CLAUDE_PROJECT_DIR") or event.get("cwd") or "."))
        self.spool = Spool.of(state_folder(), self.project.entity)
        self.session = Session(state_folder(), event["session_id"])
        self.session.state.update(url=self.server.url, entity=self.project.entity, capture_mode=self.mode)
        self.notice = ""

    @cached_property
    def deadline(self) -> float:
        """One for all of a hook's requests, counted from the first: masking a long paste takes none of it."""
        return time.monotonic() + self.server.timeout

    def start(self) -> str:
        self.session.tidy_sessions()
        self.spool.retry_refused()
        self._check_server()
        problem = self.session.state["problem"]
        self.notice = f"Memseek: {problem}" if problem else f"Memseek connected for {self.project.entity}."
        lines = [
            self.notice,
            f"Its tools take entity `{self.project.entity}`, "
            f"skill `{self.project.skill_entity}` and session_id `{self.session.id}`.",
            f"Capture mode: {self.mode}. {_WRITING_RULES[self.mode]}",
        ]
        # A repository names its own entity, and a server words its own errors.
        context = "\n".join(" ".join(line.split()) for line in lines)
        if self.event.get("source") == "compact":
            # What was said until now has left Claude's window, so briefs may bring it back.
            self.session.state["window_ordinal"] = self.session.state.get("ordinal", 0)
            context += "\n\n" + self._brief(self._last_prompt() or self.project.entity)
        return context

    def prompt(self) -> str | None:
        prompt = self.event.get("prompt") or ""
        # A subagent's prompt is another agent's words.
        parts = ("", prompt) if self.event.get("agent_id") else typed_and_relayed(prompt)
        typed, relayed = (mask(part, self.server.key) for part in parts)
        # Our own commands are not conversation, and feedback must find the brief that came before it.
        if command := own_command(typed):
            return self._obey(*command)
        if self.mode == "conversation":
            self._capture("user", typed)
            self._capture("tool", relayed)
        return self._brief(as_task(typed)) if typed.strip() else None

    def stop(self) -> None:
        if self.mode == "conversation":
            self._capture("assistant", mask(self.event.get("last_assistant_message") or "", self.server.key))

    def _capture(self, role: str, text: str) -> None:
        turn_id = self.event.get("prompt_id")
        if text.strip() and (record := self.session.next_message(self.project.entity, role, text, turn_id)):
            self.spool.add("/records", {"records": [record]})

    def _obey(self, command: str, arguments: str) -> str | None:
        """Only a hook knows that the person typed something, so what takes their authority is done here."""
        named = _ID_AND_TEXT.fullmatch(arguments)
        if self.mode != "off":
            if command == "remember" and arguments:
                self._capture("user", arguments)
                return "Memseek has saved these words as the user's. Do not call `remember` for them."
            if command == "correct" and named and named[2]:
                return self._change(named[1], "correct", {"text": named[2]})
            if command == "forget" and named and not named[2]:
                return self._change(named[1], "forget", {})
        self._check_server()
        return None

    def _change(self, record_id: str, verb: str, body: dict[str, str]) -> str:
        """Not through the spool: the person must hear now whether it was done."""
        try:
            done = self.server.request(f"/records/{record_id}/{verb}", body, self.deadline)
        except ServerError as error:
            self.notice = (
                f"Memseek: `{verb}` of record {record_id} is not confirmed; {' '.join(str(error).split())}"
            )
        else:
            outcome = f"replaced by {done['id']}" if verb == "correct" else "forgotten"
            self.notice = (
                f"Memseek: record {record_id} is {outcome}; {len(done['withdrawn'])} withdrawn with it."
            )
        return self.notice

    def _last_prompt(self) -> str | None:
        """From the server, because a copy kept here would outlive an erasure."""
        if "prompt_ordinal" not in self.session.state:
            return None
        window = {
            "session_id": self.session.id,
            "from_ordinal": self.session.state["prompt_ordinal"],
            "limit": 1,
        }
        try:
            found = self.server.request(
                "/views/session_window/query", {"entity": self.project.entity, **window}, self.deadline
            )
        except ServerError:
            return None
        return as_task(found["hits"][0]["text"]) if found["hits"] else None

    def _check_server(self) -> None:
        try:
            health = self.server.request("/health", deadline=self.deadline)
            # /health takes no key, so it says nothing about ours.
            held_to = self.server.request("/tools", deadline=self.deadline).get("held_to")
            stalled = health.get("worker") == "stalled"
            problem = "the worker is stalled, so nothing new is being learnt" if stalled else None
            problem = _outside_hold(self.project.entity, held_to) or problem
        except ServerError as error:
            problem = str(error)
        self.session.state["problem"] = problem

    def _brief(self, task: str) -> str:
        try:
            brief = self._render_without_window(
                {"entity": self.project.entity, "task": task, "skill": self.project.skill_entity}
            )
        except ServerError as error:
            # Said once, not at every prompt of an outage.
            if str(error) != self.session.state.get("problem"):
                self.notice = f"Memseek: no memory brief; {error}"
            self.session.state["problem"] = str(error)
            return ""
        self.session.state["problem"] = None
        # Each prompt's context stays in Claude's window, so a frame with no rows is not worth its tokens.
        return "" if brief.startswith("<memory>") and "[id=" not in brief else brief

    def _render_without_window(self, parameters: dict[str, Any]) -> str:
        """Claude has this conversation before it. An artifact of the user's own may have no way to leave it out."""
        window = {
            "exclude_session": self.session.id,
            "exclude_from": self.session.state.get("window_ordinal", 0),
        }
        try:
            return self._render({**parameters, **window})
        except ServerError as error:
            if "exclude_" not in str(error):
                raise
        return self._render(parameters)

    def _render(self, parameters: dict[str, Any]) -> str:
        artifact = "/artifacts/" + quote(setting("MEMSEEK_CONTEXT_ARTIFACT", "agent_context"))
        # A use is a write: it lets feedback name this very brief, and a read-only key cannot make one.
        if self.mode == "off":
            return str(self.server.request(f"{artifact}/render", parameters, self.deadline)["rendered"])
        use = self.server.request(f"{artifact}/uses", {"parameters": parameters}, self.deadline)
        self.session.state["use_id"] = use["id"]
        return str(use["content"])
