"""Who does what to whom: the edges that prose, properties and the pages' types give."""

import random
from pathlib import Path

import pytest

PAGES = {
    "people/maya-chen": "# Maya Chen",
    "people/omar": "x",
    "people/zoe": "x",
    "companies/acme": "x",
    "companies/beta": "x",
    "companies/cobalt": "x",
    "meetings/offsite": "x",
    "daily/monday": "x",
    "graz": "x",
    "guide": "x",
}
KEYS = {key.split("/")[-1].split("-")[0]: key for key in PAGES}


def cases():
    """Under each page's name, prose.txt has texts for it, and the typed edges that each gives."""
    for line in Path(__file__).with_name("prose.txt").read_text().splitlines():
        if line.startswith("# "):
            page = line[2:]
        else:
            text, _, edges = line.partition(" =>")
            yield page, text.replace("\\n", "\n"), [edge.strip() for edge in edges.split(";") if edge]


def in_short(subject, predicate, target):
    short = {key: name for name, key in KEYS.items()}
    return f"{short[subject]} {predicate} {short[target]}"


def typed(brain):
    return sorted(in_short(*edge) for edge in brain.edges() if edge[1] != "mentions")


def test_an_edge_runs_from_whoever_does_it(gbrain):
    """Each text is in an entity of its own, with the pages that it links to, and all are written at once."""
    listed = list(cases())
    gbrain.ingest(
        *(
            {
                "collection": "pages",
                "entity": f"prose-{n}",
                "key": key,
                "content": {"body": text if name == page else "x"},
            }
            for n, (page, text, _) in enumerate(listed)
            for name, key in KEYS.items()
            if name == page or f"[[{name}]]" in text
        )
    )
    found = [[] for _ in listed]
    for edge in gbrain.sql(
        "select * from edges where starts_with(entity, 'prose-') and predicate <> 'mentions'"
    ):
        found[int(edge["entity"].removeprefix("prose-"))].append(
            in_short(edge["subject"], edge["predicate"], edge["object"])
        )
    wrong = {
        text: sorted(edges)
        for (_, text, expected), edges in zip(listed, found, strict=True)
        if sorted(edges) != expected
    }
    assert wrong == {}


def test_a_turned_edge_cites_the_page_that_says_it_and_keeps_its_backlink(brain):
    acme, _ = brain.save({"companies/acme": "Founded by [[maya]].", "people/maya": "x"})
    assert brain.edges() == [
        ("companies/acme", "mentions", "people/maya"),
        ("people/maya", "founded", "companies/acme"),
    ]
    cited = """select r.id::text from edges e, explain(e.id) r
        where e.entity = %s and predicate = 'founded' and r.depth = 1"""
    assert brain.rows(cited) == [(acme,)]

    (maya,) = brain.save({"people/maya": "She founded [[acme]]."})
    assert brain.rows(cited) == [(maya,)]
    brain.save({"people/maya": "She rows."})
    assert brain.rows(cited) == [(acme,)]
    brain.delete("companies/acme")
    assert brain.edges() == []


def test_edges_follow_a_type_that_comes_later_or_changes(brain):
    brain.save(maya={"type": "person", "body": "She started [[x]]. She works for [[x]]."}, x="Text")
    assert [predicate for _, predicate, _ in brain.edges()] == ["mentions", "works_at"]
    brain.save(x="---\ntype: Company\n---\nText")
    assert [predicate for _, predicate, _ in brain.edges()] == ["founded", "works_at"]
    brain.save(x={"type": "person", "body": "Text"})
    assert [predicate for _, predicate, _ in brain.edges()] == ["mentions"]


def test_an_edge_between_two_other_pages_follows_both(brain):
    def stated():
        return [edge for edge in brain.edges() if edge[1] != "mentions"]

    brain.save({"2024-05-01": "[[Omar]] founded [[acme]].", "acme": "x"})
    assert stated() == []
    (omar,) = brain.save({"people/quokka": "# Omar"})
    assert stated() == [("people/quokka", "founded", "acme")]
    brain.save({"people/omar": "x"})
    assert stated() == [("people/omar", "founded", "acme")]
    brain.workspace.sql("select from erase(ids => %s::uuid[])", [omar])
    assert brain.rows("select id from records where entity = %s and text like '%%quokka%%'") == []


@pytest.mark.parametrize(
    ("body", "edges"),
    [
        ("---\nauthor: [[omar]]\n---\n", ["acme author omar"]),
        (
            '---\nReports-To:\n  - "[[omar]]"\n  - "[[zoe]]"\n---\n',
            ["acme reports_to omar", "acme reports_to zoe"],
        ),
        (
            '---\nrival: ["[[beta]]", "[[cobalt]]"]\n---\nSee [[graz]]',
            ["acme rival beta", "acme rival cobalt"],
        ),
        ('+++\nauthor = "[[omar]]"\n+++\n', ["acme author omar"]),
        ("Text\n\nbased in:: [[graz]]", ["acme based_in graz"]),
        ('---\nfounders: ["[[omar]]", "[[zoe]]"]\n---\n', ["omar founded acme", "zoe founded acme"]),
        ("---\nfounded_by: people/omar\nceo: '[[zoe]]'\n---\n", ["omar founded acme", "zoe works_at acme"]),
        ("---\nsummary: A rival of [[beta]]\n---\nRival: [[cobalt]]", []),
    ],
)
def test_a_property_that_holds_a_link_names_its_predicate(brain, body, edges):
    brain.save(PAGES | {"companies/acme": body})
    assert typed(brain) == edges


def test_any_words_in_any_order_can_be_saved_and_asked(brain):
    rng = random.Random(7)
    words = [word for _, text, _ in cases() for word in text.split()] + 60 * [
        ",",
        "and",
        "[[omar]]",
        "[[beta]]",
        "'s",
        "%",
        "\\",
    ]
    salads = [" ".join(rng.choices(words, k=rng.randint(1, 14))) for _ in range(1500)]
    brain.save(
        PAGES
        | {key: "\n\n".join(salads[n::3]) for n, key in enumerate([KEYS["maya"], KEYS["acme"], "guide"])}
    )
    assert typed(brain)
    assert not [
        edge for edge in brain.edges() if edge[1] in ("founded", "works_at") and edge[2].startswith("people/")
    ]
    asking = (
        "select count(*) from (select %s) e (name), unnest(%s::text[]) query, search(query, name, k => 1)"
    )
    found = brain.rows(asking, salads[:100])
    assert found[0][0] > 0


@pytest.mark.parametrize(
    "repeated", ["[[omar]] and [[zoe]] founded [[beta]], ", "its CTO, who ", "[[omar]], "]
)
def test_an_endless_sentence_is_read_in_bounded_time(brain, repeated):
    with brain.workspace.connect() as connection:
        connection.execute("set statement_timeout = '20s'")
        body = f"Advisors: [[zoe]], {repeated * 2000} [[graz]]"
        connection.execute(
            "insert into pages (entity, key, body) values (%s, 'guide', %s)", [brain.entity, body]
        )
    brain.save(zoe="x", graz="x")
    assert {("zoe", "advises", "guide"), ("guide", "mentions", "graz")} <= set(brain.edges())
