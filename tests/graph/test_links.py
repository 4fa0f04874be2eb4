"""Which links a page has, where they lead, and what type they get."""

import random
import unicodedata

import pytest
from markdown_it import MarkdownIt


@pytest.mark.parametrize(
    "link",
    [
        "[[Café Plan]]",
        "[[café plan#Costs|budget]]",
        "[[CAFÉ_PLAN.md]]",
        unicodedata.normalize("NFD", "[[Café Plan]]"),
        "![[Café Plan#^block]]",
        "[[07 Ideas/Café Plan]]",
        "[[/07 Ideas/Café Plan]]",
        "[[../07 Ideas/Café Plan]]",
        "[[The coffee scheme]]",
        "[[Beans, ground]]",
        "[[Plan: café]]",
        "[x](../07%20Ideas/Caf%C3%A9%20Plan.md#costs 'A title')",
        "[x](<../07 Ideas/Café Plan.md>)",
        "[x](Caf%C3%A9%20Plan.md)",
        "[![badge](https://example.org/b.svg)](/07%20Ideas/Café%20Plan)",
        "[`wrapped\ncode` in a\nlabel](/07%20Ideas/Café%20Plan.md)",
        "[x][The Ref]\n\n[the ref]: <../07 Ideas/Café Plan.md>",
        "[ref][]\n\n[ref]: <../07 Ideas/Café Plan.md> 'A title'",
        "[[short]]\n\n[short]: <../07 Ideas/Café Plan.md>",
        "| a | b |\n|---|---|\n| [[Café Plan\\|plan]] | 2 |",
        '---\nrelated:\n  - "[[Café Plan]]"\n---\nText',
        "\ufeff---\r\nup: '[[Café Plan]]'\r\n---\r\n```\r\n[[code]]\r\n```\r\n",
        "---\n\nA rule, then [[Café Plan]]\n\n---\n",
        "- a\n\t- b\n\n\t\t- [[Café Plan]]",
        "> [!note]\n> ```\n> [[code]]\n> ```\n> [[Café Plan]]",
        "A stray ` here.\n\n[[Café Plan]] and ` there.",
        "---\nup: [[[Café Plan]]]\n---\n",
        "# A Logseq page\n\t- a\n\t\t- [label]([[Café Plan]])",
        "Note[^1]\n\n[^1]: [[Café Plan]]",
    ],
)
def test_a_link_reaches_a_page_that_arrives_later(brain, link):
    brain.save({"daily/monday": link})
    assert brain.edges() == []
    assert len(brain.unresolved()) == 1
    front_matter = "---\ntitle: 'Plan: café'\naliases: [The coffee scheme, \"Beans, ground\"]\n---\n"
    brain.save({"07 Ideas/Café Plan": front_matter})
    assert [(subject, target) for subject, _, target in brain.edges()] == [
        ("daily/monday", "07 Ideas/Café Plan")
    ]
    assert brain.unresolved() == []


@pytest.mark.parametrize(
    "body",
    [
        "`[[b]]` and ``a ` [[b]]`` and `dir/b`",
        "```md\n[[b]]\n```",
        "````\n```\n[[b]]\n```\n````",
        "~~~\n[x](dir/b.md)",
        "1. Step\n   ```\n   [[b]]\n\n   [[b]]\n   ```",
        "Text\n\n    [[b]]",
        "<!-- [[b]] --> <code>[[b]]</code>\n\n<!--\n\n[[b]]\n\n-->",
        r"\[\[b]] \[x](b.md)",
        "https://example.org/dir/b <https://example.org/?p=dir/b> [x](https://example.org/dir/b.md)",
        "[x](mailto:b) [x](//example.org/b) [x](#b) [[#b]] [[a]]",
        "[unused]: dir/b.md",
        "[a_b]\n\n[a-b]: dir/b.md",
        "![](photo.png) ![[scan.PDF]] and/or 1/2 - [ ] [b]",
    ],
)
def test_what_is_not_a_link(brain, body):
    brain.save({"a": body, "dir/b": "B"})
    assert brain.edges() == brain.unresolved() == []


