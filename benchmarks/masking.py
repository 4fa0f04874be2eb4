"""What masking secrets costs a batch of writes, and how it grows with the text."""

import random

from benchmarks.harness import benchmark_database, p50, published, report, seconds

CATALOG = """
collections:
  masked: {mask_secrets: true, schema: {properties: {role: string, session_id: string, ordinal: integer}}}
  plain: {mask_secrets: false, schema: {properties: {role: string, session_id: string, ordinal: integer}}}
"""
# Each is repeated into one long text: many secrets, and many beginnings of one that lead nowhere.
UNITS = [
    "the build is slow today ", "the key to the token is é ", "TOKEN=abc ", 'token="', "token: a ", "curl ", "mysql ",
    "A_KEY", "TOKEN_", "://a:", "bearer ", "eyJaaaaaaaa-", "--", "-----BEGIN ", "cookie: ", "password '", " ", "A",
]  # fmt: skip


def messages(collection, count, seed):
    """Of about 50 words. One in ten talks of keys or has a link, and one in a hundred holds a secret."""
    chance = random.Random(seed)
    words = ["".join(chance.choices("etaoinshrdlucm", k=chance.randint(2, 9))) for _ in range(3000)]
    extras = chance.choices(
        ["", " the key point", " see https://example.com/a", " TOKEN=abc"], [89, 5, 5, 1], k=count
    )
    return [
        {
            "collection": collection,
            "entity": f"{collection}-{seed}",
            "text": " ".join(chance.choices(words, k=50)) + extra,
            "content": {"role": "user", "session_id": "s", "ordinal": ordinal},
        }
        for ordinal, extra in enumerate(extras)
    ]


def main():
    with benchmark_database() as url, published(url, CATALOG) as workspace:

        def write(collection, seed):
            batch = messages(collection, 500, seed)
            return seconds(lambda: workspace.ingest(*batch))

        def mask(unit, size):
            text = "token " + unit * (size // len(unit)) + " curl -u a:b TOKEN=x"
            return min(
                seconds(lambda: workspace.sql("select length(_mask_text(%s))", text)) for _ in range(2)
            )

        ratios = [write("masked", seed) / write("plain", seed) for seed in range(16)][1:]
        report("a batch of 500 messages, masked against not", p50(ratios), "x")
        times = {unit: (mask(unit, 20_000), mask(unit, 200_000)) for unit in UNITS}
        worst = max(times, key=lambda unit: times[unit][1] / times[unit][0])
        report(
            f"ten times the text, at worst ({worst!r})", times[worst][1] / times[worst][0], "x", at_most=15
        )
        report("200 KB of prose", 1000 * times[UNITS[0]][1], "ms")
        report("200 KB at worst", 1000 * max(large for _, large in times.values()), "ms")


if __name__ == "__main__":
    main()
