"""BigQuery's REST API and Google's token endpoints. sqlglot reads the SQL, and DuckDB runs it."""

import base64
import json
import re
import threading
import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

import duckdb
import sqlglot
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from planted import DIALECTS
from sqlglot import exp
from stand_in import PORT, WORK, Json, Reply, Request, is_endless, note, serve

# Lists are cut this short, so that every client must follow the pages.
PAGE = 2
BYTES_OF_A_QUERY = 10 << 20
KEY = rsa.generate_private_key(65537, 2048)
TYPES = {
    "bigint": "INTEGER",
    "varchar": "STRING",
    "double": "FLOAT",
    "decimal": "NUMERIC",
    "timestamp": "DATETIME",
    "timestamp with time zone": "TIMESTAMP",
}
# What sqlglot leaves as it is, or gives another meaning.
MACROS = """
CREATE MACRO bq_json_type(j) AS CASE json_type(j) WHEN 'VARCHAR' THEN 'string'
  WHEN 'BIGINT' THEN 'number' WHEN 'UBIGINT' THEN 'number' WHEN 'DOUBLE' THEN 'number'
  ELSE lower(json_type(j)) END;
CREATE MACRO bq_json_value(j) AS
  CASE WHEN json_type(j) NOT IN ('OBJECT', 'ARRAY') THEN json_extract_string(j, '$') END;
CREATE MACRO bq_json_query_array(j) AS
  CASE WHEN json_type(j) = 'ARRAY' THEN json_extract(j, '$[*]') END;
CREATE MACRO bq_json_keys(j, depth) AS
  list_transform(json_keys(j), k -> CASE WHEN contains(k, '.') THEN '"' || k || '"' ELSE k END);
CREATE MACRO bq_to_json(x) AS
  CAST(regexp_replace(to_json(x), ' ([0-9:]{8})[+]00"', 'T\\1Z"', 'g') AS JSON);
CREATE MACRO bq_format(spec, x) AS CAST(x AS VARCHAR);
CREATE MACRO bq_member(j, k) AS json_extract(j, '/' || k);
"""
OWN_FUNCTIONS = re.compile(r"\b(JSON_TYPE|JSON_VALUE|JSON_QUERY_ARRAY|JSON_KEYS|TO_JSON|FORMAT)\(")
# What DuckDB's catalog has no place for.
PARCELS: Json = {
    "description": "It's a parcel \\ each",
    "labels": {"domain": "shipping"},
    "tableConstraints": {
        "primaryKey": {"columns": ["id"]},
        "foreignKeys": [
            {
                "referencedTable": {"datasetId": "sales", "tableId": "customers"},
                "columnReferences": [{"referencingColumn": "customer", "referencedColumn": "id"}],
            }
        ],
    },
}

database = duckdb.connect(config={"autoinstall_known_extensions": False})
database.execute("SET GLOBAL TimeZone = 'UTC'; SET threads = 1; ATTACH ':memory:' AS \"shop-1\"")
database.execute('CREATE SCHEMA "shop-1".sales; USE "shop-1".sales;' + MACROS)
views: dict[str, str] = {}


@dataclass
class Job:
    resource: Json
    cursor: Any
    done: threading.Event = field(default_factory=threading.Event)
    rows: list[tuple[Any, ...]] = field(default_factory=list)
    error: tuple[str, str] | None = None


jobs: dict[str, Job] = {}


def cursor() -> Any:
    return database.cursor().execute('USE "shop-1".sales')


def failure(status: int, reason: str, message: str) -> Reply:
    errors = [{"reason": reason, "message": message}]
    return status, {"error": {"code": status, "message": message, "errors": errors}}


def translate(sql: str) -> str:
    def member(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Bracket):
            return node
        parts = [node.this.transform(member), node.expressions[0]]
        return exp.Anonymous(this="bq_member", expressions=parts)

    if "INFORMATION_SCHEMA.PARTITIONS" in sql:
        hour_ago = "TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL 61 MINUTE)"
        partitions = f"(SELECT 'customers' AS table_name, {hour_ago} AS last_modified_time)"
        sql = re.sub(r"\S+INFORMATION_SCHEMA.PARTITIONS", partitions, sql)
    tree = sqlglot.parse_one(OWN_FUNCTIONS.sub(r"bq_\1(", sql), "bigquery")
    return str(tree.transform(member).sql("duckdb"))


