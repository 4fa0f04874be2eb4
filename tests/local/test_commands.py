import re
import shlex
import socket
import stat
from pathlib import Path

import httpx
import pytest
import yaml

from memseek.local.cluster import TUNING
from memseek.local.process import free_port, is_listening

COMPOSE = yaml.safe_load((Path(__file__).parents[2] / "compose.yaml").read_text())
QUICK = {"MEMSEEK_VOCABULARY_SIZE": "0"}


def test_the_demo_prints_a_psql_line_that_finds_the_same_records(home):
    output = home.run("demo", **QUICK)
    assert "founded people/maya" in output
    assert "out: ideas/rye-bread\n" in output
    assert "Maya lives in Bergen" in output
    assert home.run("demo", **QUICK) == output

    [line] = re.findall(r"memseek (psql .*)", output)
    ids = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}")
    repeated = ids.findall(home.run(*shlex.split(line)))
    assert repeated
    assert repeated == ids.findall(output.rpartition("Search:")[2].partition("The graph")[0])
    left_behind = "select name from memseek.workspaces union all select kind from memseek_demo.jobs "
    assert home.run("psql", "-Atc", left_behind + "where state <> 'done'") == "memseek_demo\n"

    explore = shlex.split(output.splitlines()[-1])
    link, again = (home.run(*explore[explore.index("explore") :]).strip() for _ in range(2))
    assert link != again and httpx.URL(link).port == httpx.URL(again).port
    with httpx.Client(follow_redirects=True, trust_env=False) as browser:
        page = browser.get(link).text
    assert "6 records, 2 steps deep" in page and "A person or application" in page
    assert home.run("down") == "Stopped explorer, postgres\n"


def test_publish_lists_changes_and_refusals_are_brief(home):
    catalog = home.folder / "desk.yaml"
    catalog.write_text("collections: [notes]")
    assert home.run("publish", "desk.yaml", "-w", "desk") == "Published catalog@0.1.0 in desk\n"
    catalog.write_text("collections: [notes, todos]\nsearch: {language: german}")
    changes = home.run("publish", "desk.yaml", "-w", "desk").splitlines()[:-1]
    assert changes == ["  added collection todos@1", "  changed section search"]

    _, errors = home.start("psql", "-c", "insert into desk.notes (entity) values ('ana')").communicate()
    assert errors == "ERROR:  records[0].text: is required, as a string that is not blank\n"
    _, errors = home.start("search", "bees", "-e", "anna", "-w", "desk").communicate()
    assert "no records of the entity anna" in errors


def test_up_serves_with_a_private_key_and_down_keeps_the_data(home):
    port = free_port()
    assert f"http://127.0.0.1:{port}/mcp" in home.run("up", "--port", str(port), **QUICK)
    key_file = home.folder / ".memseek" / "api_key"
    assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
    headers = {"Authorization": f"Bearer {key_file.read_text().strip()}"}
    record = {"collection": "messages", "entity": "ana", "text": "Ines keeps bees"}
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False) as api:
        api.post("/records", json={"records": [record]}).raise_for_status()
        assert "Ines keeps bees" in api.get(home.run("explore").strip(), follow_redirects=True).text
        assert home.run("down") == "Stopped api, worker, postgres\n"
        assert not is_listening(port)
        assert home.run("down") == "Nothing was running\n"

        home.run("up", **QUICK)
        assert "Ines keeps bees" in api.get("/search", params={"q": "bees", "entity": "ana"}).text
    home.run("down")


def test_up_names_a_port_that_is_taken(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        process = home.start("up", "--port", str(taken.getsockname()[1]))
        assert "is taken" in process.communicate()[1]
    assert process.returncode == 1


def test_setup_keeps_a_catalog_and_a_key_that_are_there(home):
    home.run("setup")
    key_file = home.folder / ".memseek" / "api_key"
    first_key = key_file.read_text()
    (home.folder / "mine.yaml").write_text("collections: {notes: {}}")
    home.run("publish", "mine.yaml", "--workspace", "mine")
    assert "agent_memory" not in home.run("setup", "--workspace", "mine")
    assert key_file.with_suffix(".old").read_text() == first_key != key_file.read_text()


@pytest.mark.parametrize("service", COMPOSE["services"])
def test_compose_publishes_ports_on_loopback_only(service):
    assert all(port.startswith("127.0.0.1:") for port in COMPOSE["services"][service].get("ports", []))


def test_compose_tunes_postgres_like_the_local_one():
    assert dict(re.findall(r"-c (\w+)=(\S+)", COMPOSE["services"]["postgres"]["command"])) == TUNING


def test_database_starts_a_server_at_the_url_and_down_stops_it(home):
    port = free_port()
    url = f"postgresql://postgres:it%27s%40mine@127.0.0.1:{port}/trial"
    assert home.run("database", DATABASE_URL=url).endswith(f"postgres@127.0.0.1:{port}/trial\n")
    assert home.run("psql", "-Atc", "select current_database()", DATABASE_URL=url) == "trial\n"
    wrong = home.start("database", DATABASE_URL=url.replace("mine", "yours"))
    assert "password" in wrong.communicate()[1] and wrong.returncode == 1
    home.run("down")
    assert not is_listening(port)
