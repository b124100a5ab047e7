"""A server with an empty database and one team, for one measurement."""

import json
import os
import subprocess
import tempfile
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

ADMIN = "the-admin-token-of-the-benchmark"


class Server:
    def __init__(self, url: str, process: int) -> None:
        self.url = url
        self.process = process
        self.token = self.new_team("shop")

    def new_team(self, slug: str) -> str:
        self.call("/teams", {"slug": slug, "name": slug}, token=ADMIN)
        return str(self.call(f"/teams/{slug}/tokens", {"name": "bench"}, token=ADMIN)["token"])

    def call(self, path: str, body: object, method: str = "POST", token: str = "") -> Any:
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {token or self.token}"}
        request = urllib.request.Request(f"{self.url}/api/v1{path}", data, headers, method=method)
        with urllib.request.urlopen(request) as response:
            return json.loads(response.read() or "null")

    def publish(self, id: str, objects: list[Any], **more: object) -> Any:
        head = {"apiVersion": "v3.1.0", "kind": "DataContract", "id": id, "version": "1.0.0"}
        return self.call("/contracts", {**head, "status": "active", "schema": objects, **more})


# Prepares a server for an input of a size, and returns the work to measure.
Case = Callable[[Server, int], Callable[[], None]]


@contextmanager
def running(binary: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.Popen(
            [binary, "serve", "--listen", "127.0.0.1:0", "--data-dir", folder, "--public-read"],
            env={**os.environ, "COUNTERSIGN_ADMIN_TOKEN": ADMIN},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        try:
            ready = next(line for line in process.stdout or [] if "is ready at" in line)
            yield Server(ready.split()[-1], process.pid)
        finally:
            process.kill()
            process.wait()
