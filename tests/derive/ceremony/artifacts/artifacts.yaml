artifacts:
  - name: brief
    version: 1
    active: true
    kind: prompt
    lifecycle: live
    parameters:
      entity: {type: string, required: true}
      task: {type: string, default: anything}
    blocks:
      traits: {max_tokens: 500, document: {entity: "{{entity}}", collections: [profile, topics], status: active}}
      rules: {max_tokens: 500, view: rules@1, args: {entity: "{{entity}}"}}
    template: "<task>{{task}}</task>\n{{traits}}\n{{rules}}"
    snapshot: {collection: prompts, type: prompt, key: body}
    learning: {target_block: traits, artifact: candidate@1}
  - name: candidate
    version: 1
    active: true
    kind: profile
    lifecycle: reviewed
    parameters:
      entity: {type: string, required: true}
    blocks:
      drafts: {max_tokens: 500, document: {entity: "{{entity}}", collections: [profile], status: draft}}
    template: "{{drafts}}"
    candidate_processor: rebuild
    complete_keys: [work, habits]
