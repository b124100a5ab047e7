"""Databricks' statement API and the views of Unity Catalog, in front of a real Spark."""

import base64
import json
import threading
import time
import uuid
from typing import Any

from planted import DIALECTS
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from stand_in import WORK, Json, Reply, Request, is_endless, note, serve

# An answer is cut this short, so that every client must follow the chunks.
CHUNK = 7
SETTINGS = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.warehouse.dir": str(WORK / "tables"),
    "spark.local.dir": str(WORK / "spark"),
    # A workspace may choose its zone, and no count may depend on it.
    "spark.sql.session.timeZone": "Asia/Kolkata",
}
KEY = {"constraint_catalog": "spark_catalog", "constraint_schema": "sales"}
OF_PARCELS = {"table_schema": "sales", "table_name": "parcels"}
TAGGED = {"schema_name": "sales", "table_name": "parcels"}
# What Spark's own catalog has no place for.
FIXED: dict[str, list[Json]] = {
    "table_constraints": [
        KEY | {"constraint_name": "parcels_pk", "constraint_type": "PRIMARY KEY"},
        KEY | {"constraint_name": "parcels_fk", "constraint_type": "FOREIGN KEY"},
    ],
    "key_column_usage": [
        KEY
        | {"constraint_name": key, "table_schema": "sales", "table_name": table}
        | {"column_name": column, "ordinal_position": "1", "position_in_unique_constraint": "1"}
        for key, table, column in [
            ("parcels_pk", "parcels", "id"),
            ("parcels_fk", "parcels", "customer"),
            ("customers_pk", "customers", "id"),
        ]
    ],
    "referential_constraints": [
        KEY
        | {"constraint_name": "parcels_fk", "unique_constraint_name": "customers_pk"}
        | {f"unique_{key}": value for key, value in KEY.items()}
    ],
    "column_tags": [TAGGED | {"column_name": "label", "tag_name": "pii", "tag_value": "name"}],
    "table_tags": [TAGGED | {"tag_name": "domain", "tag_value": "shipping"}],
}
COMMITS = """(VALUES (now() - INTERVAL 61 MINUTE, 'MERGE'), (now(), 'OPTIMIZE')
    AS commits(timestamp, operation))"""

spark = SparkSession.builder.master("local[2]").config(map=SETTINGS).getOrCreate()
dialect = DIALECTS["spark"]
statements: dict[str, Json] = {}
history: list[Json] = []
views: list[Json] = [{"table_schema": "", "table_name": "", "view_definition": ""}]


def publish(name: str, rows: list[Json]) -> None:
    def literal(value: Any) -> str:
        return dialect.text(value) if isinstance(value, str) else json.dumps(value)

    values = ", ".join(f"({', '.join(map(literal, row.values()))})" for row in rows)
    table = f"VALUES {values} AS t({', '.join(rows[0])})"
    spark.sql(f"CREATE OR REPLACE VIEW information_schema.{name} AS SELECT * FROM {table}")


def publish_catalog() -> None:
    tables, columns = [], []
    for table in spark.catalog.listTables("sales"):
        own = {"table_schema": "sales", "table_name": table.name}
        tables.append(own | {"comment": table.description or "", "table_owner": "admin"})
        for at, column in enumerate(spark.table(f"sales.`{table.name}`").schema):
            # A data frame calls `char(3)` a string, and the catalog does not.
            declared = column.metadata.get("__CHAR_VARCHAR_TYPE_STRING")
            kind = declared or column.dataType.simpleString()
            columns.append(
                own
                | {"column_name": column.name, "ordinal_position": at}
                | {"full_data_type": kind, "is_nullable": "YES"}
                | {"comment": column.metadata.get("comment", "")}
            )
    for name, rows in {"tables": tables, "columns": columns, "views": views}.items():
        publish(name, rows)