def run(job: Job, sql: str) -> None:
    if is_endless(sql):
        note(busy=True)
    try:
        job.rows = job.cursor.execute(translate(sql)).fetchall()
    except duckdb.InterruptException:
        job.error = "stopped", "Job execution was cancelled: User requested cancellation"
    except duckdb.ConversionException as error:
        job.error = "invalidQuery", str(error)
    except (duckdb.Error, sqlglot.errors.SqlglotError) as error:
        job.error = "invalidQuery", f"{str(error).splitlines()[0]} at [1:1]"
    if is_endless(sql):
        note(busy=False)
    job.done.set()


def insert(resource: Json, user: str) -> Reply:
    configuration = resource["configuration"]
    sql, limit = configuration["query"]["query"], configuration["query"].get("maximumBytesBilled")
    note(user=user, **resource)
    if user == "guest":
        return failure(
            403, "accessDenied", "Access Denied: User does not have bigquery.jobs.create"
        )
    if configuration.get("dryRun"):
        try:
            trees = sqlglot.parse(sql, "bigquery")
        except sqlglot.errors.SqlglotError:
            return failure(400, "invalidQuery", "Syntax error at [1:1]")
        is_query = len(trees) == 1 and all(isinstance(own, exp.Query) for own in trees)
        is_query = is_query and not any(own and own.find(exp.Delete) for own in trees)
        kind = "SELECT" if is_query else "SCRIPT"
        policy = {"rowLevelSecurityApplied": user == "regional" and "`customers`" in sql}
        statistics = {"query": {"statementType": kind}, "rowLevelSecurityStatistics": policy}
        return 200, resource | {"statistics": statistics}
    resource["jobReference"]["location"] = "europe-west3"
    resource |= {"user_email": user, "statistics": {"creationTime": str(int(time.time() * 1000))}}
    job = jobs[resource["jobReference"]["jobId"]] = Job(resource, cursor())
    if limit and int(limit) < BYTES_OF_A_QUERY:
        job.error = "bytesBilledLimitExceeded", f"Query exceeded limit for bytes billed: {limit}."
    elif user == "victim":
        job.error = "stopped", "Job execution was cancelled: User requested cancellation"
    else:
        threading.Thread(target=run, args=(job, sql), daemon=True).start()
    return 200, resource | {"status": {"state": "RUNNING"}}


def page(key: str, items: list[Any], request: Request, token: str = "nextPageToken") -> Json:
    start = int(request.query.get("pageToken", 0))
    more = {token: str(start + PAGE)} if start + PAGE < len(items) else {}
    return {key: items[start : start + PAGE], **more}


def results(job: Job, request: Request) -> Reply:
    if not job.error and not job.done.wait(int(request.query["timeoutMs"]) / 1000):
        return 200, {"jobComplete": False}
    if job.error:
        return failure(400, *job.error)

    def cell(value: Any) -> Json:
        return {
            "v": value
            if value is None
            else json.dumps(value)
            if isinstance(value, bool)
            else str(value)
        }

    rows = [{"f": [cell(value) for value in row]} for row in job.rows]
    return 200, {"jobComplete": True} | page("rows", rows, request, "pageToken")


def field_of(name: str, kind: Any) -> Json:
    if kind.id == "list":
        return field_of(name, kind.children[0][1]) | {"mode": "REPEATED"}
    if kind.id == "struct":
        return {"name": name, "type": "RECORD", "fields": [field_of(*own) for own in kind.children]}
    return {"name": name, "type": "JSON" if str(kind) == "JSON" else TYPES.get(kind.id, str(kind))}


