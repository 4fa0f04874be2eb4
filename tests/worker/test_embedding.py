"""Embedding through the real worker: the local model, and litellm against a scripted provider."""

import json
from pathlib import Path

import numpy as np
import psycopg
import pytest

from memseek.catalog import parse_catalog
from memseek.catalog.errors import CatalogError
from memseek.worker.embedding.local import DEFAULT_FILE, LocalModel, model_file
from memseek.worker.embedding.records import embed_records
from memseek.worker.job import Handler
from tests.support.model_server import ModelServer, Reply, word_hash_vector
from tests.support.worker import drain


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setattr("memseek.worker.embedding.vocabulary.user_cache_path", lambda _: tmp_path)
    with ModelServer() as server:
        yield server


def catalog(server, model="small", dimensions=16, **provider):
    return json.dumps(
        {
            "collections": {"notes": {}, "links": {"searchable": False}},
            "models": {
                "providers": {"mock": {"base_url": server.url, **provider}},
                "embedding": {"provider": "mock", "model": model, "dimensions": dimensions},
            },
        }
    )


def note(text, **fields):
    return {"collection": "notes", "entity": "ana", "text": text, **fields}


def vectors(w):
    """The vectors that search reads, by their chunk's text."""
    rows = w.sql(
        "select substr(r.text, v.start + 1, v.length) as chunk, v.embedding::text from _vectors v "
        "join _records r using (seq) join _spaces using (space_id) where active order by seq, start"
    )
    return {row["chunk"]: np.array(json.loads(row["embedding"])) for row in rows}


def made_by(model, w, dimensions=16):
    """The chunks whose active vector is the one that `model` gives."""
    expected = {chunk: np.array(word_hash_vector(chunk, dimensions, model)) for chunk in vectors(w)}
    return [
        c
        for c, v in vectors(w).items()
        if np.allclose(v, expected[c] / np.linalg.norm(expected[c]), atol=2e-3)
    ]


def sent(server):
    return [text for request in server.embedding_requests for text in request.inputs]


def open_jobs(w):
    return w.sql("select * from jobs where state <> 'done'")


def test_the_local_model_puts_related_sentences_together(publish):
    w = publish("collections: {notes: {}}")
    texts = ["My dog sleeps all day", "The puppy is napping", "Invoices go out on the 3rd"]
    w.ingest(*map(note, texts))
    drain(w)
    dog, puppy, invoices = (vectors(w)[text] for text in texts)
    assert dog @ dog == pytest.approx(1, abs=0.01)
    assert dog @ puppy > 0.4 > 0.2 > dog @ invoices


def test_a_model_can_come_from_a_folder_and_a_missing_one_is_waited_for(publish, tmp_path):
    embedding = {"model": str(tmp_path), "dimensions": 384, "params": {"file": "m.onnx"}}
    w = publish(json.dumps({"collections": {"notes": {}}, "models": {"embedding": embedding}}))
    w.ingest(note("Ines keeps bees"))
    drain(w, limit=1)
    assert "could not be loaded" in open_jobs(w)[0]["detail"]
    for name, source in {"tokenizer.json": "tokenizer.json", "m.onnx": DEFAULT_FILE}.items():
        (tmp_path / name).symlink_to(model_file("Xenova/all-MiniLM-L6-v2", source))
    drain(w)
    assert list(vectors(w)) == ["Ines keeps bees"]


def test_a_cached_model_is_found_without_asking_the_hub(monkeypatch):
    path = model_file("Xenova/all-MiniLM-L6-v2", DEFAULT_FILE)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_: pytest.fail("asked the hub"))
    assert Path(model_file("Xenova/all-MiniLM-L6-v2", DEFAULT_FILE)).samefile(path)


def test_erasure_reaches_word_vectors_after_a_change_of_language(publish, server):
    w = publish(catalog(server))
    doomed, _ = w.ingest(note("running"), note("kite"))
    drain(w)
    w.publish(json.dumps({**json.loads(catalog(server)), "search": {"language": "simple"}}))
    drain(w)
    assert w.value("select count(*) from _word_vectors") == 2
    w.sql("select erase(ids => array[%s::uuid])", doomed)
    assert w.column("select word = memseek.word_hash('kite') from _word_vectors") == [True]


