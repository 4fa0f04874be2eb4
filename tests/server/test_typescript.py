import os
import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "typescript"


@pytest.mark.skipif(not os.environ.get("MEMSEEK_TEST_TYPESCRIPT"), reason="it installs packages with npm")
def test_a_generated_client_type_checks_and_works(serve, server, tmp_path):
    ws = serve("agent_memory")
    shutil.copytree(
        EXAMPLE, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("node_modules", "build")
    )
    environment = os.environ | {"MEMSEEK_URL": server, "MEMSEEK_API_KEY": ws.key}
    for command in (
        "npm install --ignore-scripts --no-audit --no-fund --no-update-notifier",
        "npm start --no-update-notifier",
    ):
        result = subprocess.run(
            command.split(), cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
    found, _, brief = result.stdout.partition("A brief of")
    assert "Found: I moved to Linz" in found
    assert "Graz" in brief and "Linz" not in brief and "Erased 3 records" in brief
