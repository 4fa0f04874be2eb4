"""Opening, listing and writing pages by name."""

import json

import psycopg
import pytest

from memseek.errors import MemseekError
from memseek.sdk import MemseekClient
from memseek.server.tools import call_tool

MAYA = "---\ntitle: Maya Chen\naliases: [MC]\ntype: Person\ndate: 2024-03-01\n---\n#team/core\n"


def call(brain, function, **arguments):
    named = "".join(f', "{name}" => %s' for name in arguments)
    return brain.workspace.sql(
        f"select * from {function}(entity => %s{named})", brain.entity, *arguments.values()
    )


def refusal(brain, function, **arguments):
    with pytest.raises(psycopg.Error) as caught:
        call(brain, function, **arguments)
    return caught.value.diag.message_primary


def test_a_page_opens_by_any_name_that_a_link_could_use(brain):
    brain.save({"people/Maya C": MAYA, "C": "x", "C# notes": "y", "a/plan": "1", "b/plan": "2"})
    for name in ["people/Maya C", "maya-c", "Maya Chen", "mc", "[[Maya C#Facts|her]]", "/people/Maya%20C.md"]:
        assert [(row["key"], row["body"]) for row in call(brain, "get_page", name=name)] == [
            ("people/Maya C", MAYA)
        ]
    assert call(brain, "get_page", name="c# notes")[0]["body"] == "y"
    assert '["a/plan", "b/plan"]' in refusal(brain, "get_page", name="plan")
    assert 'like it: ["people/Maya C"]' in refusal(brain, "get_page", name="may")


@pytest.mark.parametrize(
    ("arguments", "keys"),
    [
        ({}, ["daily/2024-03-03", "daily/2024-03-02", "maya"]),
        ({"tag": "#Team"}, ["daily/2024-03-02", "maya"]),
        ({"tag": "team/core"}, ["maya"]),
        ({"tag": "team", "offset": 1}, ["maya"]),
        ({"tag": "team", "until": "2024-03-01"}, ["maya"]),
        ({"type": "person"}, ["maya"]),
        ({"since": "2024-03-02", "until": "2024-03-02"}, ["daily/2024-03-02"]),
        ({"folder": "Daily/", "limit": 1, "offset": 1}, ["daily/2024-03-02"]),
        ({"filter": {"tasks.status": "open"}}, ["daily/2024-03-03"]),
    ],
)
def test_pages_are_listed_newest_first(brain, arguments, keys):
    brain.rows("select configure_entity(%s, timezone => 'Asia/Tokyo')")
    brain.save({"maya": MAYA, "daily/2024-03-02": "#team", "daily/2024-03-03": "- [ ] Call"})
    assert [row["key"] for row in call(brain, "list_pages", **arguments)] == keys


def test_a_folder_gives_its_pages_the_type_that_the_graph_sees(brain):
    brain.save({"People/omar": "Hi", "zoe": "---\ntype: person\n---\n", "Companies/acme": "Hi"})
    assert {row["key"] for row in call(brain, "list_pages", type="Person")} == {"People/omar", "zoe"}


def test_a_page_is_replaced_only_by_one_who_has_read_it(brain):
    (made,) = call(brain, "write_page", name="people/maya.md", body=MAYA)
    assert (made["key"], made["revision"], made["tags"]) == ("people/maya", 1, ["team", "team/core"])
    assert "exists" in refusal(brain, "write_page", name="MC", body="New")
    (changed,) = call(brain, "write_page", name="MC", body="New #x", revision=1)
    assert (changed["key"], changed["revision"], changed["title"], changed["tags"]) == (
        "people/maya",
        2,
        "people/maya",
        ["x"],
    )
    for function, text in [("write_page", "body"), ("append_page", "text")]:
        assert "changed since revision 1" in refusal(
            brain, function, name="maya", revision=1, **{text: "Late"}
        )
    assert "no page" in refusal(brain, "write_page", name="omar", body="x", revision=3)
    assert "section" in refusal(brain, "write_page", name="maya#Facts", body="x", revision=2)
    assert call(brain, "write_page", name="Room #12", body="x")[0]["key"] == "Room #12"
    assert "file's name" in refusal(brain, "write_page", name="../omar", body="x")


def test_a_models_note_below_a_page_is_no_conflict(brain):
    (first,) = brain.save(a="Thin")
    rewrite = {"collection": "pages", "entity": brain.entity, "key": "a", "derived_from": [first]}
    noted = {"text": "a\n\nThin\n\nA note", "content": {"body": "Thin"}}
    brain.workspace.sql("select id from _ingest(%s, derived_by => 'enrich_thin')", [rewrite | noted])
    call(brain, "write_page", name="a", body="Thick", revision=1)
    assert brain.rows("select text from pages where entity = %s") == [("a\n\nThick",)]


def test_one_passage_is_replaced(brain):
    brain.save(a={"body": "- [ ] a\r\n- [ ] b\r\n", "file": "a.md"})
    (page,) = call(brain, "write_page", name="a", old_text="a\n- [ ] b", body="a\n- [x] b")
    assert page["body"] == "- [ ] a\r\n- [x] b\r\n"
    assert [task["status"] for task in page["content"]["tasks"]] == ["open", "done"]
    assert "file" not in page["content"]
    assert "2 times" in refusal(brain, "write_page", name="a", old_text="- [", body="")
    assert "is not in" in refusal(brain, "write_page", name="a", old_text="c", body="")


