"""fakesnow, with what it lacks: signing in, the account's history and tags, and some functions."""

import asyncio
import base64
import gzip
import importlib
import json
import re
from typing import Any

import uvicorn
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from fakesnow import info_schema
from planted import DIALECTS
from stand_in import PORT, WORK, Json, is_endless, note
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

KEY = rsa.generate_private_key(65537, 2048)
MACROS = """
CREATE MACRO sf_to_varchar(x) AS CASE WHEN typeof(x) = 'JSON'
  THEN json_extract_string(CAST(x AS VARCHAR), '$') ELSE CAST(x AS VARCHAR) END;
CREATE MACRO sf_get(j, k) AS json_extract(j, '/' || k);
CREATE MACRO sf_is_object(j) AS json_type(j) = 'OBJECT';
CREATE MACRO sf_as_array(j) AS CASE WHEN json_type(j) = 'ARRAY' THEN j END;
CREATE MACRO sf_array_distinct(j) AS to_json(list_distinct(json_extract(j, '$[*]')));
CREATE MACRO sf_values(j) AS
  CASE json_type(j) WHEN 'ARRAY' THEN json_extract(j, '$[*]') ELSE json_extract(j, '$.*') END;
"""
OWN_FUNCTIONS = re.compile(r"\b(TO_VARCHAR|GET|IS_OBJECT|AS_ARRAY|ARRAY_DISTINCT)\(")
FLATTEN = re.compile(r"LATERAL FLATTEN\(input => (.*?)\) AS e\)")
ACCOUNT = """
CREATE DATABASE snowflake;
CREATE SCHEMA snowflake.account_usage;
CREATE TABLE snowflake.account_usage.query_history (query_text text, user_name text, query_tag text,
  database_name text DEFAULT 'SHOP', schema_name text DEFAULT 'SALES', query_type text DEFAULT 'SELECT',
  execution_status text DEFAULT 'SUCCESS', query_parameterized_hash text, start_time timestamp_tz);
CREATE TABLE snowflake.account_usage.tag_references AS SELECT 'SHOP' AS object_database,
  'SALES' AS object_schema, 'PARCELS' AS object_name, 'LABEL' AS column_name, 'COLUMN' AS domain,
  'PII' AS tag_name, 'name' AS tag_value, CAST(NULL AS date) AS object_deleted"""
FOREIGN_KEYS = """SELECT 'SALES' AS "pk_schema_name", 'CUSTOMERS' AS "pk_table_name",
  'ID' AS "pk_column_name", 'SALES' AS "fk_schema_name", 'PARCELS' AS "fk_table_name",
  'CUSTOMER' AS "fk_column_name", 1 AS "key_sequence", 'FK' AS "fk_name" """
# What each of these users gets for any query.
REFUSALS = {
    "guest": (
        "003001",
        "SQL access control error:\nInsufficient privileges to operate on database",
    ),
    "spender": (
        "090073",
        "Warehouse 'W' cannot be resumed because resource monitor 'M' has exceeded its quota.",
    ),
    "victim": ("000604", "SQL execution canceled"),
    "late": ("390114", "Authentication token has expired.  The user must authenticate again."),
}

# The package has a function of the same name.
server = importlib.import_module("fakesnow.server")
admin = server.shared_fs.connect("SHOP", "SALES")
logins: dict[str, Json] = {}
endless: list[Any] = []


def refusal(code: str, message: str) -> Response:
    data = {"errorCode": code, "sqlState": "22000"}
    return JSONResponse({"success": False, "code": code, "message": message, "data": data})


async def body_of(request: Request) -> Json:
    body = await request.body()
    is_packed = request.headers.get("Content-Encoding") == "gzip"
    return dict(json.loads(gzip.decompress(body) if is_packed else body))


def remember(sql: str, user: str, tag: str) -> None:
    columns = "query_text, user_name, query_tag, start_time"
    insert = (
        f"INSERT INTO SNOWFLAKE.ACCOUNT_USAGE.QUERY_HISTORY ({columns}) VALUES (?, ?, ?, now())"
    )
    admin._duck_conn.execute(insert, [sql, user, tag])


