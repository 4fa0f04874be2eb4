"""The table of operations, from which the SDK's transports, the HTTP routes and OpenAPI are all made."""

from memseek.sdk.operation import (
    BOOLEAN,
    ID,
    IDS,
    INTEGER,
    NUMBER,
    OBJECT,
    OBJECTS,
    SEQUENCE,
    TEXT,
    TEXTS,
    TIME,
    Operation,
)

_ENTITY = {"entity": TEXT}
_NAME = {"name": TEXT}
_PAGE = {"limit": INTEGER, "before_seq": SEQUENCE}

# fmt: off
_TABLE = (
    Operation("publish", "POST", "/catalog", "Publish a catalog",
              {"files": OBJECT}, {"package": TEXT, "dry_run": BOOLEAN}, writes=True),
    Operation("catalog", "GET", "/catalog", "Read the published catalog"),
    Operation("compatibility", "GET", "/catalog/compatibility", "Compare the catalog with the stored records"),
    Operation("prune", "GET", "/catalog/prune", "List the inactive collection versions, and what they hold"),
    Operation("collections", "GET", "/collections", "List the collections"),

    Operation("ingest", "POST", "/records", "Store records, all or none", {"records": OBJECTS}, writes=True),
    Operation("mask", "POST", "/mask", "Mask the secrets in texts; null stands for one with none", {"texts": TEXTS}),
    Operation("record", "GET", "/records/{id}", "Read one record", {"id": ID}),
    Operation("explain", "GET", "/records/{id}/explain", "Read a record's tree of citations", {"id": ID}),
    Operation("entities", "GET", "/entities", "List the entities", {}, {"limit": INTEGER, "after": TEXT}),
    Operation("timeline", "GET", "/timeline", "List an entity's records, newest first", _ENTITY,
              {"collections": TEXTS, "types": TEXTS, "status": TEXT, "include_system": BOOLEAN, **_PAGE}),
    Operation("document", "GET", "/document", "Read an entity's current keyed records", _ENTITY,
              {"collections": TEXTS, "status": TEXT, "max_staleness": NUMBER}),
    Operation("document_history", "GET", "/document/history", "List the versions of a slot",
              {**_ENTITY, "collection": TEXT, "key": TEXT}, _PAGE),
    Operation("erase", "POST", "/erase", "Erase an entity or records, with what was derived from them",
              {}, {**_ENTITY, "record_ids": IDS, "dry_run": BOOLEAN}, writes=True),

    Operation("search", "POST", "/search", "Run a search spec", rest="spec"),
    Operation("quick_search", "GET", "/search", "Run a hybrid search",
              {"q": TEXT}, {**_ENTITY, "collection": TEXT, "k": INTEGER}),
    Operation("views", "GET", "/views", "List the views"),
    Operation("query_view", "POST", "/views/{name}/query", "Run a view", _NAME, rest="parameters"),
    Operation("answer", "POST", "/answer", "Answer a question, with citations", {"question": TEXT},
              {"entities": TEXTS, "anchor": TEXT, "graph": TEXT, "since": TIME, "until": TIME,
               "rewrite": BOOLEAN, "save": BOOLEAN}, writes=True),

    Operation("artifacts", "GET", "/artifacts", "List the artifacts"),
    Operation("render_artifact", "POST", "/artifacts/{name}/render", "Render an artifact",
              _NAME, rest="parameters"),
    Operation("snapshot_artifact", "POST", "/artifacts/{name}/snapshot", "Render an artifact and store it",
              _NAME, rest="parameters", writes=True),
    Operation("artifact", "GET", "/artifacts/{name}", "Read an artifact's snapshot", _NAME, rest="parameters"),
    Operation("use_artifact", "POST", "/artifacts/{name}/uses", "Render an artifact and note its use",
              _NAME, {"parameters": OBJECT, "snapshot": BOOLEAN}, writes=True),
    Operation("artifact_use", "GET", "/artifact-uses/{id}", "Read a use of an artifact", {"id": ID}),
    Operation("feedback", "POST", "/artifact-uses/{id}/feedback", "Say how a use of an artifact went",
              {"id": ID, "kind": TEXT, "source": TEXT},
              {"score": NUMBER, "label": TEXT, "comment": TEXT, "expected": TEXT, "actual_excerpt": TEXT,
               "dedupe_key": TEXT, "execution_refs": OBJECTS}, writes=True),

    Operation("promote", "POST", "/promote", "Make a run's drafts current",
              {**_ENTITY, "source_run_id": ID}, {"artifact": TEXT}, writes=True),
    Operation("run_processor", "POST", "/processors/{name}/run", "Queue a derivation",
              {**_NAME, **_ENTITY}, {"run_after": TIME}, writes=True),
    Operation("rebind_cursor", "POST", "/derivations/{name}/rebind", "Have a derivation read an entity again",
              {**_NAME, **_ENTITY, "policy": TEXT}, writes=True),
    Operation("job", "GET", "/jobs/{job_id}", "Read a job", {"job_id": ID}),
    Operation("retry_job", "POST", "/jobs/{job_id}/retry", "Queue a dead job again", {"job_id": ID}, writes=True),
    Operation("retry_dead_jobs", "POST", "/jobs/retry", "Queue every dead job again", writes=True),
    Operation("status", "GET", "/status", "Say what waits and why, and what is wrong"),
    Operation("reindex", "POST", "/reindex", "Rebuild the indexes from the records",
              {}, {"since_seq": SEQUENCE, "reset": BOOLEAN, "confirm": BOOLEAN}, writes=True),
    Operation("runs", "GET", "/runs", "List runs, newest first", {},
              {**_ENTITY, "processor": TEXT, "operation": TEXT, "source": TEXT, "status": TEXT, **_PAGE}),
    Operation("run", "GET", "/runs/{id}", "Read a run and its outputs",
              {"id": ID}, {"output_offset": INTEGER, "output_limit": INTEGER}),
    Operation("processors", "GET", "/processors", "List the processors and derivations"),
    Operation("triggers", "GET", "/triggers", "List the triggers"),
    Operation("budget", "GET", "/budget", "Read the daily budget of chat tokens"),
    Operation("start_backfill", "POST", "/backfill", "Queue the records that a processor has missed",
              {"processor": TEXT}, {"collection": TEXT, "version": INTEGER, "max_rows": INTEGER},
              writes=True, status=202),
    Operation("backfills", "GET", "/backfill", "List the backfills"),
    Operation("backfill", "GET", "/backfill/{id}", "Read a backfill", {"id": ID}),
    Operation("cancel_backfill", "POST", "/backfill/{id}/cancel", "Cancel a backfill", {"id": ID}, writes=True),
    Operation("tools", "GET", "/tools", "List the catalog's MCP tools", {}, _NAME),
)
# fmt: on

OPERATIONS = {operation.name: operation for operation in _TABLE}
