"""What a person decides: correcting, forgetting, erasing and promoting. Each shows what it would do first."""

from typing import Any

from starlette.responses import Response

from memseek.errors import MemseekError
from memseek.explorer.fields import fields_of, typed, written
from memseek.explorer.views.records import own_words
from memseek.explorer.visit import Visit
from memseek.sdk.operation import Json


async def _lineage(visit: Visit) -> Json:
    lineage = await visit.call("lineage", id=visit.request.path_params["id"], limit=1)
    visit.entity = lineage["record"]["entity"]
    return lineage


async def correct(visit: Visit) -> Response:
    card = (await _lineage(visit))["record"]
    stored = await visit.call("record", id=card["id"])
    has_body = bool(card["title"]) and "body" in stored["content"]
    words = own_words(stored) if has_body else stored["text"]
    # A page's properties are read from its text.
    declared = {} if card["title"] else fields_of((await visit.collections())[card["collection"]])
    fields = {name: field for name, field in declared.items() if field["path"] == f"content.{name}"}
    # As a browser would send them back, if they were left alone.
    before = {"text": words} | {f"f.{name}": written(stored["content"].get(name)) for name in fields}
    before = {name: value.replace("\r\n", "\n") for name, value in before.items()}
    form = {name: visit.form.get(name, value) for name, value in before.items()}
    shown: Json = {"card": card, "before": before, "form": form, "fields": fields, "preview": None}
    if not visit.is_post:
        return await visit.show("correct", **shown)

    changed = {name: value for name, value in form.items() if value != before[name]}
    text = changed.pop("text", None)
    if text and "\r\n" in words:
        text = text.replace("\n", "\r\n")
    content = {
        name[2:]: typed(value, fields[name[2:]]["type"]) if value else None for name, value in changed.items()
    }
    if has_body and text is not None:
        text, content = None, {"body": text}
    try:
        if text is None and not content:
            raise MemseekError("unchanged", "nothing is changed yet")
        result = await visit.call(
            "correct", id=card["id"], text=text, content=content, dry_run="confirmed" not in visit.form
        )
    except MemseekError as error:
        return await visit.show("correct", status=error.status_code, **shown, error=error)
    if "confirmed" in visit.form:
        return visit.go(f"/records/{result['id']}", done="corrected")
    shown["preview"] = result
    return await visit.show("correct", **shown)


async def forget(visit: Visit) -> Response:
    card = (await _lineage(visit))["record"]
    result = await visit.call("forget", id=card["id"], dry_run=not visit.is_post)
    if visit.is_post:
        return visit.go(f"/records/{card['id']}", done="forgotten")
    return await visit.show("forget", card=card, preview=result)


async def erase_record(visit: Visit) -> Response:
    lineage = await _lineage(visit)
    ids = [lineage["record"]["id"]] if "alone" in visit.query else lineage["version_ids"]
    return await _erase(
        visit, {"record_ids": ids}, card=lineage["record"], versions=len(lineage["version_ids"])
    )


async def erase_entity(visit: Visit) -> Response:
    if not visit.is_post:
        # Tracing all of a large entity's records takes seconds, so it waits to be asked for.
        return await visit.show("erase_entity", **await visit.call("entity", entity=visit.entity))
    return await _erase(visit, {"entity": visit.entity}, card=None, versions=0)


async def _erase(visit: Visit, named: Json, **shown: Any) -> Response:
    preview = await visit.call("erase", **named, dry_run=True)
    # It cannot be undone, so it is done only if it would take what was shown.
    if visit.form.get("count") == str(preview["deleted_count"]):
        await visit.call("erase", **named)
        if shown["card"]:
            return visit.go("/memory", entity=visit.entity, done="erased")
        return visit.go("/entities", done="erased")
    shown["going"] = await visit.cards(record["id"] for record in preview["records"])
    return await visit.show("erase", status=409 if "count" in visit.form else 200, preview=preview, **shown)


async def drafts(visit: Visit) -> Response:
    if visit.is_post:
        await visit.call("promote", entity=visit.form.get("entity"), source_run_id=visit.form.get("run"))
        return visit.go("/drafts", entity=visit.entity, done="promoted")
    # A run's drafts are promoted together, so a page must not end among them.
    listed = await visit.call("drafts", before_seq=visit.number("before"), limit=100)
    runs: dict[tuple[str, str | None], list[Json]] = {}
    for draft in listed["drafts"]:
        runs.setdefault((draft["entity"], draft["run_id"]), []).insert(0, draft)
    if listed["truncated"] and len(runs) > 1:
        runs.popitem()
    before = listed["truncated"] and min(draft["seq"] for run in runs.values() for draft in run)
    return await visit.show("drafts", runs=list(runs.values()), before=before)
