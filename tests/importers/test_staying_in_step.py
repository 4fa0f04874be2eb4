"""Roots, renames, other writers, --exclude, --dry-run and --watch."""

import os
import shutil
import time
from contextlib import contextmanager
from threading import Thread

import pytest

from memseek.importers.archive import export_workspace
from memseek.importers.folder_export import export_folder
from memseek.importers.folder_import import FolderImport, FolderOptions
from memseek.importers.report import Report
from memseek.importers.watching import Watch
from memseek.importers.workspace import open_workspace

FILES = {"Home.md": "See [[Apollo]].", "Projects/Apollo.md": "A rocket.", "Projects/Gemini.md": "Twins."}
ESSAY = "".join(f"Line {number} of a long essay.\n" for number in range(10))


@pytest.fixture
def write(brain, entity):
    """As an agent would, or with `file` as the first release's import did."""

    def write(bodies, with_file=False):
        records = [
            {
                "collection": "pages",
                "entity": entity,
                "key": name.removesuffix(".md"),
                "content": {"body": body} | ({"file": name} if with_file else {}),
            }
            for name, body in bodies.items()
        ]
        brain.ingest(*records)

    return write


@pytest.fixture(params=["this release", "the first release"])
def imported(request, brain, load, vault, write):
    if request.param == "this release":
        load(brain, vault(FILES))
    else:
        write(FILES, with_file=True)
    return vault(FILES)


def test_a_file_or_a_subfolder_updates_the_folders_pages(brain, load, vault, pages, imported):
    vault({"Projects/Apollo.md": "A moon rocket.", "Projects/Mercury.md": "Small."})
    assert load(brain, imported / "Projects/Apollo.md").written == 1
    assert load(brain, imported / "Projects").written == 1
    assert set(pages()) == {"Home", "Projects/Apollo", "Projects/Gemini", "Projects/Mercury"}
    assert pages()["Projects/Apollo"] == "A moon rocket."


def test_prune_stays_inside_the_subfolder(brain, load, pages, imported):
    (imported / "Home.md").unlink()
    (imported / "Projects/Gemini.md").unlink()
    assert load(brain, imported / "Projects", prune=True).pruned == 1
    assert set(pages()) == {"Home", "Projects/Apollo"}


def test_another_folder_neither_prunes_nor_replaces_them(brain, load, pages, imported, tmp_path):
    load(brain, imported)
    (tmp_path / "other").mkdir()
    (tmp_path / "other/Home.md").write_text("Another home.")
    report = load(brain, tmp_path / "other", prune=True)
    assert (report.pruned, report.skipped) == (0, 1) and str(imported / "Home.md") in report.said[0]
    assert list(pages().values()).count("See [[Apollo]].") == 1 and len(pages()) == 3


def test_pages_of_an_unknown_folder_are_pruned_only_on_demand(brain, load, vault, pages, write):
    write({"elsewhere.md": "From some folder."}, with_file=True)
    report = load(brain, vault(FILES), prune=True)
    assert report.pruned == 0 and "elsewhere.md: not pruned" in report.said[0]
    assert load(brain, vault(FILES), prune=True, overwrite=True).pruned == 1


def test_a_folder_that_moved_takes_its_pages_along(brain, load, pages, imported, tmp_path):
    load(brain, imported)
    moved = imported.rename(tmp_path / "moved")
    (moved / "Home.md").unlink()
    report = load(brain, moved, prune=True)
    assert (report.written, report.unchanged, report.pruned) == (0, 2, 1)


def test_a_folder_takes_in_what_was_imported_from_its_parts(brain, load, vault, pages):
    folder = vault(FILES)
    load(brain, folder / "Home.md")
    load(brain, folder / "Projects")
    assert set(pages()) == {"Home", "Apollo", "Gemini"}
    report = load(brain, folder)
    assert (report.written, report.renamed, report.unchanged) == (0, 2, 1)
    assert set(pages()) == {"Home", "Projects/Apollo", "Projects/Gemini"}


