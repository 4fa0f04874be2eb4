"""Fitting the brief."""

from hypothesis import given, settings
from hypothesis import strategies as st
from memseek_plugin.brief import HOST_LIMIT, fit


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.integers(0, 40), st.sampled_from(["word ", "🙂", "a\nb"])), min_size=1, max_size=5)
)
def test_a_long_brief_loses_whole_rows_and_says_so(shape):
    sections = [
        [f"[id={n}-{i}] {unit * 80}.\n" for i in range(count)] for n, (count, unit) in enumerate(shape)
    ]
    brief = "".join(
        f"## Section {n}\n<records>\n{''.join(rows)}</records>\n" for n, rows in enumerate(sections)
    )
    fitted = fit(brief)
    assert len(fitted.encode("utf-16-le")) // 2 <= HOST_LIMIT
    assert fitted.count("</records>") == len(sections)
    assert all(rows[0] in fitted for rows in sections if rows)
    missing = sum(row not in fitted for rows in sections for row in rows)
    assert f"[{missing} rows were left out" in fitted if missing else fitted == brief


def test_a_brief_without_rows_is_cut():
    fitted = fit("🙂" * HOST_LIMIT)
    assert len(fitted.encode("utf-16-le")) // 2 <= HOST_LIMIT and fitted.endswith("[Cut for length.]")
