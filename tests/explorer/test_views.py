from datetime import UTC, datetime

from tests.explorer.browsing import derive, draft, note, pages
from tests.support.databases import Workspace


def test_an_entity_is_found_by_name_and_shows_its_collections(ws, browser, entity):
    note(ws, f"team/{entity}", "The hive needs a roof")
    memory = browser.open(browser.open("/entities", q=entity).link("team/"))
    assert memory.texts("main .tabs a")[:2] == ["Overview", "notes 1"]
    assert memory.texts(".row .words") == ["The hive needs a roof"]


def test_a_collection_is_filtered_and_paged(ws, browser, entity):
    record = {"collection": "notes", "entity": entity}
    ws.ingest(
        *(record | {"text": f"n{n}", "content": {"stars": n % 3, "labels": [f"l{n}"]}} for n in range(66))
    )

    def listed(status=200, **filters):
        return browser.open("/memory", status, entity=entity, collection="notes", **filters)

    first = listed(**{"f.stars": ">=1"})
    second = browser.open(first.link("Older"))
    assert first.texts(".words") + second.texts(".words") == [f"n{n}" for n in range(65, 0, -1) if n % 3]
    assert not second.select("[rel=next]")
    assert browser.open(first.link("labels l64")).texts(".words") == ["n64"]
    assert listed(**{"f.topic": "none"}).texts(".empty h2") == ["No record fits"]
    assert "stars" in listed(422, **{"f.stars": "many"}).texts("[role=alert]")[0].lower()


def test_a_day_is_compared_and_a_records_value_leads_to_its_like(ws, browser, entity):
    note(ws, entity, "Early", due="2026-02-01", topic="<bees")
    note(ws, entity, "Other", topic="ants")
    late = note(ws, entity, "Late", due="2026-04-01", topic="<bees")
    soon = browser.open("/memory", entity=entity, collection="notes", **{"f.due": "<2026-03-01"})
    assert soon.texts(".words") == ["Early"]
    assert browser.open(browser.open(f"/records/{late}").link("<bees")).texts(".words") == ["Late", "Early"]


def test_the_past_is_listed_and_searched_as_of_a_day(ws, browser, entity):
    slot = {"collection": "profile", "entity": entity, "key": "city"}
    ws.ingest(
        slot | {"text": "Lives in Linz", "occurred_at": "2020-05-01T18:00:00Z"},
        slot | {"text": "Lives in Graz"},
    )
    for view, asked in (("/memory", {"collection": "profile"}), ("/search", {"q": "lives"})):
        assert browser.open(view, entity=entity, **asked).texts(".words") == ["Lives in Graz"]
        assert browser.open(view, entity=entity, **asked, as_of="2020-05-01").texts(".words") == [
            "Lives in Linz"
        ]
        assert browser.open(view, entity=entity, **asked, as_of="2020-04-30").texts(".words") == []
    assert len(browser.open("/memory", entity=entity, collection="profile", past=1).select(".row")) == 2


def test_a_page_is_rendered_with_links_that_work_and_backlinks(ws, browser, entity):
    body = (
        "---\nrole: founder\n---\n# Maya\n\nShe founded [[Acme#Our Story|the firm]], see [plan](../Über%20plan.md).\n\n"
        "| a |\n|--:|\n| [[acme\\|again]] |\n\n- [x] [[Nowhere]] `[[code]]` [out](https://example.com/a)"
    )
    pages(ws, entity, {"people/maya": body, "firms/acme": "## Our story", "Über plan": "Grow"})
    page = browser.open("/page", entity=entity, name="maya")
    assert page.texts("h1") == ["Maya"] and "founder" in page.texts("aside dd")
    assert page.texts(".prose a") == ["the firm", "plan", "again", "Nowhere", "out"]
    assert page.texts(".prose .unresolved") == ["Nowhere"] and page.texts(".prose td.right") == ["again"]
    assert browser.open(page.link("plan")).texts(".prose") == ["Grow"]
    acme = browser.open(page.link("the firm"))
    assert acme.select(f"#{page.link('the firm').partition('#')[2]}")
    assert acme.texts("#backlinks li a") == ["Maya"]
    assert browser.open(page.link("Nowhere"), 404).link("Search for it")


def test_what_a_model_added_to_a_page_is_shown_apart(ws, browser, entity):
    pages(ws, entity, {"maya": "A sailor"})
    derive(
        ws, entity, "enrich", lambda _: {"records": [{"key": "maya", "text": "Sails", "citations": ["r1"]}]}
    )
    page = browser.open("/page", entity=entity, name="maya")
    assert page.texts(".page > div") == ["A sailor", "Added by enrichSails"]