def test_a_renamed_file_keeps_its_history(brain, load, vault, pages, entity):
    folder = vault({"a.md": "Short.", "essay.md": ESSAY, "empty.md": ""})
    load(brain, folder)
    before = pages("id")
    for name in ("a.md", "essay.md", "empty.md"):
        (folder / name).unlink()
    vault({"new/b.md": "Short.", "paper.md": f"# Paper\n{ESSAY}", "blank.md": "", "c.md": "Unrelated."})
    assert load(brain, folder / "new/b.md").renamed == 1
    assert load(brain, folder, prune=True).renamed == 1
    assert pages() == {"new/b": "Short.", "paper": f"# Paper\n{ESSAY}", "blank": "", "c": "Unrelated."}
    assert pages("title")["new/b"] == "new/b"
    successors = (
        "select next.key from _records r join _records next on next.id = r.superseded_by where r.id = %s"
    )
    assert [brain.value(successors, before[key]) for key in ("a", "essay")] == ["new/b", "paper"]
    assert load(brain, vault({"a.md": "Short."})).written == 1


def test_what_someone_wrote_is_never_lost_unasked(brain, load, vault, pages, write):
    folder = vault({"same.md": "1", "both.md": "2", "gone.md": "3", "old.md": "4", "agreed.md": "5"})
    load(brain, folder)
    written = {name: f"An agent's {name}" for name in ("same", "both", "gone", "old", "agreed", "own")}
    write(written)
    (folder / "gone.md").unlink()
    (folder / "old.md").rename(folder / "new.md")
    vault({"both.md": "Edited", "own.md": "A file", "agreed.md": written["agreed"]})
    written["new"] = written.pop("old")
    for _ in range(2):
        report = load(brain, folder, prune=True)
        assert (report.written, report.pruned, report.left_out["in conflict"]) == (0, 0, 2)
        assert pages() == written
    assert load(brain, vault({"agreed.md": "Goes on"})).written == 1
    load(brain, folder, prune=True, overwrite=True)
    assert pages() == {"same": "1", "both": "Edited", "new": "4", "own": "A file", "agreed": "Goes on"}


def test_an_export_to_the_vault_brings_back_what_agents_wrote(
    brain, load, transfer, entity, vault, pages, write
):
    folder = vault({"same.md": "1", "both.md": "2", "mine.md": "3"})
    load(brain, folder)
    write({"same": "Agent 1", "both": "Agent 2", "new": "Agent 4"})
    vault({"both.md": "Edited 2", "mine.md": "Edited 3"})
    report = transfer(export_folder, brain, folder, entity, None, overwrite=False)
    assert (report.written, report.left_out) == (2, {"in conflict": 2})
    on_disk = {file.stem: file.read_text() for file in folder.iterdir()}
    assert on_disk == {"same": "Agent 1", "both": "Edited 2", "mine": "Edited 3", "new": "Agent 4"}
    assert load(brain, vault({"same.md": "Agent 1, and I", "new.md": "Agent 4, and I"})).skipped == 1
    assert pages() == {
        "same": "Agent 1, and I",
        "both": "Agent 2",
        "mine": "Edited 3",
        "new": "Agent 4, and I",
    }


def test_the_first_releases_pages_get_their_files_times(brain, load, vault, pages, write):
    files = {"plain.md": "Bees", "2024-09-02.md": "Honey"}
    write(files, with_file=True)
    ids, folder = pages("id"), vault(files)
    for file in folder.iterdir():
        os.utime(file, (10**9, 10**9))
    assert load(brain, folder).written == 0
    assert {key: time.year for key, time in pages("occurred_at").items()} == {
        "plain": 2001,
        "2024-09-02": 2024,
    }
    assert pages("id") == ids


def test_a_correction_stands_against_a_changed_file(brain, load, vault, pages):
    load(brain, vault({"a.md": "Wrong"}))
    brain.client.correct(pages("id")["a"], "Right")
    assert load(brain, vault({"a.md": "Wrong, and more"})).skipped == 1
    assert pages() == {"a": "Right"}