def run(statement: Json, body: Json, user: str) -> None:
    sql = body["statement"]
    if "system.query.history" in sql:
        publish("queries", history)
        times = "* EXCEPT (seconds), timestamp_seconds(seconds) AS start_time"
        sql = sql.replace(
            "system.query.history", f"(SELECT {times} FROM information_schema.queries)"
        )
    sql = sql.replace("(DESCRIBE HISTORY `spark_catalog`.`sales`.`customers`)", COMMITS)
    if user == "regional":
        filters = "(VALUES ('sales', 'customers') AS filters(table_schema, table_name))"
        sql = sql.replace("`spark_catalog`.information_schema.row_filters", filters)
    spark.sparkContext.setJobGroup(statement["statement_id"], "", interruptOnCancel=True)
    if is_endless(sql):
        note(busy=True)
        # Spark cannot interrupt a task in the midst of so many joins.
        sql = "SELECT count(*) FROM range(0, 1000000000000000, 1, 1) WHERE id % 977 = 976"
    try:
        # The bare session does not take `{}` in a query for a place to fill in.
        frame = type(spark.range(0))(spark._jsparkSession.sql(sql), spark)
        frame = frame.toDF(*(f"c{at}" for at in range(len(frame.columns))))
        frame = frame.selectExpr(*(f"CAST({own} AS STRING)" for own in frame.columns))
        limited = frame.limit(body["row_limit"]) if body.get("row_limit") else frame
        statement["rows"] = [list(row) for row in limited.collect()]
        statement["status"] = {"state": "SUCCEEDED"}
        # The real table is filled late.
        past = {"statement_text": body["statement"], "seconds": int(time.time()) - 7200}
        history.append(past | {"executed_by": user, "execution_status": "FINISHED"})
    except (PySparkException, Py4JError) as error:
        state = error.getSqlState() if isinstance(error, PySparkException) else None
        failure = {"error_code": "BAD_REQUEST", "message": str(error)}
        statement["status"] = {"state": "FAILED", "error": failure, "sql_state": state}
    if is_endless(sql):
        note(busy=False)


def start(body: Json, user: str) -> Reply:
    note(user=user, **body)
    statement: Json = {"statement_id": str(uuid.uuid4()), "status": {"state": "PENDING"}}
    statements[statement["statement_id"]] = statement
    reply = dict(statement)
    if body["warehouse_id"] == "stopped":
        failure = {"error_code": "BAD_REQUEST", "message": "The warehouse failed to start."}
        statement["status"] = {"state": "FAILED", "error": failure}
    elif user == "guest":
        failure = {"message": "[INSUFFICIENT_PERMISSIONS] User does not have USE CATALOG."}
        statement["status"] = {"state": "FAILED", "error": failure, "sql_state": "42501"}
    elif user == "victim":
        statement["status"] = {"state": "CANCELED"}
    else:
        threading.Thread(target=run, args=(statement, body, user), daemon=True).start()
    return 200, reply


def chunk(statement: Json, number: int) -> Json:
    rows, end = statement.get("rows", []), (number + 1) * CHUNK
    link = f"/api/2.0/sql/statements/{statement['statement_id']}/result/chunks/{number + 1}"
    more = {"next_chunk_internal_link": link} if end < len(rows) else {}
    return {"data_array": rows[number * CHUNK : end], **more}


def answer(request: Request) -> Reply:
    authorization = request.headers.get("Authorization", "")
    user = authorization.removeprefix("Bearer token-of-")
    match request.steps:
        case ["sql", "admin"]:
            if request.body.startswith("CREATE VIEW heavy AS "):
                views[0] = OF_PARCELS | {
                    "table_name": "heavy",
                    "view_definition": request.body[21:],
                }
            for sql in request.body.split(";\n"):
                spark._jsparkSession.sql(sql)
            if request.body != "SELECT 1":
                publish_catalog()
            return 200, {}
        case ["sql", user]:
            run({"statement_id": user}, {"statement": request.body}, user)
            return 200, {}
        case ["oidc", "v1", "token"]:
            client, secret = base64.b64decode(authorization.split()[1]).decode().split(":")
            if secret != "its-secret" or "scope=all-apis" not in request.body:
                return 401, {"error": "invalid_client", "error_description": f"{secret} is wrong"}
            return 200, {"access_token": f"token-of-{client}", "expires_in": 3600}
        case _ if user.startswith("Bearer"):
            return 403, {"error_code": 403, "message": f"Token is expired: {user}"}
        case ["api", "2.0", "sql", "statements"]:
            return start(json.loads(request.body), user)
        case [*_, "statements", own]:
            status = statements[own]["status"]
            return 200, {"status": status, "result": chunk(statements[own], 0)}
        case [*_, own, "result", "chunks", number]:
            return 200, chunk(statements[own], int(number))
        case [*_, own, "cancel"]:
            spark._jsc.sc().cancelJobGroupAndFutureJobs(own)
            return 200, {}
    return 404, {"message": "No API found"}


for sql in ["CREATE SCHEMA information_schema", "CREATE SCHEMA sales", "USE sales"]:
    spark.sql(sql)
spark.conf.set("spark.sql.variable.substitute", "false")
for sql in dialect.statements():
    # Unity Catalog allows no space in a table's name.
    spark._jsparkSession.sql(sql.replace("`Order Lines`", "order_lines"))
spark.conf.set("spark.sql.variable.substitute", "true")
for name, rows in FIXED.items():
    publish(name, rows)
publish_catalog()
serve(answer)
