"""Searching, and the brief that a model would get."""

import re

from markupsafe import Markup
from starlette.responses import Response

from memseek.errors import MemseekError
from memseek.explorer.addresses import address
from memseek.explorer.fields import typed
from memseek.explorer.visit import Visit
from memseek.sdk.operation import Json

_INCLUDED = ["excerpt", "matched", "signals"]
_BUDGET = 2000
# The operation `context` in the form of an artifact. No artifact's name has a bracket.
_PLAIN: Json = {
    "name": "(no artifact)",
    "description": "Keyed, relevant and recent records, fitted into a budget.",
    "parameters": {
        "task": {"type": "string", "required": True, "description": "The request at hand"},
        "budget": {"type": "integer", "required": False, "default": _BUDGET, "description": "In tokens"},
    },
}


async def search(visit: Visit) -> Response:
    specs = await visit.collections()
    k = min(visit.number("k", 15), 100)
    found: Json = {"hits": []}
    if query := visit.query.get("q", "").strip():
        chosen = visit.query.get("collection")
        scope: Json = {"entities": [visit.entity]} if visit.entity else {"entity_prefix": ""}
        try:
            scope |= {"collections": chosen and [chosen], "as_of": visit.as_of()}
            found = await visit.call(
                "search", spec={"q": query, "k": k, "scope": scope, "include": _INCLUDED}
            )
        except MemseekError as error:
            found |= {"error": error, "status": error.status_code}
    cards = await visit.cards(hit["id"] for hit in found["hits"])
    return await visit.show("search", **found, cards=cards, specs=specs, k=k)


async def brief(visit: Visit) -> Response:
    if not visit.entity:
        return visit.go("/")
    offered = [*(each for each in (await visit.call("artifacts"))["artifacts"] if each["active"]), _PLAIN]
    artifact = next((each for each in offered if each["name"] == visit.query.get("artifact")), offered[0])
    parameters = {name: spec for name, spec in artifact["parameters"].items() if name != "entity"}
    given = {
        name: typed(written, spec["type"])
        for name, spec in parameters.items()
        if (written := visit.query.get(f"p.{name}"))
    }
    shown: Json = {}
    if all(name in given for name, spec in parameters.items() if spec["required"]):
        try:
            shown = await (_plain(visit, given) if artifact is _PLAIN else _rendered(visit, artifact, given))
            shown["rendered"] = _with_links(shown["rendered"], shown["input_record_ids"])
        except MemseekError as error:
            shown = {"error": error, "status": error.status_code}
    return await visit.show("brief", **shown, offered=offered, chosen=artifact, inputs=parameters)


async def _rendered(visit: Visit, artifact: Json, given: Json) -> Json:
    whose = {"entity": visit.entity} if "entity" in artifact["parameters"] else {}
    result = await visit.call("render_artifact", name=artifact["name"], parameters=given | whose)
    return {"rendered": result["rendered"], **result["manifest"]}


async def _plain(visit: Visit, given: Json) -> Json:
    result = await visit.call("context", entity=visit.entity, **{"budget": _BUDGET} | given)
    return result | {"blocks": result["components"], "max_tokens": result["budget"]}


def _with_links(rendered: str, ids: list[str]) -> Markup:
    """The same text, in which the id of each record that it shows is a link."""
    shown = {form: whole for whole in ids for form in (whole, whole[:8])}
    link = Markup('<a href="{}">{}</a>')
    return Markup().join(
        link.format(address(f"/records/{shown[piece]}"), piece) if piece in shown else piece
        for piece in re.split(r"(?<=id=)([0-9a-f-]+)", rendered)
    )
