"""The reader of front matter, beside PyYAML and on what people type."""

import random

import pytest
import yaml

WORDS = ["tea", "Café", "会议", "😀", "it's", '"q"', "it\\", "NO", "50%", "-x", "a:b", "x#y", "a,b"]
WORDS += ["a: b", "#c", "- d", "[e]", "{f}"]
BREAKS = [" "] * 8 + ["\n", "\n\n", "  ", "\t", "\n  "]


@pytest.fixture(scope="module")
def read(gbrain):
    return lambda body: gbrain.sql("select * from memseek.read_properties(%s)", body)[0]


def random_value(chance, depth):
    kind = chance.randrange(8 if depth < 3 else 5)
    if kind < 4:
        pieces = [chance.choice(part) for _ in range(chance.randint(0, 9)) for part in (WORDS, BREAKS)]
        return "".join(pieces[: -1 if kind else None])
    if kind == 4:
        return chance.choice([None, True, False, 0, -12, 3.25, "12", "true", "null", "2024-09-02"])
    if kind == 5:
        return random_mapping(chance, depth + 1)
    return [random_value(chance, depth + 1) for _ in range(chance.randint(0, 3))]


def random_mapping(chance, depth):
    names = chance.sample(["a", "b c", "Über", "d:e", "f: g", "1", "it's"], chance.randint(0, 3))
    return {name: random_value(chance, depth) for name in names}


def test_it_reads_what_pyyaml_writes(read):
    chance = random.Random(16)
    for _ in range(600):
        document = {"first": random_value(chance, 0)} | random_mapping(chance, 0)
        dumper = type("Dumper", (yaml.SafeDumper,), {})
        dumper.add_representer(
            str,
            lambda dumper, text: dumper.represent_scalar(
                "tag:yaml.org,2002:str", text, chance.choice([None, None, "'", '"', "|", ">"])
            ),
        )
        # In a note, [[a]] is a link.
        dumper.add_representer(
            list,
            lambda dumper, items: dumper.represent_sequence(
                "tag:yaml.org,2002:seq", items, chance.random() < 0.5 and list not in map(type, items)
            ),
        )
        written = yaml.dump(
            document,
            Dumper=dumper,
            sort_keys=False,
            indent=chance.choice([2, 4]),
            width=chance.choice([20, 80]),
            allow_unicode=chance.random() < 0.7,
        ).removesuffix("...\n")
        body = f"---\n{written}---\nText".replace("\n", chance.choice(["\n", "\r\n"]))
        assert read(body) == {"properties": yaml.safe_load(written), "faults": {}}, written


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (">-\n  A long\n  title", "A long title"),
        ("| # kept\n  a\n\n  # b\n# gone", "a\n\n# b\n"),
        ("one\n  two # gone", "one two"),
        ("# nothing", None),
        ("NO", "NO"),
        ("007", "007"),
        ("12:30", "12:30"),
        ("https://example.org/a#b", "https://example.org/a#b"),
        (r'"C:\Users\ana"', r"C:\Users\ana"),
        ("\n- a\n\n# gone\n- 'b' # gone\n-", ["a", "b", None]),
        ("\n\t- a\n\t- b", ["a", "b"]),
        ("[\n  a, # gone\n  b c,\n]", ["a", "b c"]),
        ("\n  - name: a\n    n: {m: 1, 2: }\n  - - b", [{"name": "a", "n": {"m": 1, "2": None}}, ["b"]]),
        ("[[Acme, Inc.|Acme]]", "[[Acme, Inc.|Acme]]"),
        ("[[A]], [[B]]", ["[[A]]", "[[B]]"]),
        ('[[[A]], "[[B]]"]', ["[[A]]", "[[B]]"]),
        ("\n  - [[A]]", ["[[A]]"]),
        ("{{date}} {{time:HH:mm}}", "{{date}} {{time:HH:mm}}"),
        ("[daily, {{date:YYYY}}]", ["daily", "{{date:YYYY}}"]),
        ('<% tp.date.now("YYYY: MM") %>', '<% tp.date.now("YYYY: MM") %>'),
        ("!!str &x a", "a"),
    ],
)
def test_values_as_people_type_them(read, written, value):
    for body in (
        f"---\nv: {written}\nz: 1\n---\n",
        f"\ufeff--- \n# gone\nz: 1\nv: {written}\n...".replace("\n", "\r\n"),
    ):
        assert read(body) == {"properties": {"v": value, "z": 1}, "faults": {}}


