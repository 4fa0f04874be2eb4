collections:
  tasks:
    schema:
      properties: {priority: integer, due: datetime}
views:
  about:
    parameters: {topic: string}
    query: {q: "{{topic}}"}
  overdue:
    description: What's late, most urgent first.
    parameters:
      limit: {type: integer, default: 5, maximum: 100}
      before: {type: datetime, required: true, description: The deadline}
    query:
      where: {due: {lt: "{{before}}"}}
      order_by: [{field: priority, direction: desc}]
      k: "{{limit}}"
      fields: [priority, due]
