"""Search with the real local model, through the real worker."""

import base64
import random

import pytest

from tests.support.worker import drain

NOTES = [
    "My puppy chewed through the sofa cushions",
    "The invoice for the roof repair is overdue",
    "We flew to Lisbon and rented a flat by the sea",
    "The physician prescribed antibiotics for the infection",
]
FILLER = "The committee reviewed the quarterly figures and approved the minutes. " * 40
LONG = (
    f"{FILLER}\n\n{'Violins and cellos tuned up before the orchestra played the symphony. ' * 12}\n\n{FILLER}"
)
SEARCH = "select * from search(%s, 'ana', mode => %s)"


@pytest.fixture(scope="module")
def embedded(workspace):
    workspace.ingest(*({"collection": "notes", "entity": "ana", "text": text} for text in [*NOTES, LONG]))
    assert workspace.sql(SEARCH, "dog", "hybrid") == []
    drain(workspace, vocabulary_size=3000)
    return workspace


@pytest.mark.parametrize("mode", ["hybrid", "vector"])
@pytest.mark.parametrize(("query", "note"), [("dog", 0), ("money to pay", 1), ("travel", 2), ("doctor", 3)])
def test_finds_by_meaning_with_no_vector_passed(embedded, query, note, mode):
    assert embedded.sql(SEARCH, query, mode)[0]["text"] == NOTES[note]
    assert embedded.sql(SEARCH, query, "text") == []


def test_another_form_of_a_word_stands_in_for_it(embedded):
    assert embedded.sql(SEARCH, "doctoring", "vector")[0]["text"] == NOTES[3]


@pytest.mark.parametrize("as_text", [False, True])
def test_a_client_may_pass_the_vector_and_see_the_signals(embedded, as_text):
    stored = embedded.value(
        "select embedding::real[] from _vectors join _records using (seq) where text = %s", NOTES[2]
    )
    options = {"mode": "vector", "embedding": stored, "include": ["text", "signals"]}
    client = embedded.client
    response = (
        client.search(query="dog", entity="ana", **options)
        if as_text
        else client.call("search", spec={"scope": {"entities": ["ana"]}, **options})
    )
    assert response["hits"][0]["text"] == NOTES[2]
    assert response["hits"][0]["signals"]["similarity"] == pytest.approx(1, abs=0.01)


def test_the_passage_is_the_nearest_chunk(embedded):
    hit = embedded.sql(SEARCH, "music", "hybrid")[0]
    assert hit["text"] == LONG
    assert "orchestra" in hit["passage"]
    assert len(hit["passage"]) <= 1000


@pytest.mark.parametrize("encode", [base64.b64encode, base64.encodebytes])
def test_an_inline_image_adds_no_words_and_no_vectors(embedded, memory, encode):
    image = encode(random.Random(1).randbytes(34_000)).decode()
    [page, _] = memory.write(
        f"Kiln wiring\n\n![](data:image/png;base64,{image})\n\nThe fuse is 16 A.", LONG + "kiln"
    )
    drain(embedded, vocabulary_size=3000)
    assert memory.find("s3 x7 ab", mode="text") == []
    assert [str(memory.hits(query)[0]["id"]) for query in ("kiln", "fuse")] == [page, page]
    assert embedded.value("select count(*) from _vectors join _records using (seq) where id = %s", page) <= 4


def test_a_known_word_is_not_taken_for_a_typo(embedded, memory):
    memory.write("The marker is dry")
    assert memory.find("market", mode="text") == []
    assert memory.find("markre", mode="text") == ["The marker is dry"]


def test_a_record_with_no_vector_yet_competes_by_its_words(embedded, memory):
    memory.write("The zoo has a kangaroo", "A wombat lives in the zoo with a keeper and many other animals")
    drain(embedded, vocabulary_size=3000)
    memory.write("Wombat")
    assert memory.find("wombat")[0] == "Wombat"


@pytest.mark.parametrize("others", [0, 130])
def test_erasure_leaves_nothing_of_a_word(embedded, memory, others):
    traces = """
        select (select count(*) from _postings where term = t and entity_id = e)
            + (select count(*) from _recent_hits(array[e], t))
            + (select count(*) from _word_vectors where term = t and entity_id = e)
            + (select count(*) from _indexed, unnest(terms) as held where held >> 8 = t >> 8 and entity_id = e)
        from memseek.term(%s, _stemmer()) as t, (select entity_id as e from _entities where entity = %s) as entity
    """
    erased, *_ = memory.write("quokka axolotl", "axolotl", *["filler"] * others)
    drain(embedded, vocabulary_size=3000)
    assert embedded.value(traces, "quokka", memory.entity) >= 2
    embedded.sql("select * from erase(ids => %s::uuid[])", [erased])
    assert embedded.value(traces, "quokka", memory.entity) == 0
    assert memory.find("axolotl", mode="vector")[0] == "axolotl"
    assert memory.hits("axolotl")[0]["signals"]["similarity"] > 0.5


def test_a_change_of_language_files_the_words_vectors_again(embedded, memory):
    own = "select count(*) from _word_vectors join _entities using (entity_id) where entity = %s"
    [bills, _] = memory.write("Handwerkerrechnungen", "und")
    drain(embedded, vocabulary_size=3000)
    embedded.client.configure_entity(memory.entity, language="german")
    drain(embedded, vocabulary_size=3000)
    assert memory.hits("Handwerkerrechnung")[0]["signals"]["similarity"] > 0.5
    assert embedded.value(own, memory.entity) == 1
    embedded.sql("select * from erase(ids => %s::uuid[])", [bills])
    assert embedded.value(own, memory.entity) == 0