@pytest.mark.parametrize(
    ("before", "name", "text", "after"),
    [
        (None, "a", "One", "One\n"),
        ("One", "a", "Two", "One\n\nTwo\n"),
        ("- a  \r\n", "a", "- b\n- c", "- a  \r\n- b\r\n- c\r\n"),
        ("One\n", "a#Log", "- b", "One\n\n## Log\n\n- b\n"),
        ("---\n# Log\nn: 1\n---\n## Log\n- a\n### Old\n```\n# x\n```\n\n## End\n", "a#log", "b",
         "---\n# Log\nn: 1\n---\n## Log\n- a\n### Old\n```\n# x\n```\n\nb\n\n## End\n"),
    ],
)  # fmt: skip
def test_appending_changes_no_other_byte(brain, before, name, text, after):
    if before:
        brain.save(a=before)
    assert call(brain, "append_page", name=name, text=text)[0]["body"] == after


def test_a_renamed_page_has_its_history_and_retention_takes_all_of_it(brain):
    brain.save(old="One")
    page = {"collection": "pages", "entity": brain.entity, "content": {"body": "Two"}}
    brain.workspace.ingest(page | {"key": "new", "supersedes": brain.save(old="Two")})
    brain.save(old="Another page")
    versions = [("new", "Two"), ("old", "Two"), ("old", "One")]
    assert brain.rows("select key, content ->> 'body' from history(%s, 'pages', 'new')") == versions
    listed = brain.workspace.client.document_history(entity=brain.entity, collection="pages", key="new")
    assert [(version["key"], version["content"]["body"]) for version in listed["versions"]] == versions
    brain.delete("new")
    brain.rows("update _records set created_at = '2020-01-01' where entity = %s and tombstone")
    brain.workspace.sql("select apply_retention('purge_pages')")
    assert brain.rows("select content ->> 'body' from records where entity = %s") == [("Another page",)]


async def test_an_agent_finds_reads_and_changes_pages(brain):
    brain.save(
        {"people/maya": MAYA, "daily/2024-03-03": "- [ ] Call [[MC]]\n- [x] Eat", "long": "word " * 5000}
    )
    async with MemseekClient(brain.workspace.url, workspace=brain.workspace.name) as client:

        async def use(tool, **arguments):
            return await call_tool(client, tool, {"entity": brain.entity, **arguments})

        page = json.loads(await use("get_page", name="Maya Chen"))
        assert len(page.pop("id")) == 8
        assert page == {
            **{"key": "people/maya", "title": "Maya Chen", "type": "Person", "date": "2024-03-01"},
            **{"tags": ["team/core"], "revision": 1, "body": MAYA, "linked_from": ["daily/2024-03-03"]},
        }
        assert (await use("write_page", name="MC", body="---\nn: [\n---\n", revision="1"))["warnings"]
        assert (await use("append_page", name="2024-03-03", text="- [ ] Sleep #rest"))["revision"] == 2
        listed = json.loads(await use("list_pages", open_tasks=True, until="2024-03-03T00:00:00Z"))
        assert listed["open_tasks"] == ["Call [[MC]]", "Sleep #rest"]
        assert (await use("list_pages", limit=2)).endswith("give offset 2.")
        assert await use("list_pages", tag="sleep") == 'Nothing found. The commonest tags are ["rest"].'
        assert (await use("list_pages", properties={"N": 1})).endswith('properties are ["n"].')
        assert len((await use("list_pages", properties={"n": "["}, as_json=True))["pages"]) == 1

        first = json.loads(await use("get_page", name="long"))
        rest = json.loads(await use("get_page", name="long", start=first["next_start"]))
        assert first["body"] + rest["body"] == "word " * 5000
        assert "revision" not in first | rest
        for tool, arguments in [("list_pages", {"since": "May"}), ("get_page", {"name": "a", "start": "x"})]:
            with pytest.raises(MemseekError, match=r"since|start"):
                await use(tool, **arguments)


async def test_an_agent_need_not_know_how_the_vault_spells_things(brain):
    sections = "".join(f"## Page {n}\n\n{'word ' * 1000}\n\n" for n in range(1, 12))
    front = '---\nStatus: Active\nrating: 4\nowners: ["[[Maya|M]]", Omar]\n---\n'
    brain.save({"People/Staff/Maya": front, "b": "---\nstatus: done\n---\n", "manual.pdf": sections})
    async with MemseekClient(brain.workspace.url, workspace=brain.workspace.name) as client:

        async def use(tool, **arguments):
            return await call_tool(client, tool, {"entity": brain.entity, **arguments})

        for wanted in ({"status": "active", "rating": "4"}, {"owners": "maya"}, {"rating": {"gte": 3}}):
            assert json.loads(await use("list_pages", properties=wanted))["key"] == "People/Staff/Maya"
        assert len((await use("list_pages", properties={"status": ["active", "done"]})).splitlines()) == 2
        assert (await use("write_page", name="people/new/Ivy", body="x"))["key"] == "People/new/Ivy"
        assert (await use("write_page", name="people/staff/Zoe", body="x"))["key"] == "People/Staff/Zoe"
        for name, page in {"[[manual.pdf#page=10]]": 10, "manual.pdf#Page 2": 2, "manual.pdf#(": 1}.items():
            assert json.loads(await use("get_page", name=name))["body"].startswith(f"## Page {page}\n")
