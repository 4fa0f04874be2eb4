"""The two workspaces of the breadth benchmark, and a typical call of everything that can be done with them."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, cycle
from typing import Any
from uuid import uuid4

from benchmarks.serving import sentence
from memseek.catalog import read_files
from memseek.server.keys import create_key
from tests.support.chat import rows, think

ENTITY = "ana"
WHOSE = {"entity": ENTITY}
LINKS_PER_PAGE = 3


@dataclass
class Case:
    """`arguments` is not timed, and makes afresh whatever a call uses up.

    `command` is the command line, with the arguments in braces. Without an `operation` there is only that.
    """

    operation: str | None
    arguments: Callable[[], dict[str, Any]] = dict
    about: str = ""
    tool: str | None = None
    command: str | None = None

    @property
    def name(self):
        name = f"`{self.operation}`" if self.operation else f"`memseek {self.command.split()[0]}`"
        return f"{name}, {self.about}" if self.about else name


class Chat:
    """agent_memory: nine messages to each claim, in sessions of 25, all of one entity."""

    catalog = "agent_memory"

    def __init__(self, workspace, model, folder):
        self.workspace, self.model, self.folder = workspace, model, folder
        self.client = workspace.client
        self.chance = random.Random(0)
        self.numbers = count()

    def grow_to(self, size):
        missing = size - self.workspace.value("select count(*) from records")
        for _ in range(round(missing / 1000)):
            said = self.workspace.ingest(*(self.message() for _ in range(900)))
            self.workspace.ingest(*(self.claim(id_) for id_ in said[::9]))

    def message(self, entity=ENTITY):
        session, ordinal = divmod(next(self.numbers), 25)
        content = {"session_id": f"s{session}", "ordinal": ordinal}
        return {
            "collection": "messages",
            "entity": entity,
            "text": sentence(self.chance, 25),
            "content": content,
        }

    def claim(self, evidence):
        kind = self.chance.choices(["episodic", "persona", "instruction"], [8, 1, 1])[0]
        return {
            "collection": "memories",
            "entity": ENTITY,
            "text": sentence(self.chance, 12),
            "content": {"memory_kind": kind, "priority": self.chance.randrange(101)},
            "derived_from": [evidence],
        }

    def question(self):
        return sentence(self.chance, 6)

    def task(self):
        return {**WHOSE, "task": self.question()}

    def brief(self):
        return {"name": "agent_context", "parameters": self.task()}

    def drafted(self):
        """A run of procedure_review, by a scripted model, whose drafts are not yet promoted."""

        def reply(request):
            cited = list(rows(request, "feedback"))[:1]
            keys = ("steps", "pitfalls", "examples")
            return {"records": [{"key": key, "text": self.question(), "citations": cited} for key in keys]}

        self.model.chat = reply
        self.workspace.ingest({"collection": "learning_signals", "entity": "skill", "text": self.question()})
        job = self.client.run_processor("procedure_review", entity="skill")["job_id"]
        self.workspace.sql("select _gather_jobs()")
        # Or the model would be given every message first.
        self.workspace.sql("update _jobs set not_before = now() + '1 day' where entity <> 'skill'")
        think(self.workspace, self.model)
        return {"entity": "skill", "source_run_id": self.client.job(job)["successful_run_id"]}

    def dead_job(self):
        query = """
            insert into _jobs (id, kind, name, entity, reasons, state, run_after)
            values (gen_random_uuid(), 'derive', 'persona', %s, '{}', 'dead', now()) returning id::text
        """
        return {"job_id": self.workspace.value(query, ENTITY)}

    def small_entity(self):
        entity = uuid4().hex
        self.workspace.ingest(*(self.message(entity) for _ in range(100)))
        return {"entity": entity}

    def turn(self):
        said = [{"role": role, "content": sentence(self.chance, 25)} for role in ("user", "assistant")]
        return {**WHOSE, "session_id": uuid4().hex, "messages": said}

    def cited_message(self):
        (said,) = self.workspace.ingest(self.message())
        self.workspace.ingest(self.claim(said))
        return {"id": said}

    def cursor(self):
        page = self.client.call("delta", **WHOSE, limit=1)
        return {
            **WHOSE,
            "consumer": "feed",
            "position": page["next_cursor"],
            "scope_hash": page["scope_hash"],
        }

    def lines(self):
        path = self.folder / "records.jsonl"
        path.write_text("".join(json.dumps(self.message("imported")) + "\n" for _ in range(100)))
        return {"path": path}

    def cases(self):
        claim = self.workspace.value("select id::text from memories limit 1")
        slot = {**WHOSE, "collection": "persona", "key": "home"}
        self.workspace.ingest(*({**slot, "text": self.question()} for _ in range(10)))
        run = self.drafted()["source_run_id"]
        use = self.client.artifact("agent_context").bind(self.task(), snapshot=True).id
        backfill = {"id": self.client.backfill.start(processor="l1_extract")["id"]}
        files = read_files(self.catalog)
        zones = cycle(["Europe/Vienna", "UTC"])

        def view(name, **parameters):
            return lambda: {"name": name, "parameters": {**WHOSE, **parameters}}

        def spec():
            return {
                "spec": {"q": self.question(), "k": 10, "scope": {"entities": [ENTITY]}, "include": ["text"]}
            }

        # fmt: off
        return [
            Case("publish", lambda: {"files": files}, "unchanged", command=f"publish {self.catalog}"),
            *map(Case, ["catalog", "compatibility", "prune", "collections", "views", "artifacts", "processors",
                        "triggers", "entities", "drafts", "activity", "rank_schema"]),
            Case("tools", command="mcp --check"),
            Case("status", command="status"),
            Case("budget", command="budget"),
            Case("ingest", lambda: {"records": [self.message()]}, "1 record", tool="remember"),
            Case("add_messages", self.turn, "1 turn"),
            Case("messages", lambda: {**WHOSE, "session_id": "s7"}, "25 messages"),
            Case("mask", lambda: {"texts": [self.question()]}),
            Case("configure_entity", lambda: {**WHOSE, "timezone": next(zones)}, "a new zone for every record",
                 command="configure-entity {entity} --timezone {timezone}"),
            Case("record", lambda: {"id": claim}, tool="record"),
            Case("explain", lambda: {"id": claim}, command="explain {id}"),
            Case("evidence", lambda: {"id": claim}),
            Case("lineage", lambda: {"id": claim}),
            Case("browse", WHOSE.copy, "50 records"),
            Case("cards", lambda: {"ids": [claim]}),
            Case("entity", WHOSE.copy),
            Case("correct", lambda: {**self.cited_message(), "text": self.question()}, command="correct {id} {text}"),
            Case("forget", self.cited_message, command="forget {id}"),
            Case("allow_reimport", WHOSE.copy, command="allow-reimport -e {entity}"),
            Case("timeline", WHOSE.copy, "100 records"),
            Case("delta", lambda: {**WHOSE, "limit": 100}, "100 records"),
            Case("set_cursor", self.cursor),
            Case("items", lambda: {**WHOSE, "collection": "persona"}),
            Case("item_namespaces", lambda: {**WHOSE, "collection": "persona"}),
            Case("context", lambda: {**WHOSE, "task": self.question(), "budget": 2000}),
            Case("document", WHOSE.copy),
            Case("document_history", slot.copy),
            Case("search", spec, command=f"search {{spec[q]}} -e {ENTITY}"),
            Case("quick_search", lambda: {**WHOSE, "q": self.question()}),
            Case("query_view", lambda: view("memory_recall", task=self.question())(), "recall", tool="recall"),
            Case("query_view", view("standing_instructions"), "rules", tool="standing_rules"),
            Case("query_view", view("session_window", session_id="s7"), "session", tool="replay_session"),
            Case("read_tool", lambda: {"name": "recall", "arguments": self.task()}, "recall"),
            Case("use_tool", lambda: {"name": "forget", "arguments": {**WHOSE, **self.cited_message()}}, "forget"),
            Case("answer", lambda: {"question": self.question(), "entities": [ENTITY]}, "no model",
                 tool="answer", command=f"ask {{question}} -e {ENTITY}"),
            Case("render_artifact", self.brief, "brief", tool="context"),
            Case("snapshot_artifact", self.brief),
            Case("artifact", self.brief),
            Case("use_artifact", self.brief),
            Case("artifact_use", lambda: {"id": use}),
            Case("feedback", lambda: {"id": use, "kind": "thumbs_up", "source": "end_user"}),
            Case("promote", self.drafted, command="promote {source_run_id} -e {entity}"),
            Case("run_processor", lambda: {**WHOSE, "name": "l1_extract"}, command="run {name} -e {entity}"),
            Case("hurry", self.small_entity),
            Case("rebind_cursor", lambda: {**self.small_entity(), "name": "l1_extract", "policy": "reset"},
                 "100 records"),
            Case("job", self.dead_job),
            Case("retry_job", self.dead_job, command="retry-job {job_id}"),
            Case("retry_dead_jobs", lambda: self.dead_job() and {}, command="retry-job --all"),
            Case("runs", command="runs"),
            Case("run", lambda: {"id": run}),
            Case("start_backfill", lambda: {"processor": "l1_extract"}, "nothing missed",
                 command="backfill --processor l1_extract"),
            Case("backfills", command="backfill"),
            Case("backfill", backfill.copy),
            Case("cancel_backfill", backfill.copy, command="backfill --cancel {id}"),
            Case("erase", lambda: {"record_ids": self.workspace.ingest(self.message())}, "1 record",
                 command="erase {record_ids[0]}"),
            Case("erase", self.small_entity, "an entity of 100", command="erase -e {entity}"),
            Case("reindex", about="every record", command="reindex"),
            Case(None, self.lines, "100 records", command="import {path}"),
            Case(None, lambda: {"path": self.folder / f"{uuid4()}.jsonl"}, "every record", command="export {path}"),
            Case(None, command=f"compile {self.catalog}"),
            Case(None, command="migrate"),
            Case(None, command="url"),
            Case(None, about="select 1", command="psql -c select(1)"),
            Case(None, lambda: {"name": f"w{uuid4().hex[:8]}"}, command="create-workspace {name}"),
            Case(None, about="create", command="key create"),
            Case(None, about="list", command="key list"),
            Case(None, lambda: {"key": create_key(self.workspace.url, self.workspace.name)}, "revoke",
                 command="key revoke {key}"),
        ]
        # fmt: on


class Wiki:
    """gbrain: pages that each link to three earlier ones. Links are records too, so a quarter are pages."""

    catalog = "gbrain"

    def __init__(self, workspace):
        self.workspace = workspace
        self.chance = random.Random(0)
        self.pages = 0

    def grow_to(self, size):
        while (missing := size // (1 + LINKS_PER_PAGE) - self.pages) > 0:
            self.workspace.ingest(*(self.new_page() for _ in range(min(missing, 1000))))

    def some_key(self):
        return f"notes/n{self.chance.randrange(self.pages)}"

    def body(self):
        links = " ".join(f"[[{self.some_key()}]]" for _ in range(LINKS_PER_PAGE))
        return f"{sentence(self.chance, 25)} {links}"

    def new_page(self):
        self.pages += 1
        body = self.body() + " #rare" * (self.pages <= 10)
        return {**WHOSE, "collection": "pages", "key": f"notes/n{self.pages - 1}", "content": {"body": body}}

    def cases(self):
        def walk():
            return {"name": "graph_query", "parameters": {**WHOSE, "seed": self.some_key(), "depth": 2}}

        def leaf():
            ids = self.workspace.ingest(self.new_page())
            self.pages -= 1
            return {"record_ids": ids}

        def search():
            parameters = {"query": sentence(self.chance, 6), "anchor": self.some_key()}
            return {"name": "gbrain_search", "parameters": parameters}

        # fmt: off
        return [
            Case("get_page", lambda: {**WHOSE, "name": self.some_key()}, tool="get_page"),
            Case("list_pages", WHOSE.copy, tool="list_pages"),
            Case("list_pages", lambda: {**WHOSE, "tag": "rare"}, "by a rare tag", tool="list_pages"),
            Case("write_page", lambda: {**WHOSE, "name": uuid4().hex, "body": self.body()}, tool="write_page"),
            Case("append_page", lambda: {**WHOSE, "name": self.some_key(), "text": self.body()}, tool="append_page"),
            Case("neighbours", lambda: {**WHOSE, "node": self.some_key()}),
            Case("loose_ends", WHOSE.copy),
            Case("page_links", lambda: {**WHOSE, "key": "notes/n0", "wikilinks": ["notes/n0"]}),
            Case("ingest", lambda: {"records": [self.new_page()]}, "1 page with links"),
            Case("erase", leaf, "1 page with links"),
            Case("query_view", search, "anchored search", tool="search_memory"),
            Case("query_view", walk, "graph walk", tool="explore_graph",
                 command=f"graph {{parameters[seed]}} -e {ENTITY}"),
            Case("query_view", lambda: {"name": "orphan_pages", "parameters": WHOSE}, "orphans",
                 tool="find_orphan_pages"),
            Case("render_artifact", lambda: {"name": "gbrain_context", "parameters": WHOSE}, "dossier",
                 tool="context"),
        ]
        # fmt: on
