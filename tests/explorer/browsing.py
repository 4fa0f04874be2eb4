"""A catalog with one of everything that the explorer shows, and a browser without JavaScript."""

import httpx
from bs4 import BeautifulSoup

from memseek.server.keys import create_link
from tests.support.chat import restate, rows, think
from tests.support.model_server import ModelServer

CATALOG = """
models:
  providers: {none: {adapter: fake}}
  embedding: {provider: none, model: none, dimensions: 8}
collections:
  notes:
    schema:
      properties:
        {topic: string, stars: {type: integer, maximum: 5}, labels: [string], due: date, done: boolean, by: string}
    context: {thread: topic, author: by}
  claims: {mode: event}
  profile: {mode: keyed}
  pages:
    mode: keyed
    schema: {properties: {body: string, title: string, properties: object}}
    defaults: {title: "{{key}}", text: "{{title}}\\n\\n{{body}}"}
  edges:
    mode: event
    searchable: false
    schema: {properties: {subject: string, predicate: string, object: string, context: string}}
    text_projection: "{{subject}} {{predicate}} {{object}}"
views:
  find:
    parameters: {entity: string, task: string}
    query: {q: "{{task}}", scope: {entities: ["{{entity}}"]}}
artifacts:
  brief:
    parameters: {entity: string, task: {type: string, required: true}}
    max_tokens: 500
    blocks: {found: {view: find, args: {entity: "{{entity}}", task: "{{task}}"}}}
    template: "\\n<memory>{{found}}</memory>"
derivations:
  link:
    trigger: {write: {collections: [pages]}}
    sources: {changed: {kind: changes, collections: [pages]}}
    tasks: [{id: links, use: extract_relations, input: {records: "{{changed.records}}"}}]
    emit: {collection: edges}
  enrich:
    sources: {page: {kind: changes, collections: [pages], max_records: 1}}
    tasks: [{id: note, use: llm, with: {prompt: "{{page.rendered}}"}}]
    emit: {collection: pages, driver_key: true, keep_source: true, max_records: 1}
  extract:
    sources: {new: {kind: changes, collections: [notes]}}
    tasks: [{id: drawn, use: llm, with: {prompt: "{{new.rendered}}"}}]
    emit: {collection: claims}
  summarise:
    sources: {new: {kind: changes, collections: [claims]}}
    tasks: [{id: summary, use: llm, with: {prompt: "{{new.rendered}}"}}]
    emit: {collection: profile, keys: [summary], review: required}
"""


def note(ws, entity, text, **content):
    return ws.ingest({"collection": "notes", "entity": entity, "text": text, "content": content})[0]


def pages(ws, entity, bodies):
    page = {"collection": "pages", "entity": entity}
    return ws.ingest(*(page | {"key": key, "content": {"body": body}} for key, body in bodies.items()))


def derive(ws, entity, name="extract", reply=restate):
    ws.client.run_processor(name, entity=entity)
    with ModelServer(reply) as model:
        think(ws, model)


def draft(ws, entity, text):
    derive(
        ws,
        entity,
        "summarise",
        lambda request: {"records": [{"key": "summary", "text": text, "citations": list(rows(request))}]},
    )


class Page(BeautifulSoup):
    def texts(self, selector):
        return [" ".join(element.get_text().split()) for element in self.select(selector)]

    def link(self, text):
        return next(
            link["href"] for link in self.select("main a") if link.get_text().strip().startswith(text)
        )


class Browser(httpx.Client):
    def __init__(self, server):
        super().__init__(base_url=server, follow_redirects=True, timeout=60, verify=False, trust_env=False)
        self.server = server

    def open(self, path, status=200, **query):
        address = path if path.startswith("/explorer") else f"/explorer{path}"
        return self._page(self.get(address, params=query or None), status)

    def send_form(self, path, status=200, **fields):
        return self._page(self.post(path, data=fields, headers={"Origin": self.server}), status)

    def press(self, page, label, status=200, **typed):
        """Sends the form of that button, as a browser would."""
        button = next(button for button in page.select("button") if button.get_text().startswith(label))
        form = button.find_parent("form")
        fields = {
            each["name"]: each.get("value", "")
            for each in (*form.select("input"), button)
            if each.get("name")
        }
        fields |= {area["name"]: area.get_text().removeprefix("\n") for area in form.select("textarea")}
        fields |= {chosen.parent["name"]: chosen["value"] for chosen in form.select("option[selected]")}
        fields = {
            name: value.replace("\r\n", "\n").replace("\n", "\r\n")
            for name, value in (fields | typed).items()
        }
        return self.send_form(form.get("action", page.address), status, **fields)

    def follow_link(self, ws):
        return self.open("/sign-in", link=create_link(ws.url, ws.name))

    def sign_in(self, key, status=200):
        return self.send_form("/explorer/sign-in", status, key=key)

    def _page(self, response, status):
        assert response.status_code == status, (response.url, response.text[-1500:])
        page = Page(response.text, "html.parser")
        page.address, page.response = response.url.raw_path.decode(), response
        return page
