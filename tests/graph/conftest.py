from uuid import uuid4

import pytest


class Brain:
    """One entity's pages in a workspace of the gbrain catalog."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.entity = f"e{uuid4().hex[:8]}"

    def save(self, pages=None, /, **named):
        """Each page is its body, or its content."""
        return self.workspace.ingest(
            *(
                {
                    "collection": "pages",
                    "entity": self.entity,
                    "key": key,
                    "content": page if isinstance(page, dict) else {"body": page},
                }
                for key, page in ((pages or {}) | named).items()
            )
        )

    def delete(self, key):
        self.workspace.sql("delete from pages where entity = %s and key = %s", self.entity, key)

    def rows(self, query, *parameters):
        """The query's first parameter is the entity."""
        return [tuple(row.values()) for row in self.workspace.sql(query, self.entity, *parameters)]

    def edges(self):
        return sorted(self.rows("select subject, predicate, object from edges where entity = %s"))

    def unresolved(self):
        return sorted(self.rows("select subject, target, reason from unresolved_links where entity = %s"))

    def facts(self):
        return self.rows("select page_key, text from page_facts where entity = %s order by page_key, ordinal")


@pytest.fixture(scope="module")
def gbrain(publish):
    return publish("gbrain")


@pytest.fixture
def new_brain(gbrain):
    return lambda workspace=gbrain: Brain(workspace)


@pytest.fixture
def brain(new_brain):
    return new_brain()
