"""Commands run in a folder whose `.env` is another program's."""

import json

import psycopg
import pytest

from memseek.cli.naming import name_models
from memseek.database.install import install_shared
from memseek.local.finding import _holds_memseek, configured_url
from memseek.settings import Settings
from memseek.worker.destinations import routing
from tests.support.databases import database_on


def output_of(home, *arguments, **variables):
    process = home.start(*arguments, MEMSEEK_VOCABULARY_SIZE="0", **variables)
    _, errors = process.communicate()
    assert process.returncode == 0, errors
    return errors


def test_neither_its_database_nor_its_key_is_adopted(home, database_url, server):
    message = {"collection": "messages", "entity": "ana", "text": "I keep bees"}
    (home.folder / "chat.jsonl").write_text(json.dumps(message))
    server.chat = lambda request: {"records": []}
    with database_on(database_url) as theirs:
        (home.folder / ".env").write_text(
            f"DATABASE_URL={theirs}\nOPENAI_API_KEY=theirs\nOPENAI_BASE_URL={server.url}\nPGSSLMODE=require\n"
        )
        said = output_of(home, "import", "chat.jsonl")
        assert "(the local one)" in said
        assert "Chat model: none" in said
        assert (home.path / "postgres.password").read_text() not in said
        assert '"chat_model": "none"' in output_of(home, "worker", "--drain")
        with psycopg.connect(theirs) as connection:
            assert not connection.execute("select from pg_namespace where nspname = 'memseek'").rowcount
        assert server.chat_requests == []

        said = output_of(home, "worker", "--drain", MEMSEEK_MODEL="openai/chosen")
        assert f'"chat_model": "openai/chosen at {server.url.split("/")[2]}"' in said
        assert server.chat_requests[0].headers["authorization"] == "Bearer theirs"


def test_import_names_the_model_of_the_worker_that_is_running(publish, capsys):
    w = publish("collections: {notes: {}}\nmodels: {embedding: {provider: voyage, model: v, dimensions: 8}}")
    w.sql(
        "select memseek._report_worker(%s, %s, %s)", w.name, w.name, routing(Settings(model="ollama/theirs"))
    )
    name_models(w.url, w.name)
    assert {"Chat model: ollama/theirs", "Embedding model: voyage/v"} <= set(
        capsys.readouterr().err.splitlines()
    )


@pytest.fixture
def found(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DATABASE_URL")

    def with_dotenv(url):
        (tmp_path / ".env").write_text(f"DATABASE_URL={url}")
        _holds_memseek.cache_clear()
        return configured_url(Settings(home=tmp_path / "home"))

    return with_dotenv


def test_its_database_is_followed_where_memseek_is_even_through_an_outage(found, database_url):
    with database_on(database_url) as url:
        assert found(url) is None
        install_shared(url)
        assert found(url) == url
    assert found(url) == url


def test_a_database_that_is_absent_or_of_another_kind_is_passed_over(found, database_url, caplog):
    assert found("sqlite:///app.db") is None
    assert found(psycopg.conninfo.make_conninfo(database_url, dbname="absent")) is None
    assert caplog.text.count("does not answer") == 1
