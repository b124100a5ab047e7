"""Serves a folder as the bucket `lake` of S3, Google and Azure, and as an Iceberg REST catalog.

Usage: lake_stand_in.py PORT FOLDER. It looks at who signs a request, and verifies no signature.
"""

import json
import sqlite3
import sys
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

PORT, ROOT = int(sys.argv[1]), Path(sys.argv[2])
READERS = ("Credential=reader/", "Credential=lent/", "Bearer of-google", "SharedKey account:")
THEN = "Wed, 04 Mar 2026 08:00:00 GMT"
Reply = tuple[int, bytes, dict[str, str]]


def listing(query: dict[str, str]) -> str:
    prefix, after = query.get("prefix", ""), query.get("start-after") or query.get("startFrom", "")
    keys = sorted(str(own.relative_to(ROOT)) for own in (ROOT / prefix).rglob("*") if own.is_file())
    keys = [key for key in keys if key > after or (key == after and "startFrom" in query)]
    folders = []
    if "delimiter" in query:
        deeper = [key for key in keys if "/" in key[len(prefix) :]]
        folders = sorted({escape(key[: key.index("/", len(prefix)) + 1]) for key in deeper})
        keys = [key for key in keys if key not in deeper]
    files = [(escape(key), (ROOT / key).stat().st_size) for key in keys]
    if query.get("comp") == "list":
        blobs = [
            f"<Blob><Name>{key}</Name><Properties><Last-Modified>{THEN}</Last-Modified>"
            f"<Content-Length>{size}</Content-Length><Content-Type/></Properties></Blob>"
            for key, size in files
        ] + [f"<BlobPrefix><Name>{own}</Name></BlobPrefix>" for own in folders]
        return f"<EnumerationResults><Blobs>{''.join(blobs)}</Blobs></EnumerationResults>"
    entries = [
        f"<Contents><Key>{key}</Key><Size>{size}</Size>"
        "<LastModified>2026-03-04T08:00:00Z</LastModified></Contents>"
        for key, size in files
    ] + [f"<CommonPrefixes><Prefix>{own}</Prefix></CommonPrefixes>" for own in folders]
    return f"<ListBucketResult>{''.join(entries)}</ListBucketResult>"


def store(key: str, query: dict[str, str], headers: Message) -> Reply:
    signer = headers.get("Authorization", "")
    if not any(own in signer for own in READERS) and query.get("sig") != "right":
        quoted = escape(signer + query.get("sig", ""))
        refusal = f"<Error><Message>Access Denied</Message><Key>{quoted}</Key></Error>"
        return 403, refusal.encode(), {}
    if not key:
        return 200, listing(query).encode(), {}
    if not (ROOT / key).is_file():
        return 404, b"", {}
    whole, about = (ROOT / key).read_bytes(), {"Last-Modified": THEN, "ETag": '"1"'}
    if "Range" not in headers:
        return 200, whole, about
    first, last = map(int, headers["Range"].removeprefix("bytes=").split("-"))
    last = min(last, len(whole) - 1)
    about["Content-Range"] = f"bytes {first}-{last}/{len(whole)}"
    return 206, whole[first : last + 1], about


def catalog(steps: list[str], query: dict[str, str], token: str, form: str) -> tuple[int, Any]:
    """Its tables are in the bucket. It lends keys to the service, and to the person only an endpoint."""
    if steps == ["oauth", "tokens"]:
        if dict(parse_qsl(form)).get("client_secret") != "right":
            return 401, {"error": "invalid_client", "error_description": f"refused: {form}"}
        return 200, {"access_token": "of-service", "token_type": "bearer", "expires_in": 3600}
    if token not in ("Bearer of-service", "Bearer of-person"):
        return 401, {"error": {"message": f"Token is expired: {token}", "code": 401}}
    if steps == ["config"]:
        return 200, {
            "defaults": {},
            "overrides": {"prefix": "ws/" + query.get("warehouse", "main")},
        }
    assert steps[:3] == ["ws", "main", "namespaces"], steps
    ask = "SELECT table_name, metadata_location FROM iceberg_tables WHERE table_namespace = ?"
    tables = dict(sqlite3.connect(ROOT / "catalog.db").execute(ask, [steps[3]]))
    if len(steps) == 5:
        names, at = sorted(tables), int(query.get("pageToken") or 0)
        page = [{"namespace": [steps[3]], "name": own} for own in names[at : at + 1]]
        return 200, {
            "identifiers": page,
            "next-page-token": str(at + 1) if names[at + 1 :] else None,
        }
    if steps[5] not in tables:
        return 404, {"error": {"message": "Table does not exist", "code": 404}}
    text = Path(tables[steps[5]].removeprefix("file://")).read_text()
    config = {"s3.endpoint": f"http://127.0.0.1:{PORT}/elsewhere"}
    if token == "Bearer of-service":
        config = {"s3.endpoint": f"http://127.0.0.1:{PORT}", "s3.region": "us-east-1"}
        config |= {"s3.access-key-id": "lent", "s3.secret-access-key": "hush"}
    # Only the lists of manifests move, since the manifests name their files themselves.
    metadata = json.loads(text.replace(f"file://{ROOT}", "s3://lake"))
    return 200, {"metadata": metadata, "config": config}


class Handler(BaseHTTPRequestHandler):
    def respond(self) -> None:
        url = urlsplit(self.path)
        steps, query = [unquote(own) for own in url.path.split("/")[1:]], dict(parse_qsl(url.query))
        if steps[:2] == ["catalog", "v1"]:
            form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            status, answer = catalog(steps[2:], query, self.headers.get("Authorization", ""), form)
            reply: Reply = status, json.dumps(answer).encode(), {}
        elif steps[0] == "lake":
            reply = store("/".join(steps[1:]), query, self.headers)
        else:
            reply = 400, b"", {}
        self.send_response(reply[0])
        for name, value in (reply[2] | {"Content-Length": str(len(reply[1]))}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply[1])

    do_GET = do_HEAD = do_POST = respond


ThreadingHTTPServer(("127.0.0.1", PORT), Handler).serve_forever()
