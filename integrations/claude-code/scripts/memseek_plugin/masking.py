"""Replaces secrets in text, and leaves talk about secrets alone.

Every pattern starts at a literal and is bounded or cannot fail late, so a pasted log takes linear time.
"""

from __future__ import annotations

import re

MASK = "[masked]"

_VALUE = r"""(?P<value>"(?:[^"\\\n]|\\.){1,4096}"|'[^'\n]{1,4096}'|["'`]?[^\s`]+)"""
_SECRET_NAME = (
    r"(?:(?i:pass(?:word|wd|phrase|code)|secret|token|credentials?|[_-](?:pass|pwd)"
    r"|(?:api|access|account|private|secret|signing|encryption|license)[ _-]?key)"
    r"|(?<!PRIMARY)(?<!FOREIGN)(?<!PARTITION)(?<!SORT)(?<!CACHE)(?<!PUBLIC)_KEY"
    r"|_AUTH|(?<=;)(?i:pwd))(?:_[A-Z0-9_]{1,40})?"
)

_RECOGNISABLE = re.compile(
    r"-----BEGIN [A-Z ]{0,40}PRIVATE KEY(?s:.*?)(?:-----END [A-Z ]{1,60}-----|\Z)"
    r"|(?<![\w-])(?:"
    r"(?:sk|xox[a-z]|xapp|glpat|pypi)-[\w-]{20,}"
    r"|(?:[sr]k_live|[sr]k_test|whsec|gh[pousr]|github_pat|msk)_\w{16,}"
    r"|(?:hf|npm|gsk)_[A-Za-z0-9]{30,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|AIza[\w-]{35}"
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"
    r")"
)
# Places where whatever stands is a secret.
_PLACED = [
    re.compile(r"(://[^\s/:@]{0,256}:)[^\s/]{1,256}(?=@)"),
    re.compile(r"(https?://)[\w-]{20,256}(?=@)"),
    re.compile(r"(?i)(<(?:password|secret|token|api-?key)>)[^<\s]{1,256}(?=</)"),
    re.compile(r"(?i)((?:password|identified by) +')[^'\s]{1,256}(?=')"),
    re.compile(r"(?i)(authorization[\"']?[:=] *[\"']?(?:bearer|basic|token) +)[\w.~+/=-]+"),
    re.compile(r"(?i)(bearer +)(?=[\w.~+/-]{0,64}\d)[\w.~+/=-]{16,}"),
    re.compile(r"(?i)((?:set-)?cookie: *[\w-]{1,64}=)[^\n\"']+"),
    re.compile(r"(curl [^\n]{0,200}?(?:-u|--user) +[\"']?[^\s:]{1,256}:)[^\s\"']+"),
    re.compile(r"(mysql\w{0,8} (?:[^\n]{0,200}? )?-p)\S+"),
    re.compile(r"(sshpass -p ?|docker login (?:[^\n]{0,200}? )?-p +)\S+"),
    re.compile(r"(hooks\.slack\.com/services/)[\w/]+"),
]
_ASSIGNED = re.compile(rf"(?P<head>{_SECRET_NAME}[\"'\]]{{0,2}}[ \t]{{0,40}}(?::=|=>|=(?!=))[ \t]*){_VALUE}")
_FLAG = re.compile(rf"(?P<head>--[a-z-]{{0,40}}(?:password|token|secret|api-key) +)(?!-){_VALUE}")
_LABELLED = re.compile(
    rf"(?P<head>{_SECRET_NAME}(?P<quote>[\"'])?:[ \t]*){_VALUE}(?P<end>(?=[ \t\r]*$))?", re.M
)
_TOLD = re.compile(rf"(?P<head>{_SECRET_NAME}(?: for [\w./-]{{1,64}})? (?:is|was|to)(?: now)?:? +){_VALUE}")

# Code that names a secret without holding one.
_REFERENCE = re.compile(
    r"[\"']?(?:\$\{?[A-Z_]+\}?|\$\(.*|\$?\{\{.*|<[\w -]+>|\[masked\])[\"']?[,;]?"
    r"|(?:os\.|process\.env|self\.|this\.|settings\.|config\.|await$).*"
    r"|[A-Za-z_.]+[(\[](?:[\"'].*|[a-z_.]*[)\],;]+)"
    r"|(?i:true|false|none|null|str|string|bytes|int)[,;)]*"
)
_WORD = re.compile(r"[^\W\d_]+(?:[-'’][^\W\d_]+)?[.,;:!?)]*|\d{1,3}[.,]?")


def mask(text: str, *known_secrets: str) -> str:
    for secret in filter(None, known_secrets):
        text = text.replace(secret, MASK)
    text = _RECOGNISABLE.sub(MASK, text)
    for pattern in _PLACED:
        text = pattern.sub(rf"\1{MASK}", text)
    text = _ASSIGNED.sub(_mask_value, text)
    text = _FLAG.sub(_mask_unless_word, text)
    text = _LABELLED.sub(_mask_labelled, text)
    return _TOLD.sub(_mask_unless_word, text)


def _mask_value(found: re.Match[str]) -> str:
    return found[0] if _REFERENCE.fullmatch(found["value"]) else found["head"] + MASK


def _mask_unless_word(found: re.Match[str]) -> str:
    """In a sentence, an ordinary word after "password is" is far more often grammar than a password."""
    return found[0] if _WORD.fullmatch(found["value"]) else _mask_value(found)


def _mask_labelled(found: re.Match[str]) -> str:
    is_setting = found["quote"] or found["end"] is not None
    return _mask_value(found) if is_setting else _mask_unless_word(found)
