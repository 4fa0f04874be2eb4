"""What a search found in the middle of a long text reaches whoever asked."""

import json
import random

import pytest

from tests.context.parrot import parrot
from tests.support.chat import think

FOUND = "The boiler reset code is 4471."
WORDS = ["garden", "fence", "window", "paint", "gutter", "roof", "cellar", "attic", "door", "boiler"]
CATALOG = """
collections:
  pages: {mode: keyed, answerable: true}
  questions: {}
  replies: {}
views:
  find:
    parameters: {entity: string, q: string}
    query: {q: "{{q}}", scope: {entities: ["{{entity}}"], collections: [pages]}, render: true}
  both:
    parameters: {entity: string, q: string}
    query:
      q: "{{q}}"
      sources:
        - {name: words, mode: text, scope: {entities: ["{{entity}}"], collections: [pages]}}
        - {name: newest, mode: recent, scope: {entities: ["{{entity}}"], collections: [pages]}}
      fuse: {kind: rrf}
artifacts:
  brief:
    parameters: {entity: string, q: string}
    blocks: {found: {view: find, args: {entity: "{{entity}}", q: "{{q}}"}, max_tokens: 600}}
    template: "{{found}}"
derivations:
  reply:
    sources:
      asked: {kind: changes, collections: [questions]}
      near: {kind: related, collections: [pages], max_records: 30, max_tokens: 30000}
      viewed: {kind: view, view: find, params: {entity: "{{entity}}", q: boiler reset code}}
    tasks:
      - {id: sought, use: search, with: {q: boiler reset code, spec: {k: 1, scope: {collections: [pages]}}}}
      - id: out
        use: llm
        with:
          prompt: "{{asked.rendered}}\\nNEXT {{near.rendered}}\\nNEXT {{viewed.rendered}}\\nNEXT {{sought.0.rendered}}"
    trigger: {write: {collections: [questions]}}
    emit: {from: "{{out.records}}", collection: replies}
"""


def prose(chance, sentences):
    return " ".join(" ".join(chance.choices(WORDS, k=8)).capitalize() + "." for _ in range(sentences))


def page(number, *planted):
    chance = random.Random(number)
    sections = [
        f"## Part {n}\n\n{prose(chance, 18)} {sentence} {prose(chance, 18)}"
        for n, sentence in enumerate(["", *(planted or [""]), ""])
    ]
    text = "\n\n".join([f"House {number}", *sections])
    return {"collection": "pages", "entity": "ana", "key": f"house-{number}", "text": text}


@pytest.fixture(scope="module")
def ws(publish):
    ws = publish(CATALOG)
    ws.ingest(
        *map(page, range(20)), page(20, FOUND), page(21, "A heron nests here.", "The heron left in May.")
    )
    return ws


def test_views_searches_and_briefs_show_the_passage(ws):
    asked = {"entity": "ana", "q": "what is the boiler reset code"}
    found = ws.client.query_view("find", **asked)
    for shown in (
        found["hits"][0]["text"],
        found["rendered"],
        ws.client.query_view("both", **asked)["hits"][0]["text"],
        ws.client.search(query=asked["q"], entity="ana", include=["excerpt"])["hits"][0]["excerpt"],
        ws.client.render_artifact("brief", **asked)["rendered"],
    ):
        assert shown.index("House 20") < shown.index("## Part 1") < shown.index(FOUND)
    assert FOUND in ws.value("select passage from find('ana', 'boiler reset code') limit 1")


def test_a_page_shows_each_passage_that_earns_it(ws):
    shown = ws.client.query_view("find", entity="ana", q="heron")["hits"][0]["text"]
    parts = ["House 21", "## Part 1", "A heron nests here.", "## Part 2", "The heron left in May."]
    assert sorted(parts, key=shown.index) == parts and len(shown) <= 2000


def test_the_model_of_an_answer_and_of_a_derivation_sees_it(ws, server):
    server.chat = parrot
    ws.sql("select api_answer('What is the boiler reset code?', '{ana}')")
    ws.sql("insert into questions (entity, text) values ('ana', 'What is the boiler reset code?')")
    think(ws, server)
    prompts = [request.body["messages"][-1]["content"] for request in server.chat_requests]
    assert FOUND in next(prompt for prompt in prompts if "<question>" in prompt)
    sources = next(prompt for prompt in prompts if "NEXT" in prompt).split("NEXT")[1:]
    assert [FOUND in source for source in sources] == [True] * 3


def test_an_excerpt_keeps_its_size_and_its_best_spot(ws):
    chance = random.Random(1)
    pieces = [*WORDS, "\n\n", "\n# Heading\n", "\r\n## Größe\r\n", "```", "日本語", "x" * 50, "\n"]
    for _ in range(300):
        before, after = (" ".join(chance.choices(pieces, k=chance.choice([0, 3, 400]))) for _ in range(2))
        text, limit = f"{before} needle {after}", chance.choice([125, 250, 500, 900, 2000])
        others = [[start, start + 5] for start in chance.sample(range(1, len(text)), 2)]
        spots = [[len(before) + 2, len(before) + 8], *others]
        shown = ws.value("select memseek.excerpt(%s, %s::jsonb, %s)", text, json.dumps(spots), limit)
        assert "needle" in shown and len(shown) <= limit, (text, spots, limit)
        assert shown == text or len(text) > limit
