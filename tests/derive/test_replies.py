import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memseek.worker.replies import UnreadableReplyError, read_object

SCHEMA = {"required": ["facts"], "properties": {"facts": {"type": "array"}}}
CAT = {"facts": ["has a cat"]}


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('Notes on {pets}: {"facts":["has a cat"]}', CAT),
        ('```json\n{"facts":["has a cat"]}\n```', CAT),
        ('\ufeff{\r\n "facts": ["has a cat"]\r\n}\r\nHope that helps {:', CAT),
        ('Given {} and {"kind": "pet"}: {"facts":["has a cat"]}', CAT),
        ('{"facts":["has a cat"]} That is: {"facts": ["has a cat"]}', CAT),
        ('```json\n{"facts":["fences code with ```"]}\n```', {"facts": ["fences code with ```"]}),
        ('<think>try {"facts":[]}</think>{"facts":["has a cat"]}', CAT),
        ('try {"facts":[]}</think>{"facts":["has a cat"]}', CAT),
        ('try {"facts":[ hmm</think>{"facts":["has a cat"]}', CAT),
        ('{"facts":["strips </think> tags"]}', {"facts": ["strips </think> tags"]}),
        ('{"facts":["two\nlines"]}', {"facts": ["two\nlines"]}),
        ('<thought>{"facts":[]}</thought>{"facts":["has a cat"]}', CAT),
        ('{"facts":["has a cat",],}', CAT),
        ("{'facts': ['has a cat']}", CAT),
        ('{"facts":["caf\\u00e9\\nbar" "b",]}', {"facts": ["café\nbar", "b"]}),
        ('[{"facts":["has a cat"]}]', CAT),
        ('```json\n["has a cat"]\n```', CAT),
        ('Found:\n[{"pet": "cat"}, {"pet": "dog"}]', {"facts": [{"pet": "cat"}, {"pet": "dog"}]}),
        ("```json\n[]\n```", {"facts": []}),
        ('- [ ] see [1]\n{"facts":["has a cat"]}', CAT),
    ],
)
def test_the_answer_is_found(reply, expected):
    assert read_object(reply, SCHEMA) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I found nothing.",
        '{"facts":["has a c',
        '{"facts":[{"facts":[]}, {"fa',
        'The shape is {"facts":[]}. Mine: {"facts":["has',
        '{"facts":["has a cat"]} or else {"facts":[]}',
        '<think>try {"facts":[]}',
        '{"facts":[NaN]}',
        '[{"pet": "cat"}, {"pet',
        '[{"pet": "cat"},',
        '{"facts":["has a cat",',
        '{"facts":}',
        '{"facts":[...]}',
        "I cannot read the list [] that you sent.",
        '{"facts":[1e999]}',
        '{"facts":' + "[" * 5000,
    ],
)
def test_a_broken_reply_is_never_an_empty_one(reply):
    with pytest.raises(UnreadableReplyError):
        read_object(reply, SCHEMA)


_AWKWARD = st.lists(st.sampled_from(["{", "}", '"', "```", "\\", "\n", "é", "<think>", '{"facts":[]}'])).map(
    "".join
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(_AWKWARD),
    st.sampled_from(["", "On {x}: ", "```json\n", '<think>{"facts":[]}</think>']),
    st.data(),
)
def test_any_answer_survives_whole_and_fails_cut(facts, before, data):
    written = json.dumps({"facts": facts})
    assert read_object(f"{before}{written}\n```", SCHEMA) == {"facts": facts}
    with pytest.raises(UnreadableReplyError):
        read_object(before + written[: data.draw(st.integers(0, len(written) - 1))], SCHEMA)