@pytest.mark.parametrize(
    ("link", "key"),
    [
        ("[[ОТЧЁТ за год]]", "работа/Отчёт за год"),
        ("[[ΟΔΌΣ]]", "Οδός"),
        ("[[STRASSE]]", "Straße"),
        ("请看[[会议记录]]。", "笔记/会议记录"),
        ("See люди/майя.", "люди/майя"),
        ("(people/maya-chen's notes)", "people/maya-chen"),
        ("[[Dr. Who]]", "tv/Dr. Who"),
        ("[[Node.js]]", "Node.js"),
        ("[x](100%ab.md)", "100%ab"),
        ("[x](plan_(old).md)", "plan_(old)"),
        ("[x](projects/)", "projects/README"),
        ("[[house/todo]]", "projects/house/todo"),
        ("[[istanbul]]", "İstanbul"),
        ("[[project/alpha]]", "pages/project___alpha"),
        ("[[What?]]", "pages/What%3F"),
        ("[[May 1st, 2024]]", "journals/2024_05_01"),
        ("[x](guide/install.html#top)", "guide/install"),
        ("[x](./guide/api.mdx)", "guide/api"),
        ("[x](/blog/)", "blog/_index"),
        ("[x](/)", "README"),
        ("[x](/docs/install)", "install"),
        ("[x](/guide/install/)", "content/guide/install/index"),
    ],
)
def test_names_in_any_script_and_folder(brain, link, key):
    brain.save({"a": link, key: "Text"})
    assert brain.edges() == [("a", "mentions", key)]


@pytest.mark.parametrize(
    "body",
    [
        "---\nTitle: Ann Lee\n---\n# Something else",
        "---\nalias: Annie, Ann Lee\n---\n",
        "---\naliases:\n\n  - Annie\n  # as she signs\n  - Ann Lee\n---\n",
        '+++\ntitle = "Ann Lee"\n+++\n',
        "type:: person\nalias:: Annie, [[Ann Lee]]\n\n- Text",
        "- title:: Ann Lee\n- Text",
        "# *Ann* Lee {#ann}",
        "Ann Lee\n=======\nText",
    ],
)
def test_the_names_that_a_page_gives_itself(brain, body):
    brain.save(a="[[Ann Lee]]", b=body)
    assert brain.edges() == [("a", "mentions", "b")]


def test_an_empty_value_is_no_name(brain):
    brain.save(README="---\naliases: null\n---\n[[a]]", a="[[null]]")
    assert brain.edges() == [("README", "mentions", "a")]
    assert brain.rows("select nodes from graph_query(entity => %s, seed => '')") == []


def test_an_ambiguous_link_is_listed_until_one_page_is_left(brain):
    brain.save({"home/todo": "x", "work/todo": "x", "work/plan": "[[todo]]", "inbox": "[[todo]]"})
    assert brain.edges() == [("work/plan", "mentions", "work/todo")]
    assert brain.rows("select subject, reason, candidates from unresolved_links where entity = %s") == [
        ("inbox", "ambiguous", ["home/todo", "work/todo"])
    ]
    brain.delete("work/todo")
    assert brain.edges() == [("inbox", "mentions", "home/todo"), ("work/plan", "mentions", "home/todo")]


def test_exact_spelling_tells_twins_apart(brain):
    brain.save({"a-b": "x", "a_b": "x", "one": "[[a-b]]", "two": "[x](a_b.md)", "three": "[[A B]]"})
    assert brain.edges() == [("one", "mentions", "a-b"), ("two", "mentions", "a_b")]
    assert brain.unresolved() == [("three", "A B", "ambiguous")]


def test_a_broken_relative_link_does_not_wander(brain):
    brain.save({"a/page": "[x](./notes.md) [y](../../notes.md)", "notes": "x", "b/notes": "x"})
    assert brain.edges() == []


