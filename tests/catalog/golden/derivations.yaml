collections:
  notes: {mode: event}
  promises:
    mode: event
    schema:
      required: [due]
      properties: {due: {type: string, format: date}}
derivations:
  - name: find_promises
    trigger: {write: {collections: [notes]}}
    sources: {new: {collections: [notes]}}
    tasks: [{id: found, use: llm, with: {prompt: "List the promises in {{new.rendered}}"}}]
    emit: {collection: promises}
artifacts:
  brief:
    parameters: {entity: string}
    blocks: {open: {view: promised, args: {about: soon}}}
    template: "Promised: {{open}}"
views:
  promised:
    parameters: {about: string}
    query: {q: "{{about}}", scope: {collections: [promises]}}
