import json
import logging

import pytest

from memseek.worker.logs import JsonFormatter, TerminalFormatter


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


def test_a_terminal_gets_short_lines_that_cannot_redraw_it():
    error = ValueError("5521")
    record = logging.LogRecord(
        "memseek.worker", logging.WARNING, "", 0, "job_ran", (), (ValueError, error, None)
    )
    record.fields = {"workspace": "main\x1b[2J", "name": "", "ms": 0}
    _, shown = TerminalFormatter().format(record).split(" ", 1)
    assert shown == 'warning: job_ran workspace="main\\u001b[2J" ms=0 error="ValueError"'
