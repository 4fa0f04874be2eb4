"""Markdown pages wire themselves into a cited graph that you can search and question.

    python examples/gbrain_showcase.py            # a prompt; `help` lists the commands
    echo | python examples/gbrain_showcase.py     # a scripted tour

It needs no set-up. Atoms, patterns, concepts, takes and written answers need OPENAI_API_KEY or MEMSEEK_MODEL.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from inspect import getdoc
from uuid import uuid4

from showcase_setup import current_records, let_it_think, open_memory, say_answer, say_records, short_ids

from memseek.cli.common import one_line, say
from memseek.sdk import MemseekError, SyncMemseekClient

ANCHOR = "people/maya"
PAGES = {
    ANCHOR: (
        "Maya",
        "Maya founded [Acme](companies/acme). She attended [[meetings/pricing-review]].\n\n"
        "## Facts\n- Maya trained as a refrigeration engineer\n- Maya prefers written updates to calls\n",
    ),
    "people/noor": (
        "Noor",
        "Noor invested in [[companies/acme]]. She also advises [[Maya]] on hiring.\n\n"
        "## Facts\n- Noor backs only companies with paying customers\n",
    ),
    "companies/acme": (
        "Acme",
        "Acme sells sensors that warn grocers before a freezer fails.\n\n"
        "## Facts\n- Acme has 40 paying stores\n- Acme charges for each freezer, by the month\n",
    ),
    "meetings/pricing-review": (
        "Pricing review",
        "[[people/noor]] argued against a free tier until churn has been measured.",
    ),
    "notes/sourdough": ("Sourdough", "Feed the starter the night before baking."),
}
TRANSCRIPT = (
    "Maya: We have decided to stay with monthly pricing, and there will be no free tier this year.\n"
    "Noor: Good. I will introduce you to two grocery chains once you send me the churn figures.\n"
    "Maya: You will have them in writing on Friday."
)
TOUR = [
    *("graph", "orphans", "facts", "atoms", "patterns", "concepts", "takes"),
    *("search freezer sensors", "answer Who invested in Acme?"),
]


@dataclass
class Brain:
    """Each command takes the rest of the line, and its docstring is its help."""

    memory: SyncMemseekClient
    entity: str

    def graph(self, seed: str) -> None:
        """[seed]      walk the links from a page (people/maya if none is named)"""
        walk = self.memory.query_view(
            "graph_query", entity=self.entity, seed=seed or ANCHOR, direction="both", depth=2
        )
        for edge in walk["citations"]:
            say(f"  {edge['subject']} ─{edge['predicate']}→ {edge['object']}  {short_ids([edge['id']])}")
        say(
            f"  {len(walk['paths'])} path(s) of up to two steps" + (", and more" if walk["truncated"] else "")
        )

    def orphans(self, _: str) -> None:
        """pages with no link in or out"""
        for page in self.memory.query_view("orphan_pages", entity=self.entity)["orphans"]:
            say(f"  {page['key']}")

    def facts(self, _: str) -> None:
        """what the pages declare under ## Facts"""
        self._say_index("facts")

    def concepts(self, _: str) -> None:
        """the current index of themes"""
        self._say_index("concepts")

    def takes(self, _: str) -> None:
        """the current index of conclusions"""
        self._say_index("takes")

    def search(self, query: str) -> None:
        """<query>     search everything, favouring what is linked to people/maya"""
        hits = self.memory.query_view(
            "gbrain_search", entity=self.entity, query=query, anchor=ANCHOR, limit=5
        )["hits"]
        for hit in hits:
            say(f"  {hit['rank']}. {hit['key'] or hit['collection']}: {one_line(hit['text'], 100)}")
        if not hits:
            say("  (none)")

    def answer(self, question: str) -> None:
        """<question>  a cited answer, which is saved"""
        say_answer(
            self.memory.answer(
                question=question, entities=[self.entity], anchor=ANCHOR, rewrite=True, save=True
            )
        )

    def remember(self, text: str) -> None:
        """<text>      store a line of conversation, and watch what is derived from it"""
        self.memory.records.ingest(collection="transcripts", entity=self.entity, text=text)
        say("  Stored.")
        let_it_think(self.memory, self.entity)

    def atoms(self, _: str) -> None:
        """small memories drawn from conversations"""
        say_records(current_records(self.memory, self.entity, "atoms"))

    def patterns(self, _: str) -> None:
        """what recurs across edges and atoms"""
        say_records(current_records(self.memory, self.entity, "patterns"))

    def status(self, _: str) -> None:
        """all of the lists at once"""
        for show in (
            self.graph,
            self.orphans,
            self.facts,
            self.atoms,
            self.patterns,
            self.concepts,
            self.takes,
        ):
            say(show.__name__)
            show("")

    def help(self, _: str) -> None:
        """this list; quit leaves"""
        for name, command in self.commands().items():
            say(f"  {name:9}{getdoc(command)}")

    def commands(self) -> dict[str, Callable[[str], None]]:
        listed = (
            *(self.graph, self.orphans, self.facts, self.concepts, self.takes, self.search),
            *(self.answer, self.remember, self.atoms, self.patterns, self.status, self.help),
        )
        return {command.__name__: command for command in listed}

    def obey(self, line: str) -> None:
        name, _, rest = line.partition(" ")
        command = self.commands().get(name.lower())
        if command is None:
            say(f"  There is no command {name!r}; `help` lists them.")
        elif not rest.strip() and (getdoc(command) or "").startswith("<"):
            say(f"  {name} {getdoc(command)}")
        else:
            try:
                command(rest.strip())
            except MemseekError as error:
                say(f"  error: {error.detail}")

    def _say_index(self, collection: str) -> None:
        beliefs = self.memory.document(entity=self.entity, collections=collection)["beliefs"]
        for index in beliefs:
            for line in index["text"].splitlines():
                say(f"  {line}")
            say(f"  cites {short_ids(index['citations'])}")
        if not beliefs:
            say("  (none)")


def converse(brain: Brain) -> None:
    brain.obey("status")
    say("\n`help` lists the commands.")
    try:
        while (line := input("\ngbrain ▸ ").strip()) not in ("quit", "exit"):
            if line:
                brain.obey(line)
    except (EOFError, KeyboardInterrupt):
        say()


def main() -> None:
    with open_memory("gbrain") as memory:
        brain = Brain(memory, f"brain.{uuid4().hex[:8]}")
        memory.records.ingest_many(
            {
                "collection": "pages",
                "entity": brain.entity,
                "key": key,
                "content": {"title": title, "body": body},
            }
            for key, (title, body) in PAGES.items()
        )
        say(
            f"Wrote {len(PAGES)} pages for {brain.entity}; their links and facts are there already. Now a conversation:"
        )
        brain.remember(TRANSCRIPT)
        if sys.stdin.isatty():
            converse(brain)
        else:
            for line in TOUR:
                say(f"\ngbrain ▸ {line}")
                brain.obey(line)


if __name__ == "__main__":
    main()
