import pytest

CATALOG = """
collections:
  notes:
    mode: event
    schema:
      properties:
        stars: {type: integer, minimum: 1, maximum: 5}
        tags: {type: array, items: {type: string}}
        due: datetime
        done: boolean
  facts: {mode: keyed}
  pages:
    mode: keyed
    schema:
      properties: {title: string, body: string, type: string}
    defaults:
      title: "{{key}}"
      text: ["{{title}}: {{body}}", "{{title}}"]
"""


@pytest.fixture(scope="module")
def ws(publish):
    return publish(CATALOG)
