"""Pages into a graph: throughput, growth with the size of the brain, a large page, a hub, and real notes.

python -m benchmarks.graph [--full] [--notes FOLDER]

Made-up pages are written to a folder, which `memseek import` loads into a new gbrain workspace. The time of importing
one page, which is the command's start-up, is taken off. Saves and walks are 100 calls in SQL, on pages drawn at random.
Embedding is left out: no worker runs.

--notes compares pairs of linked pages. markdown-it-py finds the markdown links and tells text from code; wikilinks
are read from its text. Those, and links from a site's root, count where exactly one page's path ends that way.
"""

import argparse
import os
import posixpath
import random
import re
import subprocess
import sys
import time
import unicodedata
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

from benchmarks.harness import benchmark_database, latencies, p50, published, report, seconds

FOLDERS = ("people", "companies", "meetings", "concepts")
VERBS = ("met", "wrote about", "read", "visited", "founded", "works at", "invested in", "never advised")
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
# On Linux a process inherits its parent's peak memory, so the command is measured from a small one.
MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Corpus:
    """Pages of about 2 KB: Zipf-distributed words, five links to anywhere in the brain, and two facts."""

    def __init__(self, size):
        self.size = size
        self.rng = random.Random(size)
        words = ["".join(self.rng.choices(SYLLABLES, k=self.rng.randint(1, 4))) for _ in range(20_000)]
        self.words = self.rng.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=200_000)

    def key(self, number):
        return f"{FOLDERS[number % len(FOLDERS)]}/page-{number}"

    def prose(self, count):
        return " ".join(self.rng.choices(self.words, k=count))

    def link(self):
        # One link in ten goes to a hub.
        number = self.rng.randrange(self.size if self.rng.random() < 0.9 else 10)
        key = self.key(number)
        return self.rng.choice([f"[[{key}]]", f"[[Page {number}]]", f"[this](../{key}.md)"])

    def body(self, paragraphs=5):
        written = [
            f"{self.prose(20)}. {self.prose(12)} {self.rng.choice(VERBS)} {self.link()}. {self.prose(24)}."
            for _ in range(paragraphs)
        ]
        return "\n\n".join(
            [f"# {self.prose(3)}", *written, f"## Facts\n- {self.prose(8)}\n- {self.prose(8)}\n"]
        )

    def page(self, number, paragraphs=5):
        return page(self.key(number), self.body(paragraphs))

    def write(self, folder):
        for name in FOLDERS:
            (folder / name).mkdir(parents=True)
        for number in range(self.size):
            (folder / f"{self.key(number)}.md").write_text(self.body())


def page(key, body):
    return {"collection": "pages", "entity": "me", "key": key, "content": {"body": body}}


def memseek(url, *arguments):
    """The command's seconds and peak megabytes."""
    command = [sys.executable, "-c", MEASURED, sys.executable, "-m", "memseek", *map(str, arguments)]
    started = time.perf_counter()
    peak = int(subprocess.check_output(command, env=os.environ | {"MEMSEEK_DATABASE_URL": url}))
    return time.perf_counter() - started, peak / (2**20 if sys.platform == "darwin" else 2**10)


def load(workspace, corpus):
    """The seconds and peak megabytes of `memseek import`. Its start-up would flatter the ratio of two sizes."""
    with TemporaryDirectory() as folder:
        Path(folder, "first.md").write_text("Alone.")
        starting, _ = memseek(workspace.url, "import", folder, "-w", workspace.name)
        corpus.write(Path(folder))
        loading, megabytes = memseek(workspace.url, "import", folder, "-w", workspace.name)
    return loading - starting, megabytes


def measure(url, size):
    corpus = Corpus(size)
    with published(url, "gbrain") as workspace:
        loading, megabytes = load(workspace, corpus)
        edges, page_bytes = workspace.value("select count(*) from edges"), len(corpus.body())
        print(f"{size:,} pages of {page_bytes:,} bytes, {edges:,} edges")
        numbers = [corpus.rng.randrange(size) for _ in range(105)]
        saving = p50(latencies(workspace.ingest, [corpus.page(number) for number in numbers]))
        walk = """select count(*) from graph_query(entity => 'me', seed => %s, depth => 3, "limit" => 100)"""
        walking = p50(latencies(lambda number: workspace.sql(walk, corpus.key(number)), numbers))
        report("  pages a second, with edges and facts", size / loading, at_least=500)
        report("  the importer's peak memory", megabytes, "MB", at_most=200)
        report("  saving one page, p50", saving, "ms")
        report("  a depth-3 walk of up to 100 paths, p50", walking, "ms")
        refreshing = seconds(lambda: workspace.sql("select refresh_views()"))
        report("  refreshing the materialized views", refreshing, "s")
        large = page("large", corpus.body(paragraphs=4000)[: 2**20])
        report("  one page of 1 MB", seconds(lambda: workspace.ingest(large)), "s", at_most=1)
    return loading, saving, walking


