"""Random histories through the real worker, with a model that merges, and copies what it does not cite.

Everything that a person writes has a word of its own, by which it is followed.
"""

import os
import random
import re

import pytest

from tests.decisions.models import brief
from tests.support.chat import old_memories, rows, statement, think
from tests.support.model_server import verdict
from tests.support.traces import holders

WORD = re.compile(r"zq[a-z]+x")
SEEDS = range(int(os.environ.get("HISTORY_SEEDS", 3)))


class SloppyModel:
    def __init__(self, chance):
        self.chance = chance

    def __call__(self, request):
        if "<new_messages" in request.prompt:
            return {"records": list(self._memories(request))}
        own = "scenes" if "<new_memories" in request.prompt else "traits"
        key = self.chance.choice(["home", "work"])
        drawn_on = rows(request, "new_memories" if own == "scenes" else "changed_scenes")
        earlier = {handle: row for handle, row in rows(request, own).items() if f"key {key}" in row}
        cited = [*drawn_on, *(earlier if self.chance.random() < 0.7 else ())]
        return {
            "records": [{"key": key, "text": self._text(request, drawn_on | earlier), "citations": cited}]
        }

    def _memories(self, request):
        for handle, row in rows(request, "new_messages").items():
            yield statement(self._text(request, {handle: row}), handle)

    def reconcile(self, request):
        known, new = old_memories(request), WORD.search(request.prompt.split("<new_memory>")[1])[0]
        # Like a careful model, it skips what is known already.
        if same := [old for old in known if f"noted {new}" in old]:
            return verdict("repeats", same[0])
        return verdict("replaces" if self.chance.random() < 0.3 else "both_true", self.chance.choice(known))

    def _text(self, request, drawn_on):
        words = WORD.findall(" ".join(drawn_on.values()))[:40]
        if self.chance.random() < 0.3:
            words += self.chance.choices(WORD.findall(request.prompt) or ["nothing"])
        return " ".join(["noted", *dict.fromkeys(words)])


class History:
    def __init__(self, ws, server, seed):
        self.ws, self.server, self.entity = ws, server, f"person{seed}"
        self.chance = random.Random(seed)
        server.chat = SloppyModel(random.Random(seed))
        server.reconcile = server.chat.reconcile
        self.words = (
            f"zq{chr(97 + seed % 26)}{chr(97 + seed // 26)}{a}{b}x"
            for a in "bcdfghjk"
            for b in "bcdfghjklmnpr"
        )
        self.export = []
        self.by_hand = set()
        self.removed_ids, self.removed_words, self.erased_words = set(), set(), set()

    def say(self):
        for _ in range(self.chance.randint(1, 3)):
            word = next(self.words)
            self.export.append(
                {"collection": "messages", "entity": self.entity, "text": word, "dedupe_key": word}
            )
            self.by_hand.update(self.ws.ingest(self.export[-1]))

    def write(self):
        self.by_hand.update(
            self.ws.ingest({"collection": "memories", "entity": self.entity, "text": next(self.words)})
        )

    def think(self):
        think(self.ws, self.server)

    def backfill(self):
        self.ws.sql("select api_rebind_cursor('l1_extract', %s, 'reset')", self.entity)

    def reimport(self):
        self.ws.ingest(*self.export)

    def correct(self):
        self.by_hand.add(
            self.ws.value("select correct(%s, %s)::text", self._remove()["id"], next(self.words))
        )

    def forget(self):
        self.ws.sql("select forget(%s)", self._remove()["id"])

    def erase(self):
        record = self._remove(erasing=True)
        self.ws.sql("select erase(ids => array[%s::uuid])", record["id"])
        if record["derived_by"] is None:
            self.erased_words.add(record["text"])

    def _remove(self, erasing=False):
        """Picks a current record, and notes what a person means to be rid of with it."""
        record = self.chance.choice(
            self.ws.sql(
                "select id::text, collection, text, derived_by from records "
                "where entity = %s and is_current order by seq",
                self.entity,
            )
        )
        self.removed_ids.add(record["id"])
        self.by_hand -= set(self.ws.column("select id::text from lineage(%s)", record["id"]))
        if record["derived_by"] is None:
            self.removed_words.add(record["text"])
        elif record["collection"] == "memories" and not erasing:
            # Its turns, where no other claim rests on them. Those of a claim that it replaced say something else.
            turns = self.ws.column(
                "select text from explain(%s) turn where collection = 'messages' and not exists ("
                "select from memories other, explain(other.id) e where other.entity = turn.entity "
                "and other.id <> %s and e.id = turn.id)",
                *[record["id"]] * 2,
            )
            self.removed_words.update(word for word in turns if word in record["text"])
        return record

    def check(self):
        current = self.ws.sql(
            "select id::text, text, withheld from records where entity = %s and is_current", self.entity
        )
        assert not self.removed_ids & {record["id"] for record in current}
        served = " ".join(record["text"] for record in current if not record["withheld"])
        served += brief(self.ws, self.entity, " ".join(self.removed_words) or "anything")
        assert not self.removed_words & set(WORD.findall(served))
        if self.erased_words:
            assert holders(self.ws, "|".join(self.erased_words)) == set()
        # Each is current itself, or in what a model merged it into.
        lost = """select id from unnest(%s::uuid[]) as written (id)
            where not exists (select from lineage(written.id) where is_current)"""
        assert self.ws.column(lost, list(self.by_hand)) == []


@pytest.fixture(scope="module")
def ws(publish):
    return publish("agent_memory")


@pytest.mark.parametrize("seed", SEEDS)
def test_decisions_stand_and_take_nothing_else(ws, server, seed):
    history = History(ws, server, seed)
    weights = {
        "say": 6,
        "write": 2,
        "think": 6,
        "correct": 2,
        "forget": 2,
        "erase": 2,
        "backfill": 1,
        "reimport": 1,
    }
    steps = [
        "say",
        "write",
        "say",
        "think",
        *history.chance.choices([*weights], [*weights.values()], k=36),
        "think",
    ]
    for done, step in enumerate(steps):
        if not ws.sql("select 1 from records where entity = %s and is_current", history.entity):
            history.say()
        getattr(history, step)()
        try:
            history.check()
        except AssertionError as error:
            error.add_note(f"after {steps[: done + 1]}")
            raise
    assert ws.sql("select name, detail from jobs where entity = %s and state <> 'done'", history.entity) == []
    assert (
        history.removed_words and ws.value("select count(*) from runs where entity = %s", history.entity) > 5
    )