def table(name: str) -> Json:
    rows = cursor().sql(f'FROM "{name}"')
    fields = [field_of(*column) for column in zip(rows.columns, rows.types)]
    reference = {"projectId": "shop-1", "datasetId": "sales", "tableId": name}
    if name == "parcels":
        fields[0] |= {"mode": "REQUIRED"}
        fields[-1]["fields"][0] |= {"description": "Where it's bound"}
    extra = (
        PARCELS if name == "parcels" else {"view": {"query": views[name]}} if name in views else {}
    )
    return {"tableReference": reference, "schema": {"fields": fields}} | extra


def api(request: Request, user: str) -> Reply:
    names = [name for (name,) in cursor().execute("SHOW TABLES").fetchall()]
    match request.method, request.steps[3:]:
        case "GET", ["shop-1", "datasets"]:
            return 200, {"datasets": [{"datasetReference": {"datasetId": "sales"}}]}
        case "GET", ["shop-1", "datasets", "sales", "tables"]:
            tables = [{"tableReference": {"tableId": name}} for name in names]
            return 200, page("tables", tables, request)
        case "GET", ["shop-1", "datasets", "sales", "tables", name] if name in names:
            return 200, table(name)
        case "GET", [*_, name, "rowAccessPolicies"]:
            if user != "steward":
                return failure(403, "accessDenied", "Access Denied: rowAccessPolicies.list")
            policies = [{"filterPredicate": "id > 0"}]
            return 200, {"rowAccessPolicies": policies} if name == "customers" else {}
        case "POST", [_, "jobs"]:
            return insert(json.loads(request.body), user)
        case "GET", [_, "jobs"]:
            return 200, page("jobs", [job.resource for job in jobs.values()], request)
        case "GET", [_, "queries", job] if request.query.get("location") == "europe-west3":
            return results(jobs[job], request)
        case "POST", [_, "jobs", job, "cancel"] if request.query.get("location") == "europe-west3":
            # An interruption that comes before the query has begun is lost.
            while not jobs[job].done.wait(0.1):
                jobs[job].cursor.interrupt()
            return 200, {}
    return failure(404, "notFound", f"Not found: {'/'.join(request.steps[3:])}")


def token(form: dict[str, str]) -> Reply:
    if "assertion" in form:
        signed, _, signature = form["assertion"].rpartition(".")
        signature_bytes = base64.urlsafe_b64decode(signature + "==")
        KEY.public_key().verify(
            signature_bytes, signed.encode(), padding.PKCS1v15(), hashes.SHA256()
        )
        user = json.loads(base64.urlsafe_b64decode(signed.split(".")[1] + "=="))["iss"]
    else:
        user = form.get("refresh_token") or form["subject_token"]
    if "revoked" in user:
        return 400, {"error": "invalid_grant", "error_description": f"{user} has been revoked."}
    return 200, {"access_token": f"token-of-{user}", "expires_in": 3600}


def answer(request: Request) -> Reply:
    user = request.headers.get("Authorization", "").removeprefix("Bearer token-of-")
    match request.steps:
        case ["sql", "admin"]:
            if view := re.match(r"CREATE VIEW (\w+) AS (.*)", request.body):
                views[view[1]] = view[2]
            cursor().execute(request.body)
            return 200, {}
        case ["sql", user]:
            query = {"query": request.body}
            return insert(
                {"jobReference": {"jobId": user}, "configuration": {"query": query}}, user
            )
        case ["token"]:
            return token(dict(parse_qsl(request.body)))
        case ["impersonate"]:
            return 200, {"accessToken": f"token-of-robot-of-{user}"}
        case ["computeMetadata", *_] if request.headers["Metadata-Flavor"] == "Google":
            return 200, {"access_token": "token-of-machine", "expires_in": 3600}
        case _ if user.startswith("Bearer"):
            return failure(
                401, "authError", f"Request had invalid authentication credentials {user}"
            )
    return api(request, user)


pem = KEY.private_bytes(
    serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
)
key_file = {"type": "service_account", "client_email": "robot", "private_key": pem.decode()}
(WORK / "key.json").write_text(
    json.dumps(key_file | {"token_uri": f"http://127.0.0.1:{PORT}/token"})
)
for statement in DIALECTS["bigquery"].statements():
    database.execute(statement)
serve(answer)
