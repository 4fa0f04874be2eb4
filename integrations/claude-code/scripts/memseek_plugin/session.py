"""What the hooks of one Claude Code session pass on to each other."""

from __future__ import annotations

import json
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from memseek_plugin.files import digest, write_json

# As long as Claude Code keeps a session resumable by default.
_KEPT_SECONDS = 30 * 24 * 3600


class Session:
    def __init__(self, state_folder: Path, session_id: str) -> None:
        self.id = session_id
        self._file = state_folder / "sessions" / f"{digest(session_id)}.json"
        self.state: dict[str, Any] = json.loads(self._file.read_bytes()) if self._file.exists() else {}

    def save(self) -> None:
        write_json(self._file, _without_prompt(self.state))

    def tidy_sessions(self) -> None:
        """Removes the stale ones, and the prompt that release 0.1 kept in each."""
        for file in self._file.parent.glob("*.json"):
            with suppress(FileNotFoundError):
                if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    file.unlink()
                elif b'"task":' in (stored := file.read_bytes()):
                    write_json(file, _without_prompt(json.loads(stored)))

    def next_message(self, entity: str, role: str, text: str, turn_id: str | None) -> dict[str, Any] | None:
        """The record of a message, or None when the hook has merely fired again for it."""
        ordinal = self.state.get("ordinal", 0)
        turn = turn_id or str(ordinal)
        last_turn_id, last_digest = self.state.get(role, (None, None))
        if turn_id and turn_id == last_turn_id:
            if digest(text) == last_digest:
                return None
            # Another Stop hook made Claude go on, so this turn has a second final message.
            turn = f"{turn_id}.{ordinal}"
        self.state.update({"ordinal": ordinal + 1, role: (turn_id, digest(text))})
        if role == "user":
            self.state["prompt_ordinal"] = ordinal
        return {
            "collection": "messages",
            "entity": entity,
            "type": "message",
            "text": text,
            "content": {"role": role, "session_id": self.id, "ordinal": ordinal},
            "occurred_at": datetime.now().astimezone().isoformat(timespec="seconds"),
            "dedupe_key": f"claude:{digest(self.id)}:{role}:{turn}",
        }


def _without_prompt(state: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in state.items() if name != "task"}