def test_a_refused_text_fails_alone_and_can_be_retried(publish, server):
    def strict(request):
        too_long = sum(map(len, request.inputs)) // 4 > 2000
        return Reply(status=400) if too_long or any("7 7 7" in text for text in request.inputs) else None

    server.embed = strict
    w = publish(catalog(server))
    w.ingest(*(note(f"{n} {n} {n} " + "filler " * 60) for n in range(100)))
    drain(w)
    (dead,) = open_jobs(w)
    assert len(made_by("small", w)) == 99
    assert (dead["state"], dead["last_error_kind"]) == ("dead", "embedding_refused")
    assert w.client.record(dead["name"])["text"].startswith("7 7 7")
    assert w.sql("select fix from status where topic = 'embed'") == [
        {"fix": f"memseek retry-job {dead['id']} --workspace {w.name}"}
    ]

    server.embed = lambda request: None
    w.client.retry_job(dead["id"])
    drain(w)
    assert (len(made_by("small", w)), open_jobs(w)) == (100, [])


def test_long_text_is_covered_by_chunks_except_one_that_is_refused(publish, server):
    server.embed = lambda request: Reply(status=400) if any("№" in text for text in request.inputs) else None
    w = publish(catalog(server))
    text = "".join(f"Zeile {n} über 🐝{'№' * (n == 900)}.\r\n" for n in range(6000))
    w.ingest(note(text))
    drain(w)
    assert 0 < len(text) - len("".join(made_by("small", w))) <= 1000

    server.embed = lambda request: None
    server.embedding_requests.clear()
    w.client.retry_dead_jobs()
    drain(w)
    assert "".join(made_by("small", w)) == text
    assert len(sent(server)) == 1


@pytest.mark.parametrize(
    ("status", "reason"),
    [(429, "rate_limit"), (500, "embedding_unavailable"), (400, "embedding_unavailable")],
)
def test_a_failing_provider_delays_vectors_and_loses_none(publish, server, status, reason):
    server.embed = lambda request: Reply(status=status, headers={"retry-after-ms": "1"})
    w = publish(catalog(server))
    w.ingest(note("one"), note("two"))
    drain(w, limit=1)
    assert [(job["waiting_for"], job["attempts"]) for job in open_jobs(w)] == [(reason, 0)]

    server.embed = lambda request: None
    drain(w)
    assert made_by("small", w) == ["one", "two"]


@pytest.mark.parametrize("dimensions", [384, 3072, 4096])
def test_any_width_is_stored_and_searched(publish, server, dimensions):
    server.dimensions = dimensions
    w = publish(catalog(server, dimensions=dimensions))
    w.ingest(note("bees"), note("invoices"))
    drain(w)
    query = str(word_hash_vector("bees", dimensions, "small"))
    hits = w.sql("select text from search('x', entity => 'ana', mode => 'vector', embedding => %s)", query)
    assert hits[0] == {"text": "bees"}


def test_a_wrong_width_names_what_to_correct(publish, server):
    w = publish(catalog(server, dimensions=32))
    with pytest.raises(psycopg.Error, match=r"records\[1\].*3 dimensions.*32"):
        w.ingest(note("fine"), note("narrow", embedding=[1, 2, 3]))
    w.ingest(note("fine"))
    drain(w)
    assert "16 dimensions, and the catalog says 32" in open_jobs(w)[0]["detail"]


def test_supplied_vectors_are_kept_and_unsearchable_text_is_never_sent(publish, server):
    w = publish(catalog(server))
    w.ingest(note("Ines keeps bees", embedding=[2] + [0] * 15), note("hidden", collection="links"))
    drain(w)
    assert {chunk: list(vector) for chunk, vector in vectors(w).items()} == {
        "Ines keeps bees": [1] + [0] * 15
    }
    assert sorted(sent(server)) == ["bees", "ines", "keeps"]


