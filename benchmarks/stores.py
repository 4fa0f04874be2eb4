"""Memseek, mem0 and LangGraph's PostgresStore behind one interface, each with its default settings.

`write` is the library's own way in. `load` may take a short cut to the same rows and indexes.
The peers look their vectors up in a table, so none of their time goes to a model.
"""

import importlib.util
import os
import tempfile
from contextlib import contextmanager
from functools import cache
from itertools import islice
from uuid import uuid4

import psycopg
from psycopg.rows import dict_row

from benchmarks.corpora import model, unit
from memseek.settings import Settings
from tests.support.databases import Workspace
from tests.support.worker import drain

DIMENSIONS = 384


def batches(items, size):
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch


def run_worker(workspace):
    """Everything that needs no chat model, with the general vocabulary at its usual size."""
    drain(workspace, vocabulary_size=Settings.model_fields["vocabulary_size"].default)


class Memseek:
    name = "Memseek"

    def __init__(self, url):
        self.workspace = Workspace(url)
        self.workspace.publish("agent_memory")

    def write(self, turns):
        self.workspace.client.records.ingest_many(
            {
                "collection": "messages",
                "entity": turn.entity,
                "text": turn.text,
                "content": turn.content,
                "occurred_at": turn.occurred_at,
                "embedding": turn.vector.tolist(),
            }
            for turn in turns
        )

    def load(self, turns):
        for batch in batches(turns, 64):
            self.write(batch)
        run_worker(self.workspace)

    def search(self, entity, query):
        return [hit["text"] for hit in self.workspace.client.search(query=query, entity=entity, k=10)["hits"]]

    def close(self):
        self.workspace.close()


class Vectors(dict):
    """Text to vector. mem0 also embeds names that it finds in a query; those are made during the warm-up."""

    def __missing__(self, text):
        self[text] = unit(model().embed([text]))[0]
        return self[text]

    def embed(self, text, *_, **__):
        return self[text].tolist()

    def embed_batch(self, texts, *_, **__):
        return [self.embed(text) for text in texts]

    def learn(self, turns):
        self.update((turn.text, turn.vector) for turn in turns)


@contextmanager
def indexes_built_afterwards(url, table):
    with psycopg.connect(url, autocommit=True) as connection:
        indexes = connection.execute(
            "select indexname, indexdef from pg_indexes where tablename = %s and indexdef ~ 'USING (hnsw|gin)'",
            [table],
        ).fetchall()
        for name, _ in indexes:
            connection.execute(f'drop index "{name}"')
        yield
        connection.execute("set maintenance_work_mem = '1GB'")
        for _, definition in indexes:
            connection.execute(definition)


class Mem0:
    name = "mem0"

    def __init__(self, url, vectors):
        # Without the model, mem0 would try to download it.
        if not importlib.util.find_spec("en_core_web_sm"):
            raise SystemExit("mem0 needs spaCy's English model: python -m spacy download en_core_web_sm")
        self._home = tempfile.TemporaryDirectory()
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=self._home.name)
        from mem0 import Memory

        self._url, self._vectors = url, vectors
        never_called = {"provider": "openai", "config": {"api_key": "unused"}}
        store = {"connection_string": url, "embedding_model_dims": DIMENSIONS}
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "pgvector", "config": store},
                "llm": never_called,
                "embedder": never_called,
                "history_db_path": f"{self._home.name}/history.db",
            }
        )
        self._memory.embedding_model = vectors
        # Left to the first search, its threads race to create this table.
        self._memory.entity_store.create_col()

    def write(self, turns):
        self._vectors.learn(turns)
        messages = [{"role": "user", "content": turn.text} for turn in turns]
        self._memory.add(messages, user_id=turns[0].entity, infer=False)

    def load(self, turns):
        from mem0.utils.lemmatization import lemmatize_for_bm25

        lemmas = cache(lemmatize_for_bm25)
        store = self._memory.vector_store
        store.create_col()
        with indexes_built_afterwards(self._url, store.collection_name):
            for batch in batches(turns, 1000):
                payloads = [
                    {
                        "data": turn.text,
                        "user_id": turn.entity,
                        "role": "user",
                        "text_lemmatized": " ".join(map(lemmas, turn.sentences)),
                    }
                    for turn in batch
                ]
                store.insert([turn.vector.tolist() for turn in batch], payloads, [uuid4() for _ in batch])

    def search(self, entity, query, k=10):
        found = self._memory.search(query, filters={"user_id": entity}, top_k=k)
        return [result["memory"] for result in found["results"]]

    def close(self):
        self._memory.vector_store.connection_pool.close()
        self._home.cleanup()


class LangGraph:
    name = "LangGraph"

    def __init__(self, url, vectors):
        os.environ.update(LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false")
        from langgraph.store.postgres import PostgresStore

        self._url, self._vectors = url, vectors
        self._connection = psycopg.connect(url, autocommit=True, prepare_threshold=0, row_factory=dict_row)
        index = {"dims": DIMENSIONS, "embed": vectors.embed_batch, "fields": ["text"]}
        self._store = PostgresStore(self._connection, index=index)
        self._store.setup()

    def write(self, turns):
        from langgraph.store.base import PutOp

        self._vectors.learn(turns)
        self._store.batch(PutOp((turn.entity,), uuid4().hex, {"text": turn.text}) for turn in turns)

    def load(self, turns):
        with indexes_built_afterwards(self._url, "store_vectors"):
            for batch in batches(turns, 500):
                self.write(batch)

    def search(self, entity, query, k=10):
        return [item.value["text"] for item in self._store.search((entity,), query=query, limit=k)]

    def close(self):
        self._connection.close()


def peers(url, vectors):
    return [Mem0(url, vectors), LangGraph(url, vectors)]
