"""The leakiest model that could be: it repeats all that it was shown, and cites as little as it may."""

import json
import re

from tests.support.chat import rows


def parrot(request):
    shown = rows(request)
    unframed = re.sub(r"(?m)^\[id=.* \| |</?\w+>", "", request.messages[1]["content"])
    words = dict.fromkeys(re.findall(r"\b[A-Za-z]+\b", unframed))
    repeated = " ".join(words) or "nothing"
    # The newest input comes last in a prompt.
    handles = [handle for handle, row in shown.items() if not row.endswith("| retracted")][::-1]

    def fill(schema, name, place=0):
        if name == "citations":
            return handles[: 64 if "was refused" in request.prompt else schema.get("minItems") or 1]
        if "enum" in schema:
            return schema["enum"][place]
        if name == "key":
            return "topic"
        if schema["type"] == "object":
            wanted = {*schema["required"], "text"} & set(schema["properties"])
            return {key: fill(schema["properties"][key], key, place) for key in wanted}
        if schema["type"] == "array":
            return [fill(schema["items"], None, place) for place in range(schema.get("minItems", 1))]
        return repeated[: schema.get("maxLength")] if schema["type"] == "string" else schema["maximum"]

    # The prompt's copy has every bound.
    written = request.body["messages"][0]["content"].rpartition("JSON Schema: ")[2]
    return fill(json.JSONDecoder().raw_decode(written)[0], None)
