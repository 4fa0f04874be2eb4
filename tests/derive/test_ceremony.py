"""A catalog with every key spelt out, closed schemas and OpenAI's own address, run as it is written."""

import re
from pathlib import Path

import pytest

from memseek.settings import Settings
from memseek.worker.providers import catalog_arguments
from tests.support.chat import rows, said, think

OPENAI = {"base_url": "https://api.openai.com/v1/", "api_key_env": "OPENAI_API_KEY"}


@pytest.fixture(scope="module")
def workspace(publish):
    return publish(Path(__file__).parent / "ceremony")


def handles(text):
    return list(dict.fromkeys(re.findall(r"\br\d+\b", text)))


def model(request):
    """Answers each task by the word that opens its prompt."""
    prompt, shown = request.body["messages"][1]["content"], rows(request)
    task, *lines = prompt.split("\n")
    match task.split()[0]:
        case "PROPOSE":
            return {"candidates": [{"claim": said(row), "turn_ids": [id_]} for id_, row in shown.items()]}
        case "DECIDE":
            turns, text = handles(lines[0]), re.search(r'"claim":"(.*?)"', lines[0])[1]
            known = [id_ for id_ in handles(lines[1]) if id_ not in turns]
            content = {"priority": 90, "said_in": turns, "supersedes": known}
            return {"records": [{"text": text, "content": content, "citations": turns}]}
        case "GROUP":
            key = "releases" if shown else "deploys"
            topic = {"key": key, "text": key, "content": {"text": "unused", "heat": 1}}
            retractions = [{"key": "deploys", "retract": True, "citations": [id_]} for id_ in shown]
            return {"records": [topic | {"citations": handles(lines[-1])[:1]}, *retractions]}
        case "DESCRIBE":
            cited = list(shown)[-1:]
            return {
                "records": [{"key": key, "text": "careful", "citations": cited} for key in ("work", "habits")]
            }
        case "REBUILD":
            rebuilt = {"key": "work", "content": {"text": "ships on Mondays"}, "citations": list(shown)}
            return {"records": [rebuilt, {"key": "habits", "retract": True, "citations": []}]}
        case "INDEX":
            index = {
                "key": "theme_index",
                "text": "founders",
                "content": {"themes": [{"citations": list(shown)}]},
            }
            return {"records": [index | {"citations": list(shown)}]}
        case "ENRICH":
            ((id_, row),) = shown.items()
            body = said(row) + " More is known."
            kind = "person" if "key people/" in row else "company"
            content = {"title": "T", "body": body, "type": kind, "enriched": True}
            return {
                "records": [
                    {
                        "key": re.search(r"key (\S+)", row)[1],
                        "text": body,
                        "content": content,
                        "citations": [id_],
                    }
                ]
            }
        case "<question>":
            return {"query": "Acme"}
    if "<question>" in prompt:
        pages = {id_: row for id_, row in shown.items() if "key people/maya" in row}
        return {"answer": said(*pages.values()), "citations": list(pages), "gaps": []}
    return {"results": [{"id": id_, "value": 7} for id_ in shown]}


def settle(workspace, server):
    server.chat = model
    think(workspace, server)
    assert workspace.sql("select processor, error from runs where status = 'failed'") == []
    assert workspace.sql("select name, detail from jobs where kind <> 'embed' and state <> 'done'") == []


def test_turns_become_claims_topics_and_a_reviewed_profile(workspace, server, entity):
    client = workspace.client
    turn = {"collection": "turns", "entity": entity, "type": "message", "content": {"role": "user"}}
    for text in ("Deploy on Fridays", "Deploy on Mondays"):
        (turn_id,) = workspace.ingest(turn | {"text": text})
        settle(workspace, server)

    (claim,) = workspace.sql("select text, content from claims where entity = %s", entity)
    assert (claim["text"], claim["content"]["said_in"]) == ("Deploy on Mondays", [turn_id])
    assert workspace.sql("select key, text from topics") == [{"key": "releases", "text": "releases"}]
    use = client.artifact("brief").bind({"entity": entity}, snapshot=True)
    assert "importance 7 | Deploy on Mondays" in use.content
    assert "Fridays" not in use.content
    assert client.feedback.for_use(use.id).thumbs_down()["entity"] == "artifact:candidate"

    client.run_processor("rebuild", entity=entity)
    settle(workspace, server)
    (run,) = client.runs(entity=entity, processor="rebuild", source="snapshot")["runs"]
    divergence = client.run(run["id"])["run"]["content"]["candidate_set"]["divergence"]
    assert {entry["key"]: entry["change"] for entry in divergence} == {"work": "changed", "habits": "removed"}
    assert "ships on Mondays" in client.render_artifact("candidate", entity=entity)["rendered"]
    assert workspace.column("select text from profile") == ["careful", "careful"]
    assert client.promote(entity=entity, source_run_id=run["id"], artifact="candidate")["promoted"] == 2
    assert workspace.column("select text from profile") == ["ships on Mondays"]


def test_pages_are_linked_enriched_and_asked_about_again(workspace, server, entity):
    def write(key, body):
        content = {"title": key, "body": body, "type": "person" if key.startswith("people/") else "company"}
        workspace.ingest(
            {
                "collection": "pages",
                "entity": entity,
                "type": "page",
                "key": key,
                "text": body,
                "content": content,
            }
        )

    write("companies/acme", "Acme makes anvils.")
    write("people/maya", "Maya founded [[companies/acme]].")
    settle(workspace, server)
    assert workspace.column("select enriched from pages") == [True, True]
    (cited,) = workspace.value("select content #> '{themes,0,citations}' from themes")
    assert workspace.client.record(cited)["collection"] == "edges"

    workspace.sql("select api_answer('Who runs Acme?', array[%s], rewrite => true, save => true)", entity)
    settle(workspace, server)
    write("people/maya", "Maya left [[companies/acme]].")
    settle(workspace, server)
    workspace.client.run_processor("repair", entity=entity)
    settle(workspace, server)
    saved = workspace.value("select content from syntheses")
    assert workspace.value("select text from syntheses").startswith("Maya left")
    assert (saved["anchor"], saved["rewrite"]) == (None, True)
    assert saved["citations"] == workspace.column("select id::text from pages where key = 'people/maya'")


def test_the_operator_decides_where_openai_is(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    assert catalog_arguments("hosted", "m", OPENAI, Settings()) == {"model": "openai/m"}
    assert "api_base" in catalog_arguments(
        "hosted", "m", OPENAI | {"base_url": "https://models.invalid/v1"}, Settings()
    )
