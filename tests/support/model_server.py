"""A scripted OpenAI-compatible server on loopback, for chat and embeddings.

    with ModelServer() as server:                 # server.url is the api_base
        server.script("first", {"facts": []}, Reply(status=429))
        server.chat = lambda request: ...         # answers once the script has run out
        server.chat_requests[0].prompt
        server.reconcile = lambda request: ...    # answers `emit.reconcile`; those requests are server.reconciling

An answer is text, a dict or list (sent as JSON text), or a Reply.
"""

import contextlib
import hashlib
import json
import re
import socket
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import monotonic
from typing import Any


@dataclass
class Reply:
    """`content` is the chat text, the vectors, or with an error `status` the error's message."""

    content: Any = None
    status: int = 200
    delay: float = 0
    # The reply is held back until this is set.
    gate: threading.Event | None = None
    finish_reason: str = "stop"
    usage: tuple[int, int] | None = None
    headers: dict[str, str] = field(default_factory=dict)
    # More fields of the chat message, such as `tool_calls`.
    message: dict = field(default_factory=dict)
    # The whole response, for a provider with a format of its own.
    body: Any = None


@dataclass
class Request:
    body: dict
    headers: dict
    received_at: float
    path: str

    @property
    def model(self):
        return self.body["model"]

    @property
    def messages(self):
        """Less a derivation's examples."""
        first, *rest = self.body["messages"]
        examples = re.search(r"The first (\d+) exchanges are made up", str(first["content"]))
        return [first, *rest[2 * int(examples[1]) if examples else 0 :]]

    @property
    def prompt(self):
        return "\n".join(str(message["content"]) for message in self.messages)

    @property
    def inputs(self):
        return [self.body["input"]] if isinstance(self.body["input"], str) else self.body["input"]


def word_hash_vector(text, dimensions, salt=""):
    """Texts that share words get near vectors. Another salt is another model."""
    vector = [0.0] * dimensions
    for word in re.findall(r"\w+", text.lower()) or [text]:
        vector[int.from_bytes(hashlib.sha256((salt + word).encode()).digest()[:4]) % dimensions] += 1
    return vector


def verdict(verdict, old=""):
    return {
        "new_is_about": "a matter",
        "closest_old": old,
        "old_is_about": "a matter",
        "reason": "",
        "verdict": verdict,
    }


class ModelServer:
    def __init__(self, chat=None, embed=None, dimensions=16):
        self.chat = chat or (lambda request: Reply("the script has no reply left", status=400))
        # None, or a Reply without content, stands for word_hash_vector of each input.
        self.embed = embed or (lambda request: None)
        self.reconcile = lambda request: verdict("both_true")
        self.reconciling = []
        self.dimensions = dimensions
        self.chat_requests = []
        self.embedding_requests = []
        self._script = deque()
        self._closed = threading.Event()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.model_server = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._http.shutdown()
        self._http.server_close()

    def script(self, *answers):
        self._script.extend(answers)

    def _respond(self, path, request):
        if path.endswith("/embeddings"):
            self.embedding_requests.append(request)
            answer, body_of = self.embed(request), self._embeddings
        elif '"closest_old"' in json.dumps(request.body.get("response_format")):
            self.reconciling.append(request)
            answer, body_of = self.reconcile(request), self._completion
        else:
            self.chat_requests.append(request)
            try:
                answer = self._script.popleft()
            except IndexError:
                answer = self.chat(request)
            body_of = self._completion
        reply = answer if isinstance(answer, Reply) else Reply(answer)
        self._closed.wait(reply.delay)
        while reply.gate and not reply.gate.wait(0.02) and not self._closed.is_set():
            pass
        if reply.body is not None:
            return reply, reply.body
        if reply.status != 200:
            return reply, {
                "error": {"message": reply.content or "scripted error", "type": "scripted", "code": None}
            }
        return reply, body_of(request, reply)

    def _completion(self, request, reply):
        text = (
            reply.content if isinstance(reply.content, str) else json.dumps(reply.content, ensure_ascii=False)
        )
        read, written = reply.usage or (len(request.prompt) // 4 + 1, len(text) // 4 + 1)
        message = {"role": "assistant", "content": text, **reply.message}
        return {
            "id": "scripted",
            "object": "chat.completion",
            "created": 0,
            "model": request.model,
            "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }

    def _embeddings(self, request, reply):
        vectors = reply.content or [
            word_hash_vector(t, self.dimensions, request.model) for t in request.inputs
        ]
        return {
            "object": "list",
            "model": request.model,
            "data": [{"object": "embedding", "index": i, "embedding": v} for i, v in enumerate(vectors)],
            "usage": {"prompt_tokens": 1, "total_tokens": 1},
        }


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def setup(self):
        super().setup()
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def handle(self):
        # Tests kill workers in the middle of a call.
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(
            body, {name.lower(): value for name, value in self.headers.items()}, monotonic(), self.path
        )
        reply, response = self.server.model_server._respond(self.path, request)
        payload = json.dumps(response).encode()
        self.send_response(reply.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(payload),
            **reply.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass
