artifacts:
  - name: account_brief
    version: 1
    active: true
    kind: prompt
    lifecycle: live
    parameters:
      entity: {type: string, required: true}
      task: {type: string, required: true}
    blocks:
      profile:
        max_tokens: 2000
        document: {entity: "{{entity}}", collections: [profiles], status: active}
      playbook:
        max_tokens: 1000
        document: {entity: "{{entity}}", collections: [playbooks]}
      history:
        max_tokens: 3000
        view: crm_history@1
        args: {entity: "{{entity}}", query: "{{task}}"}
    template: |
      Account {{entity}}
      {{profile}}
      {{playbook}}
      {{history}}
    snapshot: {collection: briefs, type: prompt, key: body, entity: "{{entity}}"}
    learning: {target_block: playbook, artifact: account_playbook@1}

  - name: account_playbook
    version: 1
    active: true
    kind: skill
    lifecycle: reviewed
    parameters:
      entity: {type: string, required: true}
    blocks:
      sections:
        max_tokens: 4000
        document: {entity: "{{entity}}", collections: [playbooks]}
    template: "{{sections}}"
    candidate_processor: playbook_review
    complete_keys: [steps, pitfalls]
