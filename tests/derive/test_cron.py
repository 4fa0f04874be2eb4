from datetime import UTC, datetime, timedelta

import psycopg
import pytest
from cronsim import CronSim
from hypothesis import given, settings
from hypothesis import strategies as st

from memseek.database.install import install_shared


@pytest.fixture(scope="module")
def connection(database_url):
    install_shared(database_url)
    with psycopg.connect(database_url, autocommit=True) as opened:
        yield opened


_FIELDS = st.tuples(
    st.sampled_from(["*", "0", "*/15", "5,35", "10-20/5", "7/20"]),
    st.sampled_from(["*", "3", "9-17", "*/6"]),
    st.sampled_from(["*", "1", "29", "*/10", "13-15"]),
    st.sampled_from(["*", "2", "JAN-mar", "6,dec"]),
    st.sampled_from(["*", "0", "7", "mon-fri", "5-7", "*/2"]),
)


@settings(derandomize=True, max_examples=120, deadline=None)
@given(_FIELDS.map(" ".join), st.datetimes(datetime(2024, 1, 1), datetime(2030, 1, 1)))
def test_the_last_firing_is_the_one_that_cronsim_finds(connection, expression, naive):
    moment = naive.replace(tzinfo=UTC, microsecond=0)
    (fired,) = connection.execute("select memseek.cron_previous(%s, %s)", [expression, moment]).fetchone()
    expected = next(CronSim(expression, moment + timedelta(seconds=1), reverse=True))
    # The search goes eight years back, which only a 29 February on given weekdays can outlast.
    assert fired == (expected if moment - expected < timedelta(days=8 * 366) else None)
