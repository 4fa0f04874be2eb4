name: crm_profile
trigger:
  accumulator: {metric: importance, threshold: 9}
  cooldown_s: 1
sources:
  new_events:
    kind: changes
    collections: [crm_events]
    types: [email, call]
    statuses: [active]
    keyed: false
    max_records: 100
    max_tokens: 12000
    allow_empty: false
  profile:
    kind: current
    collections: [profiles]
    keys: [role, goals]
    max_records: 10
    max_tokens: 4000
  playbook: {kind: record, collection: playbooks, key: steps, type: skill, max_tokens: 1000}
  history:
    kind: view
    view: crm_history@1
    params: {entity: "{{entity}}", query: renewal}
    max_tokens: 2000
model: strong
limits:
  max_tasks: 3
  max_llm_calls: 4
  max_retrieved_records: 50
  max_visible_records: 200
  max_total_tokens: 40000
  max_wall_s: 90
tasks:
  - id: questions
    use: llm
    with:
      model: cheap
      max_output_tokens: 300
      prompt: |
        It is {{run.now}}. What should be looked up about {{entity}}?
        {{new_events.rendered}}
        Reply as {"lookup": {"questions": ["..."]}}
      output_schema:
        type: object
        required: [questions]
        properties: {questions: {type: array, maxItems: 3, items: {type: string}}}
  - id: evidence
    use: search
    with:
      foreach: "{{questions.questions}}"
      max_tokens: 2000
      spec:
        q: "{{item}}"
        mode: hybrid
        scope: {entities: ["{{entity}}"], collections: [crm_events]}
        k: 5
  - id: result
    use: llm
    with:
      prompt: |
        Update the profile as of {{run.checkpoint}}.
        {{profile.rendered}} {{playbook.rendered}} {{history.rendered}} {{evidence}} {{new_events.rendered}}
      output_schema: {type: object, required: [records], properties: {records: {type: array, items: {type: object}}}}
emit:
  from: "{{result.records}}"
  collection: profiles
  type: fact
  keys: [role, goals]
  max_records: 2
