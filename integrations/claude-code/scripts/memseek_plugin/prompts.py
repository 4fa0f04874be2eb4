"""Which part of a prompt the person typed."""

from __future__ import annotations

import re
from configparser import ConfigParser
from pathlib import Path

_RULES = ConfigParser()
_RULES.read_string((Path(__file__).parent / "rules/prompts.ini").read_text("utf-8"))
_PREAMBLE, _RELAYED, _HOST_TAG = (
    re.compile(_RULES["prompts"][name].replace("\n", "")) for name in ("preamble", "relayed", "host_tag")
)
_COMMAND = re.compile(r"/(?:memseek-memory:)?memseek-([a-z]+)\b\s*(.*)", re.S)


def typed_and_relayed(prompt: str) -> tuple[str, str]:
    """The person's words, and what a tool or another agent said in their turn."""
    start = found.start() if (found := _RELAYED.search(prompt)) else len(prompt)
    typed = _PREAMBLE.sub("", prompt[:start])
    return ("", typed + prompt[start:]) if _HOST_TAG.match(typed) else (typed, prompt[start:])


def own_command(typed: str) -> tuple[str, str] | None:
    """The name and the arguments of one of this plugin's slash commands."""
    found = _COMMAND.match(typed)
    return (found[1], found[2].strip()) if found else None
