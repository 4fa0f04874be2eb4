"""A page's own name finds it first."""

import pytest

NAMES = ["Daily notes", "The Who", "Straße der Einheit", "予算会議", "Почему так?", "Yes", "C++"]


@pytest.fixture(scope="module")
def workspace(publish):
    workspace = publish("gbrain")

    def page(key, body, **content):
        return {"collection": "pages", "entity": "me", "key": key, "content": {"body": body, **content}}

    workspace.ingest(
        *(page(f"p{n}", "Other things. " * 200, title=name) for n, name in enumerate(NAMES)),
        *(page(f"rival{n}", f"{name} " * 5, title="Rival") for n, name in enumerate(NAMES)),
        page("old/daily-notes", "Daily notes, daily notes", title="An archive"),
        page("people/maya", "---\naliases: [The Boss]\n---\nShe signs the contracts."),
        page("gossip", "The boss, the boss"),
    )
    return workspace


def keys(workspace, query, options=""):
    return workspace.column(f"select key from search(%s, 'me', min_relevance => 0.1{options})", query)


@pytest.mark.parametrize("typed", [str, str.upper, lambda name: f'"{name.rstrip("?")}" '])
def test_a_title_comes_first(workspace, typed):
    assert [keys(workspace, typed(name))[0] for name in NAMES] == [f"p{n}" for n in range(len(NAMES))]


def test_then_a_file_name_and_then_what_only_matches(workspace):
    assert keys(workspace, "daily notes")[:3] == ["p0", "old/daily-notes", "rival0"]
    assert keys(workspace, "the who")[:2] == ["p1", "rival1"]


def test_an_alias_comes_first_and_says_why(workspace):
    first = workspace.sql("select key, relevance, signals from search('the boss', 'me')")[0]
    assert (first["key"], first["relevance"], first["signals"]["reason"]) == (
        "people/maya",
        1,
        {"name": True},
    )


def test_a_page_out_of_scope_does_not(workspace):
    assert keys(workspace, "the boss", """, filter => '{"key": "gossip"}'""") == ["gossip"]
