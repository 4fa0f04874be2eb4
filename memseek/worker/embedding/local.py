"""Embedding on this machine, with an ONNX model from the Hugging Face hub or from a folder."""

import asyncio
import functools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from memseek.threads import in_daemon_thread
from memseek.worker.embedding.target import Target, Vectors
from memseek.worker.job import JobDeferredError
from memseek.worker.logs import describe

DEFAULT_FILE = "onnx/model_quantized.onnx"
_MOST_TOKENS = 512
# Larger passes are no faster, and attention's memory grows with them.
_TOKENS_PER_PASS = 1024
_TEXTS_PER_TURN = 256

# The runtime uses every core for one pass, so jobs take turns.
_turns = ThreadPoolExecutor(1, thread_name_prefix="memseek-embedding")


def model_file(model: str, name: str) -> str:
    """The path of one of the model's files. The network is used only if it is not cached."""
    if Path(model).is_absolute():
        return str(Path(model, name))
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(model, name)
    return cached if isinstance(cached, str) else hf_hub_download(model, name)


def load_tokenizer(path: str) -> Any:
    """Set up in its JSON, because tokenizers 1.0 has other methods for that than 0.x, which litellm requires."""
    from tokenizers import Tokenizer

    truncation = {"max_length": _MOST_TOKENS, "direction": "Right", "strategy": "LongestFirst", "stride": 0}
    definition = orjson.loads(Path(path).read_bytes()) | {"padding": None, "truncation": truncation}
    tokenizer = Tokenizer.from_str(orjson.dumps(definition).decode())
    # From 1.0 on, only a compiled one encodes.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


class LocalModel:
    def __init__(self, model: str, file: str = DEFAULT_FILE, pooling: str = "mean") -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime  # type: ignore[import-untyped]

        self._pooling = pooling
        self._tokenizer = load_tokenizer(model_file(model, "tokenizer.json"))
        options = onnxruntime.SessionOptions()
        # Spinning threads would take the cores that PostgreSQL needs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            model_file(model, file), options, ["CPUExecutionProvider"]
        )

    def embed(self, texts: Sequence[str]) -> Vectors:
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        # Texts of like length share a pass, so that little of it is padding.
        waiting = sorted(range(len(texts)), key=lambda i: -len(tokens[i]))
        vectors: dict[int, Vectors] = {}
        while waiting:
            count = max(1, _TOKENS_PER_PASS // len(tokens[waiting[0]]))
            together, waiting = waiting[:count], waiting[count:]
            vectors.update(zip(together, self._run([tokens[i] for i in together]), strict=True))
        return np.stack([vectors[i] for i in range(len(texts))])

    def _run(self, tokens: list[list[int]]) -> Vectors:
        ids = np.zeros((len(tokens), len(tokens[0])), np.int64)
        mask = np.zeros_like(ids)
        for row, sequence in enumerate(tokens):
            ids[row, : len(sequence)] = sequence
            mask[row, : len(sequence)] = 1
        offered = {
            "input_ids": ids,
            "attention_mask": mask,
            "token_type_ids": np.zeros_like(ids),
            "position_ids": mask.cumsum(axis=1) - 1,
        }
        states = self._session.run(None, {i.name: offered[i.name] for i in self._session.get_inputs()})[0]
        weights = mask.astype(np.float32)
        if self._pooling == "cls":
            weights[:, 1:] = 0
        elif self._pooling == "last_token":
            weights[:, :-1] -= mask[:, 1:]
        pooled: Vectors = np.einsum("btd,bt->bd", states, weights / weights.sum(axis=1, keepdims=True))
        return pooled


_load = functools.lru_cache(maxsize=2)(LocalModel)


@functools.lru_cache(maxsize=2)
def _fetch(model: str, file: str) -> None:
    for name in ("tokenizer.json", file):
        model_file(model, name)


async def embed_locally(target: Target, texts: Sequence[str]) -> Vectors:
    file, pooling = target.params.get("file", DEFAULT_FILE), target.params.get("pooling", "mean")
    try:
        # Not on the model's own thread, where a slow download would hold up every workspace, and the program's exit.
        await asyncio.wrap_future(in_daemon_thread(lambda: _fetch(target.model, file)))
        model = await asyncio.to_thread(_load, target.model, file, pooling)
    except Exception as error:
        raise JobDeferredError(
            "embedding_unavailable",
            f"The model {target.model} ({file}) could not be loaded: {describe(error)}. Check the name, and "
            "that the worker can reach Hugging Face, or give the path of a folder as `embedding.model`.",
        ) from error
    run = asyncio.get_running_loop().run_in_executor
    turns = range(0, len(texts), _TEXTS_PER_TURN)
    return np.concatenate([await run(_turns, model.embed, texts[i : i + _TEXTS_PER_TURN]) for i in turns])
