"""Who may see and do what, and that nothing stored or typed is more than text."""

import re
from urllib.parse import parse_qsl, urlsplit

import pytest

from memseek.server.keys import create_key, create_link, revoke_key
from tests.explorer.browsing import derive, draft, note, pages
from tests.support.server import bearer

MARKUP = "\"'></textarea></title></svg><script>x()</script><img src=x onerror=x()>{{7*7}}"
MARKDOWN = f"""# {MARKUP}

{MARKUP} [a](javascript:x()) [b](JaVa&#115;cript:x()) <javascript:x()>
[c](data:text/html,x) [d](//example.com) [e](vbscript:x)
![i](https://example.com/i.png) ![j](data:image/png;base64,AAAA) [[javascript:x()]]
[[b#" onclick="x()|{MARKUP}]] [f](b "{MARKUP}")

```{MARKUP}
{MARKUP}
```

<div style="color: red">[[b]]</div>

## main

| a |
|:-:|
"""


def crawl(browser, start):
    """One page of each kind that links lead to."""
    waiting, seen = [start], set()
    while waiting:
        address = urlsplit(waiting.pop())
        query = dict(parse_qsl(address.query))
        kind = (re.sub(r"[0-9a-f-]{36}/", "", address.path), query.get("collection"), *sorted(query))
        if kind not in seen and "name" not in query:
            seen.add(kind)
            page = browser.open(address.geturl())
            yield page
            links = (link["href"] for link in page.select("main a"))
            waiting += [link for link in links if link.startswith("/explorer") and "/entities" not in link]


@pytest.fixture(scope="module")
def marked_up(ws):
    """An entity with markup in all that can be stored, and the addresses of its views."""
    entity = f"a/../{MARKUP}"
    first = note(ws, entity, f"bees {MARKUP}", topic=MARKUP, labels=[MARKUP], **{MARKUP: MARKUP})
    ws.client.call("correct", id=first, text=f"bees {MARKUP} {MARKUP}")
    derive(ws, entity)
    draft(ws, entity, MARKUP)
    page, _ = pages(ws, entity, {MARKUP: MARKDOWN, "b": "bees"})
    edge = {"subject": MARKUP, "predicate": MARKUP, "object": "b", "context": MARKUP}
    ws.ingest({"collection": "edges", "entity": entity, "content": edge})
    return entity, page


def test_stored_text_stays_text_in_every_view(ws, stranger, marked_up):
    entity, page_id = marked_up
    browser = stranger()
    home = browser.sign_in(create_key(ws.url, ws.name, entities=[entity]))
    typed = {"entity": entity, "q": f"bees {MARKUP}", "p.task": f"bees {MARKUP}"}
    views = [
        "/search",
        "/brief",
        "/graph",
        "/graph/loose-ends",
        "/drafts",
        "/operations",
        f"/records/{page_id}",
    ]
    shown = [
        *crawl(browser, home.address),
        *(browser.open(view, **typed) for view in views),
        browser.open("/graph", entity=entity, node=MARKUP),
        browser.open("/entities"),
        browser.open("/page", 404, entity=entity, name=MARKUP + "?"),
    ]
    assert sum(MARKUP in page.get_text() for page in shown) == len(shown) > 25
    for page in shown:
        assert page.response.headers["content-security-policy"].startswith(
            "default-src 'none'; script-src 'self';"
        )
        assert [tag["src"] for tag in page.select("script, img")] == [
            "/explorer/static/explorer.js",
            "/explorer/static/mark.svg",
        ]
        for tag in page.find_all(True):
            assert not [name for name in tag.attrs if name == "style" or name.startswith("on")], tag
            assert re.match(r"/explorer/|#|https://example\.com/i\.png", tag.get("href", "#")), tag
        assert len(page.select("#main")) == 1


@pytest.mark.parametrize("value", ["-1", "9" * 30, "２", "\0", "0", "9999999999", "a" * 3000])
def test_a_bad_address_is_refused_with_a_page(browser, marked_up, value):
    entity, record = marked_up
    for view, names in {
        "/memory?collection=notes": ("before", "as_of", "f.stars", "collection"),
        "/search?q=bees": ("k", "collection"),
        "/graph?node=b": ("offset", "predicate", "graph"),
        "/graph/loose-ends?": ("offset",),
        "/operations?": ("days",),
        f"/records/{record}?": ("part", "evidence"),
        f"/records/{record}/changes?": ("from",),
    }.items():
        path, _, query = view.partition("?")
        for name in names:
            response = browser.get(
                f"/explorer{path}", params=dict(parse_qsl(query), entity=entity, **{name: value})
            )
            assert response.status_code in (200, 404, 422) and "<main" in response.text, (view, name)


