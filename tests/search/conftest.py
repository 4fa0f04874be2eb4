from uuid import uuid4

import pytest

CATALOG = """
collections:
  notes:
    schema:
      properties:
        topic: {type: string}
  turns:
    mode: event
    schema:
      properties:
        chat: {type: string}
        position: {type: integer}
        who: {type: string}
        role: {type: string}
    context: {thread: chat, order: position, author: who, first_person: {role: user}}
  logs:
    searchable: false
"""


class Memory:
    """One entity of a workspace."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.entity = uuid4().hex

    def write(self, *records, **shared):
        listed = [{"text": record} if isinstance(record, str) else record for record in records]
        return self.workspace.ingest(
            *({"collection": "notes", "entity": self.entity, **shared, **record} for record in listed)
        )

    def hits(self, query, **options):
        named = "".join(f", {name} => %s" for name in options)
        return self.workspace.sql(
            f"select * from search(%s, %s{named})", query, self.entity, *options.values()
        )

    def find(self, query, **options):
        return [hit["text"] for hit in self.hits(query, **options)]


@pytest.fixture(scope="module")
def catalog():
    return CATALOG


@pytest.fixture(scope="module")
def workspace(publish, catalog):
    return publish(catalog)


@pytest.fixture
def new_memory(workspace):
    return lambda of=workspace: Memory(of)


@pytest.fixture
def memory(new_memory):
    return new_memory()
