import os
import unicodedata

import pytest

from memseek.errors import MemseekError


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_odd_front_matter_is_warned_about_and_every_body_lands(brain, load, vault, pages):
    files = {
        "trip.md": "---\ntitle: Trip: day 2\ntype: diary\n---\nWe walked.",
        "rule.md": "---\nA page that opens with a rule.",
        "fine.md": "---\ntitle: NO\ndate: {{date}}\n---\nFine.",
    }
    report = load(brain, vault(files))
    assert pages() == {name[:-3]: text for name, text in files.items()}
    assert pages("title") == {"trip": "Trip: day 2", "rule": "rule", "fine": "NO"}
    assert [line.split(": ")[:2] for line in report.said] == [["warning", "trip.md"]]


def test_export_gives_the_same_bytes_and_names(brain, load, vault, export, pages, tmp_path):
    folder = vault({
        "note.md": "---\r\n# a comment\r\ndate: 2024-05-01\r\ncountry: NO\r\n---\r\nText  \r\n\r\n",
        unicodedata.normalize("NFD", "07 Ideas/Café Plan.md"): "\ufeff# Café",
        "v1.2.markdown": "a\rb",
        "EMPTY.MD": "",
    })  # fmt: skip
    before = contents(folder)
    load(brain, folder)
    assert export().written == 4
    assert contents(tmp_path / "out") == contents(folder) == before
    assert set(pages()) == {"note", "07 Ideas/Café Plan", "v1.2", "EMPTY"}


def test_a_sites_mdx_is_taken_and_logseqs_backups_are_not(brain, load, vault, pages):
    names = ["a.mdx", "bak/b.md", "logseq/bak/pages/a/1.md", "old/logseq/version-files/a.md"]
    load(brain, vault(dict.fromkeys(names, "Text")))
    assert set(pages()) == {"a", "bak/b"}


def test_only_changed_files_are_written(brain, load, vault, pages):
    load(brain, vault({"a.md": "one", "b.md": "two"}))
    report = load(brain, vault({"b.md": "three", "c.md": "four"}))
    assert (report.written, report.unchanged) == (2, 1)
    assert load(brain, vault({"b.md": "two"})).written == 1
    assert pages() == {"a": "one", "b": "two", "c": "four"}


def test_an_untouched_file_does_not_undo_a_derived_rewrite(brain, load, vault, pages, entity):
    folder = vault({"thin.md": "Thin."})
    load(brain, folder)
    rewrite = {"collection": "pages", "entity": entity, "key": "thin", "content": {"body": "Enriched."}}
    cited = {"derived_from": [str(pages("id")["thin"])]}
    brain.sql("select from _ingest(%s, derived_by => 'enrich_thin')", [rewrite | cited])
    assert load(brain, folder).written == 0
    assert pages() == {"thin": "Enriched."}


def test_prune_retracts_only_pages_whose_files_are_gone(brain, load, vault, pages, entity):
    folder = vault({"kept.md": "a", "gone.md": "b", "spoilt.md": "c"})
    load(brain, folder)
    brain.sql("insert into pages (entity, key, body) values (%s, 'typed', 'd')", entity)
    (folder / "gone.md").unlink()
    vault({"spoilt.md": b"\xff"})
    assert load(brain, folder).pruned == 0
    assert load(brain, folder, prune=True).pruned == 1
    assert set(pages()) == {"kept", "spoilt", "typed"}
    assert load(brain, vault({"gone.md": "b"})).written == 1


def test_an_empty_folder_prunes_nothing(brain, load, vault, pages):
    folder = vault({"a.md": "a"})
    load(brain, folder)
    (folder / "a.md").unlink()
    with pytest.raises(MemseekError, match="holds no markdown"):
        load(brain, folder)
    assert load(brain, folder, prune=True).skipped == 1
    assert pages() == {"a": "a"}


def test_unreadable_files_are_named_and_the_status_says_so(brain, vault, pages, entity, tmp_path):
    folder = vault({
        "good.md": "fine", "good.markdown": "same key", "latin.md": "ok\ncafé".encode("cp1252"),
        "wide.md": "text".encode("utf-16"), ".trash/old.md": "deleted", "picture.png": b"\x89PNG",
    })  # fmt: skip
    (tmp_path / "private.txt").write_text("not for the import")
    (folder / "outside.md").symlink_to(tmp_path / "private.txt")
    (folder / "dangling.md").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.md")
    result = brain.cli("import", folder, "--entity", entity)
    assert result.returncode == 1
    named = [line.split(":")[0][8:] for line in result.stderr.splitlines() if line.startswith("skipped ")]
    assert sorted(named) == ["dangling.md", "good.markdown", "latin.md", "outside.md", "pipe.md", "wide.md"]
    assert "UTF-8 (line 2)" in result.stderr
    assert pages() == {"good": "fine"}
    assert (
        "Left out: unreadable (3), not UTF-8 (2), .png files (1), hidden folders (1), same name (1)."
        in result.stdout
    )


def test_links_resolve_through_imported_titles_and_aliases(brain, load, vault, entity):
    load(brain, vault({
        "a.md": "See [[the plan]] and [[Winter Review]].",
        "b.md": "---\naliases:\n  - The Plan\n---\nText",
        "c.md": "\ufeff---\r\ntitle: Winter Review\r\n---\r\nText",
    }))  # fmt: skip
    assert brain.column("select object from edges where entity = %s order by 1", entity) == ["b", "c"]


def test_export_stays_inside_its_folder_and_replaces_nothing_unasked(brain, export, entity, tmp_path):
    for key in ("../escaped", f"{tmp_path}/absolute", ".git/hooks/x", "x" * 300, "mine"):
        brain.sql("insert into pages (entity, key, body) values (%s, %s, 'stored')", entity, key)
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "mine.md").write_text("edited")
    assert export().skipped == 5
    assert contents(tmp_path) == {"out/mine.md": b"edited"}
    assert export(overwrite=True).skipped == 4
    assert contents(tmp_path) == {"out/mine.md": b"stored"}


def test_the_collection_is_found_in_any_catalog(publish, load, vault):
    workspace = publish("""
        collections:
          wiki:
            mode: keyed
            schema:
              properties: {title: string, body: string}
              required: [title]
              additionalProperties: false
          log: {mode: event}
    """)
    folder = vault({"a.md": "---\ntype: note\n---\nBees"})
    assert [load(workspace, folder).written for _ in range(2)] == [1, 0]
    assert workspace.value("select title from wiki") == "a"


def test_a_catalog_without_pages_is_not_replaced(publish, load, vault):
    with pytest.raises(MemseekError, match=r"no collection for markdown.*--workspace"):
        load(publish("agent_memory"), vault({"a.md": "a"}))


def test_an_import_does_not_undo_what_a_person_did_to_a_page(brain, load, vault, pages, entity):
    folder = vault({f"{name}.md": f"About {name}" for name in ("erased", "forgotten", "corrected", "kept")})
    load(brain, folder)
    ids = pages("id")
    brain.client.erase(record_ids=[ids["erased"]])
    brain.client.forget(ids["forgotten"])
    brain.client.correct(ids["corrected"], "Put right")
    report = load(brain, folder)
    assert (report.written, report.unchanged, report.erased) == (0, 1, 3)
    assert pages() == {"corrected": "Put right", "kept": "About kept"}
    assert load(brain, vault({"forgotten.md": "Written anew"})).written == 1
    brain.client.allow_reimport(entity=entity)
    assert load(brain, folder).written == 2