@pytest.mark.parametrize(
    ("body", "acme", "beta"),
    [
        ("Maya founded [[acme]] and works at [[beta]].", "founded", "works_at"),
        ("Maya co-founded [[acme]] and [[beta]].", "founded", "founded"),
        ("Maya founded co/acme with co/beta.", "founded", "mentions"),
        ("Maya founded [[acme]]. She likes [[beta]].", "founded", "mentions"),
        ("She invested in\n[[acme]]\n- [[beta]]", "invested_in", "mentions"),
        ("## Founded\n[[acme]]\n\n| advises | [[beta]] |", "founded", "advises"),
        ("Maya did not found [[acme]], but advises [[beta]].", "mentions", "advises"),
        ("Maya never invested in [[acme]] or advised [[beta]].", "mentions", "mentions"),
        ("She no longer works at [[acme]]. She hasn’t invested in [[beta]].", "mentions", "mentions"),
        ("She works at [[acme]], not [[beta]].", "works_at", "mentions"),
        ("With no money, she founded [[acme]]. She not only advises [[beta]].", "founded", "advises"),
        ("[[acme]], which she founded, grew. [[beta]] was not founded by her.", "founded", "mentions"),
        ("She is founder/CEO of [[acme]]. She attended Dr. Li's [[beta]].", "works_at", "attended"),
        ("She _founded_ [[acme]]. She works **at** the U.S. arm of [[beta]].", "founded", "works_at"),
        (
            "She founded a bakery and later met [[acme]]. She founded and runs [[beta]].",
            "mentions",
            "founded",
        ),
        ("Founded in 2019, it rivals [[acme]]. It backs [[beta]].", "mentions", "invested_in"),
        (
            "She never founded, advised or backed [[acme]]. It is backed up to [[beta]].",
            "mentions",
            "mentions",
        ),
        (
            "She stopped advising [[acme]]. She funded the 2019/2020 round of [[beta]].",
            "mentions",
            "invested_in",
        ),
        ("Founded: 2019\nRival: [[acme]]\nEmployer:: [[beta]]", "mentions", "works_at"),
        ("She works\xa0at\xa0[[acme]].\n\n\xa0\xa0\xa0\xa0See [[beta]].", "works_at", "mentions"),
        ("A photo of [[acme]]. `founded` [[beta]]", "image_of", "mentions"),
        ('---\nworks_at: "[[acme]]"\nsee: "[[beta]]"\n---\n', "works_at", "see"),
        ('---\nadvises:\n  - "[[acme]]"\n  - "[[beta]]"\n---\n', "advises", "advises"),
    ],
)
def test_cues_in_the_sentence_type_a_link(brain, body, acme, beta):
    brain.save({"maya": body, "co/acme": "x", "co/beta": "x"})
    assert {target: predicate for _, predicate, target in brain.edges()} == {"co/acme": acme, "co/beta": beta}


def test_people_on_a_meeting_page_attended(brain):
    meeting = {"type": "meeting", "body": "[[maya]] spoke about [[acme]]."}
    brain.save({"monday": meeting, "people/maya": "x", "acme": "x"})
    assert brain.edges() == [("monday", "attended", "people/maya"), ("monday", "mentions", "acme")]


def test_an_edge_cites_its_page_and_quotes_its_sentence(brain):
    page, _ = brain.save(maya="Born in Graz. Maya founded [[acme]] in 2020. She rows.", acme="x")
    ((edge, context),) = brain.rows("select id::text, context from edges where entity = %s")
    assert context == "Maya founded [[acme]] in 2020."
    assert brain.workspace.client.record(edge)["derived_from"] == [page]


BLOCKS = [
    "Text {0} text",
    "`{0}` then {1}",
    "`` ` {0} `` {1}",
    "a `b\nc {0}` {1}",
    "\\{0} {1}",
    "# Heading {0}",
    "```\n{0}\n\n{1}\n```",
    "~~~~ js\n~~~\n{0}\n~~~~",
    "Text\n\n    {0}",
    "Text\n    {0}",
    "- {0}\n\n  {1}",
    "- a\n\n      {0}\n\n    {1}",
    "1. a\n   ```\n   {0}\n   ```\n2. {1}",
    "- ```\n  {0}\n- {1}",
    "> {0}\n>\n>     {1}",
    "> ```\n> {0}\n\n{1}",
    "> - a\n>   - {0}\n>\n>         {1}",
    "<!--\n{0}\n\n{1}\n-->",
    "a <!-- {0} --> {1}",
    "| {0} | `{1}` |",
    "*[a {0}* b] {1}",
    "---",
]


def test_links_agree_with_a_commonmark_parser(gbrain):
    rng = random.Random(4)
    for _ in range(200):
        links = (f"[label](p{number}.md)" for number in range(100))
        page = "\n\n".join(block.format(next(links), next(links)) for block in rng.choices(BLOCKS, k=6))
        expected = [
            child.attrs["href"]
            for token in MarkdownIt().parse(page)
            for child in token.children or []
            if child.type == "link_open"
        ]
        assert gbrain.column("select target from memseek.markdown_links(%s)", page) == expected, page


def test_a_long_run_of_backticks_is_read_once(gbrain):
    with gbrain.connect() as connection:
        connection.execute("set statement_timeout = '10s'")
        found = connection.execute(
            "select target from memseek.markdown_links(%s)", [f"x {'`' * 500_000} [[z]]"]
        )
        assert found.fetchall() == [{"target": "z"}]
