"""The entities, and what is remembered for each."""

from starlette.responses import Response

from memseek.errors import MemseekError
from memseek.explorer.fields import condition, filters_of
from memseek.explorer.visit import Visit
from memseek.sdk.operation import Json


async def home(visit: Visit) -> Response:
    if len(held := visit.access["entities"] or []) == 1 and not held[0].endswith("/"):
        return visit.go("/memory", entity=held[0])
    listed = (await visit.call("entities", limit=2))["entities"]
    return visit.go("/memory", entity=listed[0]["entity"]) if len(listed) == 1 else visit.go("/entities")


async def entities(visit: Visit) -> Response:
    listed = await visit.call("entities", q=visit.query.get("q"), after=visit.query.get("after"), limit=50)
    return await visit.show("entities", **listed, has_catalog=bool(await visit.collections()))


async def collections(visit: Visit) -> Response:
    if not visit.entity:
        return visit.go("/")
    summary = await visit.call("entity", entity=visit.entity)
    counts = summary["counts"]
    # What was distilled is smaller than what it came from, and says more.
    specs = sorted(
        (await visit.collections()).values(),
        key=lambda spec: (spec["name"] not in counts, not spec["searchable"], counts.get(spec["name"], 0)),
    )
    if chosen := visit.query.get("collection"):
        return await _collection(visit, chosen, {**summary, "specs": specs})
    latest = {
        name: await visit.call("browse", entity=visit.entity, collection=name, limit=4) for name in counts
    }
    return await visit.show("memory", **summary, specs=specs, latest=latest)


async def _collection(visit: Visit, name: str, shown: Json) -> Response:
    spec = next((spec for spec in shown["specs"] if spec["name"] == name), None)
    if spec is None:
        raise MemseekError("not_found", f"the catalog has no collection {name[:80]!r}", 404)
    fields = filters_of(spec)
    conditions = {
        name: condition(written, field["type"])
        for name, field in fields.items()
        if (written := visit.query.get(f"f.{name}"))
    }
    try:
        listed = await visit.call(
            "browse",
            entity=visit.entity,
            collection=name,
            filter=conditions,
            as_of=visit.as_of(),
            with_past="past" in visit.query,
            before_seq=visit.number("before"),
            limit=40,
        )
    except MemseekError as error:
        listed = {"error": error, "status": error.status_code}
    return await visit.show("collection", **shown, **listed, spec=spec, fields=fields, conditions=conditions)
