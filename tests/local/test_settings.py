import os
import subprocess
import sys
from pathlib import Path

import pytest

from memseek.errors import MemseekError
from memseek.local.finding import shown_url
from memseek.memory.environment import settings_from_environment
from memseek.settings import DEFAULT_OPENAI_MODEL, Settings
from memseek.worker.destinations import destinations, routing
from memseek.worker.job import JobDeferredError
from memseek.worker.providers import with_access


@pytest.fixture(autouse=True)
def nothing_set(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})
    monkeypatch.chdir(tmp_path)


def test_nothing_is_required():
    settings = Settings()
    assert (settings.database_url, settings.model, settings.llm_fake) == (None, None, False)


def test_our_own_variable_beats_the_common_one_unless_empty():
    os.environ.update(DATABASE_URL="postgresql:///common", MEMSEEK_DATABASE_URL="postgresql:///ours")
    assert Settings().database_url == "postgresql:///ours"
    os.environ["MEMSEEK_DATABASE_URL"] = ""
    assert Settings().database_url == "postgresql:///common"


def test_dotenv_gives_only_what_bears_our_name_and_leaves_the_environment_alone():
    foreign = b"OPENAI_API_KEY=fake-key\r\nDATABASE_URL=postgresql:///app\r\nAPI_HOST=0.0.0.0\r\nPGSSLMODE=require\r\n"
    Path(".env").write_bytes(b"\xef\xbb\xbfexport MEMSEEK_HOME='~/my memory'\r\n" + foreign)
    settings = Settings()
    assert settings.home == Path.home() / "my memory"
    assert (settings.model, settings.database_url, settings.api_host) == (None, None, "127.0.0.1")
    assert not os.environ.keys() & settings.variables.dotenv.keys()


def test_an_exported_key_chooses_a_model():
    os.environ["OPENAI_API_KEY"] = "fake-key"
    assert Settings().model == DEFAULT_OPENAI_MODEL


def test_our_own_variable_in_dotenv_beats_the_common_one_exported():
    Path(".env").write_text("MEMSEEK_DATABASE_URL=postgresql:///ours")
    os.environ["DATABASE_URL"] = "postgresql:///common"
    assert Settings().database_url == "postgresql:///ours"


def test_a_chosen_model_gets_its_key_from_dotenv_and_no_child_takes_that_for_exported():
    Path(".env").write_text("OPENAI_API_KEY=fake-key\nSTRIPE_API_KEY=other\n")
    with_access({"model": "openai/chosen"}, "openai", Settings())
    assert (os.environ["OPENAI_API_KEY"], "STRIPE_API_KEY" in os.environ) == ("fake-key", False)
    program = "from memseek.settings import Settings; print(Settings().model)"
    assert subprocess.check_output([sys.executable, "-c", program], env=os.environ, text=True) == "None\n"
    os.environ["OPENAI_API_KEY"] = "exported since"
    assert Settings().model == DEFAULT_OPENAI_MODEL


def test_an_exported_key_does_not_go_to_another_programs_gateway():
    os.environ["OPENAI_API_KEY"] = "mine"
    address = "OPENAI_BASE_URL=https://gateway.invalid/v1\n"
    Path(".env").write_text(address + "OPENAI_API_KEY=theirs\n")
    assert with_access({}, "openai", Settings()) == {}
    Path(".env").write_text(address)
    with pytest.raises(JobDeferredError, match=r"OPENAI_BASE_URL is only in \.env"):
        with_access({}, "openai", Settings())
    assert "OPENAI_BASE_URL" not in os.environ
    Path(".env").write_text(address + "MEMSEEK_MODEL=openai/chosen\n")
    with_access({}, "openai", Settings())
    assert os.environ["OPENAI_BASE_URL"] == "https://gateway.invalid/v1"


def test_a_key_in_dotenv_does_not_take_a_catalog_away_from_the_operators_model():
    Path(".env").write_text("OPENAI_API_KEY=theirs\n")
    models = {"aliases": {"strong": {"targets": ["openai:big"]}}, "providers": {}}
    os.environ["MEMSEEK_MODEL"] = "ollama/small"
    assert destinations(routing(Settings()), models)["chat_model"] == "ollama/small"
    os.environ["OPENAI_API_KEY"] = "mine"
    assert destinations(routing(Settings()), models)["chat_model"] == "openai/big"


def test_engrams_variables_beat_the_common_ones():
    os.environ.update(DATABASE_URL="postgresql:///common", OPENAI_API_KEY="common")
    Path(".env").write_text(
        "ENGRAM_DATABASE_URL=postgresql+asyncpg:///engram\nENGRAM_LLM_PROVIDER=openai\nENGRAM_LLM_MODEL=m\n"
        "ENGRAM_OPENAI_API_KEY=specific\nENGRAM_OPENAI_BASE_URL=https://gateway.invalid/v1\n"
    )
    settings = settings_from_environment()
    assert (settings.database_url, settings.model) == ("postgresql:///engram", "openai/m")
    assert with_access({}, "openai", settings) == {
        "api_key": "specific",
        "api_base": "https://gateway.invalid/v1",
    }


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ana:hunter2@db:5432/app?sslpassword=hunter2",
        "postgresql://ana@db/app?password=hunter2",
        "host=db user=ana password='hunter2 x' dbname=app",
        "postgresql://ana:x@hunter2@db/app",
        "postgresql://ana:hunter2/x@db/app",
        "mysql://ana:hunter2@db/app",
    ],
)
def test_a_database_is_named_without_its_password(url):
    assert "hunter2" not in shown_url(url)


def test_the_environment_beats_dotenv():
    Path(".env").write_text("MEMSEEK_MODEL=from/file\nOPENAI_API_KEY=fake-key\n")
    os.environ["MEMSEEK_MODEL"] = "from/environment"
    assert Settings().model == "from/environment"


def test_usual_spellings_are_taken():
    os.environ.update(DATABASE_URL="postgresql+asyncpg://u:p+q@host/db", MEMSEEK_LOG_LEVEL="INFO")
    assert (Settings().database_url, Settings().log_level) == ("postgresql://u:p+q@host/db", "info")


@pytest.mark.parametrize("variable", ["MEMSEEK_API_PORT", "MEMSEEK_WORKER_POLL_SECONDS", "LLM_FAKE"])
def test_a_bad_value_is_named(variable):
    os.environ[variable] = "soon"
    with pytest.raises(MemseekError, match=f"^{variable} is 'soon'"):
        Settings()


def test_an_unreadable_dotenv_is_named():
    Path(".env").write_text("LLM_FAKE=1", encoding="utf-16")
    with pytest.raises(MemseekError, match=r"\.env cannot be read"):
        Settings()


def test_commands_take_their_workspace_from_dotenv():
    Path(".env").write_text("MEMSEEK_WORKSPACE=from_file")
    command = [sys.executable, "-m", "memseek", "compile", "gbrain"]
    assert "from_file" in subprocess.check_output(command, env=os.environ, text=True)
