"""The `embed_words` job: vectors for the general vocabulary and for the words of records."""

from memseek.worker.embedding.model import as_halfvecs, embed_query_words
from memseek.worker.embedding.records import in_steps, wait_for_erasure
from memseek.worker.embedding.target import Target
from memseek.worker.embedding.vocabulary import common_word_vectors, common_words, vocabulary_size
from memseek.worker.job import Job, JobDeferredError

_WORDS_PER_STEP = 1000


async def embed_words(job: Job) -> None:
    wanted_vocabulary = job.settings.vocabulary_size
    try:
        common = (await common_words())[:wanted_vocabulary] if wanted_vocabulary else []
    except JobDeferredError:
        await in_steps(job, lambda target: _embed_next_words(job, target))
        raise

    async def step(target: Target) -> bool:
        # The vocabulary comes first: it holds most of the words that each entity would otherwise store.
        vocabulary = common[: vocabulary_size(target, wanted_vocabulary)]
        return await _embed_next_common_words(job, target, vocabulary) or await _embed_next_words(job, target)

    await in_steps(job, step)


async def _embed_next_common_words(job: Job, target: Target, vocabulary: list[str]) -> bool:
    words = vocabulary[target.vocabulary_size :][: target.step(_WORDS_PER_STEP)]
    if words:
        vectors = as_halfvecs(await common_word_vectors(target, words))
        size = target.vocabulary_size + len(words)
        await job.workspace.value(
            "_store_vocabulary",
            job.id,
            job.token,
            target.space_id,
            size,
            size == len(vocabulary),
            words,
            vectors,
        )
    return bool(words)


async def _embed_next_words(job: Job, target: Target) -> bool:
    fence = (job.id, job.token, target.space_id)
    (unread,) = await job.workspace.rows("_words_to_embed")
    if not unread["batches"]:
        await job.workspace.value("_activate_space_if_full", *fence)
        return False
    # Sorted, so that a word that several entities use is embedded once.
    pairs = sorted(zip(unread["words"], unread["seqs"], strict=True))
    size = target.step(_WORDS_PER_STEP)
    for start in range(0, len(pairs) or 1, size):
        end = start + size
        words, seqs = [word for word, _ in pairs[start:end]], [seq for _, seq in pairs[start:end]]
        positions = {word: position for position, word in enumerate(dict.fromkeys(words))}
        distinct, _ = await embed_query_words(target, list(positions))
        vectors = as_halfvecs(distinct[[positions[word] for word in words]])
        read = unread["batches"] if end >= len(pairs) else []
        if not await job.workspace.value("_store_word_vectors", *fence, read, seqs, words, vectors):
            raise wait_for_erasure()
    return True
