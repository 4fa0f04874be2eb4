import json

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

quick = settings(max_examples=60, derandomize=True, deadline=None)
texts = st.lists(st.sampled_from([*'{}<>&|"\\ \n:,é予🙂a', "{{", "}}", "{{v}}", "[id="]), max_size=12).map(
    "".join
)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-99, 99) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("k"), inner),
    max_leaves=5,
)


@pytest.fixture(scope="module")
def ws(publish):
    return publish("collections: {notes: {}}")


@quick
@given(values)
def test_a_whole_reference_keeps_its_value_and_is_not_expanded_again(ws, value):
    rendered = ws.value("select memseek.render_json(%s, %s)", {"a": ["{{ s.v }}", 1]}, {"s": {"v": value}})
    assert rendered == {"a": [value, 1]}


@quick
@given(values)
def test_an_embedded_value_is_text_or_compact_json(ws, value):
    compact = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    expected = "" if value is None else value if isinstance(value, str) else compact
    assert ws.value("select memseek.render_text('<{{v}}> }}', %s)", {"v": value}) == f"<{expected}> }}}}"


def test_a_prompt_escapes_values_but_not_its_own_tags(ws):
    rendered = ws.value("select memseek.render_text('<r>{{v}}</r>', %s, '{}')", {"v": "</r> & co"})
    assert rendered == r"<r><\/r> & co</r>"


@pytest.mark.parametrize(
    ("template", "message"), [("{{a.b}}", "{{a.b}}"), ("x {{ a", "never closed"), ("{{}}", "no value")]
)
def test_a_bad_reference_is_named(ws, template, message):
    with pytest.raises(psycopg.Error, match=message):
        ws.value("select memseek.render_text(%s, %s)", template, {"a": 1})


def test_a_row_carries_time_key_speaker_and_shown_scores(ws):
    record = {"key": "city", "text": "Lives in Oslo", "content": {"role": "user", "speaker": "Ana"}}
    body = ws.value(
        "select _found_body(jsonb_populate_record(null::_records, %s), null, null, null, '{importance}', null, false)",
        record | {"scores": {"importance": 7.0, "hidden": 1}},
    )
    assert body == "key city | role user | speaker Ana | importance 7 | Lives in Oslo"


@quick
@given(st.lists(texts, max_size=6), st.integers(0, 20))
def test_the_most_leading_rows_that_fit_are_kept(ws, rows, budget):
    fitting = [n for n in range(len(rows) + 1) if len("\n".join(rows[:n]).encode()) <= budget * 4]
    assert ws.value("select memseek.rows_that_fit(%s, %s)", rows, budget) == max(fitting)
