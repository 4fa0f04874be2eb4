import pytest

from memseek.database.upgrade import migrate
from memseek.server.keys import create_key, key_workspace
from tests.operations.lived_in import CATALOG, goes_on_working, move_in, problems, readings
from tests.support.databases import Workspace, database_on
from tests.support.deployment import run_program


@pytest.fixture(scope="module")
def original(database_url, model):
    with database_on(database_url) as url:
        w = move_in(Workspace(url, "main"), model)
        w.key = create_key(url, "main")
        w.sql("select refresh_views()")
        yield w
        w.close()


def restored(original, url, folder, *dump_options, restore_options=("--no-owner", "--no-acl"), check=True):
    run_program("pg_dump", "--format=custom", "--no-sync", *dump_options, "-f", folder / "dump", original.url)
    run_program("pg_restore", *restore_options, "-d", url, folder / "dump", check=check)
    return Workspace(url, "main")


def check_after_migrating(copy, original, model):
    assert problems(copy) == ["memseek migrate"]
    assert migrate(copy.url) == ["main"]
    assert (problems(copy), migrate(copy.url)) == ([], [])
    assert readings(copy, "reader") == readings(original)
    assert copy.sql("table tally") == [{"entity": "ana", "notes": 2, "row_number": 1}]
    assert copy.value("select role_name = memseek.role_name('main', 'query') from runs_as")
    assert not copy.value("select has_function_privilege('public', '_mend_access()', 'execute')")
    calls = len(model.chat_requests)
    goes_on_working(copy)
    assert len(model.chat_requests) == calls + 1
    assert copy.publish(CATALOG.replace("URL", model.url).replace("as notes", "as n"))["loaded"]
    copy.close()


def test_a_database_restored_on_another_server(original, other_server, model, tmp_path):
    with database_on(other_server) as url:
        check_after_migrating(restored(original, url, tmp_path), original, model)
        assert key_workspace(url, original.key) == "main"


def test_a_database_restored_beside_the_original_with_its_grants(original, database_url, model, tmp_path):
    with database_on(database_url) as url:
        check_after_migrating(restored(original, url, tmp_path, restore_options=()), original, model)


def test_one_workspace_restored_on_a_server_that_lacks_the_roles_it_names(
    original, other_server, model, tmp_path
):
    with database_on(other_server) as url:
        migrate(url)
        copy = restored(original, url, tmp_path, "--schema=main", restore_options=(), check=False)
        check_after_migrating(copy, original, model)
        assert key_workspace(url, original.key) is None