def test_a_hit_has_its_words_marked_and_its_rank_explained(ws, browser, entity):
    note(ws, entity, f"{'Nothing much. ' * 200}The Cafés were closing early. {'Nothing more. ' * 200}")
    page = browser.open("/search", entity=entity, q="the cafe closed")
    assert page.texts("mark") == ["Cafés", "closing"]
    [hit] = ws.client.search(query="the cafe closed", entity=entity, include=["signals"])["hits"]
    shown = dict(zip(page.texts(".why dt"), page.texts(".why b"), strict=True))
    assert (shown["Score"], shown["Words"]) == (
        f"{hit['rank_score']:.2f}",
        f"{hit['signals']['text_match']:.2f}",
    )
    assert entity in browser.open("/search", q="the cafe closed").texts(".badge")


def test_a_hit_has_its_title_or_its_author(ws, browser, entity):
    pages(ws, entity, {"n1": "# Keeping bees\n\n| Hives | Bees |\n|--|--|\n| 2 | many |"})
    note(ws, entity, "I keep bees", by="Maya")
    hits = browser.open("/search", entity=entity, q="bees")
    assert set(hits.texts(".hits strong")) == {"Keeping bees", "Maya"}
    assert set(hits.texts(".words")) == {"Hives · Bees · 2 · many", "I keep bees"}


def test_the_brief_is_exactly_the_models(ws, browser, entity):
    stored = note(ws, entity, "The <hive> & its  roof\n\nleak")
    page = browser.open("/brief", entity=entity, **{"p.task": "hive"})
    given = ws.client.call("render_artifact", name="brief", parameters={"entity": entity, "task": "hive"})
    # A browser drops the line break that opens the element.
    assert page.select_one("#brief").get_text() == "\n" + given["rendered"]
    assert page.texts(".budget p") == [f"{given['manifest']['tokens']} of 500 tokens, 1 record"]
    assert page.link(stored[:8]) == f"/explorer/records/{stored}"
    assert "of 2,000 tokens, 1 record" in browser.open(page.link("(no artifact)")).texts(".budget p")[0]


def test_a_claim_leads_down_to_the_words_behind_it_and_back(ws, browser, entity):
    source = note(ws, entity, f"{'Small talk. ' * 100}We keep bees on the roof. {'More talk. ' * 100}")
    derive(ws, entity, reply=lambda _: {"records": [{"text": "Keeps bees on a roof", "citations": ["r1"]}]})
    claim = ws.value("select id::text from claims where entity = %s", entity)
    [top] = ws.ingest(
        {
            "collection": "profile",
            "entity": entity,
            "key": "k",
            "text": "A bee lover",
            "derived_from": [claim],
        }
    )
    page = browser.open(f"/records/{top[:8]}")
    assert page.texts(".claim .words") == ["A bee lover"]
    assert page.texts(".tree > .claim-node > .node mark") == ["bees"]
    assert page.texts(".claim-node .source-node mark") == ["keep", "bees", "roof"]
    assert browser.open(f"/records/{source}").texts("#derived .words") == ["Keeps bees on a roof"]
    cut = browser.open(f"/records/{top}", evidence=2)
    assert not cut.select(".source-node") and browser.open(cut.link("More evidence")).select(".source-node")
    run = browser.open(browser.open(f"/records/{claim}").link("extract"))
    assert [text[:10] for text in run.texts(".row .words")] == ["Keeps bees", "Small talk"]


def test_a_correction_is_previewed_then_saved_and_shows_as_a_version(ws, browser, entity):
    old = note(
        ws,
        entity,
        "\nI live in Linz\nby the river",
        stars=3,
        topic="home, sweet",
        labels=["a, b"],
        done=False,
    )
    derive(ws, entity)
    form = browser.open(f"/records/{old}/correct")
    assert form.texts("select option") == ["None", "true", "false"]
    assert browser.press(form, "Preview", 422).texts("[role=alert]") == ["Nothing is changed yet"]
    refused = browser.press(form, "Preview", 422, text="Kept", **{"f.stars": "6"})
    assert "stars" in refused.texts("[role=alert]")[0] and refused.texts("textarea") == ["Kept"]

    preview = browser.press(
        form, "Preview", text="I live in Graz\nby the river", **{"f.stars": "5", "f.done": "true"}
    )
    assert preview.texts("section .kind") == ["claims"]
    assert ws.value("select count(*) from records where entity = %s and is_current", entity) == 2
    saved = browser.press(preview, "Save")
    assert ws.column("select content from records where entity = %s and is_current", entity) == [
        {
            "text": "I live in Graz\nby the river",
            "stars": 5,
            "topic": "home, sweet",
            "labels": ["a, b"],
            "done": True,
        }
    ]
    assert "Linz" in saved.texts("#versions del") and saved.texts("#versions ins") == ["Graz"]
    assert browser.open(f"/records/{old}").link("See what holds now") == saved.address.partition("?")[0]


