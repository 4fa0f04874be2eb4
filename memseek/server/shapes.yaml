# The JSON of the HTTP API, from which /openapi.json is made. Under `replies` is what each operation returns.
#
# A key is one or more fields of the same type; `name?` may be absent, and `...` takes in the fields of other shapes,
# or with `object` any further field.
# A type is text, id, time, int, number, bool, object, any, a shape, a 'literal', T[], T{} (names to T), (T) or A | B.
# An indented block is an object, and under `-` a list of them.

shapes:
  Refusal:
    error detail: text
    compatibility?: PublishReply
    reason? file?: text
    line?: int

  NewRecord:
    entity: text
    collection? text? type? key? dedupe_key? occurred_at? captured_at? modified_at?: text
    content? scores? annotations?: object
    id? expected_id?: id
    derived_from? supersedes?: id[]
    status?: "'active' | 'draft'"
    collection_version?: int
    tombstone?: bool
    embedding?: number[] | text

  PageCore:
    id: id
    entity key: text
    revision: int
    title type: text | null
    tags: text[]
    occurred_at: time

  RecordCore:
    id: id
    collection type text: text
    key: text | null
    status: "'active' | 'draft'"
    collection_version depth: int
    run_id: id | null
    citations: id[]
    ready: bool
    occurred_at created_at: time
  ListedRecord:
    ...: RecordCore
    entity: text
    seq: int
    revision: int | null
    tombstone is_current withheld: bool
    derived_from: id[]
    superseded_by: id | null
    derived_by dedupe_key ended_by: text | null
    scores annotations: object
    effective_at: time
    valid_until: time | null
  StoredRecord:
    ...: ListedRecord
    content: object
  Cited:
    id: id
    entity collection text: text
    key: text | null
  Card:
    ...: Cited
    seq citation_count: int
    status: "'active' | 'draft'"
    is_current tombstone withheld text_truncated: bool
    title author ended_by derived_by: text | null
    properties: object
    occurred_at created_at: time
  Page:
    truncated: bool
    next_before_seq: int | null
  Written:
    index: int
    id: id
    ready: bool
  Consequences:
    id: id
    withdrawn:
      - id: id
        collection: text
        key: text | null
    withheld: id[]
    records?: Card[]

  # A search's `include` chooses among these.
  Included:
    text? collection? entity? type? status? passage? excerpt?: text
    key?: text | null
    occurred_at? created_at?: time
    collection_version? depth?: int
    run_id?: id | null
    content? scores? fields? annotations?: object
    signals?: object | null
    text_truncated?: bool
    edge?: text
    matched?: text[]
    source_ranks?: int{}
  Hit:
    ...: Included
    id: id
    rank: int
    score rank_score relevance: number | null
  Edge:
    id: id
    text subject object: text
    predicate: text | null
    content: object
  Orphan:
    id: id
    entity key text: text
    content: object
  Ranking:
    kind: text

  Package:
    name version: text
  Versioned:
    name: text
    version: int
  Callable:
    ...: Versioned
    active: bool
    kind: text
    description: text | null
    parameters: object{}
    input_schema: object
  Compatibility:
    workspace verdict: text
    publishable: bool
    stored_rows: int{}
    changes:
      - kind name change: text
    blockers rewrites notes: text[]

  ArtifactVersion:
    ...: Versioned
    definition_hash: text
  Manifest:
    artifact: ArtifactVersion
    package: Package
    parameters: object
    blocks: Block{}
    input_record_ids: id[]
    tokens: int
    max_tokens?: int | null
    truncated: bool
    rendered_sha256: text
  Block:
    ids shortened: id[]
    tokens omitted: int
    truncated: bool
    error?: text
  Section:
    ids: id[]
    tokens: int
  ArtifactUse:
    id: id
    artifact: ArtifactVersion
    render_sha256: text
    learning_target: LearningTarget | null
    snapshot_id: id | null
    telemetry: object
    created_at expires_at: time
    expired: bool
  LearningTarget:
    artifact: Versioned
    entity block: text
    heads:
      - collection key: text
        record_id: id
        run_id: id | null
    base_run_id: id | null
  Snapshot:
    id: id
    seq: int
    collection key text: text
    citations: id[]
    created_at: time

  Run:
    id run_id: id
    seq input_count output_count calls prompt_tokens completion_tokens: int
    processor operation: text
    status: "'queued' | 'running' | 'ok' | 'noop' | 'failed'"
    entity source_kind model error_kind error: text | null
    trigger_reasons dropped: text[]
    job_id: id | null
    estimated: bool
    cost: number
    created_at: time
    completed_at: time | null
    ms: int | null
  Usage:
    prompt_tokens completion_tokens: int
    estimated: bool
  CandidateSet:
    effect status coverage?: text
    covered_keys?: text[]
    divergence?:
      - collection key change: text
        active_record_id candidate_record_id: id | null
  Backfill:
    id: id
    processor: text
    state: "'running' | 'done' | 'cancelled'"
    collection: text | null
    version max_rows: int | null
    queued remaining failed scanned annotated: int
    created_at: time
  McpInterface:
    ...: Versioned
    title instructions: text | null

