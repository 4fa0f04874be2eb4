"""One mistake at a time in a sound catalog: each is refused, at its line, in words that help."""

import copy
import random
from pathlib import Path

import pytest
import yaml

from memseek.catalog import CatalogError, parse_catalog, read_files
from memseek.compiler import compile_catalog
from memseek.errors import MemseekError

FILES = read_files(Path(__file__).parent / "crm_profile")

# File, text as written, text with the mistake, part of the message.
MISTAKES = [
    ("collections/crm", "mode: event", "mode: evnt", 'cannot be "evnt"; did you mean "event"?'),
    ("collections/crm", "answerable: true", "answerabel: true", 'did you mean "answerable"?'),
    ("collections/crm", "answerable: true", "mode: keyed", 'the key "mode" is already on line 5'),
    ("collections/crm", "version: 1", "version: 0", "should be greater than or equal to 1"),
    ("collections/crm", "maxLength: 4000", "maxLenght: 4000", 'did you mean "maxLength"?'),
    ("collections/crm", "additionalProperties: false", "unevaluatedProperties: false", "not supported"),
    ("collections/crm", "additionalProperties: false", "additionalProperties: no", "true or false"),
    ("collections/crm", '[number, "null"]', "[number, null]", 'put "null" in quotes'),
    ("collections/crm", "format: uuid", "format: guid", 'did you mean "uuid"?'),
    ("collections/crm", "format: uuid", "$ref: '#'", "recursive"),
    ("collections/crm", "format: uuid", "$ref: 'other.json'", "points at nothing"),
    ("collections/crm", r"[A-Z]+-\d+", r"(A)\1", "back reference"),
    ("collections/crm", "path: content.amount", "path: content.amuont", 'did you mean "amount"?'),
    ("collections/crm", "[sentiment]", "[sentimental]", 'did you mean "sentiment"?'),
    ("collections/crm", "search_profile: pg_default", "search_profile: pg", "unknown search profile"),
    ("collections/crm", "name: digests", "name: deals", "already declared at collections/crm.yaml"),
    ("collections/crm", "name: digests", "name: Digests", "starting with a letter"),
    ("conf/search_profiles", "backend: pg", "backend: turbopuffer", '"turbopuffer" is not supported'),
    ("conf/models", "https://api", "http://api", "should be https"),
    ("conf/models", "derivation: strong", "derivation: strnog", 'did you mean "strong"?'),
    ("conf/processors", "default: 5", "default: 50", "outside the scale"),
    (
        "conf/rank_default",
        "[normalize, [similarity]]",
        "[normalise, [similarity]]",
        'did you mean "normalize"?',
    ),
    ("conf/rank_default", "[normalize, [similarity]]", "[score, important]", 'did you mean "importance"?'),
    ("views/crm", '"{{query}}"', "{{query}}", "put a template in quotes"),
    ("views/crm", '"{{query}}"', '"{{qeury}}"', 'did you mean "query"?'),
    ("views/crm", '"{{query}}"', '"{{query | upper}}"', "starts no {{name}}"),
    ("views/crm", '"{{ limit }}"', '"{{query}}"', "should be a valid integer"),
    ("views/crm", "k: 20", "k: 101", "less than or equal to 100"),
    ("views/crm", "render: true", "rerank: {backend: llm_judge}", '"llm_judge" is not supported'),
    ("views/crm", "default: 10,", "default: 99,", "the default value 99 does not fit"),
    ("views/crm", "collections: [profiles]", "collections: [profile]", 'did you mean "profiles"?'),
    ("views/crm", "amount: {gte:", "amonut: {gte:", 'did you mean "amount"?'),
    ("views/crm", "amount: {gte:", "amount: {gteq:", 'did you mean "gte"?'),
    ("views/crm", '{gte: "{{at_least}}"}', "{}", "has no operator"),
    ("views/crm", '{gte: "{{at_least}}"}', "{gte: many}", "takes numbers"),
    ("views/crm", '{in: "{{channels}}"}', "{in: [call, emial]}", 'did you mean "email"?'),
    ("views/crm", '"{{query}}"', '"{query}"', "write {{query}}"),
    ("views/crm", "field: amount", "field: channel", "without `sort: true`"),
    ("views/crm", "name: lone_notes", "name: search", "built-in SQL function"),
    ("views/crm", "name: lone_notes", f"name: {'n' * 64}", "63 characters"),
    ("artifacts/crm", "name: account_playbook", "name: big_deals", "same SQL name as the view"),
    ("artifacts/crm", "view: crm_history@1", "view: crm_history@2", 'did you mean "crm_history@1"?'),
    ("artifacts/crm", 'query: "{{task}}"', 'q: "{{task}}"', "unknown parameter of crm_history"),
    ("artifacts/crm", 'template: "{{sections}}"', 'template: "{{section}}"', 'did you mean "sections"?'),
    ("artifacts/crm", "candidate_processor: playbook_review", "candidate_processor: polish", "must emit"),
    ("derivations/crm_profile", "kind: current", "kind: curent", 'did you mean "current"?'),
    ("derivations/crm_profile", "use: search", "use: serach", 'did you mean "search"?'),
    ("derivations/crm_profile", "metric: importance", "metric: weight", "unknown score"),
    ("derivations/crm_profile", "max_tasks: 3", "max_tasks: 2", "3 tasks exceed"),
    ("derivations/crm_profile", "{{questions.questions}}", "{{result.records}}", 'value "result"'),
    ("derivations/crm_profile", "{{result.records}}", "{{result.record}}", 'did you mean "result.records"?'),
    ("derivations/crm_profile", "mode: hybrid", "mode: hybird", 'did you mean "hybrid"?'),
    ("derivations/deal_digest", "{collections: [deals]", "{collections: [notes]", "which the source"),
    ("derivations/playbook_review", "0 4 * * 1", "0 25 * * 1", "cron expression"),
    ("mcp/crm", "collection: crm_events@1", "collection: crm_event@1", 'did you mean "crm_events@1"?'),
    ("mcp/crm", "collection: crm_events@1", "collection: profiles", "takes no key"),
    ("packages/crm_profile", "version: 2.1.0", "version: 2.1", "put 2.1 in quotes"),
    ("packages/crm_profile", "links.default", "link.default", 'did you mean "links.default"?'),
]


