artifacts:
  maintained_procedure:
    description: The approved procedure for one skill. Feedback drafts the next version, which a person promotes.
    kind: skill
    lifecycle: reviewed
    candidate_processor: procedure_review
    complete_keys: [steps, pitfalls, examples]
    parameters:
      entity: {type: string, required: true, description: The entity that holds the skill}
    blocks:
      sections:
        document: {collections: [procedures]}
        max_tokens: 4000
    template: |
      <procedure>
      {{sections}}
      </procedure>
    snapshot: {collection: snapshots, type: skill, key: maintained_procedure}
    learning: {target_block: sections, artifact: maintained_procedure}

# Under the skill's own entity, where procedure_review reads it.
feedback: {under_target: true}
