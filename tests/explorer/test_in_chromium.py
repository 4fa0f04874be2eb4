"""What only a browser can show: the script, the policy, the keyboard and a phone's width."""

import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from memseek.server.keys import create_link
from tests.explorer.browsing import note, pages

CHROMIUM = shutil.which("chromium")
FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
FLAGS += ["--disable-background-networking", "--disable-component-update"]
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def signed_in(ws):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS).new_page()
        page.goto(f"{ws.server}/explorer/sign-in?link={create_link(ws.url, ws.name)}")
        yield page


@pytest.fixture
def visit(ws, signed_in, entity):
    """Opens a view. A script's error, a breach of the policy or a request elsewhere fails the test."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: message.type == "error" and faults.append(message.text),
        "request": lambda request: request.url.startswith(ws.server) or faults.append(request.url),
    }
    for event, listener in listeners.items():
        signed_in.on(event, listener)

    def opened(path, **query):
        signed_in.goto(f"{ws.server}/explorer{path}?{urlencode({'entity': entity, **query})}")
        return signed_in

    yield opened
    for event, listener in listeners.items():
        signed_in.remove_listener(event, listener)
    assert faults == []


def test_a_record_is_found_as_you_type_and_corrected_by_keyboard(ws, visit, entity):
    note(ws, entity, "The hive needs a roof")
    page = visit("/memory")
    page.keyboard.press("/")
    expect(page.get_by_label("Search")).to_be_focused()
    page.keyboard.type("hives")
    expect(page.locator("mark")).to_have_text("hive")
    assert page.url.endswith("q=hives")
    expect(page.get_by_role("link", name="In all entities")).to_have_attribute(
        "href", "/explorer/search?q=hives"
    )
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Correct").press("Enter")
    page.get_by_label("Text").fill("The hive has\na roof")
    page.get_by_role("button", name="Preview").press("Enter")
    page.get_by_role("button", name="Save").press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Corrected")
    assert ws.column("select text from notes where entity = %s", entity) == ["The hive has\na roof"]


def test_the_graph_is_walked_by_clicking_to_a_page_whose_markup_is_text(ws, visit, entity):
    markup = "<img src=x onerror=alert(1)>"
    pages(ws, entity, {"a": "[[b]]", "b": f"# {markup}\n\n{markup} ![i]({ws.server}/image)\n\n| a |\n|--:|"})
    page = visit("/graph", node="a")
    page.locator(".wide .graph a:not(.centre) circle").click()
    expect(page.locator(".wide .centre text")).to_contain_text("<img src=x")
    page.get_by_role("link", name="Open").click()
    expect(page.locator(".prose p")).to_have_text(f"{markup} [image: i]")


def test_the_theme_follows_the_system_until_it_is_chosen(visit):
    def ground():
        return page.evaluate("getComputedStyle(document.body).color")

    page = visit("/drafts")
    light = ground()
    page.emulate_media(color_scheme="dark")
    assert ground() != light
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    assert ground() == light


def test_no_view_is_wider_than_a_phone(ws, visit, signed_in, entity):
    long = "x" * 300
    cited, _ = pages(ws, entity, {"a": f"{long} bees [[b]]\n\n```\n{long}\n```", "b": long})
    [claim] = ws.ingest({"collection": "claims", "entity": entity, "text": long, "derived_from": [cited]})
    signed_in.set_viewport_size({"width": 360, "height": 700})
    for view in ("/memory", "/search", "/brief", "/page", "/graph", "/operations", f"/records/{claim}"):
        page = visit(view, q="bees", name="a", **{"p.task": "bees"})
        assert page.evaluate("document.documentElement.scrollWidth") == 360, view