replies:
  health:
    ok db: bool
    worker: "'ok' | 'stalled' | 'unknown'"
  publish:
    ...: Compatibility
    package: Package
    catalog_hash: text | null
    files: text[]
    loaded: bool
    rewritten_records: int
  catalog:
    workspace source catalog_hash: text
    package: Package
    files: text{}
  compatibility:
    ...: Compatibility
  prune:
    workspace: text
    candidates:
      - ...: Versioned
        kind: text
        stored_rows: int
        safe_to_delete: bool
  collections:
    collections:
      - ...: Versioned object
        mode: text
        active answerable searchable: bool
        description: text | null
        schema fields: object

  ingest:
    inserted duplicates: Written[]
    note?: text
  messages:
    messages:
      - id: id
        role: text | null
        text: text
    truncated: bool
  add_messages:
    added:
      - id: id
        index: int
        role text: text
    note?: text
  items:
    items:
      - namespace: text[]
        key: text
        value: object
        score: number | null
        created_at updated_at: time
  item_namespaces:
    namespaces: text[][]
  mask:
    masked: (text | null)[]
  record:
    ...: StoredRecord
  explain:
    records:
      - ...: Cited
        depth: int
        cited_by: id | null
        content: object
        occurred_at: time
        is_current: bool
        derived_by: text | null
  evidence:
    records:
      - ...: Card
        depth: int
        excerpt?: text
        matched?: text[]
    truncated: bool
  lineage:
    ...: Page
    record: Card
    versions derived: Card[]
    latest: Card
    version_ids: id[]
    may_change: bool
  browse:
    ...: Page
    records: Card[]
  cards:
    records: Card[]
  entity:
    counts: int{}
    may_change: bool
  entities:
    entities:
      - entity: text
        records record_count: int
        last_seq: int | null
        last_seen: time | null
    truncated: bool
  configure_entity:
    entity: text
    reads: text[]
    timezone language: text | null
  timeline:
    ...: Page
    records: ListedRecord[]
  document:
    entity status: text
    beliefs:
      - ...: RecordCore
        content: object
        enrichment_error: text | null
    retractions:
      - id: id
        seq: int
        collection key: text
    freshness:
      - derivation: text
        dirty stale pending_unready: bool
        last_run_at: time | null
        watermark: int | null
        job waiting_for error_kind: text | null
  document_history:
    ...: Page
    versions:
      - ...: StoredRecord
        enrichment_error: text | null
  delta:
    records: StoredRecord[]
    next_cursor: int
    scope_hash: text
    truncated: bool
  set_cursor:
    consumer entity scope_hash: text
    position: int
    updated_at: time
  get_page:
    ...: PageCore
    body: text
    content: object
  list_pages:
    truncated: bool
    pages:
      - ...: PageCore
        content: object
  write_page:
    ...: PageCore
    warnings: text[]
  append_page:
    ...: WritePageReply
  page_links:
    links:
      - syntax: "'wikilink' | 'markdown'"
        written: text
        key: text | null
        candidates: text[]
  neighbours:
    node: text | null
    graph: text
    graphs: text[]
    predicates: int{}
    links:
      - id: id
        node predicate: text
        outward: bool
        context: text | null
    nodes:
      - key: text
        id: id | null
        collection title type: text | null
        degree: int
    edges:
      - id: id
        subject predicate object: text
    truncated: bool
  loose_ends:
    orphans: Card[]
    unresolved:
      - subject target context: text
        reason: "'missing' | 'ambiguous'"
        candidates: text[]
    more_orphans more_unresolved: bool
  correct:
    ...: Consequences
    replaced_id: id
  forget:
    ...: Consequences
  hurry:
    hurried: int
  allow_reimport:
    entity: text
    lifted: int
  erase:
    dry_run: bool
    deleted_count affected_entity_count: int
    collections: int{}
    erasure_record_id index_delete_job_id?: id | null
    views_to_refresh: text[]
    records?:
      - ...: Cited
        named: bool
    truncated?: bool

  search:
    hits: Hit[]
    ranking: Ranking
    rendered: text | null
    truncated: bool
    graph_boost?: object
  quick_search: SearchReply
  rank_schema:
    rank search_spec result_scores: object
    variants: any[]{}
    default_candidates: int | null
  views:
    views:
      - ...: Callable
        graph: object | null
        collections required_capabilities: text[]
  # The view's kind chooses among the optional fields.
  query_view:
    view: Versioned
    parameters: object
    hits:
      - ...: Included
        id: id
        rank?: int
        score? rank_score? relevance?: number | null
        subject? object? predicate?: text | null
    input_record_ids: id[]
    truncated: bool
    ranking?: Ranking
    rendered?: text | null
    graph_boost?: object
    nodes?: text[]
    paths?:
      - nodes predicates: text[]
        edge_ids citations: id[]
        depth: int
        weight: number
    citations?: Edge[]
    orphans?: Orphan[]
    rows?: object[]
  answer:
    status answer retrieval_query: text
    citations input_ids: id[]
    evidence:
      - ...: Cited
        occurred_at: time
    gaps: text[]
    truncated: bool
    run_id: id
    saved_id: id | null
    model_usage:
      ...: Usage
      calls: int

  context:
    entity task rendered: text
    budget tokens: int
    components:
      document search recent: Section
      delta?:
        ...: Section
        next_cursor: int
        scope_hash: text
    input_record_ids: id[]
    truncated: bool
  artifacts:
    artifacts:
      - ...: Callable
        lifecycle: text
  render_artifact:
    rendered: text
    manifest: Manifest
  snapshot_artifact:
    record_id: id
    run_id: id | null
    seq: int
    entity collection key status: text
    ready: bool
    manifest: Manifest
  artifact:
    artifact: ArtifactVersion
    entity: text
    snapshot: Snapshot | null
    stale: bool
    stale_reasons: text[]
  use_artifact:
    ...: ArtifactUse
    content: text
    render:
      tokens: int
      truncated: bool
  artifact_use:
    ...: ArtifactUse
  feedback:
    record_id: id
    collection entity type: text
    ready duplicate: bool
    artifact_use: ArtifactUse

  drafts:
    ...: Page
    drafts:
      - ...: ListedRecord
        content: object
        current: object | null
  promote:
    promotion_run_id: id
    promoted skipped: int
    output_ids: id[]
  run_processor:
    job_id: id
    enqueued coalesced: bool
    run_after: time
  rebind_cursor:
    derivation entity policy: text
    queued: int
  job:
    id: id
    kind dedupe_key: text
    state: "'queued' | 'enqueued' | 'running' | 'done' | 'dead'"
    name derivation entity worker waiting_for detail last_error_kind: text | null
    reasons: text[]
    attempts: int
    attempt_run_ids: id[]
    successful_run_id: id | null
    created_at: time
    run_after lease_until done_at dead_at: time | null
  retry_job: JobReply
  retry_dead_jobs:
    retried: int
  status:
    workspace: text
    ok: bool
    status:
      - topic state: text
        detail fix: text | null
        count: int | null
        since: time | null
  activity:
    days:
      - day: text
        written derived runs failed_runs prompt_tokens completion_tokens: int
        cost: number
  reindex:
    workspace: text
    records queued_for_embedding: int
  runs:
    ...: Page
    runs: Run[]
  run:
    run:
      ...: Run
      input_ids read_ids output_ids derived_from: id[]
      depth: int
      content:
        ...: Run object
        usage: Usage
        candidate_set?: CandidateSet | null
    outputs: StoredRecord[]
    missing_output_ids: id[]
    output_count: int
    next_output_offset: int | null
    truncated: bool
  processors:
    processors:
      - ...: object
        name kind: text
  triggers:
    triggers:
      - ...: object
        name processor: text
  budget:
    daily_tokens entity_daily_tokens: int | null
    spent_today paused_entities: int
    paused truncated: bool
    resets_at: time
    entities:
      - entity: text
        daily_tokens: int | null
        spent_today: int
        paused: bool
        limit_from: text | null
  start_backfill: BackfillReply
  backfills:
    backfills: Backfill[]
  backfill:
    ...: Backfill
  cancel_backfill: BackfillReply
  tools:
    protocol: text
    catalog:
      hash: text
    package: Package
    interface: McpInterface | null
    held_to?: text[]
    tools:
      - name kind: text
        title description: text | null
        binding:
          kind reference?: text
        endpoint:
          method path: text
        input_schema output_schema: object
  read_tool:
    kind: text
    arguments: object
    text?: text
    result?: object
  use_tool: IngestReply | CorrectReply | ForgetReply | WritePageReply
