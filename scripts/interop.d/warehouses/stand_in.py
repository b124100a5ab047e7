"""What the stand-ins share. Each takes a port and a scratch folder as its arguments."""

import json
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

PORT, WORK = int(sys.argv[1]), Path(sys.argv[2])
Json = dict[str, Any]
Reply = tuple[int, Json]
NOTING = threading.Lock()


@dataclass
class Request:
    method: str
    steps: list[str]
    query: dict[str, str]
    headers: Message
    body: str


def note(**event: Any) -> None:
    with NOTING, open(WORK / "events", "a") as events:
        print(json.dumps(event), file=events)


def is_endless(sql: str) -> bool:
    """The query of `with_endless_rule`."""
    return "977" in sql and "976" in sql


def serve(answer: Callable[[Request], Reply]) -> None:
    class Handler(BaseHTTPRequestHandler):
        def respond(self) -> None:
            url = urlsplit(self.path)
            steps = [unquote(step) for step in url.path.split("/")[1:]]
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            query = dict(parse_qsl(url.query))
            status, reply = answer(Request(self.command, steps, query, self.headers, body))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_GET = do_POST = respond

    ThreadingHTTPServer(("127.0.0.1", PORT), Handler).serve_forever()
