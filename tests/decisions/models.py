"""Scripted models for agent_memory, and shorthand for talking to it."""

from tests.support.chat import rows, said, statement

WITHDRAWN = ("retracted", "outdated")


def say(workspace, entity, text, role="user", **fields):
    record = {"collection": "messages", "entity": entity, "text": text, "content": {"role": role}}
    return workspace.ingest(record | fields)[0]


def texts(workspace, collection, entity):
    return sorted(workspace.column(f"select text from {collection} where entity = %s", entity))


def id_of(workspace, collection, entity, text):
    return workspace.value(f"select id::text from {collection} where entity = %s and text = %s", entity, text)


def brief(workspace, entity, task):
    return workspace.value("select rendered from agent_context(entity => %s, task => %s)", entity, task)


def each_message(request):
    return [
        statement(said(row), handle, kind="permanent_rule" if "Always" in row else "information")
        for handle, row in rows(request, "new_messages").items()
    ]


def summary(request):
    """The inputs that stand, added to the one scene or trait."""
    new, own = (
        ("new_memories", "scenes") if "<new_memories" in request.prompt else ("changed_scenes", "traits")
    )
    shown = {**(rows(request, own) if own == "scenes" else {}), **rows(request, new)}
    standing = {handle: said(row) for handle, row in shown.items() if not said(row).startswith(WITHDRAWN)}
    return [{"key": "home", "text": "; ".join(standing.values())[:400], "citations": list(standing)[:64]}]


def model(extract=each_message, summarize=summary):
    return lambda request: {"records": (extract if "<new_messages" in request.prompt else summarize)(request)}


def nothing(request):
    return []
