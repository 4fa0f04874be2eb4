"""What a page's body says is in its content, whichever way it came in."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from memseek.catalog import parse_catalog

NOTE = """---
Title: >-
  Apollo
  kickoff
date: 2024-09-02
type: [meeting]
tags: [Project/Apollo, "#q3"]
aliases: Kickoff, The start
people:
  - "[[Maya]]"
budget: 12.50
---
# Notes #minutes
Agreed #Idea, see #42, [[a #b]], `#code`, C# and https://example.org/#frag <b style="color: #fff">x</b>.

- [ ] Send the plan 📅 2024-09-09
  - [x] Book a room #会议
1. [-] Order cake
- TODO call Omar
- [link](x.md)

```
- [ ] not a task #nor-a-tag
```

## Timeline
- **2024-03-01** | Call — first contact
- [[2024-04-02]]: Signed
- 2024-13-45 is no day
"""
TYPED = """
collections:
  wiki:
    mode: keyed
    schema:
      properties:
        body: string
        status: {enum: [draft, done], default: draft}
        rating: integer
        due_date: datetime
        version: string
        shared: boolean
        authors: [string]
"""


@pytest.fixture(scope="module")
def typed(publish):
    return publish(TYPED)


def day(*parts):
    return datetime(*parts, tzinfo=UTC)


def page(brain, key="a"):
    return brain.workspace.sql("select * from pages where entity = %s and key = %s", brain.entity, key)[0]


def update(brain, change, *values):
    brain.workspace.sql(f"update pages set {change} where entity = %s", *values, brain.entity)


@pytest.mark.parametrize("body", [NOTE, "\ufeff" + NOTE.replace("\n", "\r\n")], ids=["clean", "windows"])
def test_a_note_is_read_alike_by_insert_and_ingest(brain, body):
    brain.save(b=body)
    (returned,) = brain.workspace.sql(
        "insert into pages (entity, key, body) values (%s, 'a', %s) returning *", brain.entity, body
    )
    assert returned == page(brain)
    for row in returned, page(brain, "b"):
        assert (row["title"], row["type"], row["occurred_at"]) == (
            "Apollo kickoff",
            "meeting",
            day(2024, 9, 2),
        )
        assert row["tags"] == ["project", "project/apollo", "q3", "minutes", "idea", "会议"]
        assert (row["aliases"], row["body"]) == (["Kickoff", "The start"], body)
    where = "where entity = %s and page_key = 'a'"
    assert brain.rows(f"select line, status, text, due from page_tasks {where}") == [
        (16, "open", "Send the plan 📅 2024-09-09", date(2024, 9, 9)),
        (17, "done", "Book a room #会议", None),
        (18, "cancelled", "Order cake", None),
        (19, "open", "call Omar", None),
    ]
    assert brain.rows(f"select date, text from page_timeline {where}") == [
        (date(2024, 3, 1), "Call — first contact"),
        (date(2024, 4, 2), "Signed"),
    ]
    assert brain.rows(
        f"select value, number from page_properties {where} and name in ('people', 'budget') order by name"
    ) == [
        ("12.50", Decimal("12.50")),
        ("[[Maya]]", None),
    ]
    assert brain.rows("select count(*) from page_tags where entity = %s and tag = 'project'") == [(2,)]
    assert brain.rows("select * from page_problems(%s)") == []


@pytest.mark.parametrize(
    "condition",
    [
        {"tags": {"contains_any": ["project"]}},
        {"properties.budget": {"gt": 10}},
        {"tasks.status": "open"},
        {"timeline.date": {"gte": "2024-04-01"}},
    ],
)
def test_search_filters_on_them(brain, condition):
    brain.save(a=NOTE, b="Apollo #projects\n- [x] plan\n- 2023-01-01 start")
    assert brain.rows("select key from search('apollo', %s, filter => %s)", condition) == [("a",)]


def test_a_filters_tags_may_be_spelt_as_in_the_note(brain):
    brain.save(a="Plan #Work/Apollo", b={"body": "Plan #home", "tags": ["Work"]}, c="Plan #home")
    found = "select string_agg(key, '' order by key) from search('plan', %s, filter => %s)"
    for condition, keys in [
        ({"tags": {"contains_any": ["Work"]}}, "ab"),
        ({"tags": {"contains_any": ["#work/apollo", "x"]}}, "a"),
        ({"content.tags": {"contains_all": ["Work", "#Home"]}}, "b"),
        ({"content.tags": "Work"}, "b"),
        ({"tags": {"contains_any": ["HOME"]}, "key": "c"}, "c"),
    ]:
        assert brain.rows(found, condition) == [(keys,)]
    said = brain.workspace.cli("search", "plan", "-e", brain.entity, "--tag", "#Work/Apollo", "--json")
    assert [hit["key"] for hit in json.loads(said.stdout)] == ["a"]


def test_which_collections_read_pages_does_not_depend_on_the_others():
    catalog = parse_catalog({"catalog.yaml": """
        collections:
          bare: {}
          wiki: {schema: {properties: {body: string}}}
          settings: {schema: {properties: {colour: string}}}
          log: {mode: event}
    """}, trusted=True)  # fmt: skip
    assert [each.name for each in catalog.collections if each.markdown] == ["bare", "wiki"]


@pytest.mark.parametrize(
    ("key", "front_matter", "time"),
    [
        ("2020-01-01", "date: 2024-09-02T14:30", day(2024, 9, 2, 12, 30)),
        ("a", "Date Created: 2024-09-02 14:30Z", day(2024, 9, 2, 14, 30)),
        ("daily/2024-09-02", "date: {{date}}", day(2024, 9, 1, 22)),
        ("Call 2024_09_02 Omar", "a: b", day(2024, 9, 1, 22)),
        ("202409021430 Idea", "a: b", day(2024, 9, 1, 22)),
        ("weekly/2024-W36", "a: b", day(2024, 9, 1, 22)),
        ("2024/09/02", "a: b", day(2024, 9, 1, 22)),
        ("2024-09-02/plan 2024", "date: 02/09/2024", day(2021, 5, 5)),
    ],
)
def test_time_is_from_front_matter_else_name_else_file(brain, key, front_matter, time):
    brain.rows("select configure_entity(%s, timezone => 'Europe/Vienna')")
    brain.workspace.ingest(
        {"collection": "pages", "entity": brain.entity, "key": key, "modified_at": "2021-05-05T00:00:00Z"}
        | {"content": {"body": f"---\n{front_matter}\n---\n"}}
    )
    assert page(brain, key)["occurred_at"] == time
    assert len(brain.rows("select problem from page_problems(%s)")) == ("02/09" in front_matter)


def test_any_edit_is_the_current_version_and_the_past_stays(brain):
    seen = {}
    for opening in ["date: 2024-09-02", "date: 2023-01-01", "a: b", "date: 2090-01-01", "date: 2020-01-01"]:
        body = f"---\n{opening}\n---\n"
        brain.save(a=body)
        assert page(brain)["body"] == body
        seen[brain.workspace.value("select clock_timestamp()")] = body
    for moment, body in seen.items():
        assert brain.rows("select content ->> 'body' from as_of(entity => %s, moment => %s)", moment) == [
            (body,)
        ]
    assert brain.save(a=body) == [str(page(brain)["id"])]


def test_an_edit_replaces_what_the_old_body_said_and_keeps_what_was_given(brain):
    brain.save(a={"body": "---\ntitle: One\nn: 1\n---\n#old\n- [ ] x", "tags": ["Mine"], "type": "memo"})
    assert page(brain)["tags"] == ["Mine", "old"]
    update(brain, "body = %s", "---\ntitle: Two\nm: 2\n---\n#new")
    assert page(brain)["content"] == {
        "body": "---\ntitle: Two\nm: 2\n---\n#new",
        "text": "Two\n\n---\ntitle: Two\nm: 2\n---\n#new",
        **{"title": "Two", "type": "memo", "tags": ["Mine", "new"], "properties": {"title": "Two", "m": 2}},
    }
    brain.workspace.client.correct(page(brain)["id"], "Plain")
    assert page(brain)["content"] == {
        "body": "Plain",
        "text": "a\n\nPlain",
        "title": "a",
        "type": "memo",
        "tags": ["Mine"],
    }


def test_a_declared_property_is_a_typed_column(typed, entity):
    body = "---\nrating: '4'\nDue Date: 2024-09-02\nversion: 1.10\nshared: yes\nauthors: Maya\n---\n"
    typed.sql("insert into wiki (entity, key, body) values (%s, 'a', %s)", entity, body)
    query = "select status, rating, due_date, version, shared, authors from wiki where entity = %s"
    assert list(typed.sql(query, entity)[0].values()) == ["draft", 4, day(2024, 9, 2), "1.10", True, ["Maya"]]
    typed.sql("update wiki set body = %s where entity = %s", "---\nstatus: done\n---\n", entity)
    assert list(typed.sql(query, entity)[0].values()) == ["done", *[None] * 5]


def test_a_value_that_does_not_fit_is_reported_and_the_page_is_kept(typed, entity):
    body = "---\nrating: high\nstatus: stuck\nversion: 2\ntitle: Trip: day 2\n---\n"
    (row,) = typed.sql("insert into wiki (entity, key, body) values (%s, 'a', %s) returning *", entity, body)
    assert (row["rating"], row["version"], row["content"]["properties"]["rating"]) == (None, "2", "high")
    assert typed.column("select problem from page_problems(%s) order by 1", entity) == [
        "the property rating must be an integer, so its column is left empty",
        'the property status must be one of "draft", "done", so its column is left empty',
        "the property title is not valid YAML, and is read as text; put it in quotes",
    ]


def test_stored_pages_catch_up_with_the_catalog_in_place(publish):
    workspace = publish(TYPED.replace("mode: keyed", "mode: keyed\n    markdown: false"))
    body = "---\ndate: 2024-09-02\nowner: Maya\n---\n#idea"
    workspace.sql("insert into wiki (entity, key, text, body) values ('me', 'a', 'Bees', %s)", body)
    workspace.sql(
        "insert into wiki (entity, key, text, body, occurred_at) values ('me', 'b', 'Ants', %s, '2020-01-01Z')",
        body,
    )
    before = workspace.sql("select id, text, content from records order by key")
    assert "tags" not in before[0]["content"]
    workspace.publish(TYPED + "        owner: string\n")
    added = {"owner": "Maya", "tags": ["idea"], "properties": {"date": "2024-09-02", "owner": "Maya"}}
    assert workspace.sql("select id, text, content from records order by key") == [
        row | {"content": row["content"] | added} for row in before
    ]
    for table in ("records", "_indexed"):
        assert workspace.column(f"select occurred_at from {table} order by seq") == [
            day(2024, 9, 2),
            day(2020, 1, 1),
        ]


def test_an_entitys_export_keeps_the_order_of_redated_versions(brain):
    for opening in ["date: 2090-01-01", "a: b", "date: 2020-01-01", "a: c", "date: 2019-01-01"]:
        brain.save(a=f"---\n{opening}\n---\n")
    with brain.workspace.connect() as connection, connection.transaction():
        cursor = connection.execute("select _open_written_records(%s) as name", [brain.entity]).fetchone()[
            "name"
        ]
        lines = [json.loads(*row.values()) for row in connection.execute(f'fetch all from "{cursor}"')]
    versions = "select id, content, occurred_at, is_current from history(%s, 'pages', 'a')"
    before = brain.rows(versions)
    brain.rows("select erase(%s)"), brain.rows("select allow_reimport(%s)")
    brain.workspace.ingest(*lines)
    assert brain.rows(versions) == before
