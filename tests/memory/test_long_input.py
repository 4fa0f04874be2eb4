import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

CONTRACT = """Between Norda and Tidewater.

# Payment

Invoices must be paid within 45 days. Late payment
bears interest.

```
# not a heading
```

Section 2. Termination

Either party may end this with ninety days of notice.
"""
PIECES = [
    "\n",
    "\r\n",
    "\r",
    "\n\n",
    " ",
    "\t",
    "\ufeff",
    "\u2028",
    "# Head\n",
    "```\n",
    "ARTICLE IV\r\n",
    ". ",
]
PIECES += ["word", "予算会議。", "🐝👩‍👩‍👧", "e\u0301", "مرحبا", "नमस्ते।", "x" * 70]


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    pieces=st.lists(
        st.sampled_from(PIECES) | st.text(st.characters(min_codepoint=1, codec="utf-8")), max_size=80
    ),
    max_tokens=st.integers(8, 40),
)
def test_offsets_slice_the_source_to_the_chunk(workspace, pieces, max_tokens):
    source = "".join(pieces)
    end = 0
    for index, chunk in enumerate(workspace.sql("select * from memseek.chunks(%s, %s)", source, max_tokens)):
        assert (chunk["index"], chunk["text"]) == (index, source[chunk["char_start"] : chunk["char_end"]])
        assert chunk["sha256"] == hashlib.sha256(chunk["text"].encode()).hexdigest()
        assert 0 < len(chunk["text"].encode()) <= 4 * max_tokens
        assert (
            chunk["char_start"] >= end and not source[end : chunk["char_start"]].replace("\ufeff", "").strip()
        )
        end = chunk["char_end"]
    assert not source[end:].replace("\ufeff", "").strip()


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
async def test_a_document_splits_at_headings_and_its_facts_cite_their_chunk(memory, agent, line_end):
    text = "\ufeff" + CONTRACT.replace("\n", line_end)
    task = (await memory.start_task("Review", agent, session_id="s1")).task_run_id
    report = await memory.record_long_input(task, text, title="MSA", metadata={"matter": 7})
    assert [chunk.heading for chunk in report.chunks] == [None, "Payment", "Section 2. Termination"]
    assert all(text[chunk.char_start : chunk.char_end] == chunk.text for chunk in report.chunks)
    (fact,) = await memory.get_memories(agent, session_id="s1", metadata_filter={"matter": 7})
    assert (fact.content, fact.source_ids) == (
        "Invoices must be paid within 45 days.",
        [report.chunks[1].chunk_id],
    )
    assert report.memory_ids == [fact.memory_id]
    assert list(report.trace["extracted_counts"].values()) == [0, 1, 0]
    assert report.manifest["chunk_type_counts"] == {"passage": 1, "section": 2}
    assert "MSA" in (await memory.build_context(task)).sections["checkpoints"]


async def test_context_quotes_the_chunk_that_answers_and_names_what_it_lacks(memory, agent):
    task, other = [(await memory.start_task("Review", agent)).task_run_id for _ in range(2)]
    await memory.record_long_input(other, "Late payment of invoices bears no interest at all.")
    filler = "".join(f"# Annex {n}\n\nNothing to note.\n\n" for n in range(600))
    report = await memory.record_long_input(task, CONTRACT + filler)
    context = await memory.build_long_input_context(
        task, query="interest on late payment?", expected_terms=["payment bears", "45 DAYS", "arbitration"]
    )
    assert context.chunks[0] == report.chunks[1]
    assert f"````\n{report.chunks[1].text}\n````" in context.text
    assert "no interest" not in context.text
    assert context.missing_expected_terms == context.trace["missing_expected_terms"] == ["arbitration"]


def test_relative_days_get_their_dates(workspace):
    notes = workspace.value("select _time_notes('Due NEXT monday or next Friday, not today', '2027-01-04')")
    assert notes == [
        "'today' refers to 2027-01-04",
        "'next Friday' refers to 2027-01-08",
        "'next Monday' refers to 2027-01-11",
    ]


@pytest.mark.parametrize("filler", ["Words of no note. ", "予算の会議。"])
async def test_a_small_budget_gets_the_part_of_a_chunk_that_matches(memory, agent, filler):
    task = (await memory.start_task("Review", agent)).task_run_id
    text = filler * 70 + "The quokka is insured. " + filler * 70
    await memory.record_long_input(task, text)
    context = await memory.build_long_input_context(task, query="quokka", max_tokens=100)
    label, _, quoted, _ = context.sections["sources"].split("\n")
    start, end = map(int, label.removeprefix("characters ").removesuffix(":").split("-"))
    assert "quokka is insured" in quoted and text[start:end] == quoted
    assert 80 < context.token_estimate <= 100


async def test_spaces_of_other_scripts_make_no_empty_chunk(memory, agent):
    task = (await memory.start_task("Review", agent)).task_run_id
    text = "nul \0 here" + "\u3000" * 200 + "\n\n\v\n\n# End\n\nbye"
    report = await memory.record_long_input(task, text, max_chunk_tokens=10)
    assert [text[c.char_start : c.char_end].strip() for c in report.chunks] == ["nul \0 here", "# End\n\nbye"]
