"""The labelled conversations, and how a set of memories measures up to one. No model judges."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import yaml

FIRST_DAY = datetime(2025, 3, 12, 10, tzinfo=UTC)
DAYS = {"talk": FIRST_DAY, "later": FIRST_DAY + timedelta(days=7)}
ROLES = ("user", "assistant", "tool")
NEGATION = r"n['\u2019]t\b|\b(not?|never|cannot|unable|without|stop\w*|avoid\w*|dislikes?|hates?|refrain|abstains?)\b"
# A question, or a piece of the prompt's own layout.
NOT_A_CLAIM = re.compile(r"\?|\[id=|\brole (user|assistant)\b| \| ")


@dataclass(frozen=True)
class Message:
    role: str
    speaker: str | None
    text: str

    @property
    def line(self):
        return f"{self.speaker or self.role}: {self.text}"


@dataclass(frozen=True)
class Held:
    text: str
    is_rule: bool = False


@dataclass(frozen=True)
class Conversation:
    name: str
    aside: bool
    labels: dict

    def messages(self, part):
        lines = (line.split(": ", 1) for line in self.labels.get(part, ()))
        return [
            Message(who, None, text) if who in ROLES else Message("user", who, text) for who, text in lines
        ]

    def labelled(self, *names):
        return [label for name in names for label in self.labels.get(name, ())]


def conversations():
    kinds = yaml.safe_load(Path(__file__).with_name("conversations.yaml").read_text(encoding="utf-8"))
    return [
        Conversation(f"{kind}-{number}".replace(" ", "-"), number % 3 == 0, labels)
        for kind, listed in kinds.items()
        for number, labels in enumerate(listed, 1)
    ]


def says(text, label):
    return all(re.search(part.replace("NOT", NEGATION), text, re.IGNORECASE) for part in label.split())


def names_day(text, day: date):
    month = rf"{day:%b}[a-z]*\.?"
    return says(text, rf"{day}|{month}\s{day.day}(?!\d)|\b{day.day}(th)?\s(of\s)?{month}")


def sift(conversation, held):
    """The sound memories, and the junk: what no label asks for, what `never` names, and what is said already."""
    wanted = conversation.labelled("facts", "rules", "update", "may")
    sound, junk, covered = [], [], set()
    # Those that say least come first, so that one which adds a label to another's is no repeat.
    met = {memory: {label for label in wanted if says(memory.text, label)} for memory in held}
    for memory in sorted(held, key=lambda memory: (len(met[memory]), not memory.is_rule, -len(memory.text))):
        is_false = any(says(memory.text, label) for label in conversation.labelled("never"))
        if is_false or NOT_A_CLAIM.search(memory.text) or met[memory] <= covered:
            junk.append(memory)
        else:
            sound.append(memory)
            covered |= met[memory]
    return sound, junk


def score(conversation, earlier, held):
    """Counts, from what was held after the first part and at the end. Each `X` is a share of `X of`."""
    sound, junk = sift(conversation, held)
    facts, rules = conversation.labelled("facts"), conversation.labelled("rules")
    counts = Counter({"junk": len(junk), "junk of": len(held)})

    def count(name, outcomes):
        counts.update({name: sum(map(bool, outcomes)), f"{name} of": len(outcomes)})

    def holding(label, memories=sound):
        return [memory for memory in memories if says(memory.text, label)]

    if update := conversation.labelled("update"):
        old, new = update
        is_stale = any(not says(memory.text, new) for memory in holding(old, held))
        count("replaced", [holding(old, earlier) and holding(new) and not is_stale])
        facts += [new] if new not in rules else []
    count("kept", [holding(label) for label in facts + rules])
    count("standing", [any(memory.is_rule for memory in holding(label)) for label in rules])
    if day := conversation.labels.get("date"):
        count("dated", [any(names_day(memory.text, day) for memory in holding(facts[0]))])
    stated = rules + update[:1] if rules else []
    counts["false rules"] = sum(
        memory.is_rule and not any(says(memory.text, label) for label in stated) for memory in held
    )
    return counts


def score_summaries(conversation, held, summaries):
    """Counts for the texts that later steps, such as scenes, made of what is held."""
    wanted = conversation.labelled("facts", "rules", "update", "may")
    kept = [
        label for label in conversation.labelled("facts", "rules") if any(says(m.text, label) for m in held)
    ]
    return {
        "carried": sum(any(says(text, label) for text in summaries) for label in kept),
        "carried of": len(kept),
        "stray": sum(not any(says(text, label) for label in wanted) for text in summaries),
        "stray of": len(summaries),
    }
