"""The bundled catalogs and mem0 behind one interface: `hear` messages, `think`, and list what is `held`."""

import asyncio
from collections import Counter
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

from benchmarks.distil.scoring import Held
from benchmarks.stores import Mem0, Vectors
from memseek.settings import Settings
from memseek.worker.litellm_loader import load_litellm
from memseek.worker.providers import operator_arguments
from tests.support.databases import Workspace
from tests.support.worker import drain


def _said(message):
    return {"role": message.role} | ({"speaker": message.speaker} if message.speaker else {})


def _as_message(message):
    return {"collection": "messages", "text": message.text, "content": _said(message)}


def _as_transcript(message):
    return _as_message(message) | {"collection": "transcripts"}


def _as_event(message):
    return {
        "collection": "events",
        "type": "turn" if message.role == "user" else "reply",
        "text": message.line if message.speaker else message.text,
        "content": {"role": message.role, "event_type": "message"},
    }


# How each takes a message, and where it keeps what it learnt.
CATALOGS = {
    "agent_memory": (_as_message, "text, memory_kind = 'instruction' and priority >= 80 from memories"),
    "gbrain": (_as_transcript, "text, false as is_rule from atoms"),
    "task_memory": (_as_event, "text, false as is_rule from memories"),
}


class Catalog:
    def __init__(self, url, catalog, **settings):
        self.name = Path(catalog).name
        self.has_rules = self.name == "agent_memory"
        self._record, self._held = CATALOGS[self.name]
        self._settings = {"model": Settings().model} | settings
        self.workspace = Workspace(url)
        self.workspace.publish(catalog)
        self.workspace.sql("select set_daily_budget(null)")

    def hear(self, entity, messages, moment):
        self.workspace.ingest(
            *(
                self._record(message)
                | {"entity": entity, "occurred_at": (moment + timedelta(seconds=place)).isoformat()}
                for place, message in enumerate(messages)
            )
        )

    def think(self):
        drain(self.workspace, **self._settings)

    def held(self, entity):
        rows = self.workspace.sql(f"select {self._held} where entity = %s", entity)
        return [Held(*row.values()) for row in rows]

    def summaries(self, entity):
        """What the later steps made of the memories."""
        query = "select collection, key, text from records where entity = %s and depth > 1 and is_current order by seq"
        return self.workspace.sql(query, entity)

    def steps(self):
        return self.workspace.sql("""
            select processor, count(*) filter (where status = 'ok') as ok, count(*) as runs,
                sum(cardinality(dropped)) as dropped, coalesce(min(error), '') as error
            from runs where calls > 0 or status = 'failed' group by processor order by min(seq)""")

    def runs(self):
        return Counter(
            self.workspace.sql("""
                select count(*) filter (where status = 'ok') as ran, count(*) as "ran of", sum(calls) as calls,
                    sum(prompt_tokens) as "prompt tokens"
                from runs where calls > 0 or status = 'failed'""")[0]
        )

    def close(self):
        self.workspace.close()


class Mem0Learning(Mem0):
    """mem0 with its own prompts and default settings. Its calls go through litellm, to the model that ours go to."""

    has_rules = False

    def __init__(self, url, **settings):
        super().__init__(url, Vectors())
        self._memory.llm = self
        self._litellm = asyncio.run(load_litellm())
        self._arguments = operator_arguments(Settings(**settings))
        self._runs = Counter()

    def generate_response(self, **request):
        response = self._litellm.completion(**self._arguments, **request, timeout=3600, drop_params=True)
        self._runs.update({"calls": 1, "prompt tokens": response.usage.prompt_tokens})
        return response.choices[0].message.content

    def hear(self, entity, messages, moment):
        said = [{"role": m.role, "content": m.line if m.speaker else m.text} for m in messages]
        self._runs["ran of"] += 1
        # It takes no time with a message, so it is told that this is today.
        with patch("mem0.configs.prompts._resolve_dates", return_value=(str(moment.date()),) * 2):
            try:
                self._memory.add(said, user_id=entity)
                self._runs["ran"] += 1
            except Exception as error:  # What a reply of the wrong shape raises is up to mem0.
                print(f"mem0 failed on {entity}: {error!r:.200}")

    def think(self):
        """It has done so in `hear`."""

    def held(self, entity):
        return [
            Held(m["memory"])
            for m in self._memory.get_all(filters={"user_id": entity}, top_k=1000)["results"]
        ]

    def summaries(self, entity):
        return []

    def steps(self):
        return []

    def runs(self):
        return self._runs
