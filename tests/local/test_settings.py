import os
import subprocess
import sys
from pathlib import Path

import pytest

from memseek.errors import MemseekError
from memseek.settings import DEFAULT_OPENAI_MODEL, Settings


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


def test_a_key_in_dotenv_chooses_a_model_and_reaches_the_environment():
    Path(".env").write_bytes(b"\xef\xbb\xbfOPENAI_API_KEY=fake-key\r\nexport MEMSEEK_HOME='~/my memory'\r\n")
    settings = Settings()
    assert settings.model == DEFAULT_OPENAI_MODEL
    assert settings.home == Path.home() / "my memory"
    assert os.environ["OPENAI_API_KEY"] == "fake-key"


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
