import httpx
import pytest

from memseek.sdk import MemseekError, SyncMemseekClient
from memseek.sdk.operations import OPERATIONS
from memseek.server.keys import create_key
from tests.operations.lived_in import move_in, readings
from tests.server.furnished import CATALOG, as_http, furnish, valid_requests
from tests.support.databases import Workspace, database_on
from tests.support.deployment import catch_up, replica_of
from tests.support.server import bearer, running_server

READS = [operation for operation in OPERATIONS.values() if not operation.writes and operation.name != "delta"]


@pytest.fixture(scope="module")
def primary(other_server):
    with database_on(other_server) as url:
        w = Workspace(url, "main")
        w.publish(CATALOG)
        w.ids = furnish(w, "The locker code is 5521")
        yield w
        w.close()


@pytest.fixture(scope="module")
def replica(primary):
    with replica_of(primary.url) as url:
        w = Workspace(url, "main")
        assert w.value("select pg_is_in_recovery()")
        yield w
        w.close()


@pytest.fixture(scope="module")
def key(primary):
    return create_key(primary.url, "main")


@pytest.fixture(scope="module")
def http(primary, replica, key):
    with (
        running_server(primary.url, read_database_url=replica.url) as url,
        httpx.Client(base_url=url, headers=bearer(key), timeout=60) as client,
    ):
        yield client


@pytest.mark.parametrize("operation", READS, ids=lambda operation: operation.name)
def test_every_read_works_on_a_replica(primary, replica, http, operation):
    for arguments in valid_requests(operation, primary.ids):
        direct = replica.client.call(operation.name, **arguments)
        served = http.request(**as_http(operation, arguments))
        assert served.status_code == 200, served.text
        assert (
            served.json().keys() == direct.keys() == primary.client.call(operation.name, **arguments).keys()
        )


def test_reads_go_to_the_replica_and_writes_to_the_primary(primary, replica, http):
    def found(client):
        return client.call("quick_search", q="quokka", entity="bo")["hits"]

    replica.sql("select pg_wal_replay_pause()")
    with SyncMemseekClient(primary.url, read_url=replica.url) as client:
        client.records.ingest(collection="notes", entity="bo", text="A quokka")
        assert len(found(primary.client)) == 1
        assert found(client) == http.get("/search?q=quokka&entity=bo").json()["hits"] == []
        replica.sql("select pg_wal_replay_resume()")
        catch_up(primary.url, replica.url)
        assert len(found(client)) == len(http.get("/search?q=quokka&entity=bo").json()["hits"]) == 1


def test_the_feed_is_read_on_the_primary(replica, http):
    assert http.get("/delta?entity=ana").json()["records"]
    with pytest.raises(MemseekError, match="on the primary"):
        replica.client.call("delta", entity="ana")


def test_a_write_sent_to_the_replica_says_where_it_belongs(replica):
    with pytest.raises(MemseekError, match="send writes to the primary"):
        replica.client.records.ingest(collection="notes", entity="bo", text="Lost")


def test_sql_gives_the_same_results_on_a_replica(primary, replica, model):
    w = move_in(Workspace(primary.url, "lived"), model)
    w.sql("select refresh_views()")
    catch_up(primary.url, replica.url)
    copy = Workspace(replica.url, "lived")
    assert readings(copy, "reader") == readings(w)
    views = (
        "select relname from pg_class where relnamespace = 'lived'::regnamespace and relkind in ('v', 'm')"
    )
    with copy.connect("reader") as reader:
        # `help` lists only what the caller may use.
        for name in w.column(views + " and relname !~ '^_|^help$'"):
            assert reader.execute(f'table "{name}"').rowcount == len(w.sql(f'table "{name}"'))
    assert copy.cli("export", "-").stdout.count("I keep bees in Graz") >= 2
    w.close()
