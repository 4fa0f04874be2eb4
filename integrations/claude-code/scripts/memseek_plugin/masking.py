"""Masks secrets before they reach the disk or the network, by the rules that the server applies too."""

from __future__ import annotations

import re
from configparser import ConfigParser
from pathlib import Path

MASK = "[masked]"
# Masking one secret can uncover another, as when it ends a word that hid a key's prefix.
_MOST_PASSES = 5

_RULES = ConfigParser()
_RULES.read_string((Path(__file__).parent / "rules/secrets.ini").read_text("utf-8"))


def mask(text: str, *known_secrets: str) -> str:
    for secret in filter(None, known_secrets):
        text = text.replace(secret, MASK)
    for _ in range(_MOST_PASSES):
        given, lowered = text, text.lower()
        for rule in map(_RULES.__getitem__, _RULES.sections()):
            if any(hint.strip() in lowered for hint in rule["hints"].split(",")):
                pattern = f"({rule['before']})(?:{rule['secret']})".replace("\n", "")
                text = re.sub(pattern, rf"\1{MASK}", text, flags=re.ASCII)
        if text == given:
            break
    return text
