"""An OpenAI Agents SDK agent that remembers from one session to the next.

uv run --extra openai-agents examples/openai_agents_session.py    # needs OPENAI_API_KEY
"""

from uuid import uuid4

from agents import Agent, Runner, set_tracing_disabled

import memseek
from memseek.integrations.openai_agents import MemseekSession, memory_tools

set_tracing_disabled(True)

with memseek.connect(workspace="example_frameworks") as client:
    agent = Agent(name="Assistant", model="gpt-6-luna", tools=memory_tools())
    user_id = f"user-{uuid4().hex[:8]}"
    for day, text in [
        ("monday", "I am allergic to peanuts."),
        ("friday", "Suggest a snack that I am not allergic to."),
    ]:
        session = MemseekSession(day, client, entity=user_id)
        result = Runner.run_sync(agent, text, session=session, run_config=session.run_config())
        print(f"{day}> {text}\n{result.final_output}\n")
