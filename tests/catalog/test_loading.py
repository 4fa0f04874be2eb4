"""Reading catalogs: layouts, defaults, YAML's traps and the limits."""

from pathlib import Path

import pytest

from memseek.catalog import CatalogError, load_catalog, parse_catalog, read_files
from memseek.catalog.models.catalog import by_reference

FULL_CEREMONY = Path(__file__).parent / "crm_profile"
ONE_FILE = """\
collections:
  notes:
    description: Café notes
    schema:
      properties:
        country: {enum: [NO, on, 2024-05-01, 12:30, 007]}
        due: datetime
views:
  about:
    parameters: {topic: string}
    query: {q: "{{topic}}"}
"""


def parse(text, *, trusted=True, **options):
    return parse_catalog({"catalog.yaml": text}, trusted=trusted, **options)


def refusal(files, **options):
    with pytest.raises(CatalogError) as raised:
        parse_catalog(files, **{"trusted": True} | options)
    return raised.value.detail


def test_ceremony_has_defaults():
    catalog = parse(ONE_FILE)
    notes = catalog.collection("notes")
    assert (catalog.package.reference, notes.reference, notes.mode) == ("catalog@0.1.0", "notes@1", "mixed")
    assert notes.schema_["required"] == ["text"]
    assert {name: field.type for name, field in notes.fields.items()} == {
        "country": "string",
        "due": "datetime",
    }
    assert by_reference(catalog.views)["about"].input_schema["required"] == ["topic"]
    assert list(by_reference(catalog.views)["about"].parameters) == ["topic", "entity"]
    assert (catalog.models.embedding.provider, catalog.models.embedding.dimensions) == ("local", 384)


def test_words_that_older_yaml_converts_stay_text():
    assert parse(ONE_FILE).collection("notes").properties["country"]["enum"] == [
        *("NO", "on", "2024-05-01", "12:30", "007")
    ]


def test_a_list_and_a_map_by_name_mean_the_same():
    as_list = parse("collections: [{name: notes, mode: keyed}, tasks]")
    as_map = parse("collections: {notes: {mode: keyed}, tasks: }")
    assert list(as_list.definitions()) == list(as_map.definitions())


def test_the_highest_version_is_active_unless_one_says_so():
    assert parse("collections: [{name: a}, {name: a, version: 2}]").collection("a").version == 2
    assert parse("collections: [{name: a, active: true}, {name: a, version: 2}]").collection("a").version == 1


def test_anchors_merge_without_sharing_state():
    catalog = parse("collections:\n  a: &base {mode: keyed, answerable: true}\n  b: {<<: *base, mode: event}")
    assert [(c.name, c.mode, c.answerable) for c in catalog.collections] == [
        ("a", "keyed", True),
        ("b", "event", True),
    ]


def test_an_output_schema_follows_from_emit():
    catalog = parse("""
        collections:
          notes:
          traits: {schema: {required: [level], properties: {level: integer}}}
        derivations:
          profile:
            sources: {new: {collections: [notes]}}
            tasks: [{id: write, use: llm, with: {prompt: "{{new.rendered}}"}}]
            emit: {collection: traits, keys: [role]}
    """)
    derivation = catalog.derivation("profile")
    draft = derivation.tasks[0].with_.output_schema["properties"]["records"]["items"]
    assert derivation.emit.from_ == "{{write.records}}"
    assert draft["properties"]["key"]["enum"] == ["role"]
    assert draft["properties"]["content"]["required"] == ["level"]


def test_each_part_remembers_its_file():
    catalog = load_catalog(FULL_CEREMONY)
    assert catalog.package.reference == "crm_profile@2.1.0"
    assert catalog.collection("notes").source_file == "collections/notes.yaml"
    assert catalog.derivation("polish").source_file == "derivations/polish.yaml"


@pytest.mark.parametrize(
    "saved",
    [
        ONE_FILE.encode("utf-8-sig"),
        ONE_FILE.encode("utf-16"),
        ONE_FILE.replace("\n", "\r\n").encode(),
        f"---\n{ONE_FILE}...\n".encode(),
    ],
)
def test_however_a_file_is_saved_it_means_the_same(tmp_path, saved):
    (tmp_path / "catalog.yml").write_bytes(saved)
    (tmp_path / "._catalog.yml").write_bytes(b"\x00\x05\x16\x07")
    assert list(load_catalog(tmp_path).definitions()) == list(parse(ONE_FILE).definitions())


def test_unreadable_sources_say_why(tmp_path):
    (tmp_path / "old.yaml").write_bytes(ONE_FILE.encode("cp1252"))
    with pytest.raises(CatalogError, match=r"old\.yaml:3: is not UTF-8"):
        load_catalog(tmp_path)
    with pytest.raises(CatalogError, match='did you mean "gbrain"'):
        load_catalog("gbrian")