@pytest.mark.parametrize(
    ("body", "properties"),
    [
        ("---\ntags: #a #b/c\n---", {"tags": "a b/c"}),
        ("---\ntags:\n  - #a\n  - '#b'\n---", {"tags": ["a", "b"]}),
        ("---\na: &day 2024-09-02\nb: *day\n---", {"a": "2024-09-02", "b": "2024-09-02"}),
        ('+++\ntitle = "A"\nn = [\n 1,\n]\n[params]\nb = {c = true}\n+++\n',
         {"title": "A", "n": [1], "params": {"b": {"c": True}}}),
        ("type:: [[book]]\ntags:: a, [[b c]]\n\n- n:: 1", {"type": "[[book]]", "tags": "a, [[b c]]"}),
        ("---\n\nA page that opens with a rule.\n\n---\n", {}),
        ("---\n---\n", {}),
    ],
)  # fmt: skip
def test_other_forms(read, body, properties):
    assert read(body) == {"properties": properties, "faults": {}}


@pytest.mark.parametrize("written", ["Trip: day 2", '"Dune" again', "[a, b", "[a](b.md)", "[" * 5000])
def test_a_broken_value_is_text_and_costs_no_other(read, written):
    found = read(f"---\nv: {written}\nz: 1\n---\n")
    assert found["properties"] == {"v": written, "z": 1}
    assert list(found["faults"]) == ["v"]


def test_nothing_makes_it_fail(gbrain):
    chance = random.Random(16)
    pieces = [
        *":[]{}-&*!|>#'\", \n\t\x01é\\19",
        "a: ",
        "\n- ",
        "\n  ",
        "tags:",
        "\\u0000",
        "\\ud800",
        "\\U99999999",
        ":: ",
    ]
    bodies = [
        f"{fence}\nv: {''.join(chance.choices(pieces, k=chance.randint(1, 14)))}\n{fence}\n"
        for fence in ["---"] * 2000 + ["+++"] * 200
    ] + ["---\nv:\n" + "- " * 9000 + "\n---\n"]  # fmt: skip
    kinds = "select distinct jsonb_typeof(memseek.page_properties(body)) from unnest(%s::text[]) as body"
    assert gbrain.column(kinds, bodies) == ["object"]


@pytest.mark.parametrize(
    ("written", "time"),
    [
        ("2024-09-02T14:30", "2024-09-02T14:30"),
        ("2024-09-02 14:30:00 +0200", "2024-09-02 14:30:00 +0200"),
        ("[[2024-09-02]]", "2024-09-02"),
        ("2024/9/2 9:05", "2024-09-02T09:05:00"),
        ("20240902", "2024-09-02"),
        ("Monday, September 2nd 2024, 3:04:05 pm", "2024-09-02T15:04:05"),
        ("2 Sep 2024", "2024-09-02"),
        ("2024-09-02 Mon", "2024-09-02"),
        ("02.09.2024", "2024-09-02"),
        ("9/22/2024", "2024-09-22"),
        ("22/09/2024", "2024-09-22"),
        ("1725287400000", "2024-09-02T14:30:00Z"),
        ("02/09/2024", None),
        ("2024-02-30", None),
        ("2024", None),
        ("last week", None),
    ],
)
def test_dates_as_people_type_them(gbrain, written, time):
    assert gbrain.value("select memseek.written_time(%s)", written) == time