def test_a_long_page_is_corrected_in_its_body_and_compared(ws, browser, entity):
    body = "".join(f"Line {n}\r\n" for n in range(300))
    [old] = pages(ws, entity, {"log": body})
    preview = browser.press(
        browser.open(f"/records/{old}/correct"), "Preview", text=body.replace("150", "half")
    )
    changes = browser.open(browser.press(preview, "Save").link("See what changed"))
    assert ws.client.get_page("log", entity=entity)["body"] == body.replace("150", "half")
    assert (changes.texts("del"), changes.texts("ins"), len(changes.select(".gap"))) == (["150"], ["half"], 2)


def test_forgetting_takes_what_it_showed_and_not_before(ws, browser, entity):
    said = note(ws, entity, "I keep bees")
    derive(ws, entity)
    dry = ws.client.call("forget", id=said, dry_run=True)
    preview = browser.open(f"/records/{said}/forget")
    assert preview.texts("section .words") == ["noted: I keep bees"]
    assert ws.value("select count(*) from records where entity = %s", entity) == 2
    assert "Forgotten" in browser.press(preview, "Forget").texts("[role=status]")[0]
    gone = ws.column(
        "select id::text from records where entity = %s and ended_by = 'evidence' and not tombstone", entity
    )
    assert gone == [record["id"] for record in dry["withdrawn"]] != []


def test_erasing_takes_every_version_and_never_more_than_was_shown(ws, browser, entity):
    kept = note(ws, entity, "Stays")
    slot = {"collection": "profile", "entity": entity, "key": "pin"}
    _, last = ws.ingest(slot | {"text": "1234"}, slot | {"text": "5678"})
    preview = browser.open(f"/records/{last}/erase")
    assert preview.texts(".words") == ["1234", "5678"]
    assert browser.open(preview.link("Only this one")).texts(".words") == ["5678"]
    ws.ingest(slot | {"text": "9999"})
    browser.press(browser.press(preview, "Erase 2", 409), "Erase 3")
    assert ws.column("select id::text from records where entity = %s", entity) == [kept]
    browser.press(browser.press(browser.open("/erase", entity=entity), "See all"), "Erase 1 record")
    assert ws.client.entities(q=entity)["entities"] == []


def test_a_draft_is_shown_beside_the_present_and_promoted(ws, browser, entity):
    ws.ingest({"collection": "profile", "entity": entity, "key": "summary", "text": "Keeps cats"})
    for animal in ("ants", "bees"):
        ws.ingest({"collection": "claims", "entity": entity, "text": f"Has {animal}"})
        draft(ws, entity, f"Keeps {animal}")
    assert [waiting["text"] for waiting in ws.client.call("drafts", entity=entity)["drafts"]] == [
        "Keeps bees"
    ]
    page = browser.open("/drafts")
    assert (page.texts("del")[0], page.texts("ins")[0]) == ("cats", "bees")
    assert entity not in browser.press(page, "Promote").texts("h2 bdi")
    assert ws.value("select text from profile where entity = %s", entity) == "Keeps bees"


def test_a_draft_stands_above_the_versions_and_is_discarded_alone(ws, browser, entity):
    slot = {"collection": "profile", "entity": entity, "key": "summary"}
    first, *_, current = ws.ingest(*(slot | {"text": f"Keeps {count} cats"} for count in range(9)))
    assert browser.open(f"/records/{first}").link("See what holds now").endswith(current)
    ws.ingest({"collection": "claims", "entity": entity, "text": "Has bees"})
    draft(ws, entity, "Keeps 8 bees")
    page = browser.open(f"/records/{current}")
    assert page.texts("#versions del")[:2] == ["cats", "7"] and page.texts("#versions ins")[:2] == [
        "bees",
        "8",
    ]

    browser.press(browser.open(browser.open("/drafts").link("Discard")), "Erase 1 record")
    assert ws.client.call("drafts", entity=entity)["drafts"] == []
    assert ws.value("select id::text from profile where entity = %s", entity) == current


