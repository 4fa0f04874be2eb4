"""A new version is embedded only where it differs from the one before."""

import json
import random
from itertools import pairwise

import pytest

from memseek.worker.embedding.chunks import chunk_spans, missing_spans
from memseek.worker.embedding.reuse import unchanged_spans
from tests.support.model_server import ModelServer
from tests.support.worker import drain
from tests.worker.test_embedding import made_by, sent, vectors

CHUNKS = "select start, length from _vectors join _records using (seq) where entity = %s and is_current order by start"


def paragraphs(chance, count):
    words = ["bees", "honey", "Blüte", "hive", "swarm", "wax", "queen", "🐝"]
    return [" ".join(chance.choices(words, k=chance.randint(20, 90))) + ".\n\n" for _ in range(count)]


@pytest.fixture(scope="module")
def site(publish):
    with ModelServer() as server:
        pages = {
            "mode": "keyed",
            "schema": {"properties": {"body": "string"}},
            "text_projection": "{{key}}\n\n{{body}}",
        }
        models = {
            "providers": {"mock": {"base_url": server.url}},
            "embedding": {"provider": "mock", "model": "small", "dimensions": 16, "batch": 4},
        }
        w = publish(json.dumps({"collections": {"pages": pages}, "models": models}))
        w.sql("create table public.reused (id integer primary key, owner text, text text, status text)")
        tickets = {"source": {"table": "public.reused", "entity": "owner", "columns": ["status"]}}
        w.publish(json.dumps({"collections": {"pages": pages, "tickets": tickets}, "models": models}))
        yield w, server
        w.sql("drop table public.reused cascade")


@pytest.fixture
def embedded(site, entity):
    """Runs the worker, and gives the chunks that it sent. The current version must then be covered exactly."""
    w, server = site

    def run():
        before = len(sent(server))
        drain(w)
        ends = [0]
        for chunk in w.sql(CHUNKS, entity):
            assert chunk["start"] == ends[-1]
            ends.append(chunk["start"] + chunk["length"])
        assert ends[-1] == w.value("select length(text) from pages where entity = %s", entity)
        return [text for text in sent(server)[before:] if " " in text]

    return run


def test_only_what_changed_is_embedded(site, embedded, entity):
    w, _ = site
    parts = paragraphs(random.Random(1), 40)

    def save(**content):
        return w.ingest(
            {
                "collection": "pages",
                "entity": entity,
                "key": "a",
                "content": {"body": "".join(parts), **content},
            }
        )

    first = save()
    assert len(embedded()) > 12
    parts[20] = "A new opening sentence. " + parts[20]
    save()
    assert len(again := embedded()) <= 2 and "A new opening" in "".join(again)
    save(status="open"), save(status="closed")
    assert embedded() == []
    w.client.erase(record_ids=first)
    assert embedded() == []
    assert made_by("small", w) == list(vectors(w))
    w.client.erase(entity=entity)
    assert vectors(w) == {}


def test_a_renamed_page_keeps_its_vectors_until_its_old_name_is_erased(site, embedded, entity):
    w, _ = site
    page = {
        "collection": "pages",
        "entity": entity,
        "content": {"body": "".join(paragraphs(random.Random(2), 9))},
    }
    old = w.ingest(page | {"key": "a secret name"})
    embedded()
    w.ingest(page | {"key": "b", "supersedes": old})
    assert embedded() == []
    w.client.erase(record_ids=old)
    assert [text[:3] for text in embedded()] == ["b\n\n"]
    assert made_by("small", w) == list(vectors(w))


def test_a_followed_row_whose_text_stays_is_not_embedded_again(site, entity):
    w, server = site
    w.sql("insert into public.reused values (1, %s, 'The hive is leaking', 'open')", entity)
    drain(w)
    w.sql("update public.reused set status = 'closed'")
    drain(w)
    assert sent(server).count("The hive is leaking") == 1
    assert w.column(CHUNKS, entity) == [0]
    w.client.erase(entity=entity)


def test_edits_leave_a_text_covered_by_chunks_of_a_useful_size():
    chance = random.Random(3)
    parts = paragraphs(chance, 20)
    old = "".join(parts)
    spans = list(chunk_spans(old, 1000))
    for _ in range(300):
        at = chance.choice([len(parts), chance.randrange(len(parts))])
        parts[at : at + chance.randint(0, 1)] = chance.choice([[], ["- A line\n"], paragraphs(chance, 1)])
        if is_moved := chance.random() < 0.2:
            parts.insert(chance.randrange(len(parts)), parts.pop(chance.randrange(len(parts))))
        new = "".join(parts)
        kept = unchanged_spans(old, spans, new)
        assert all(old.startswith(new[start:end], was) for (start, end), was in kept.items())
        added = list(missing_spans(new, 1000, sorted(kept), is_end=True))
        spans, old = sorted([*kept, *added]), new
        assert len(added) <= 3 + 5 * is_moved
        assert all(a[1] == b[0] for a, b in pairwise([(0, 0), *spans, (len(new), 0)]))
    assert len(old) / len(spans) > 500
