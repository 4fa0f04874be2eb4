"""One conversation becomes four layers of cited memory, and then a prompt.

    python examples/agent_memory.py

It needs no set-up. With OPENAI_API_KEY or MEMSEEK_MODEL, a model builds the layers above the messages.
"""

from uuid import uuid4

from showcase_setup import current_records, let_it_think, open_memory, say_answer, say_records

from memseek.cli.common import one_line, say
from memseek.sdk import SyncMemseekClient

CONVERSATION = [
    ("user", "From now on we write new Node services in Fastify."),
    ("assistant", "Noted. Should I move the billing service over too?"),
    ("user", "Not yet. The mobile app still reads billing's old response fields, so it stays on Express."),
    ("user", "And never deploy billing without my explicit approval. That goes for every release."),
    ("assistant", "Understood. I will ask you before any billing deploy."),
    ("user", "I always want to see telemetry before we remove a compatibility path."),
]
LAYERS = {
    "messages": "L0  messages: what was said",
    "memories": "L1  memories: single claims, each citing its messages",
    "scenes": "L2  scenes: one account for each project",
    "persona": "L3  persona: what stayed true across scenes",
}
TASK = "rewrite billing in Fastify and deploy it tonight"
QUESTION = "What needs approval before a deploy?"


def remember_conversation(memory: SyncMemseekClient, entity: str) -> None:
    memory.records.ingest_many(
        {
            "collection": "messages",
            "entity": entity,
            "text": text,
            "content": {"role": role, "session_id": "platform-review", "ordinal": ordinal},
            "dedupe_key": f"platform-review:{ordinal}",
        }
        for ordinal, (role, text) in enumerate(CONVERSATION)
    )


def main() -> None:
    entity = f"agent.{uuid4().hex[:8]}"
    with open_memory("agent_memory") as memory:
        remember_conversation(memory, entity)
        say(f"Stored {len(CONVERSATION)} messages for {entity}.")
        let_it_think(memory, entity)

        layers = {collection: current_records(memory, entity, collection) for collection in LAYERS}
        for collection, title in LAYERS.items():
            say(f"\n{title}")
            say_records(layers[collection])

        brief = memory.render_artifact("agent_context", entity=entity, task=TASK)
        manifest = brief["manifest"]
        say(f'\nWhat an agent is told before "{TASK}":\n\n{brief["rendered"]}')
        say(f"{manifest['tokens']} tokens from {len(manifest['input_record_ids'])} records.")

        say(f"\n{QUESTION}")
        say_answer(memory.answer(question=QUESTION, entities=[entity]))

        if claims := layers["persona"] or layers["scenes"] or layers["memories"]:
            say("\nOne claim, opened down to what was said:")
            for node in memory.explain(claims[0]["id"])["records"]:
                say(f"{'  ' * (node['depth'] + 1)}{node['collection']}: {one_line(node['text'], 100)}")


if __name__ == "__main__":
    main()
