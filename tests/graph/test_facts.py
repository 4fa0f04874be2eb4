"""Declared facts, and their bounded index."""

PAGE = """\
# Maya
- not a fact
## FACTS
- Lives in Graz
  since 2020
* lives in graz since 2020
1. Rows on Sundays
   - with Omar
```
- code
## Not a heading
```
- Likes `tea`

* * *
### Later
- not a fact
"""


def index(brain):
    return [content for (content,) in brain.rows("select content from facts where entity = %s")]


def test_facts_are_the_items_under_the_heading(brain):
    brain.save(maya=PAGE, windows="\ufeff" + PAGE.replace("\n", "\r\n"))
    expected = ["Lives in Graz since 2020", "Rows on Sundays", "with Omar", "Likes `tea`"]
    assert brain.facts() == [(key, fact) for key in ("maya", "windows") for fact in expected]


def test_the_index_is_bounded_and_says_what_it_omits(brain):
    long_fact = "é" * 200
    brain.save({f"p{number:03}": f"## Facts\n- {long_fact}\n- two" for number in range(70)})
    (content,) = index(brain)
    assert len(brain.facts()) == 140
    assert brain.facts()[0] == ("p000", long_fact)
    assert content["facts"][0] == {"page_key": "p000", "text": "é" * 79 + "…"}
    assert (len(content["facts"]), content["omitted_facts"], content["truncated"]) == (100, 40, True)

    brain.delete("p000")
    (content,) = index(brain)
    assert (content["page_keys"][0], content["page_keys"][-1], content["omitted_facts"]) == (
        "p001",
        "p050",
        38,
    )


def test_the_index_goes_with_the_last_fact_and_returns_with_the_next(brain):
    brain.save(a="## Facts\n- one")
    brain.save(a="No facts")
    assert index(brain) == []
    brain.save(a="## Facts\n- one")
    assert [content["text"] for content in index(brain)] == ["Facts\na: one"]