def test_a_stranger_signs_in_with_a_key_and_arrives_where_they_were_going(ws, stranger, entity):
    note(ws, entity, "I keep bees")
    browser, key = stranger(), create_key(ws.url, ws.name)
    assert browser.get("/").url.path == "/explorer/sign-in"
    asked = browser.open("/search", entity=entity, q="bees")
    assert "unknown" in browser.press(asked, "Sign in", 401, key="msk_wrong").texts("[role=alert]")[0]
    browser.open("/sign-in", 401, link=key)
    arrived = browser.press(asked, "Sign in", key=key)
    assert arrived.texts(".words") == ["I keep bees"]

    cookie = arrived.response.history[0].headers["set-cookie"]
    assert "HttpOnly" in cookie and key not in cookie
    [token] = browser.cookies.values()
    assert browser.get("/entities", headers=bearer(token)).status_code == 401
    revoke_key(ws.url, key)
    assert browser.open("/entities").texts("h1") == ["Sign in to Memseek"]


def test_a_link_works_once_for_a_while_and_leads_only_here(ws, stranger):
    first, second = stranger(), stranger()
    link = create_link(ws.url, ws.name)
    assert (
        first.get("/explorer/sign-in", params={"link": link, "next": "//x"}, follow_redirects=False).headers[
            "location"
        ]
        == "/explorer/"
    )
    assert not second.open("/sign-in", 401, link=link).select("main a")
    assert first.open("/sign-in", 401, link=link).link(f"Go on in workspace {ws.name}") == "/explorer/"
    second.open("/sign-in", 401, link=next(iter(first.cookies.values())))

    second.cookies.update(first.cookies)
    first.press(second.open("/drafts"), "Sign out")
    assert second.open("/drafts").texts("h1") == ["Sign in to Memseek"]

    late = create_link(ws.url, ws.name)
    ws.sql("update memseek.sessions set expires_at = now() where is_link and workspace = %s", ws.name)
    second.open("/sign-in", 401, link=late)


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_a_form_from_another_site_does_nothing(ws, browser, entity, headers):
    record = note(ws, entity, "I keep bees")
    for path in (f"/records/{record}/forget", f"/records/{record}/erase", "/sign-in", "/sign-out"):
        assert browser.post(f"/explorer{path}", data={"count": 1}, headers=headers).status_code == 403
    assert ws.client.record(record)["is_current"]


def test_a_read_only_key_is_offered_no_change_and_makes_none(ws, stranger, entity):
    record = note(ws, entity, "I keep bees")
    browser = stranger()
    browser.sign_in(create_key(ws.url, ws.name, read_only=True))
    assert not browser.open(f"/records/{record}").select(".actions")
    for action in ("correct", "forget", "erase"):
        browser.send_form(f"/explorer/records/{record}/{action}", 403, text="Wasps", confirmed=1, count=1)
    browser.send_form("/explorer/operations", 403)
    assert ws.client.record(record)["is_current"]


def test_a_held_key_sees_its_own_and_what_is_shared_and_changes_only_its_own(ws, stranger, entity):
    team, other = f"{entity}-team", f"{entity}-other"
    own, shared = note(ws, entity, "bees of mine"), note(ws, team, "bees of ours")
    [secret] = ws.ingest(
        {"collection": "notes", "entity": other, "text": "quetzal bees", "derived_from": [own]}
    )
    pages(ws, other, {"a": "quetzal [[b]] [[quetzal]]", "b": "quetzal", "c": "quetzal"})
    ws.client.call("configure_entity", entity=entity, reads=[team])
    browser, key = stranger(), create_key(ws.url, ws.name, entities=[entity])
    assert browser.sign_in(key).texts("h1") == [entity]
    assert browser.open("/entities").texts("td strong") == [entity, team]
    assert browser.open(f"/records/{own}").select(".actions") and not browser.open(
        f"/records/{shared}"
    ).select(".actions")
    browser.send_form(f"/explorer/records/{shared}/forget", 403)
    browser.open(f"/records/{secret}", 404)
    cards = browser.post("/records/cards", json={"ids": [secret, shared, own]}, headers=bearer(key)).json()
    assert [card["id"] for card in cards["records"]] == [shared, own]
    asked = {"entity": other, "q": "bees", "p.task": "bees", "name": "a"}
    for view in (
        "/memory",
        "/search",
        "/brief",
        "/page",
        "/graph",
        "/graph/loose-ends",
        "/erase",
        f"/records/{own}",
    ):
        assert "quetzal" not in browser.get(f"/explorer{view}", params=asked).text
