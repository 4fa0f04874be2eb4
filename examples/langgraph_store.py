"""A LangGraph graph that keeps notes in its store and finds them by meaning. It needs no key.

uv run --extra langgraph examples/langgraph_store.py
"""

from typing import TypedDict
from uuid import uuid4

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from langsmith import configure

import memseek
from memseek.integrations.langgraph import MemseekStore


class State(TypedDict):
    text: str


def note_or_look_up(state: State, runtime: Runtime[dict[str, str]]) -> State:
    notes = (runtime.context["user_id"], "notes")
    if not state["text"].endswith("?"):
        runtime.store.put(notes, uuid4().hex, {"text": state["text"]})
        return {"text": "Noted."}
    found = runtime.store.search(notes, query=state["text"], limit=1)
    return {"text": f"You said: {found[0].value['text']}" if found else "I have no notes."}


configure(enabled=False)

with memseek.connect(workspace="example_frameworks") as client:
    builder = StateGraph(State).add_node(note_or_look_up).add_edge(START, "note_or_look_up")
    graph = builder.compile(store=MemseekStore(client))
    user = {"user_id": f"user-{uuid4().hex[:8]}"}
    for text in ["I am allergic to peanuts.", "I work as a plumber.", "What am I allergic to?"]:
        print(f"> {text}\n{graph.invoke({'text': text}, context=user)['text']}\n")