def test_a_key_goes_only_where_the_catalog_sends_it(publish, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-provider")
    w = publish(catalog(server))
    w.ingest(note("one"))
    drain(w)
    assert {request.headers["authorization"] for request in server.embedding_requests} == {"Bearer none"}

    w.publish(catalog(server, api_key_env="MOCK_KEY"))
    w.ingest(note("two"))
    drain(w)
    assert "Set MOCK_KEY" in open_jobs(w)[0]["detail"]
    monkeypatch.setenv("MOCK_KEY", "plum")
    drain(w)
    assert server.embedding_requests[-1].headers["authorization"] == "Bearer plum"


def test_a_new_model_of_equal_width_takes_over_at_once_when_it_has_every_record(publish, server):
    w = publish(catalog(server))
    texts = ["red kite", "blue tit", "grey heron"]
    w.ingest(*map(note, texts[:2]))
    drain(w)
    w.publish(catalog(server, model="large"))
    w.ingest(note(texts[2]))
    drain(w, limit=1)
    assert made_by("small", w) == list(vectors(w)) == texts[:2]
    assert (
        "Embedding again with large"
        in w.sql("select detail from status where topic = 'vectors'")[0]["detail"]
    )

    drain(w)
    assert made_by("large", w) == texts
    spaces = " union ".join(f"select space_id from {t}" for t in ("_vectors", "_word_vectors", "_spaces"))
    assert len(w.sql(spaces)) == 1


def test_going_back_to_the_first_model_pays_only_for_what_it_missed(publish, server):
    w = publish(catalog(server))
    w.ingest(note("red kite"))
    drain(w)
    w.publish(catalog(server, model="large"))
    w.ingest(note("blue tit"))
    w.publish(catalog(server))
    server.embedding_requests.clear()
    drain(w)
    assert made_by("small", w) == ["red kite", "blue tit"]
    assert sorted(sent(server)) == ["blue", "blue tit", "tit"]


def test_vectors_in_flight_during_a_change_of_model_are_thrown_away(publish, server):
    w = publish(catalog(server))

    def publish_meanwhile(request):
        if request.model == "small":
            w.publish(catalog(server, model="large"))

    server.embed = publish_meanwhile
    w.ingest(note("red kite"))
    drain(w)
    assert made_by("large", w) == ["red kite"]


def test_a_record_erased_during_the_call_leaves_no_vector_and_no_word(publish, server):
    w = publish(catalog(server))

    def erase_meanwhile(request):
        if request.inputs == ["quokka"]:
            w.sql("select erase(entity => 'ana')")

    server.embed = erase_meanwhile
    w.ingest(note("the quokka"))
    drain(w)
    assert "quokka" in sent(server)
    assert w.sql("select 1 from _vectors union all select 1 from _word_vectors") == open_jobs(w) == []


def test_the_vocabulary_is_paid_for_once_and_spares_entities_their_common_words(publish, server):
    for expected in (1502, 2):
        server.embedding_requests.clear()
        w = publish(catalog(server))
        w.ingest(note("the water quokka"))
        drain(w, vocabulary_size=1500)
        assert len(sent(server)) == expected
        counts = w.sql("select count(*) from _word_vectors group by entity_id order by entity_id")
        assert counts[0]["count"] > 1300
        assert counts[1]["count"] == 1


def test_reindex_restores_what_was_lost_and_reset_embeds_everything_again(publish, server):
    w = publish(catalog(server))
    w.ingest(note("red kite"), note("blue tit", embedding=[1] * 16))
    drain(w)
    query = "select text, score from search('kite', entity => 'ana')"
    before = w.sql(query)
    w.sql("truncate _postings, _word_vectors")
    w.sql("delete from _vectors where length = 8 and seq = (select min(seq) from _vectors)")
    assert w.client.reindex()["queued_for_embedding"] == 1
    drain(w)
    assert (w.sql(query), made_by("small", w)) == (before, ["red kite"])

    with pytest.raises(Exception, match="confirm"):
        w.client.reindex(reset=True)
    w.client.reindex(reset=True, confirm=True)
    assert len(vectors(w)) == 2
    drain(w)
    assert made_by("small", w) == ["red kite", "blue tit"]


def test_a_fake_provider_queues_nothing(publish, server):
    w = publish(catalog(server, adapter="fake"))
    w.ingest(note("red kite"))
    assert w.sql("select * from jobs") == []
    assert w.sql("select text from search('kite', entity => 'ana')") == [{"text": "red kite"}]


def test_work_moves_on_when_a_provider_takes_one_request_a_job(publish, server):
    def limited(request):
        return (
            Reply(status=429, headers={"retry-after-ms": "1"}) if len(server.embedding_requests) > 1 else None
        )

    server.embed = limited
    w = publish(catalog(server))
    w.ingest(*(note(str(n)) for n in range(200)))
    drain(w, limit=1, handlers=[Handler("embed", embed_records, 1)])
    assert len(vectors(w)) == 64


def test_a_large_entity_gets_an_index_that_leaves_with_it(publish, server):
    w = publish(catalog(server, adapter="fake"))
    random = np.random.default_rng(0).normal(size=(10_100, 16)).round(2).tolist()
    w.ingest(*(note(str(n), embedding=vector) for n, vector in enumerate(random)))
    indexes = (
        "select indisvalid from pg_index where indrelid = '_vectors'::regclass "
        "and pg_get_indexdef(indexrelid) like '%hnsw%'"
    )
    drain(w)
    assert w.column(indexes) == [True]

    # As the first release built it.
    name = w.value("select _vector_index_name(space_id, entity_id) from _spaces, _entities")
    w.sql(f"alter index {name} alter column 1 set statistics -1; analyze _vectors")
    drain(w)
    assert w.column(indexes) == [True]
    assert w.sql("select from pg_stats where schemaname = current_schema() and tablename = %s", name) == []

    w.sql("select erase(entity => 'ana')")
    drain(w)
    assert w.column(indexes) == []


def with_embedding(server, **fields):
    declared = json.loads(catalog(server))
    declared["models"]["embedding"] |= fields
    return json.dumps(declared)


def test_a_null_vector_fails_alone(publish, server):
    server.embed = lambda request: Reply(
        [None if "void" in t else word_hash_vector(t, 16) for t in request.inputs]
    )
    w = publish(catalog(server))
    w.ingest(note("bees"), note("a void"), note("kites"))
    drain(w)
    assert list(vectors(w)) == ["bees", "kites"]
    assert [job["last_error_kind"] for job in open_jobs(w)] == ["embedding_refused"]


@pytest.mark.parametrize(("model", "first"), [("text-embedding-3-small", 8), ("elastic", None)])
def test_a_wider_model_is_asked_for_the_catalogs_dimensions(publish, server, model, first):
    server.embed = lambda request: Reply(
        [word_hash_vector(text, request.body.get("dimensions", 16)) for text in request.inputs]
    )
    w = publish(catalog(server, model, dimensions=8))
    w.ingest(note("bees"))
    drain(w)
    asked = [request.body.get("dimensions") for request in server.embedding_requests]
    assert (asked[0], set(asked[1:]), len(vectors(w)["bees"])) == (first, {8}, 8)


def test_prefixes_make_a_new_space_and_a_default_spelt_out_does_not(publish, server):
    w = publish(with_embedding(server, params={"dimensions": 16}))
    w.ingest(note("keeps bees"))
    drain(w)
    server.embedding_requests.clear()
    w.publish(with_embedding(server, query_prefix=""))
    drain(w)
    assert (sent(server), list(vectors(w))) == ([], ["keeps bees"])
    w.publish(with_embedding(server, query_prefix="query: ", passage_prefix="passage: "))
    drain(w)
    assert sorted(sent(server)) == ["passage: keeps bees", "query: bees", "query: keeps"]
    assert list(vectors(w)) == ["keeps bees"]


def test_last_token_pooling_takes_each_texts_own_last_token():
    model = LocalModel("Xenova/all-MiniLM-L6-v2", pooling="last_token")
    # Each token's state is its position.
    model._session.run = lambda _, given: [np.indices(given["input_ids"].shape)[1][..., None].astype("f")]
    assert model.embed(["one two three", "one"]).tolist() == [[4], [2]]


@pytest.mark.parametrize(
    ("stored", "pooling", "kept"),
    [
        ("", "mean", True),
        ("max", "mean", True),
        ("cls", "cls", True),
        ("", "cls", False),
        ("last_token", "last_token", False),
    ],
)
def test_stored_vectors_stay_unless_they_were_pooled_otherwise(publish, stored, pooling, kept):
    w = publish("collections: {notes: {}}")
    w.ingest(note("bees", embedding=[1] * 384))
    w.sql("update _spaces set name = name || %s", stored and f' {{"pooling": "{stored}"}}')
    w.publish(
        json.dumps({"collections": {"notes": {}}, "models": {"embedding": {"params": {"pooling": pooling}}}})
    )
    assert (w.value("select count(*) from _unembedded") == 0) == kept


def test_an_unknown_pooling_is_refused_unless_it_is_stored_already():
    files = {"catalog.yaml": "collections: {notes: {}}\nmodels:\n  embedding: {params: {pooling: last}}"}
    with pytest.raises(CatalogError, match=r"(?s)catalog\.yaml:3.*last_token"):
        parse_catalog(files, trusted=True)
    assert parse_catalog(files, trusted=True, vetted=True).models.embedding.params == {"pooling": "last"}