async def login(request: Request) -> Response:
    data = (await body_of(request))["data"]
    if data.get("AUTHENTICATOR") == "SNOWFLAKE_JWT":
        signed, _, signature = data["TOKEN"].rpartition(".")
        signature_bytes = base64.urlsafe_b64decode(signature + "==")
        KEY.public_key().verify(
            signature_bytes, signed.encode(), padding.PKCS1v15(), hashes.SHA256()
        )
    elif (given := data.get("PASSWORD") or data.get("TOKEN")) != "p@ss word":
        return refusal("390100", f"Incorrect username or password was specified: {given}")
    note(method=data.get("AUTHENTICATOR"), **request.query_params, **data["SESSION_PARAMETERS"])
    response: Response = await server.login_request(request)
    logins[json.loads(bytes(response.body))["data"]["token"]] = data
    return response


async def query(request: Request) -> Response:
    body, token = await body_of(request), server.to_token(request)
    user, sql = logins[token].get("LOGIN_NAME", "").lower(), body["sqlText"]
    if user in REFUSALS:
        return refusal(*REFUSALS[user])
    if user == "intern" and "account_usage" in sql:
        return refusal("002003", "SQL compilation error:\nSchema does not exist or not authorized.")
    own = OWN_FUNCTIONS.sub(r"sf_\1(", sql)
    own = FLATTEN.sub(r"LATERAL (SELECT unnest(sf_values(\1)) AS value) AS e)", own)
    if user == "regional" and re.match(r'EXPLAIN .*"CUSTOMERS"$', sql, re.IGNORECASE):
        own = "SELECT 'DynamicSecureView' AS operation, 'CUSTOMERS (+ RowAccessPolicy)' AS objects"
    request._body = json.dumps(
        body | {"sqlText": FOREIGN_KEYS if "IMPORTED" in sql else own}
    ).encode()
    if is_endless(sql):
        endless.append(server.sessions[token]._duck_conn)
        note(busy=True)
    try:
        response: Response = await server.query_request(request)
    finally:
        if is_endless(sql):
            endless.pop()
            note(busy=False)
    answer = json.loads(bytes(response.body))
    if answer["success"]:
        remember(sql, user, logins[token]["SESSION_PARAMETERS"].get("QUERY_TAG"))
        return response
    # fakesnow has no codes for these, and the driver would send the query again.
    if "CAST(email" in sql:
        return refusal("100038", "Numeric value 'one@example.com' is not recognized")
    return refusal("001003", f"SQL compilation error:\n{answer['message']}")


async def abort(_: Request) -> Response:
    # An interruption that comes before the query has begun is lost.
    while endless:
        endless[0].interrupt()
        await asyncio.sleep(0.1)
    return JSONResponse({"success": True})


async def sql_as(request: Request) -> Response:
    sql = (await request.body()).decode()
    admin.cursor().execute(sql)
    if request.path_params["user"] != "admin":
        remember(sql, request.path_params["user"], "")
    return JSONResponse({})


admin._duck_conn.execute("SET GLOBAL TimeZone = 'UTC'; SET threads = 1;" + MACROS)
# fakesnow does not escape a column's name where it notes the lengths of texts.
lengths_sql = info_schema.insert_text_lengths_sql
info_schema.insert_text_lengths_sql = lambda *own: lengths_sql(
    *own[:3], [(name.replace("'", "''"), length) for name, length in own[3]]
)
for statement in [*DIALECTS["snowflake"].statements(), *ACCOUNT.split(";")]:
    admin.cursor().execute(statement)
admin.cursor().execute("USE SCHEMA SHOP.SALES")
(WORK / "key.p8").write_bytes(
    KEY.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(b"open sesame"),
    )
)
routes = {
    "/session/v1/login-request": login,
    "/queries/v1/query-request": query,
    "/queries/v1/abort-request": abort,
    "/sql/{user}": sql_as,
}
own_routes = [Route(path, answer, methods=["POST"]) for path, answer in routes.items()]
app = Starlette(routes=own_routes + server.routes)
uvicorn.run(app, host="127.0.0.1", port=PORT, timeout_graceful_shutdown=1)
