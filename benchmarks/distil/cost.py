"""The prompt tokens of a live conversation of 100 turns, in agent_memory and in mem0.

python -m benchmarks.distil.cost

A turn is a user's message of conversations.yaml and a reply of 60 words. Both systems are given each turn as it ends.
A scripted server stands in for the model, and has both remember the same messages: those that a label asks for. It
also rewrites a scene and a trait whenever it is asked, so the whole cascade runs. Memseek waits for a pause, and is
measured with one after every turn, its worst case, and after every tenth. Tokens are cl100k's, of every message sent.
"""

import asyncio
import os
from contextlib import closing
from datetime import timedelta

from benchmarks.distil.scoring import DAYS, FIRST_DAY, Message, conversations, says
from benchmarks.distil.systems import Catalog, Mem0Learning
from benchmarks.harness import report
from memseek.worker.litellm_loader import load_litellm
from tests.support.chat import rows, said, statement
from tests.support.databases import throwaway_database
from tests.support.model_server import ModelServer

TURNS = 100
SUBJECTS = 6
REPLY = Message(
    "assistant",
    None,
    "Here is what I would suggest, and why it may help you. " * 4
    + "Would you like me to go into any of that in detail?",
)


def user_messages():
    """Each, and whether it is worth remembering."""
    return {
        message: any(says(message.text, label) for label in conversation.labelled("facts", "rules", "update"))
        for conversation in conversations()
        for part in DAYS
        for message in conversation.messages(part)
        if message.role == "user"
    }


def scripted(worth):
    def summary(request, new, old, size):
        shown = rows(request, new)
        key = f"subject{len(request.prompt) % SUBJECTS}"
        before = {id_: row for id_, row in rows(request, old).items() if key in row}
        text = " ".join(map(said, (before | shown).values()))[-size:]
        return {"records": [{"key": key, "text": text, "citations": list(before | shown)}]}

    def reply(request):
        if "## New Messages" in request.prompt:
            new = request.prompt.rsplit("## New Messages", 1)[1]
            return {"memory": [{"text": text} for text in worth if text in new]}
        if "<new_memories" in request.prompt:
            return summary(request, "new_memories", "scenes", 1000)
        if "<changed_scenes" in request.prompt:
            return summary(request, "changed_scenes", "traits", 200)
        return {
            "records": [
                statement(text, id_)
                for id_, row in rows(request, "new_messages").items()
                for text in worth
                if text in row
            ]
        }

    return reply


def spend(system, server, messages, pause_every):
    litellm = asyncio.run(load_litellm())
    server.chat_requests.clear()
    server.reconciling.clear()
    with closing(system):
        for turn, message in enumerate(messages, 1):
            system.hear("ana", [message, REPLY], FIRST_DAY + timedelta(minutes=turn))
            if turn % pause_every == 0:
                system.think()
        held, runs = len(system.held("ana")), system.runs()
    assert runs["ran"] == runs["ran of"], runs
    requests = server.chat_requests + server.reconciling
    tokens = sum(litellm.token_counter(messages=request.body["messages"]) for request in requests)
    report(f"{system.name}: prompt tokens, {len(requests)} calls, {held} memories", tokens)
    return tokens


def main():
    os.environ.update(OPENAI_API_KEY="none", LLM_FAKE="0")
    messages = user_messages()
    turns = list(messages)[-TURNS:]
    worth = [message.text for message in turns if messages[message]]
    with throwaway_database() as url, ModelServer(chat=scripted(worth)) as server:
        settings = {"model": "openai/scripted", "model_api_base": server.url}
        theirs = spend(Mem0Learning(url, **settings), server, turns, 1)
        for every in (1, 10):
            ours = spend(Catalog(url, "agent_memory", **settings), server, turns, every)
            report(f"  over mem0's, with a pause every {every} turns", ours / theirs, "x", at_most=0.5)


if __name__ == "__main__":
    main()
