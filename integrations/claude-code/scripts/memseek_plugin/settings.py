"""The plugin's settings, from Claude Code's plugin options or the environment."""

from __future__ import annotations

import os
from pathlib import Path

CAPTURE_MODES = ("conversation", "explicit", "off")


def setting(name: str, default: str = "") -> str:
    return (os.environ.get(f"CLAUDE_PLUGIN_OPTION_{name}") or os.environ.get(name) or default).strip()


def capture_mode() -> str:
    mode = setting("MEMSEEK_CAPTURE_MODE", "conversation").lower()
    # A misspelt "off" must not end up saving everything.
    if mode not in CAPTURE_MODES:
        raise ValueError(f"MEMSEEK_CAPTURE_MODE is {mode!r}; choose one of {', '.join(CAPTURE_MODES)}")
    return mode


def state_folder(plugin_data: Path | None = None) -> Path:
    chosen = setting("MEMSEEK_PLUGIN_STATE_DIR") or plugin_data or os.environ.get("CLAUDE_PLUGIN_DATA")
    return Path(chosen or "~/.local/state/memseek/claude-code").expanduser()