def test_a_draft_that_changes_only_a_property_shows_it(ws, browser, entity):
    slot = {"collection": "notes", "entity": entity, "key": "hive", "text": "A hive"}
    ws.ingest(slot | {"content": {"stars": 1}}, slot | {"content": {"stars": 5}, "status": "draft"})
    row = browser.open("/drafts").select_one(".row")
    assert [tag.text for tag in row.select(".badge, dt, del, ins")] == ["Changed", "stars", "1", "5"]


def test_an_edge_from_a_node_to_itself_is_listed_once(ws, browser, entity):
    edge = {"subject": "li", "predicate": "mentions", "object": "li"}
    ws.ingest({"collection": "edges", "entity": entity, "content": edge})
    assert len(browser.open("/graph", entity=entity, node="li").select(".statement")) == 1


def test_the_graph_is_walked_filtered_and_paged(ws, browser, entity):
    fans = {f"fans/{n:02}": "Likes [[acme]]" for n in range(30)}
    pages(
        ws,
        entity,
        fans | {"people/zoe": "Zoe founded [[acme]] and [[lost]]", "companies/acme": "Anvils", "alone": "-"},
    )

    def drawn(page):
        return page.texts(".wide .graph a title")

    best = browser.open("/graph", entity=entity)
    first = browser.open(
        next(node["href"] for node in best.select("svg.graph a") if "acme" in node.title.text)
    )
    assert drawn(first)[:2] == ["companies/acme", "people/zoe"]
    assert {*drawn(first), *drawn(browser.open(first.link("Next")))} == {
        *fans,
        "people/zoe",
        "companies/acme",
    }
    founded = browser.open(first.link("founded"))
    assert founded.texts(".wide .edge title") == ["people/zoe founded companies/acme"]
    assert "founded" in browser.open(founded.link("Evidence")).texts(".tree mark")
    loose = browser.open(first.link("Orphans"))
    assert (loose.texts("#orphans strong"), loose.texts("#unresolved code")) == (["alone"], ["lost"])


def test_a_failed_run_is_retried_and_the_day_is_counted(ws, browser, entity):
    note(ws, entity, "I keep bees")
    derive(ws, entity, reply=lambda _: "no JSON")
    page = browser.open("/operations")
    assert "invalid_output" in page.texts("#failed .row")[0]
    assert any("derive extract" in finding and "problem" in finding for finding in page.texts(".finding"))
    tokens = ws.value("select sum(prompt_tokens + completion_tokens) from runs")
    assert page.texts(".chart strong")[:2] == [f"{ws.value('select count(*) from records'):,}", f"{tokens:,}"]
    days = ws.client.call("activity", entity=entity, days=2)["days"]
    assert days[-1]["day"] == str(datetime.now(UTC).date())
    assert [sum(day[name] for day in days) for name in ("written", "derived", "failed_runs")] == [1, 0, 1]

    browser.press(browser.open(page.select_one("#failed .lead")["href"]), "Retry")
    derive(ws, entity)
    assert ws.column("select text from claims where entity = %s", entity) == ["noted: I keep bees"]


def test_a_followed_row_is_changed_in_its_table(ws, stranger):
    desk = Workspace(ws.url)
    ws.sql("create table public.tickets (id serial primary key, owner text, subject text)")
    ws.sql("insert into public.tickets (owner, subject) values ('ana', 'Printer on fire')")
    desk.publish(
        "collections: {tickets: {source: {table: public.tickets, entity: owner}, text_projection: '{{subject}}'}}"
    )
    browser = stranger()
    page = browser.open(browser.follow_link(desk).select_one(".row .lead")["href"])
    assert page.texts("aside .button") == ["Erase"] and page.texts("aside .source code") == ["public.tickets"]


def test_an_empty_workspace_says_what_to_do(ws, stranger):
    empty = Workspace(ws.url)
    empty.publish("collections: [notes]")
    browser = stranger()
    assert f"memseek import PATH --workspace {empty.name}" in browser.follow_link(empty).texts(".empty")[0]
    for path in ("/memory", "/search", "/brief", "/graph", "/drafts"):
        assert browser.open(path, entity="ana").select(".empty p")
    assert "MEMSEEK_MODEL" in browser.open("/operations").texts("#runs")[0]
