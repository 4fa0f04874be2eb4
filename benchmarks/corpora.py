"""The public data sets, vectors for them, and larger corpora made from their sentences."""

import gzip
import hashlib
import json
import re
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np

from memseek.worker.embedding.local import LocalModel

DATA_SETS = {"LoCoMo": "locomo", "BEAM": "beam", "Cranfield": "cranfield"}
SPEAKERS = ("Ana", "Omar")
TURNS_PER_SESSION = 25


def read_corpora(folder, name):
    """A list of {id, records: [{id, text, ...}], questions: [{question, evidence: [record ids]}]}."""
    return json.loads(gzip.decompress(Path(folder, f"{DATA_SETS[name]}.json.gz").read_bytes()))


@cache
def model():
    return LocalModel("Xenova/all-MiniLM-L6-v2")


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def embedded(texts):
    """The texts' vectors, kept on disk between runs."""
    digest = hashlib.sha256("\0".join(texts).encode()).hexdigest()
    path = Path(tempfile.gettempdir(), "memseek-benchmark-vectors", f"{digest}.npy")
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        np.save(path, unit(model().embed(texts)))
    return np.load(path)


@dataclass
class Turn:
    entity: str
    sentences: tuple[str, ...]
    vector: np.ndarray
    content: dict
    occurred_at: str

    @property
    def text(self):
        return " ".join(self.sentences)


class Conversations:
    """Any number of short turns, each two real sentences, with the sum of the sentences' vectors."""

    def __init__(self, folder):
        self._random = np.random.default_rng(0)
        chats = read_corpora(folder, "LoCoMo") + read_corpora(folder, "BEAM")
        said = [r["text"] for chat in chats for r in chat["records"] if r["role"] == "user"]
        found = {s for text in said for s in re.split(r"(?<=[.!?])\s+|\n", text) if 25 <= len(s) <= 160}
        self._sentences = sorted(found)
        self._vectors = embedded(self._sentences)
        asked = sorted({q["question"] for chat in chats for q in chat["questions"]})
        self.questions = self._random.permutation(asked).tolist()
        self.question_vectors = embedded(self.questions)

    def turns(self, entity, count, first=0):
        for number in range(first, first + count):
            pair = self._random.integers(len(self._sentences), size=2)
            session, ordinal = divmod(number, TURNS_PER_SESSION)
            yield Turn(
                entity,
                tuple(self._sentences[i] for i in pair),
                unit(self._vectors[pair].sum(axis=0)),
                {"session_id": f"s{session}", "ordinal": ordinal, "speaker": SPEAKERS[number % 2]},
                (
                    datetime(2022, 1, 1, tzinfo=UTC) + timedelta(hours=8 * session, seconds=ordinal)
                ).isoformat(),
            )
