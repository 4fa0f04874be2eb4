from hypothesis import given, settings
from hypothesis import strategies as st

from memseek.worker.embedding.chunks import chunk_spans

texts = st.lists(
    st.sampled_from(["a", "word", " ", ". ", "\n", "\r\n", "\n\n", "予算。", "🐝", "## Page 2\n"]),
    max_size=80,
).map("".join)


@settings(derandomize=True, deadline=None)
@given(texts, st.integers(1, 30), st.integers(1, 40))
def test_chunks_cover_the_text_and_do_not_depend_on_how_it_is_sliced(text, size, spare):
    whole = list(chunk_spans(text, size))
    assert "".join(text[start:end] for start, end in whole) == text
    assert all(0 < end - start <= size for start, end in whole)

    sliced, done = [], 0
    while done < len(text):
        piece = text[done : done + size + spare]
        spans = chunk_spans(piece, size, is_end=done + len(piece) == len(text))
        sliced += [(done + start, done + end) for start, end in spans]
        done = sliced[-1][1]
    assert sliced == whole


def test_a_paragraph_break_is_preferred_to_a_later_space():
    text = "One two three.\n\nFour five six seven"
    assert [text[start:end] for start, end in chunk_spans(text, 24)] == [
        "One two three.\n\n",
        "Four five six seven",
    ]


def test_no_chunk_runs_into_a_documents_next_page():
    pages = ["a.pdf\n\n## Page 1\n\nOne\n\n", "## Page 2\n\nTwo\n\n", "## Page 10\n\nTen"]
    text = "".join(pages)
    assert [text[start:end] for start, end in chunk_spans(text, 1000)] == pages
