"""A Pydantic AI agent that remembers from one conversation to the next.

uv run --extra pydantic-ai examples/pydantic_ai_agent.py    # needs OPENAI_API_KEY
"""

import os
from uuid import uuid4

from pydantic_ai import Agent

import memseek
from memseek.integrations.pydantic_ai import MemseekMemory

os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")

with memseek.connect(workspace="example_frameworks") as client:
    memory = MemseekMemory(client, entity=lambda ctx: ctx.deps)
    agent = Agent("openai:gpt-6-luna", deps_type=str, capabilities=[memory])
    user_id = f"user-{uuid4().hex[:8]}"
    # With no message_history, each run is a conversation of its own.
    for text in ["I am allergic to peanuts.", "Suggest a snack that I am not allergic to."]:
        print(f"> {text}\n{agent.run_sync(text, deps=user_id).output}\n")
