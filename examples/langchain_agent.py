"""A LangChain agent that remembers from one thread to the next.

uv run --extra langchain --with langchain-openai examples/langchain_agent.py    # needs OPENAI_API_KEY
"""

from dataclasses import dataclass
from uuid import uuid4

from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langsmith import configure

import memseek
from memseek.integrations.langchain import MemseekMiddleware


@dataclass
class Context:
    user_id: str


configure(enabled=False)

with memseek.connect(workspace="example_frameworks") as client:
    agent = create_agent(
        "openai:gpt-6-luna",
        context_schema=Context,
        checkpointer=InMemorySaver(),
        middleware=[MemseekMiddleware(client, entity=lambda runtime: runtime.context.user_id)],
    )
    user = Context(f"user-{uuid4().hex[:8]}")
    for thread, text in [
        ("monday", "I am allergic to peanuts."),
        ("friday", "Suggest a snack that I am not allergic to."),
    ]:
        state = agent.invoke(
            {"messages": [("user", text)]}, {"configurable": {"thread_id": thread}}, context=user
        )
        print(f"{thread}> {text}\n{state['messages'][-1].text}\n")