def measure_hub(url, backlinks=20_000):
    walk = "select from graph_query(entity => 'me', seed => 'notes/1', depth => 3, direction => 'both')"
    with published(url, "gbrain") as workspace:
        for start in range(0, backlinks, 500):
            workspace.ingest(*(page(f"notes/{n}", "See [[Hub]].") for n in range(start, start + 500)))
        print(f"A page with {backlinks:,} backlinks")
        steps = {
            "it arrives after them": "insert into pages (entity, key, body) values ('me', 'old/hub', 'One')",
            "it is edited": "update pages set body = 'Two' where entity = 'me' and key = 'old/hub'",
            "its backlinks are listed": "select * from backlinks('me', 'old/hub')",
            "a depth-3 walk crosses it": walk,
            "it is renamed": "update pages set key = 'new/hub' where entity = 'me' and key = 'old/hub'",
        }
        for name, statement in steps.items():
            report(f"  {name}", 1000 * seconds(partial(workspace.sql, statement)), "ms")
        assert workspace.value("select count(*) from edges where object = 'new/hub'") == backlinks


def reference_links(notes):
    """The pairs of pages that markdown-it-py links. It knows no wikilinks, so those are read from its text nodes."""
    parser = MarkdownIt("commonmark").enable("table")
    for key, body in notes.items():
        for token in parser.parse(body):
            children = token.children or []
            for child in children:
                url = urlsplit(child.attrs.get("href") or child.attrs.get("src") or "")
                if url.path and not url.scheme and not url.netloc:
                    path = posixpath.normpath(posixpath.join("/", posixpath.dirname(key), unquote(url.path)))
                    path = path.lstrip("/").removesuffix(".md")
                    is_site_path = url.path.startswith("/") and path not in notes
                    yield key, only_note_ending(path, notes) if is_site_path else path
            text = "".join(child.content if child.type == "text" else "\n" for child in children)
            for target in re.findall(r"\[\[([^][|#\n]+)[^][\n]*\]\]", text):
                yield key, only_note_ending(target.strip().removesuffix(".md"), notes)


def only_note_ending(tail, notes):
    matches = [key for key in notes if f"/{key.lower()}".endswith(f"/{tail.lower()}")]
    return matches[0] if len(matches) == 1 else None


def read_notes(folder):
    return {
        unicodedata.normalize("NFC", path.relative_to(folder).with_suffix("").as_posix()): path.read_text(
            "utf-8-sig"
        )
        for path in sorted(folder.rglob("*.md"))
    }


def compare(url, folder):
    notes = read_notes(folder)
    expected = {(key, target) for key, target in reference_links(notes) if target in notes and target != key}
    with published(url, "gbrain") as workspace:
        workspace.ingest(*(page(key, body) for key, body in notes.items()))
        found = {tuple(row.values()) for row in workspace.sql("select subject, object from edges")}
    print(
        f"{folder.name}: {len(notes)} notes, {len(expected)} linked pairs by markdown-it-py, {len(found)} by Memseek"
    )
    report("  its links that are edges", 100 * len(found & expected) / len(expected), "%", at_least=99)
    report("  edges that are its links", 100 * len(found & expected) / len(found), "%", at_least=99)
    for subject, target in sorted(found ^ expected)[:20]:
        print(
            f"  only in {'Memseek' if (subject, target) in found else 'markdown-it-py'}: {subject} -> {target}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--full", action="store_true", help="15,000 and 150,000 pages, not 1,500 and 15,000")
    parser.add_argument("--notes", type=Path, help="a folder of markdown to compare with markdown-it-py")
    arguments = parser.parse_args()
    size = 15_000 if arguments.full else 1_500
    with benchmark_database() as url:
        if arguments.notes:
            compare(url, arguments.notes)
        measure_hub(url)
        _, small_saving, small_walking = measure(url, 1_000)
        tenth_loading, _, _ = measure(url, size)
        loading, saving, walking = measure(url, 10 * size)
    report(f"loading {10 * size:,} pages against {size:,}", loading / tenth_loading, "x", at_most=12)
    report(f"saving one page among {10 * size:,} against 1,000", saving / small_saving, "x", at_most=2)
    report(f"a depth-3 walk among {10 * size:,} against 1,000", walking / small_walking, "x", at_most=2)


if __name__ == "__main__":
    main()
