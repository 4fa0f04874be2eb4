"""What following a table costs its application: each statement on a followed table, beside a plain twin.

uv run python -m benchmarks.tables [ROWS] [CUSTOMERS]
"""

import random
import sys

from benchmarks.harness import benchmark_database, p50, p95, report, seconds
from tests.support.databases import Workspace
from tests.support.tickets import DERIVED, TICKETS, Application

FIELDS = "(id, customer_id, subject, body, priority)"


def tickets(first, count, customers):
    """About 35 words each, from a vocabulary with natural frequencies."""
    chance = random.Random(first)
    words = ["".join(random.Random(n).choices("abcdefghilmnoprstu", k=3 + n % 6)) for n in range(8000)]
    drawn = iter(chance.choices(words, [1 / (n + 1) for n in range(8000)], k=count * 35))

    def sentence():
        return " ".join(next(drawn) for _ in range(5)).capitalize()

    return [
        (
            number,
            chance.randrange(customers),
            sentence(),
            f"{sentence()}, {sentence().lower()}. {sentence()} {sentence().lower()}? {sentence()}. {sentence()}.",
            chance.randrange(5),
        )
        for number in range(first, first + count)
    ]


def copy(app, rows):
    with app.connection.cursor().copy(f"copy tickets {FIELDS} from stdin") as stream:
        for row in rows:
            stream.write_row(row)


def single_rows(followed, plain, name, statement, inputs):
    times = {followed: [], plain: []}
    for given in inputs:
        for app, taken in times.items():
            taken.append(1000 * seconds(lambda app=app, given=given: app.sql(statement, *given)))
    report(f"{name}: plain, median", p50(times[plain]), "ms")
    report(f"{name}: gain, median", p50(times[followed]) - p50(times[plain]), "ms", at_most=1.5)
    report(f"{name}: gain, 95th percentile", p95(times[followed]) - p95(times[plain]), "ms")


def measure(url, count, customers, more=""):
    followed, plain = (Application(Workspace(url), name) for name in ("followed", "plain"))
    for app in (followed, plain):
        app.create(TICKETS)
    followed.publish(more=more)
    if more:
        # Once anything is cited, each change has to look for what rests on it.
        first = followed.workspace.ingest({"collection": "notes", "entity": "other", "text": "Evidence"})
        followed.workspace.ingest(
            {"collection": "notes", "entity": "other", "text": "Claim", "derived_from": first}
        )
    rows = tickets(0, count, customers)
    for name, work, target in [
        ("COPY", lambda app: copy(app, rows), 4000),
        ("UPDATE of a copied column", lambda app: app.sql("update tickets set status = 'closed'"), 4000),
        ("UPDATE of the text", lambda app: app.sql("update tickets set subject = subject || ' again'"), 4000),
        ("UPDATE of another column", lambda app: app.sql("update tickets set internal_note = 'seen'"), None),
    ]:
        report(f"{name}: plain", count / seconds(lambda work=work: work(plain)), "rows/s")
        report(
            f"{name}: followed", count / seconds(lambda work=work: work(followed)), "rows/s", at_least=target
        )

    later = tickets(count, 500, customers)
    ids = [row[:1] for row in later]
    for name, statement, inputs in [
        ("One INSERT", f"insert into tickets {FIELDS} values (%s, %s, %s, %s, %s)", later),
        ("One UPDATE of a copied column", "update tickets set status = 'closed' where id = %s", ids),
        ("One UPDATE of the text", "update tickets set subject = subject || ' again' where id = %s", ids),
        ("One UPDATE of another column", "update tickets set internal_note = 'seen' where id = %s", ids),
        ("One DELETE", "delete from tickets where id = %s", ids),
    ]:
        single_rows(followed, plain, name, statement, inputs)
    assert followed.differences() == []
    report(
        "DELETE: followed",
        count / seconds(lambda: followed.sql("delete from tickets")),
        "rows/s",
        at_least=4000,
    )

    plain.workspace.publish("collections: {plain: {}}")
    report("Existing rows, with the publish", count / seconds(plain.publish), "rows/s", at_least=4000)
    assert plain.differences() == []


if __name__ == "__main__":
    count, customers = [*map(int, sys.argv[1:]), *(20_000, 1000)[len(sys.argv) - 1 :]]
    for title, more in (("Search alone", ""), ("With a derivation that a model runs", DERIVED)):
        print(f"\n{title}")
        with benchmark_database() as database:
            measure(database, count, customers, more)
