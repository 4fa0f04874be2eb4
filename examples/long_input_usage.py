"""Trace answers to exact passages of a document: python examples/long_input_usage.py [FILE [QUESTION ...]]"""

import asyncio
import sys
from pathlib import Path

from memseek import Memory
from memseek.cli.common import say

AGENT = "example_long_input"
CONTRACT = """\
# Services agreement

This agreement is between the supplier and the customer named on the order.

## Payment

Invoices must be paid within 45 days. Late payments bear interest at 1% a month.

## Data protection

The supplier shall report a breach within 72 hours. Customer data may not leave the European Union.

## Termination

Either party can end the agreement with 90 days of written notice.
"""
# Each with the terms that a good context would hold.
QUESTIONS = {
    "How soon must a breach be reported?": ["72 hours"],
    "How can the agreement be ended, and who settles disputes?": ["90 days", "arbitration"],
}


async def main(text: str, title: str, questions: dict[str, list[str]]) -> None:
    async with Memory(memory_policy="legal") as memory:
        task_id = (await memory.start_task(f"Review {title}", AGENT)).task_run_id
        try:
            report = await memory.record_long_input(task_id, text, title=title)
            say(f"{len(report.chunks)} chunks, {len(report.memory_ids)} facts")
            for question, terms in questions.items():
                context = await memory.build_long_input_context(
                    task_id, query=question, source_chunk_limit=2, expected_terms=terms
                )
                say(f"\n{question}")
                for chunk in context.chunks[:1]:
                    say(f"Characters {chunk.char_start}-{chunk.char_end}, SHA-256 {chunk.quote_hash[:12]}:")
                    say(text[chunk.char_start : chunk.char_end])
                if context.missing_expected_terms:
                    say(f"Not in the passages: {', '.join(context.missing_expected_terms)}")
        finally:
            await memory.purge(AGENT)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        path, asked = Path(sys.argv[1]), sys.argv[2:] or ["What must be done, and by when?"]
        asyncio.run(
            main(path.read_text(encoding="utf-8-sig"), path.name, {question: [] for question in asked})
        )
    else:
        asyncio.run(main(CONTRACT, "Services agreement", QUESTIONS))