def refusal(path, old, new):
    assert old in FILES[path]
    with pytest.raises(CatalogError) as raised:
        parse_catalog(FILES | {path: FILES[path].replace(old, new, 1)}, trusted=True)
    return raised.value


@pytest.mark.parametrize(("stem", "old", "new", "message"), MISTAKES, ids=[case[2] for case in MISTAKES])
def test_a_mistake_is_refused_at_its_line(stem, old, new, message):
    path = f"{stem}.yaml"
    line = FILES[path].partition(old)[0].count("\n") + 1
    detail = refusal(path, old, new).detail
    assert message in detail
    assert detail.startswith(f"{path}:{line}: ")


NOTES = "collections:\n  notes:\n    schema:\n      properties:\n        topic: string\n"
VIEW = "views:\n  found:\n    "


@pytest.mark.parametrize(
    ("last_lines", "message"),
    [
        ("        stars: float", 'did you mean "number"?'),
        ("        tags: {type: array, items: strin}", 'did you mean "string"?'),
        ("        due: {type: date}", '"format": "date"'),
        ("        size: [s, m]", '{enum: ["s", "m"]}'),
        ("        stars: {type: integer, required: true}", "beside `properties`"),
        ("        stars: {type: integer, default: few}", '"few", but should be of type integer'),
        ("      stars: integer", "belongs under `properties`"),
        ("      required: [topik]", 'did you mean "topic"?'),
        ("    required: [topic]", "belongs under `schema`"),
        ('    text_projection: "{topic}"', "write {{topic}}"),
        ("    description: Notes: mine", "quote text that holds a colon"),
        ("  My Ideas: {}", 'did you mean "my_ideas"?'),
        ("version: 1.0.0", "belongs under `package`"),
        (VIEW + "query: {q: x, limit: 5}", 'did you mean "k"?'),
        (VIEW + "query: {q: x, collections: [notes]}", "belongs under `scope`"),
        (VIEW + "query: {q: x, scope: {collections: notes}}", 'write ["notes"]'),
        (VIEW + "query: {q: x, scope: notes}", "should hold keys and values: "),
        (VIEW + "sql: select topic from note", 'did you mean "notes"?'),
    ],
)
def test_a_newcomers_mistake_in_one_file(last_lines, message):
    text = NOTES + last_lines
    with pytest.raises(CatalogError) as raised:
        parse_catalog({"catalog.yaml": text}, trusted=True)
    assert message in raised.value.detail
    assert raised.value.place.line == len(text.splitlines())


def test_a_type_in_brackets_is_an_array_of_it():
    catalog = parse_catalog({"catalog.yaml": NOTES + "        tags: [string]"}, trusted=True)
    assert catalog.collection("notes").properties["tags"] == {"type": "array", "items": {"type": "string"}}


def test_a_misspelt_column_is_refused_when_published(publish):
    with pytest.raises(MemseekError, match=r'catalog\.yaml:7: .*"topik" does not exist.*"notes\.topic"'):
        publish(NOTES + VIEW + "sql: select topik from notes")


def test_a_derivation_may_not_trigger_itself():
    error = refusal("derivations/polish.yaml", "ignore_own_outputs: true, ", "")
    assert (error.reason, error.detail.rpartition(": ")[2]) == ("automatic_cycle", "polish -> polish")


def test_nor_may_several_trigger_one_another():
    error = refusal("derivations/deal_digest.yaml", "collection: digests", "collection: crm_events")
    assert error.reason == "automatic_cycle"
    assert "deal_tracking -> deal_digest" in error.detail


def test_a_collection_cannot_take_a_built_in_views_name():
    with pytest.raises(CatalogError, match="built-in SQL relation"):
        parse_catalog({"catalog.yaml": "collections: [jobs]"}, trusted=True)


def containers(tree):
    for step, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, step
        if isinstance(child, dict | list):
            yield from containers(child)


def test_no_wrong_value_anywhere_causes_a_crash():
    chance = random.Random(7)
    wrong = [None, True, -1, 1.5, "", "x", "{{entity}}", "it's", [], [1], [[]], [{}], {}, {"x": {}}]
    documents = {path: yaml.load(text, yaml.CSafeLoader) for path, text in FILES.items()}
    places = [(path, n) for path, tree in documents.items() for n in range(len(list(containers(tree))))]
    refused = 0
    for path, n in chance.sample(places, 250):
        document = copy.deepcopy(documents[path])
        container, step = list(containers(document))[n]
        container[step] = chance.choice(wrong)
        try:
            compile_catalog(
                parse_catalog(FILES | {path: yaml.dump(document, Dumper=yaml.CDumper)}, trusted=True)
            )
        except CatalogError:
            refused += 1
    assert refused > 150
