"""An AWS account on loopback: moto's Glue and STS, behind a check of each signature by botocore.

It adds what moto lacks: ListSchemas, and the credentials of a container, an instance and a
single sign-on. The file `caller` says who signed the last call to Glue.
"""

import json
import re
import sys
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import boto3
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from moto.glue.models import glue_backends
from moto.moto_server.werkzeug_app import create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

PORT, WORK = int(sys.argv[1]), Path(sys.argv[2])
REGION, SESSION, IDENTITY = "eu-west-1", "hush-session", "hush-identity"
MOTO = {name: create_backend_app(name) for name in ("glue", "sts")}
ROLES = "/latest/meta-data/iam/security-credentials/"

# By access key: who it is, the secret key and the session token.
KEYS: dict[str, tuple[str, str, str | None]] = {
    f"{name}-key": (f"{name}-key", f"hush-{name}-key", token)
    for names, token in [("file process", None), ("temporary container instance sso", SESSION)]
    for name in names.split()
}


def answer(body: object, status: int = 200) -> Any:
    return Response(json.dumps(body), status, content_type="application/x-amz-json-1.1")


def signer(request: Any, service: str) -> str | None:
    """Who signed it, if botocore gives the same request the same header."""
    header = request.headers.get("Authorization", "")
    found = re.search(r"Credential=([^/]+)/\d+/([^/]+)/", header)
    if not found or found[1] not in KEYS:
        return None
    name, secret, token = KEYS[found[1]]
    names = ("Content-Type", "X-Amz-Target", "X-Amz-Date", "X-Amz-Security-Token")
    headers = {name: request.headers[name] for name in names if name in request.headers}
    url = f"http://{request.host}{request.environ['RAW_URI']}"
    again = AWSRequest("POST", url, headers, request.get_data())
    again.context["timestamp"] = headers["X-Amz-Date"]
    auth = SigV4Auth(Credentials(found[1], secret, token), service, found[2])
    statement = auth.string_to_sign(again, auth.canonical_request(again))
    auth._inject_signature_to_request(again, auth.signature(statement, again))
    has_token = headers.get("X-Amz-Security-Token") == token
    return name if has_token and again.headers["Authorization"] == header else None


def ask_moto(request: Any, service: str) -> Any:
    client = MOTO[service].test_client()
    return client.post("/", data=request.get_data(), headers=dict(request.headers))


def sts(request: Any) -> Any:
    request.get_data()
    caller = request.form.get("WebIdentityToken") or signer(request, "sts")
    role = request.form["RoleArn"].split("/")[-1]
    if not caller or (role == "second" and request.form.get("ExternalId") != "a+b c"):
        return Response("<Error><Code>AccessDenied</Code></Error>", 403)
    response = ask_moto(request, "sts")
    key, secret, token = (
        re.findall(f"<{name}>(.*?)<", response.text)[0]
        for name in ("AccessKeyId", "SecretAccessKey", "SessionToken")
    )
    KEYS[key] = (f"{role} of {caller}", secret, token)
    return response


def glue(request: Any) -> Any:
    caller = signer(request, "glue")
    if not caller:
        message = f"The signature differs.\n\nThe Canonical String was\n{request.headers}"
        return answer({"__type": "InvalidSignatureException", "message": message}, 400)
    (WORK / "caller").write_text(caller)
    if request.headers["X-Amz-Target"] != "AWSGlue.ListSchemas":
        return ask_moto(request, "glue")
    asked = json.loads(request.get_data())
    (registry,) = asked["RegistryId"].values()
    names = list(glue_backends["123456789012"][REGION].registries[registry.split("/")[-1]].schemas)
    at = int(asked.get("NextToken", 0))
    more = {"NextToken": str(at + 1)} if at + 1 < len(names) else {}
    return answer({"Schemas": [{"SchemaName": names[at]}], **more})


def of_machine(name: str) -> Any:
    return answer({"AccessKeyId": name, "SecretAccessKey": KEYS[name][1], "Token": SESSION})


def route(request: Any) -> Any:
    path, header = request.path, request.headers.get
    if path.startswith("/latest/"):
        (WORK / "asked-for-metadata").touch()
    if request.method == "POST":
        return glue(request) if header("X-Amz-Target") else sts(request)
    if request.method == "PUT" and header("X-aws-ec2-metadata-token-ttl-seconds"):
        return Response(IDENTITY)
    if path.startswith(ROLES) and header("X-aws-ec2-metadata-token") == IDENTITY:
        return of_machine("instance-key") if path == f"{ROLES}reader" else Response("reader")
    if path == "/container" and header("Authorization") == IDENTITY:
        return of_machine("container-key")
    if path == "/federation/credentials" and request.args.get("role_name") == "reader":
        keys = {"accessKeyId": "sso-key", "secretAccessKey": "hush-sso-key"}
        return answer({"roleCredentials": keys | {"sessionToken": SESSION}})
    return Response(status=401)


def application(environ: Any, start_response: Any) -> Iterable[bytes]:
    body: Iterable[bytes] = route(Request(environ))(environ, start_response)
    return body


def avro(*fields: dict[str, object]) -> str:
    return json.dumps({"type": "record", "name": "Order", "fields": fields})


def register() -> None:
    client = boto3.client(
        "glue", REGION, aws_access_key_id="file-key", aws_secret_access_key="hush-file-key"
    )
    key: dict[str, object] = {"name": "id", "type": "string"}
    orders = [avro(key), avro(key, {"name": "total", "type": "long", "default": 0})]
    view = '{"type": "object", "additionalProperties": false, "properties": {"id": {}%s}}'
    scan = 'syntax = "proto3"; message Scan { string id = 1; %s }'
    for registry in ("shop", "depot"):
        client.create_registry(RegistryName=registry)
    for registry, name, kind, (first, *later) in [
        ("shop", "orders", "AVRO", orders),
        ("shop", "views", "JSON", [view % "", view % ', "url": {"type": "string"}']),
        ("shop", "scans", "PROTOBUF", [scan % "", scan % "int32 grams = 2;"]),
        ("depot", "orders", "AVRO", [avro({"name": "bay", "type": "int"})]),
    ]:
        client.create_schema(
            RegistryId={"RegistryName": registry},
            SchemaName=name,
            DataFormat=kind,
            Compatibility="BACKWARD_ALL",
            SchemaDefinition=first,
        )
        for text in later:
            schema = {"RegistryName": registry, "SchemaName": name}
            client.register_schema_version(SchemaId=schema, SchemaDefinition=text)
    schema = {"RegistryName": "shop", "SchemaName": "orders"}
    saved = [client.get_schema(SchemaId=schema)] + [
        client.get_schema_version(SchemaId=schema, SchemaVersionNumber={"VersionNumber": number})
        for number in (1, 2)
    ]
    (WORK / "saved.json").write_text(json.dumps(saved, indent=4, default=str))


server = threading.Thread(
    target=make_server("127.0.0.1", PORT, application).serve_forever, daemon=True
)
server.start()
register()
(WORK / "ready").touch()
server.join()
