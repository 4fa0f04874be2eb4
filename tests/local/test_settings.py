import os
from pathlib import Path

import pytest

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
