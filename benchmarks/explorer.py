"""Every view of the explorer at 100,000 records, and around pages with 20,000 links.

python -m benchmarks.explorer [--records N] [--links N]

A figure is the median of seven requests to `memseek serve`, to the last byte of the page. Seven go before them, by when
PostgreSQL has settled on its plans. The records are those of the breadth benchmark, all of one entity and without
vectors. One page is linked to by as many others as `--links` says, and another links to all of those.
"""

import argparse

import httpx

from benchmarks.breadth_cases import ENTITY, WHOSE, Chat, Wiki
from benchmarks.harness import benchmark_database, latencies, p50, published, report
from benchmarks.serving import sentence, server_process
from memseek.server.keys import create_link

TARGET_MS = 150
RUNS = """
    insert into _runs (id, operation, name, entity, status, created_at, completed_at, reasons,
        prompt_tokens, cost, error_kind)
    select gen_random_uuid(), 'derive', 'l1_extract', %s, case when n %% 50 = 0 then 'failed' else 'ok' end,
        now() - n * interval '4 minutes', now(), '{write}', 2000, 0.001, case when n %% 50 = 0 then 'invalid_output' end
    from generate_series(10000, 1, -1) as n
"""


def fill_chat(workspace, records):
    chat = Chat(workspace, None, None)
    chat.grow_to(records)
    claims = workspace.column("select id::text from memories limit 200")
    for _ in range(30):
        scene = {
            "collection": "scenes",
            "key": "work",
            "text": sentence(chat.chance, 60),
            "derived_from": claims,
        }
        workspace.ingest(WHOSE | scene)
    workspace.sql(RUNS, ENTITY)


def fill_wiki(workspace, records, links):
    wiki = Wiki(workspace)
    page = {**WHOSE, "collection": "pages"}
    workspace.ingest(page | {"key": "hub", "content": {"body": "Many link here."}})
    for start in range(0, links, 1000):
        batch = [wiki.new_page() for _ in range(min(1000, links - start))]
        for new in batch:
            new["content"]["body"] += " See [[hub]]." + " And [[nowhere]]." * (wiki.chance.random() < 0.1)
        workspace.ingest(*batch)
    index = "".join(f"- [[notes/n{number}]]\n" for number in range(links))
    workspace.ingest(page | {"key": "contents", "content": {"body": index}})
    while workspace.value("select count(*) from records") < records:
        workspace.ingest(*(wiki.new_page() for _ in range(1000)))


def chat_views(workspace):
    claim, message, scene = (
        workspace.value(f"select id::text from {collection} order by id limit 1")
        for collection in ("memories", "messages", "scenes")
    )
    earlier = workspace.value("select id::text from records where superseded_by = %s", scene)
    run = workspace.value("select id::text from runs limit 1")
    return {
        "entities": "/entities",
        "an entity": "/memory?",
        "a collection": "/memory?collection=messages",
        "its oldest records": "/memory?collection=messages&before=100",
        "filtered to one old session": "/memory?collection=messages&f.session_id=s7",
        "filtered to nothing, with no index": "/memory?collection=messages&f.speaker=nobody",
        "as of a day before them all": "/memory?collection=messages&as_of=2020-01-01",
        "search": "/search?q=word3+word40+word700",
        "search as of a day": "/search?q=word3+word40+word700&as_of=2100-01-01",
        "search of all entities": "/search?entity=&q=word3+word40+word700",
        "brief": "/brief?p.task=word3+word40+word700",
        "a claim": f"/records/{claim}?",
        "a summary of 200 claims, with 30 versions": f"/records/{scene}?",
        "what changed in it": f"/records/{scene}/changes?from={earlier}",
        "before forgetting": f"/records/{claim}/forget?",
        "before erasing": f"/records/{message}/erase?",
        "before erasing the entity": "/erase?",
        "drafts": "/drafts",
        "operations, with 10,000 runs": "/operations",
        "a run": f"/runs/{run}",
    }


def wiki_views(workspace, links):
    page, hub, contents = (workspace.client.get_page(key)["id"] for key in ("notes/n500", "hub", "contents"))
    return {
        "an entity of pages": "/memory?",
        "pages": "/memory?collection=pages",
        "pages with a tag that none has": "/memory?collection=pages&f.tags=none",
        "a page": "/page?name=notes/n500",
        "before forgetting it": f"/records/{page}/forget?",
        "before erasing it": f"/records/{page}/erase?",
        "search of pages": "/search?q=word3+word40+word700",
        "a brief of pages": "/brief?",
        "the graph's best linked": "/graph?",
        "the graph around a page": "/graph?node=notes/n500",
        "orphans and unresolved links": "/graph/loose-ends?",
        f"the page with {links:,} backlinks": "/page?name=hub",
        "before forgetting that hub": f"/records/{hub}/forget?",
        "before erasing that hub": f"/records/{hub}/erase?",
        "the graph around it": "/graph?node=hub",
        "its last edges": f"/graph?node=hub&offset={links - 10}",
        f"the page that has {links:,} links": "/page?name=contents",
        "a later part of it": "/page?name=contents&part=9",
        "the form that corrects that list": f"/records/{contents}/correct?",
        "before forgetting that list": f"/records/{contents}/forget?",
        "before erasing that list": f"/records/{contents}/erase?",
        "the graph around that": "/graph?node=contents",
    }


def measure(server, workspace, views):
    with httpx.Client(base_url=f"{server}/explorer", timeout=60) as browser:
        browser.get("/sign-in", params={"link": create_link(workspace.url, workspace.name)})
        for name, path in views.items():
            address = f"{path}&entity={ENTITY}" if "?" in path and "entity=" not in path else path
            times = latencies(
                lambda address: browser.get(address).raise_for_status(), [address] * 14, warm_up=7
            )
            report(name, p50(times), "ms", at_most=TARGET_MS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--links", type=int, default=20_000)
    options = parser.parse_args()
    with (
        benchmark_database() as url,
        published(url, Chat.catalog) as chat,
        published(url, Wiki.catalog) as wiki,
    ):
        fill_chat(chat, options.records)
        fill_wiki(wiki, options.records, options.links)
        chat.sql("vacuum analyze")
        with server_process(url) as (server, _):
            measure(server, chat, chat_views(chat))
            measure(server, wiki, wiki_views(wiki, options.links))


if __name__ == "__main__":
    main()
