"""What the three stand-ins share: a server on loopback that keeps state and notes each call."""

import json
import re
import threading
import traceback
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

Json = dict[str, Any]
Reply = tuple[int, Any]
TOKEN = "catalog-token-4f9a1c"


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Message
    body: Any


@dataclass
class Shown:
    """One table as its page would show it, with tags and properties by their labels."""

    properties: dict[str, str]
    tags: set[str]
    columns: dict[str, set[str]]
    # Oldest first. None where the catalog has no test on it.
    results: list[str] | None


class Receiver:
    kind: str

    def __init__(self) -> None:
        self.state: Json = {}
        self.faults: list[str] = []
        self.calls = self.writes = 0
        # Every so many calls get a 429. The next must wait for it.
        self.limit_every = 0
        self.lock = threading.Lock()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), handler(self))
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def add(self, platform: str, instance: str, name: list[str], columns: list[str]) -> str:
        """A table or topic, with a description, an owner, a property and tags that people wrote."""
        raise NotImplementedError

    def answer(self, request: Request) -> Reply:
        raise NotImplementedError

    def shown(self, key: str) -> Shown:
        raise NotImplementedError

    def theirs(self, key: str) -> Any:
        """All of the table that is not Countersign's."""
        raise NotImplementedError

    def receive(self, request: Request) -> Reply:
        with self.lock:
            self.calls += 1
            if request.headers["Authorization"] != f"Bearer {TOKEN}":
                return 401, {"message": f"{request.headers['Authorization']} is not known"}
            if self.limit_every and self.calls % self.limit_every == 0:
                return 429, {}
            try:
                return self.answer(request)
            except Exception:  # noqa: BLE001 (each maker has errors of its own)
                self.faults.append(f"{request}\n{traceback.format_exc()}")
                return 400, {"message": "invalid"}


def handler(receiver: Receiver) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def respond(self) -> None:
            url = urlsplit(self.path)
            raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            query, body = dict(parse_qsl(url.query)), json.loads(raw or "null")
            request = Request(self.command, unquote(url.path), query, self.headers, body)
            # Jetty's limit on the head of a request.
            status, reply = (414, {}) if len(self.path) > 8000 else receiver.receive(request)
            self.send_response(status)
            if status == 429:
                self.send_header("Retry-After", "1")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    return Handler


def is_within(sent: Any, kept: Any) -> bool:
    """Whether a model has kept all that was sent. Some drop what they do not know."""
    if isinstance(sent, dict):
        return isinstance(kept, dict) and all(is_within(v, kept.get(k)) for k, v in sent.items())
    if isinstance(sent, list):
        return len(sent) == len(kept or []) and all(map(is_within, sent, kept or []))
    return bool(sent == kept)


def fits(query: Json, document: Json) -> bool:
    """The part of Elasticsearch's queries that Countersign uses."""
    ((kind, clause),) = query.items()
    if kind == "bool":
        assert set(clause) <= {"filter", "should", "minimum_should_match"}
        should = clause.get("should")
        return all(fits(one, document) for one in clause.get("filter", [])) and (
            should is None or any(fits(one, document) for one in should)
        )
    if kind == "exists":
        return bool(document.get(clause["field"]))
    ((field, wanted),) = clause.items()
    values = document[field] if isinstance(document[field], list) else [document[field] or ""]
    if kind == "terms":
        return any(value in wanted for value in values)
    text = wanted["value"]
    if wanted.get("case_insensitive"):
        text, values = text.lower(), [value.lower() for value in values]
    if kind == "wildcard":
        assert text.startswith("*")
        return any(value.endswith(re.sub(r"\\(.)", r"\1", text[1:])) for value in values)
    if kind == "prefix":
        return any(value.startswith(text) for value in values)
    assert kind == "term"
    return text in values
