"""The examples in docs/reference/http.md that need a server, which tests/manual does not start."""

import ast
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from memseek.sdk.operations import OPERATIONS

PAGE = (Path(__file__).parents[2] / "docs/reference/http.md").read_text()


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
async def test_the_examples_store_and_find_a_message(serve, server):
    ws = serve("agent_memory")
    page = PAGE.replace("http://127.0.0.1:8000", server).replace("\\\n", "")
    environment = os.environ | {"MEMSEEK_API_KEY": ws.key}
    stored, searched = (
        json.loads(subprocess.check_output(command, shell=True, env=environment))
        for command in re.findall(r"^curl .*", page, re.M)
    )
    assert searched["hits"][0]["id"] == stored["inserted"][0]["id"]

    names = {"api_key": ws.key}
    source = re.search(r"```python\n(.*?)```", page, re.S)[1]
    await eval(compile(source, "http.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    assert names["found"]["hits"][0]["text"] == "I moved to Graz"


def test_every_route_is_listed():
    listed = re.findall(r"`(?:GET |POST )?(/[^`]*)`", PAGE)
    assert {operation.path.replace("job_id", "id") for operation in OPERATIONS.values()} <= set(listed)
