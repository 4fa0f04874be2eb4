"""What a chat's messages go through before they are written: masking, and leaving out those that are stored."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import Any

from psycopg.types.json import Jsonb

from memseek.errors import MemseekError
from memseek.importers.claude_code import captured_prefix
from memseek.importers.report import Entry, Report
from memseek.importers.workspace import Workspace
from memseek.importers.writer import batches
from memseek.sdk.cleaning import storable


def new_messages(records: Iterable[Entry], workspace: Workspace, report: Report) -> Iterator[Entry]:
    """A message is known by its id alone: its title, its ordinal and even its text may differ in a later export."""
    captured = None
    for batch in batches(records, lambda entry: len(entry.value["text"])):
        entity = batch[0].value["entity"]
        aliases = [record.pop("captured_as", None) for _, record in batch]
        # People paste keys into chats, so they are masked whichever collection they go to.
        [(reply,)] = workspace.rows("api_mask", storable([record["text"] for _, record in batch]))
        masked = reply["masked"]
        asked = [
            storable({"dedupe_key": record["dedupe_key"], "alias": alias, "text": text or record["text"]})
            for (_, record), alias, text in zip(batch, aliases, masked, strict=True)
        ]
        states = _owners_rows(workspace, "_message_states", entity, Jsonb(asked)) or [(None,)] * len(batch)
        for (place, record), alias, text, (state,) in zip(batch, aliases, masked, states, strict=True):
            record["text"] = text or record["text"]
            if alias and not (captured and captured.session_id == record["content"]["session_id"]):
                captured = _Captured(workspace, entity, record["content"]["session_id"])
            if (captured and captured.take(record)) or state == "stored":
                report.unchanged += 1
            elif state == "erased":
                report.erased += 1
            else:
                if text is not None:
                    report.warn(place, "masked what looks like a password or a key")
                yield Entry(place, record)


def _owners_rows(workspace: Workspace, function: str, *arguments: Any) -> list[tuple[Any, ...]]:
    """None for a login that may only write. Its import goes by the dedupe keys alone."""
    try:
        return workspace.rows(function, *arguments)
    except MemseekError as error:
        if error.code != "forbidden":
            raise
        return []


class _Captured:
    """What the Claude Code plugin stored of one session: the prompts, and the last reply to each."""

    def __init__(self, workspace: Workspace, entity: str, session_id: str) -> None:
        self.session_id = session_id
        self._ordinals: dict[tuple[str, str], deque[int]] = defaultdict(deque)
        for text, content in _owners_rows(
            workspace, "_messages_keyed_under", entity, captured_prefix(session_id)
        ):
            self._ordinals[content.get("role"), text.strip()].append(content.get("ordinal", 0))
        self._last = 0

    def take(self, record: dict[str, Any]) -> bool:
        """Whether it has this one. If not, the record gets the plugin's ordinal of the last one that it had."""
        if ordinals := self._ordinals.get((record["content"]["role"], record["text"].strip())):
            self._last = ordinals.popleft()
            return True
        if self._ordinals:
            record["content"]["ordinal"] = self._last
        return False
