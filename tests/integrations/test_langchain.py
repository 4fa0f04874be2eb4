"""What is particular to the LangChain middleware."""

from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

from memseek.integrations.langchain import MemseekMiddleware
from tests.support.frameworks import calling, stored, weather


def test_a_long_thread_is_stored_whole_though_only_its_end_is_resent(ws, entity):
    model = GenericFakeChatModel(messages=iter(["Ok", "Ok", "Bye"]))
    memory = MemseekMiddleware(ws.client, entity=entity, timeout=60)
    memory.tools = []
    agent = create_agent(model, middleware=[memory], checkpointer=InMemorySaver())
    earlier = [said for text in [*"abcd", *["yes"] * 30] for said in (("user", text), ("assistant", "Ok"))]
    for given in (earlier, [], []):
        list(
            agent.stream(
                {"messages": [*given, ("user", "yes")]},
                {"configurable": {"thread_id": 7}},
                stream_mode="messages",
            )
        )
    later = [message for reply in ("Ok", "Ok", "Bye") for message in (("user", "yes"), ("assistant", reply))]
    assert stored(ws, entity, "7") == earlier + later


def test_a_question_that_is_summarised_away_during_its_run_is_stored(ws, server, entity):
    summariser = GenericFakeChatModel(messages=iter(["So far, weather."] * 9))
    middleware = [
        MemseekMiddleware(ws.client, entity=entity, timeout=60),
        SummarizationMiddleware(summariser, trigger=("messages", 4), keep=("messages", 2)),
    ]
    model = ChatOpenAI(model="scripted", base_url=server.url, api_key="none")
    server.script(*(calling("weather", city=city) for city in "ABC"), "All sunny.")
    state = create_agent(model, [weather], middleware=middleware).invoke(
        {"messages": [("user", "Where is it sunny?")]}, {"configurable": {"thread_id": "s"}}
    )
    assert "Where is it sunny?" not in str(state)
    steps = [text for city in "ABC" for text in (f'weather({{"city": "{city}"}})', weather(city))]
    assert [text for _, text in stored(ws, entity, "s")] == ["Where is it sunny?", *steps, "All sunny."]


def test_langchains_objects_are_messages(ws, entity):
    call = {"name": "weather", "args": {"city": "Graz"}, "id": "c"}
    history = [
        SystemMessage("Be brief."),
        HumanMessage(
            [
                {"type": "text", "text": "Weather?"},
                {"type": "image", "base64": "AAAA", "mime_type": "image/png"},
            ]
        ),
        AIMessage("", tool_calls=[call]),
        ToolMessage("Sunny", tool_call_id="c", artifact=object()),
    ]
    added = ws.client.entity(entity).add(history)
    assert [message.text for message in added] == ["Weather?", 'weather({"city": "Graz"})', "Sunny"]
