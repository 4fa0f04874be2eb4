import json
import logging

import pytest

from memseek.worker.logs import JsonFormatter


def line(logger, message, *arguments, error=None):
    exc_info = error and (type(error), error, None)
    record = logging.LogRecord(logger, logging.WARNING, "", 0, message, arguments, exc_info)
    return json.loads(JsonFormatter().format(record))


def test_the_pool_says_why_it_cannot_connect():
    logged = line(
        "psycopg.pool", "error connecting in %r: %s", "pool-1", OSError("Connection refused\n\tIs it up?")
    )
    assert logged["event"] == "error connecting in 'pool-1': Connection refused"


@pytest.mark.parametrize(
    ("message", "arguments", "event"),
    [
        (
            "Retrying %s in %d s: %s",
            ("the code is 5521", 2, KeyError("5521")),
            "Retrying <str> in 2 s: KeyError",
        ),
        (
            "Task exception was never retrieved\nfuture: <ValueError('5521')>",
            (),
            "Task exception was never retrieved",
        ),
        ("100% done", (), "100% done"),
    ],
)
def test_other_libraries_keep_their_words_and_lose_what_they_quote(message, arguments, event):
    logged = line("library", message, *arguments, error=ValueError("5521"))
    assert (logged["event"], logged["error"]) == (event, "ValueError")
    assert "5521" not in json.dumps(logged | {"time": ""})
