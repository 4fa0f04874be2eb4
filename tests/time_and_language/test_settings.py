import psycopg
import pytest


@pytest.fixture(scope="module")
def ws(publish):
    return publish("agent_memory")


def configure(ws, entity, settings=""):
    return ws.value(f"select configure_entity(%s{settings and ', '}{settings})", entity)


def test_null_keeps_a_setting_and_an_empty_one_clears_it(ws, entity):
    configure(ws, entity, "timezone => 'europe/berlin', language => 'German'")
    assert configure(ws, entity, "timezone => null") == {
        "entity": entity, "reads": [], "timezone": "Europe/Berlin", "language": "german",
    }  # fmt: skip
    assert configure(ws, entity, "language => ''")["language"] is None
    configure(ws, entity, "timezone => ''")
    assert ws.value("select count(*) from _entities where entity = %s", entity) == 0


@pytest.mark.parametrize("zone", ["PST", "+02:00", "UTC+2", "Europe/Graz", "Europe/Berlin5", "../etc"])
def test_only_a_zones_name_is_taken(ws, entity, zone):
    with pytest.raises(psycopg.Error, match=r"timezone: .* such as Europe/Berlin"):
        ws.sql("select configure_entity(%s, timezone => %s)", entity, zone)


def test_an_unknown_language_is_refused_with_the_known_ones(ws, entity):
    with pytest.raises(psycopg.Error, match=r'language: "de" is not one of arabic, .*german'):
        configure(ws, entity, "language => 'de'")


def test_the_callers_own_zone_is_left_alone(ws, entity):
    with ws.connect() as connection, connection.transaction():
        connection.execute("set local timezone = 'Asia/Tokyo'")
        connection.execute("select configure_entity(%s, timezone => 'Europe/Berlin')", [entity])
        assert "Asia/Tokyo" in str(connection.execute("show timezone").fetchone())


def test_settings_last_until_the_entity_is_erased_whole(ws, entity):
    configure(ws, entity, "timezone => 'Asia/Tokyo'")
    only = ws.value("insert into messages (entity, text) values (%s, 'hello') returning id", entity)
    ws.sql("select erase(ids => array[%s::uuid])", only)
    assert configure(ws, entity)["timezone"] == "Asia/Tokyo"
    ws.sql("select erase(%s)", entity)
    assert configure(ws, entity)["timezone"] is None
    assert ws.value("select count(*) from _entities where entity = %s", entity) == 0
