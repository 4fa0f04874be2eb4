"""Slack's export as messages. It has a folder for each channel, and in it a file for each day."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Any

from memseek.errors import MemseekError
from memseek.importers.chats import ChatFormat, Message, iso_time
from memseek.importers.report import Entry, Report

CHANNEL_LISTS = ("channels.json", "groups.json", "mpims.json", "dms.json")
PEOPLE_LISTS = ("users.json", "org_users.json")
DAY_FILE = re.compile(r"[^/]+/\d{4}-\d\d-\d\d\.json")
_SAID = (None, "thread_broadcast", "file_share", "me_message", "bot_message")
_REFERENCE = re.compile(r"<((?:[@#!]|[a-z]+:)[^<>|]+)(?:\|([^<>]*))?>")


def export_root(names: list[str]) -> str | None:
    """Where among these paths an export starts: "", or a folder's name and a slash."""
    for name in names:
        root, _, file = name.rpartition("/")
        root += "/" * bool(root)
        if file in CHANNEL_LISTS and any(
            DAY_FILE.fullmatch(day[len(root) :]) for day in names if day.startswith(root)
        ):
            return root
    return None


def read_export(names: list[str], read: Callable[[str], Iterator[Entry]], report: Report) -> Iterator[Entry]:
    """Each message, with its channel and everyone's names. `read` gives the objects in one of the files."""

    def listed(files: tuple[str, ...]) -> Iterator[dict[str, Any]]:
        return (value for file in files if file in names for _, value in read(file))

    known = {person.get("id"): _name_of(person) for person in listed(PEOPLE_LISTS)}
    channels = {}
    for channel in listed(CHANNEL_LISTS):
        name = channel.get("name")
        members = ", ".join(str(known.get(member) or member) for member in channel.get("members") or ())
        known[channel.get("id")] = name
        is_direct = not name or name.startswith("mpdm-")
        channels[name or channel.get("id")] = (
            channel.get("id") or name,
            members if is_direct else f"#{name}",
        )

    days = sorted(filter(DAY_FILE.fullmatch, names))
    for done, day in enumerate(days):
        report.show_progress(done, len(days))
        folder, date = PurePosixPath(day).with_suffix("").parts
        channel_id, title = channels.get(folder, (folder, f"#{folder}"))
        about = {"slack_channel": channel_id, "title": title, "day": date, "names": known}
        try:
            yield from (Entry(place, about | {"message": message}) for place, message in read(day))
        except MemseekError as error:
            report.skip(day, error.detail)


def _name_of(person: dict[str, Any]) -> Any:
    return person.get("real_name") or (person.get("profile") or {}).get("real_name") or person.get("name")


def _messages(value: dict[str, Any], left_out: Counter[str]) -> Iterator[Message]:
    message, names = value["message"], value["names"]
    if message.get("subtype") not in _SAID:
        left_out["system messages"] += 1
        return
    left_out["attachments"] += len(message.get("files") or ())

    def as_shown(reference: re.Match[str]) -> str:
        target, label = reference.groups()
        if target[0] in "@#":
            return f"{target[0]}{names.get(target[1:]) or label or target[1:]}"
        if target[0] == "!":
            return label or f"@{target[1:]}"
        return f"[{label}]({target})" if label and not target.endswith(label) else label or target

    # An app often says everything in a card.
    cards = (card.get("text") or card.get("fallback") or "" for card in message.get("attachments") or ())
    text = message.get("text") or "\n\n".join(cards)
    if not text.strip():
        left_out["messages with no text"] += 1
    user = message.get("user")
    yield Message(
        session_id=f"{value['slack_channel']}/{message.get('thread_ts') or value['day']}",
        id=message["ts"],
        role="tool" if message.get("bot_id") and not message.get("client_msg_id") else "user",
        text=html.unescape(_REFERENCE.sub(as_shown, text)),
        occurred_at=iso_time(float(message["ts"])),
        title=value["title"],
        speaker=names.get(user)
        or _name_of(message.get("user_profile") or {})
        or message.get("username")
        or user,
    )


SLACK = ChatFormat("slack", lambda value: "slack_channel" in value and "names" in value, _messages)