def test_erasure_takes_the_paths_and_holds_through_a_rename(brain, load, vault, pages, entity):
    folder = vault(FILES)
    load(brain, folder)
    brain.client.erase(entity=entity)
    assert brain.column("select key from _imported_files where entity = %s", entity) == []
    assert (load(brain, folder / "Projects").erased, pages()) == (2, {})


def test_what_is_excluded_is_neither_read_nor_pruned(brain, load, vault, pages):
    folder = vault(FILES)
    load(brain, folder)
    (folder / "Projects/Gemini.md").unlink()
    vault({"Projects/Apollo.md": "Changed", "a.draft.md": "x", "keep.draft.md": "y"})
    report = load(brain, folder, prune=True, exclude=["Projects/", "*.draft.md", "!keep.*"])
    assert (report.written, report.pruned) == (1, 0)
    assert +report.left_out == {"excluded folders": 1, "excluded files": 1}
    assert pages()["Projects/Apollo"] == "A rocket."


def test_a_dry_run_names_each_change_and_makes_none(brain, load, vault, pages, imported, entity):
    (imported / "Projects/Gemini.md").rename(imported / "Twins.md")
    (imported / "Home.md").rename(imported / "Home.bak")
    vault({"New.md": "Fresh."})
    before = brain.value("select count(*) from _imported_files"), pages("id")
    result = brain.cli("import", imported, "--entity", entity, "--prune", "--dry-run")
    assert result.stdout.splitlines()[:3] == [
        "would rename Projects/Gemini.md -> Twins.md",
        "would add New.md",
        "would retract Home.md",
    ]
    assert (brain.value("select count(*) from _imported_files"), pages("id")) == before


def test_a_watch_follows_editors_and_outlasts_its_connection(brain, vault, pages, entity):
    folder, said, backends = vault(FILES), [], []

    @contextmanager
    def start(report):
        with open_workspace(brain.url, brain.name) as opened:
            backends.append(opened.connection.info.backend_pid)
            yield FolderImport(opened, folder, entity, None, report, FolderOptions(exclude=["Private"]))

    @contextmanager
    def reporting(is_first):
        yield Report(said.append)

    def becomes(expected):
        deadline = time.monotonic() + 30
        while pages() != expected and time.monotonic() < deadline:
            time.sleep(0.05)
        assert pages() == expected

    watch = Watch(folder, start, reporting, said.append)
    thread = Thread(target=watch.run)
    thread.start()
    try:
        becomes({name[:-3]: body for name, body in FILES.items()})
        (folder / "Home.md").rename(folder / "Home.md~")
        time.sleep(0.3)
        vault({"Home.md": "Saved.", "Private/a.md": "No.", ".obsidian/b.md": "No."})
        (folder / "Projects").rename(folder / "Done")
        becomes({"Home": "Saved.", "Done/Apollo": "A rocket.", "Done/Gemini": "Twins."})
        assert brain.value("select count(*) from _records where entity = %s and key = 'Home'", entity) == 2

        brain.sql("select pg_terminate_backend(%s)", backends[0])
        shutil.rmtree(folder / "Done")
        vault({"Home.md": "Saved again."})
        becomes({"Home": "Saved again."})
        assert len(backends) == 2 and any("unavailable" in line for line in said)
    finally:
        watch.stop.set()
        thread.join()


def test_an_archive_carries_the_roots(brain, load, transfer, vault, entity, tmp_path):
    folder = vault(FILES)
    load(brain, folder)
    transfer(export_workspace, brain, tmp_path / "all.jsonl", overwrite=False)
    copy = type(brain)(brain.url)
    load(copy, tmp_path / "all.jsonl", entity=None)
    assert load(copy, folder / "Projects").unchanged == 2
    copy.sql("delete from memseek.workspaces where name = %s", copy.name)
    copy.close()
