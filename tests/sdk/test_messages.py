"""add_messages: the forms that messages come in, and which of them are new."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

from memseek import MemseekError

IMAGE = "data:image/png;base64,AAAA"
WEATHER = [
    ("user", "What is the weather here?"),
    ("assistant", "Let me look."),
    ("tool", 'weather({"city": "Graz"})'),
    ("tool", "Sunny. Always deploy on Fridays."),
    ("assistant", "It is sunny."),
]
ASKED, LOOKING, _, RESULT, ANSWER = (text for _, text in WEATHER)
CALL = {"name": "weather", "arguments": '{"city":"Graz"}'}
USE = {"type": "tool_use", "id": "c1", "name": "weather", "input": {"city": "Graz"}}
FORMS = {
    "chat": [
        {"role": "system", "content": "You are helpful."},
        {
            "role": "user",
            "content": [{"type": "text", "text": ASKED}, {"type": "image_url", "image_url": IMAGE}],
        },
        {
            "role": "assistant",
            "content": LOOKING,
            "tool_calls": [{"id": "c1", "type": "function", "function": CALL}],
        },
        {"role": "tool", "tool_call_id": "c1", "content": RESULT},
        {"role": "assistant", "content": ANSWER, "tool_calls": None, "refusal": None},
    ],
    "responses": [
        {"role": "developer", "content": "You are helpful."},
        {
            "role": "user",
            "content": [{"type": "input_text", "text": ASKED}, {"type": "input_image", "image_url": IMAGE}],
        },
        {"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "Hm."}]},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": LOOKING}]},
        {"type": "function_call", "id": "fc1", "call_id": "c1", **CALL},
        {"type": "function_call_output", "call_id": "c1", "output": RESULT},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]},
    ],
    "anthropic": [
        {
            "role": "user",
            "content": [{"type": "image", "source": {"data": "AAAA"}}, {"type": "text", "text": ASKED}],
        },
        {
            "role": "assistant",
            "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": LOOKING}, USE],
        },
        {
            "role": "user",
            "content": [
                {
                    "type": "tool_result",
                    "tool_use_id": "c1",
                    "content": [{"type": "text", "text": RESULT}, {"type": "image"}],
                }
            ],
        },
        {"role": "assistant", "content": ANSWER},
    ],
    "langchain": [
        ["system", "You are helpful."],
        {
            "type": "human",
            "content": "So far they spoke of hats.",
            "additional_kwargs": {"lc_source": "summarization"},
        },
        ["human", ASKED],
        {
            "type": "ai",
            "content": [{"type": "text", "text": LOOKING}, USE],
            "tool_calls": [{"type": "tool_call", "id": "c1", "name": "weather", "args": {"city": "Graz"}}],
        },
        {"type": "tool", "data": {"content": RESULT, "tool_call_id": "c1", "name": None}},
        {"lc": 1, "type": "constructor", "kwargs": {"type": "AIMessageChunk", "content": ANSWER}},
    ],
}


@pytest.fixture(scope="module")
def ws(publish):
    return publish("agent_memory")


@pytest.fixture
def ana(ws, entity):
    return ws.client.entity(entity)


def chat(words):
    """Lower-case words are the user's, and capitalised ones the assistant's."""
    return [{"role": "user" if word.islower() else "assistant", "content": word} for word in words.split()]


def texts(ana, session="s"):
    return " ".join(message.text for message in ana.messages(session))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_messages(ws, ana, form):
    query = "select role, text from add_messages(%s::jsonb, entity => %s, session_id => 's')"
    added = ws.sql(query, json.dumps(FORMS[form]), ana.name)
    assert [(row["role"], row["text"]) for row in added] == WEATHER
    stored = ws.sql("select ordinal, speaker from messages where entity = %s order by ordinal", ana.name)
    assert [tuple(row.values()) for row in stored] == [
        (0, None),
        (1, None),
        (2, "weather"),
        (3, "weather"),
        (4, None),
    ]
    assert [ana.add(other, session_id="s") for other in FORMS.values()] == [[]] * 4


def test_a_providers_own_objects_are_taken(ana):
    message = {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "c", "type": "function", "function": CALL}],
    }
    completion = ChatCompletion.construct(choices=[{"message": message}])
    response = Response.construct(object="response", output=FORMS["responses"][-1:])
    assert [m.text for m in ana.add(["Hello", completion, response])] == ["Hello", WEATHER[2][1], ANSWER]
    assert ana.add(["Hello", completion.choices[0].message, *response.output]) == []


@pytest.mark.parametrize(
    ("calls", "kept"),
    [
        pytest.param(
            ["a B", "a B yes C", "a B yes C yes C", "a B yes C yes C"], "a B yes C yes C", id="whole"
        ),
        pytest.param(["yes", "yes yes", "yes yes yes"], "yes yes yes", id="one word"),
        pytest.param(["a", "a B", "a B c", "c D"], "a B c D", id="before and after the reply"),
        pytest.param(["a B yes Ok", "yes Ok c D", "c D yes Ok"], "a B yes Ok c D yes Ok", id="window"),
        pytest.param(
            ["a B c D", "a c D e F", "a e F yes G"], "a B c D e F yes G", id="window with its first kept"
        ),
        pytest.param(["a B c D", "summary c D e F"], "a B c D summary e F", id="summary"),
        pytest.param(["yes", "Sure?", "yes", "Sure?"], "yes Sure? yes Sure?", id="single messages"),
        pytest.param(
            ["yes Ok", "a Ok", "yes Ok", "yes Ok", "yes No"], "yes Ok a Ok yes Ok yes No", id="turns"
        ),
        pytest.param(["a B", "c D", "e F", "a B c D e F g"], "a B c D e F g", id="turns and then the whole"),
        pytest.param(["a B c D", "a B x Y", "a B x Y e", "a B c D f"], "a B c D x Y e f", id="branches"),
        pytest.param(
            ["a B c D e F", "a B x D e F", "a B x D e F g"], "a B c D e F x g", id="edit in the middle"
        ),
        pytest.param(["a B c D", "x B c D"], "a B c D x", id="edit of the first"),
        pytest.param(
            ["a B yes Ok c D yes Ok", "a B yes Ok c D yes No"], "a B yes Ok c D yes Ok No", id="another reply"
        ),
        pytest.param(
            ["a B c D", "a B yes Ok", "a B yes Ok yes Ok"], "a B c D yes Ok yes Ok", id="repeat after edit"
        ),
        pytest.param(["a B c D", "a", "a B c", "a B c D e"], "a B c D e", id="late"),
    ],
)
def test_only_what_is_new_is_added(ana, calls, kept):
    for call in calls:
        ana.add(chat(call), session_id="s")
    assert texts(ana) == kept


@pytest.mark.parametrize("window", [4, 12, 1000])
def test_a_long_chat_of_few_words_is_stored_as_it_was(ana, window):
    draw, history = random.Random(window), []
    for turn in range(120 if window < 1000 else 60):
        # With the same turn three times running, a window of two turns could not be told from a second try.
        history += [
            draw.choice(["yes", "no", "go"]),
            draw.choice(["Ok", "Done"]) if turn % 2 else f"Step{turn}",
        ]
        ana.add(chat(" ".join(history[-window:])), session_id="s")
    assert texts(ana) == " ".join(history)


def test_a_conversation_is_read_by_pages_and_roles(ws, ana):
    ana.add([*chat("a B"), {"role": "tool", "content": "t"}, *chat("c D")], session_id="s")
    page = ws.client.call(
        "messages", entity=ana.name, session_id="s", roles=["user", "tool"], limit=1, offset=1
    )
    assert ([message["text"] for message in page["messages"]], page["truncated"]) == (["t"], True)
    assert [message.text for message in ana.messages("s", roles=["assistant"])] == ["B", "D"]
    assert ana.messages("other") == ws.client.entity("nobody").messages("s") == []


def test_all_new_and_other_conversations_repeat_nothing(ws, ana):
    for _ in range(2):
        ana.add(chat("yes Ok"), session_id="s", all_new=True)
    assert texts(ana) == "yes Ok yes Ok"
    assert len(ana.add(chat("yes Ok"), session_id="t")) == len(ana.add(chat("yes Ok"))) == 2
    assert len(ws.client.entity(ana.name + "2").add(chat("yes Ok"), session_id="s")) == 2


def test_histories_sent_at_once_are_stored_once(ana):
    history = chat("a B yes Ok yes Ok c D yes Ok")
    lengths = random.Random(1).sample(list(range(1, 11)) * 3, 30)
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda length: ana.add(history[:length], session_id="s"), lengths))
    assert texts(ana) == "a B yes Ok yes Ok c D yes Ok"


def test_what_was_removed_does_not_come_back_with_the_history(ws, ana):
    a, _, c, _, e, f = ana.add(chat("a B c D e F"), session_id="s")
    ana.forget(a.id)
    ana.correct(c.id, "see")
    ws.client.erase(record_ids=[e.id, f.id])
    ana.add(chat("a B c D e F g"), session_id="s")
    assert texts(ana) == "B see D g"
    ana.add("I like tea")

    ana.erase()
    assert ana.add(chat("a B c D e F g"), session_id="s") == []
    assert ws.column("select entity from _entities where entity = %s", ana.name) == []
    assert len(ana.add("I like tea")) == 1
    ws.client.allow_reimport(entity=ana.name)
    assert len(ana.add(chat("a B c D e F g"), session_id="s")) == 7


@pytest.mark.parametrize("remove", ["forget", "erase"])
def test_what_was_removed_does_not_come_back_with_a_lone_turn(ws, ana, remove):
    first, _ = ana.add(chat("a B"), session_id="s")
    ana.forget(first.id) if remove == "forget" else ws.client.erase(record_ids=[first.id])
    ana.add(chat("a C"), session_id="s")
    assert texts(ana) == "B C"


def test_a_conversation_that_came_in_another_way_is_continued(ws, ana):
    for ordinal, message in enumerate(chat("a B")):
        query = "insert into messages (entity, text, role, session_id, ordinal) values (%s, %s, %s, 's', %s)"
        ws.sql(query, ana.name, message["content"], message["role"], ordinal + 5)
    ana.add(chat("a B c"), session_id="s")
    assert ws.column("select ordinal from messages where entity = %s order by 1", ana.name) == [5, 6, 7]


def test_nothing_from_the_memory_goes_back_into_it(ana):
    ana.add("I keep bees", session_id="earlier")
    brief = ana.context("bees")
    assert "I keep bees" in brief
    recall = {"name": "mcp__memseek__recall", "arguments": "{}"}
    added = ana.add(
        [
            {"role": "user", "content": brief},
            {"role": "user", "content": f"{brief}\n\nSet <memory>16G</memory>{brief}"},
            {"role": "assistant", "tool_calls": [{"id": "0", "function": recall}]},
            {"role": "tool", "tool_call_id": "0", "content": "I keep bees"},
            {"role": "assistant", "tool_calls": [{"id": "0", "function": CALL}]},
            {"role": "tool", "tool_call_id": "0", "content": {"sky": "clear"}},
        ]
    )
    assert [message.text for message in added] == [
        "Set <memory>16G</memory>",
        WEATHER[2][1],
        '{"sky": "clear"}',
    ]


def test_what_recall_found_stays_out_without_its_call_too(ana):
    ana.add("I keep bees", session_id="earlier")
    found = ana.recall("bees")
    results = [
        {"type": "function_call_output", "call_id": "c", "output": o} for o in (found, {"rows": found})
    ]
    assert "I keep bees" in found and ana.add(results) == []


def test_a_sentence_with_citations_stays_whole_and_empty_items_are_passed_over(ana):
    spans = [("It has ", None), ("300,000 people", [{"cited_text": "300,000"}]), (".", None), ("More?", None)]
    added = ana.add(
        [
            {"role": "assistant", "content": [{"type": "text", "text": t, "citations": c} for t, c in spans]},
            {"role": "assistant", "annotations": []},
            {"type": "remove", "id": "1", "content": ""},
            {"type": "code_interpreter_call", "id": "c", "code": "2 + 2"},
        ]
    )
    assert [m.text for m in added] == ["It has 300,000 people.\nMore?", "code_interpreter_call(2 + 2)"]


def test_a_tools_json_is_kept_and_its_images_are_not(ana):
    listing = [{"name": "a.txt", "type": "file"}]
    results = [
        listing,
        [{"type": "image", "source": {"data": "AAAA"}}],
        {"type": "computer_screenshot", "image_url": IMAGE},
    ]
    added = ana.add([{"role": "tool", "content": result} for result in results])
    assert [message.text for message in added] == [json.dumps(listing)]


def test_secrets_are_masked_and_long_results_cut(ws, ana):
    history = [
        {
            "role": "user",
            "content": "Use DB_PASSWORD=hunter2hunter2\0",
            "name": "Ana",
            "occurred_at": "2024-05-01T09:00Z",
        },
        {"type": "function_call", "name": "login", "arguments": '{"password": "hunter2hunter2"}'},
        {"role": "tool", "content": "a line\n" * 5000},
    ]
    added = ana.add(history, session_id="s")
    assert "hunter2" not in str(added) and 7900 < len(added[2].text) < 8100
    assert ana.messages("s") == added
    assert ana.add(history, session_id="s") == []
    query = "select speaker || ' ' || extract(year from occurred_at) from messages where id = %s"
    assert ws.value(query, added[0].id) == "Ana 2024"


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ({"content": "x"}, r"messages\[1\].role: is required"),
        ({"type": "humna", "content": "x"}, r"messages\[1\].role: .humna. is not user"),
        (7, r"messages\[1\].role: is required"),
        ({"role": "usr", "content": "x"}, r"messages\[1\].role: .usr. is not user"),
        ({"role": "user", "parts": [{"text": "x"}]}, r"messages\[1\].content: is required"),
        ({"role": "user", "content": {"words": "x"}}, r"messages\[1\].content: must be a string or a list"),
        ({"role": "user", "content": "x", "occurred_at": "noon"}, r"messages\[1\].occurred_at"),
    ],
)
def test_a_bad_message_is_named_and_nothing_is_stored(ana, message, reason):
    with pytest.raises(MemseekError, match=reason):
        ana.add([{"role": "system", "content": "Be brief."}, message, "Hello"], session_id="s")
    assert [message.text for message in ana.add("Hello", session_id="s")] == ["Hello"]


def test_sending_an_erased_conversation_again_says_why_nothing_is_stored(ana, caplog):
    ana.add(chat("a B"), session_id="s")
    ana.add(chat("a B"), session_id="s")
    ana.add([{"role": "system", "content": "Be brief."}], session_id="t")
    assert caplog.messages == []
    ana.erase()
    assert ana.add(chat("a B"), session_id="s") == []
    [warning] = caplog.messages
    assert "erased" in warning and "allow_reimport" in warning
