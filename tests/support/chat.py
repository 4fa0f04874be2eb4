"""Reading the prompts that derivations send, and replying as a model would."""

import re

from memseek.settings import Settings
from memseek.worker.runs import run_handlers
from tests.support.model_server import verdict
from tests.support.worker import drain

_ROW = re.compile(r"^\[id=(r\d+)\] (.*)$", re.MULTILINE)


def rows(request, tag=None):
    """Handle -> row, for the first user message or for its <tag> element."""
    prompt = request.messages[1]["content"]
    if tag:
        prompt = prompt.split(f"<{tag}", 1)[1].split(f"</{tag}>", 1)[0]
    return dict(_ROW.findall(prompt))


def said(row):
    return row.rsplit(" | ", 1)[1]


def statement(text, *citations, kind="information"):
    """A draft for a derivation that has `emit.kinds`."""
    return {"citations": list(citations), "said": text, "kind": kind, "text": text}


def old_memories(request):
    return request.messages[1]["content"].split("\n</old_memories>")[0].splitlines()[1:]


def replace_nearest(request):
    return verdict("replaces", old_memories(request)[0])


def restate(request):
    """One cited record for each row of the prompt."""
    return {
        "records": [{"text": f"noted: {said(row)}", "citations": [id_]} for id_, row in rows(request).items()]
    }


def think(workspace, server, **settings):
    """Drain the workspace's model jobs, and no others, against the scripted server."""
    settings = {"model": "openai/scripted", "model_api_base": server.url} | settings
    limit = settings.pop("limit", None)
    return drain(workspace, limit=limit, handlers=run_handlers(Settings(**settings)), **settings)
