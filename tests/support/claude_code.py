"""Runs the plugin's hooks and skills as Claude Code does: the commands of hooks.json, JSON on stdin."""

import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

PLUGIN = Path(__file__).parents[2] / "integrations" / "claude-code"
HOOKS = json.loads((PLUGIN / "hooks" / "hooks.json").read_text())["hooks"]


class ClaudeSession:
    def __init__(self, folder, data, url, key="test-key-1234", **options):
        self.id = str(uuid.uuid4())
        self.folder = folder
        self.data = data
        self.plain_environment = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        options = {"MEMSEEK_URL": url, "MEMSEEK_API_KEY": key, **options}
        self.environment = {
            **self.plain_environment,
            "CLAUDE_PLUGIN_ROOT": str(PLUGIN),
            "CLAUDE_PLUGIN_DATA": str(data),
            **{f"CLAUDE_PLUGIN_OPTION_{name}": value for name, value in options.items()},
        }

    def run(self, event, stdin):
        command = HOOKS[event][0]["hooks"][0]["command"]
        done = subprocess.run(
            command, shell=True, input=stdin, capture_output=True, text=True, env=self.environment, timeout=20
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout) if done.stdout else {}

    def fire(self, event, **fields):
        common = {"session_id": self.id, "cwd": str(self.folder), "hook_event_name": event}
        return self.run(event, json.dumps({**common, "transcript_path": "transcript.jsonl", **fields}))

    def start(self, source="startup"):
        return self.fire("SessionStart", source=source)

    def prompt(self, text):
        self.prompt_id = str(uuid.uuid4())
        return self.fire("UserPromptSubmit", prompt=text, prompt_id=self.prompt_id)

    def stop(self, text):
        return self.fire(
            "Stop", last_assistant_message=text, stop_hook_active=False, prompt_id=self.prompt_id
        )

    def skill(self, *arguments, stdin=""):
        command = [
            "python3",
            "-ES",
            PLUGIN / "scripts" / "skill.py",
            "--data",
            self.data,
            "--session",
            self.id,
        ]
        return subprocess.check_output(
            [*command, *arguments], input=stdin, text=True, env=self.plain_environment
        )

    def waiting(self):
        return list(self.data.glob("spool/*/*.waiting"))

    def wait_until_delivered(self):
        deadline = time.monotonic() + 30
        while self.waiting():
            assert time.monotonic() < deadline, self.skill("status")
            time.sleep(0.02)


def context(output):
    return output["hookSpecificOutput"]["additionalContext"]