def test_of_one_package_the_latest_version_is_chosen():
    files = ONE_FILE + "\npackages: [{name: n, version: 0.10.0}, {name: n, version: 0.9.0}]"
    assert parse(files).package.reference == "n@0.10.0"
    assert parse(files, package="n@0.9.0").package.reference == "n@0.9.0"
    assert "several packages" in refusal(
        {"catalog.yaml": files.replace("n, version: 0.9", "m, version: 0.9")}
    )


def test_a_package_is_chosen_by_name():
    files = read_files(FULL_CEREMONY)
    assert 'did you mean "crm_profile@2.1.0"' in refusal(files, package="crm_profile@2.0.0")
    assert parse(ONE_FILE, package="notes@1.2.3").package.reference == "notes@1.2.3"


def test_only_a_listed_interface_is_offered():
    tools = "collections: [notes]\nmcp: {tools: [{name: open, kind: record}]}\n"
    assert parse(tools).package.mcp == "memory@1"
    assert parse(tools + "package: {collections: [notes@1]}").package.mcp is None


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"a.yaml": LAUGHS}, "once aliases are expanded"),
        ({"a.yaml": "[" * 500}, "nested more than 64"),
        ({"a.yaml": "a: &a [*a]"}, "names no finished anchor"),
        ({"a.yaml": "a: !!python/object:os.system x"}, "is not supported"),
        ({"a.yaml": 'a: "\\0"'}, "holds a NUL"),
        ({"a.yaml": "a: \ud83d"}, "lone surrogate"),
        ({"a.yaml": "a: 1\n---\nb: 2"}, "a.yaml:2: a second YAML document"),
        ({"a.yaml": "#" * (512 * 1024 + 1)}, "at most 512 KiB"),
        ({f"{n}.yaml": "" for n in range(257)}, "at most 256 files"),
        ({f"{n}.yaml": "#" * 500_000 for n in range(9)}, "at most 4 MiB"),
        ({"a.yaml": f"collections: {[f'c{n}' for n in range(257)]}"}, "at most 256 collections"),
        ({"a.yaml": "collections: [a]\nsearch: {language: German}"}, 'did you mean "german"'),
        ({"../a.yaml": ""}, "not a relative path"),
        ({"a.yaml": ""}, "at least one collection"),
        (
            {"conf/deployment_overrides.yaml": "collection_profiles: {}"},
            "`collection_profiles` is not supported",
        ),
    ],
)
def test_hostile_or_oversized_input_is_refused(files, why):
    assert why in refusal(files)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("views: {v: {sql: select 1}}", "cannot hold SQL"),
        ("models: {providers: {p: {base_url: 'https://models.example'}}}", "choose a provider's `base_url`"),
        ("models: {providers: {p: {api_key_env: DATABASE_URL}}}", "choose a provider's `api_key_env`"),
        ("models: {aliases: {default: {targets: ['ollama:small']}}}", "MEMSEEK_UPLOAD_PROVIDERS"),
        ("models: {embedding: {model: /etc/model, dimensions: 8}}", "which model the server downloads"),
        (
            "models: {embedding: {provider: openai, model: m, dimensions: 8, params: {api_base: x}}}",
            '"api_base"',
        ),
    ],
)
def test_an_upload_cannot_do_what_only_the_operator_may(text, why):
    files = {"catalog.yaml": f"collections: [notes]\n{text}"}
    parse_catalog(files, trusted=True)
    assert why in refusal(files, trusted=False)


def test_an_upload_may_name_the_operators_providers(monkeypatch):
    providers = parse_catalog(read_files(FULL_CEREMONY), trusted=False).models.providers
    assert [(provider.base_url, provider.api_key_env) for provider in providers.values()] == [
        (None, None)
    ] * 2
    monkeypatch.setenv("MEMSEEK_UPLOAD_PROVIDERS", "openai, ollama")
    catalog = parse(
        "collections: [a]\nmodels: {aliases: {default: {targets: ['ollama:small']}}}", trusted=False
    )
    assert catalog.models.aliases["default"].targets == ["ollama:small"]


@pytest.mark.parametrize("kind", ["answer", "record"])
def test_a_tool_with_no_target_is_still_described(kind):
    text = f"collections: {{notes: {{answerable: true}}}}\nmcp: {{tools: [{{name: it, kind: {kind}}}]}}"
    [tool] = parse_catalog({"catalog.yaml": text}, trusted=True).mcp[0].tools
    assert kind in tool.description.lower()
