"""One story, told to all three catalogs at once. Its argument is the size of the first fill."""

import copy
import json
import os
import sys
import time
import urllib.request
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from atlan_receiver import Atlan
from datahub_receiver import DataHub
from openmetadata_receiver import OpenMetadata
from receiver import TOKEN, Json, Receiver, Shown

URL, ADMIN = os.environ["COUNTERSIGN_URL"], os.environ["COUNTERSIGN_ADMIN_TOKEN"]
MANY = int(sys.argv[1])
NOTHING = Shown({}, set(), {}, None)
PII, DEPRECATED = "Countersign PII", "Countersign Deprecated"
PROPOSED = "Countersign Change proposed"
COLUMNS = ["id", "email", "total", "note"]
TABLES = {
    "orders": ("postgres", "eu", ["shop", "public", "orders"]),
    "us orders": ("postgres", "us", ["shop", "public", "orders"]),
    "dev orders": ("postgres", "eu_dev", ["shop", "public", "orders"]),
    "quoted orders": ("postgres", "eu", ["shop", "public", "Orders"]),
    "items": ("postgres", "eu", ["shop", "public", "order_items"]),
    "us items": ("postgres", "us", ["shop", "public", "order_items"]),
    "sales": ("snowflake", "dw", ["MARTS", "FINANCE", "SALES"]),
    "moved sales": ("snowflake", "dw", ["MARTS", "REVENUE", "SALES"]),
    "topic": ("kafka", "bus", ["shop.events"]),
    "other topic": ("kafka", "bus", ["old.shop.events"]),
    "clicks": ("kafka", "bus", ["shop.clicks"]),
    "odd": ("postgres", "eu", ["shop", "public", "v1.a>b*"]),
    "secret": ("snowflake", "dw", ["MARTS", "FINANCE", "SECRET"]),
}


def api(method: str, path: str, body: Any = None, token: str = ADMIN) -> Any:
    data = None if body is None else json.dumps(body).encode()
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    request = urllib.request.Request(f"{URL}/api/v1{path}", data, headers, method=method)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        text = opener.open(request).read().decode()
    except urllib.error.HTTPError as error:
        raise AssertionError(f"{method} {path}: {error.read().decode()}") from error
    assert TOKEN not in text
    return json.loads(text or "null")


def team(slug: str) -> str:
    api("POST", "/teams", {"slug": slug, "name": slug})
    return str(api("POST", f"/teams/{slug}/tokens", {"name": "ci"})["token"])


def table(name: str, **more: Json) -> Json:
    fields = [{"name": own, "logicalType": "string"} | more.get(own, {}) for own in COLUMNS]
    return {"name": name, "properties": fields}


def contract(name: str, servers: list[Json], *objects: Json, **more: Any) -> Json:
    head = {"apiVersion": "v3.1.0", "kind": "DataContract", "id": name, "version": "1.0.0"}
    return head | {"status": "active", "servers": servers, "schema": objects} | more


def postgres(name: str) -> Json:
    place = {"host": f"{name}.db.test", "port": 5432, "database": "shop", "schema": "public"}
    return {"server": name, "type": "postgres"} | place


def snowflake(schema: str) -> Json:
    place = {"account": "shop", "database": "marts", "schema": schema}
    return {"server": "production", "type": "snowflake"} | place


def report(name: str, server: str, of: str, passed: bool) -> None:
    checks = [{"name": "no row has the address kept@private.test", "passed": passed}]
    run = {"checked_at": datetime.now(UTC).isoformat(), "server": server, "object": of}
    api("POST", f"/contracts/{name}/runs", run | {"rows": 5, "checks": checks}, SHOP)


def settle() -> None:
    deadline = time.monotonic() + 240 + MANY
    while True:
        all_of_them = api("GET", "/destinations")["items"]
        for receiver in RECEIVERS:
            assert not receiver.faults, receiver.faults[0]
        if all(own["up_to_date"] and own["state"] == "active" for own in all_of_them):
            return
        assert time.monotonic() < deadline, all_of_them
        time.sleep(0.2)


def each(step: str) -> Iterator[tuple[Receiver, dict[str, Shown]]]:
    """What each catalog shows once it is up to date. What people wrote must be as it was."""
    settle()
    for receiver in RECEIVERS:
        print(f"{receiver.kind}: {step}", flush=True)
        keys = KEYS[receiver.kind]
        for name, key in keys.items():
            assert receiver.theirs(key) == THEIRS[key], (name, receiver.theirs(key))
        assert "private.test" not in json.dumps(receiver.state)
        yield receiver, {name: receiver.shown(key) for name, key in keys.items()}


def problems(receiver: Receiver) -> list[tuple[str, str]]:
    listed = api("GET", f"{PATHS[receiver.kind]}/unmatched")["items"]
    return [(own["contract"], own["problem"]) for own in listed]


def replace(receiver: Receiver, old: str, new: str) -> None:
    with receiver.lock:
        receiver.state = json.loads(json.dumps(receiver.state).replace(f"{old}/", f"{new}/"))


def publish(document: Json, token: str) -> None:
    (result,) = api("POST", "/batches", {"documents": [json.dumps(document)]}, token)["results"]
    assert "accepted" in result, result


RECEIVERS: list[Receiver] = [DataHub(), OpenMetadata(), Atlan()]
KEYS = {
    receiver.kind: {
        name: receiver.add(*place, [c.upper() if "snowflake" in place else c for c in COLUMNS])
        for name, place in TABLES.items()
    }
    for receiver in RECEIVERS
}
THEIRS = {key: own.theirs(key) for own in RECEIVERS for key in KEYS[own.kind].values()}
SHOP, FINANCE = team("shop"), team("finance")

PERSONAL = {"classification": "pii", "description": "As kept@private.test has it"}
SUNSET = [{"property": "deprecated", "value": True}, {"property": "sunset", "value": "2099-03-01"}]
ORDERS = contract(
    "orders",
    [postgres("eu"), postgres("us"), postgres("dev")],
    table("orders", email=PERSONAL, note={"customProperties": SUNSET}),
    table("items") | {"physicalName": "order_items"},
)
SALES = contract("sales", [snowflake("finance")], table("sales", email=PERSONAL))
BROKER = {"server": "production", "type": "kafka", "host": "bus.test:9092"}
EVENTS = table("events", email=PERSONAL) | {"physicalName": "shop.events"}
for document in [
    ORDERS,
    SALES,
    contract("events", [BROKER], EVENTS),
    contract("shop.clicks", [BROKER], table("click")),
    contract("odd", [postgres("eu")], table("odd") | {"physicalName": '"v1.a>b*"'}),
    contract("late", [snowflake("finance")], table("late")),
    contract("draft", [snowflake("finance")], table("secret"), status="draft"),
    contract("unlisted", [snowflake("finance")], table("secret"), tags=["unlisted"]),
]:
    publish(document, SHOP)
report("orders", "eu", "orders", True)
report("orders", "us", "orders", False)

PATHS = {}
for receiver in RECEIVERS:
    new = {"kind": receiver.kind, "url": receiver.url, "token": TOKEN}
    PATHS[receiver.kind] = f"/destinations/{api('POST', '/destinations', new)['id']}"
    assert api("POST", f"{PATHS[receiver.kind]}/test")["connected"], receiver.faults

for receiver, shown in each("a table that two sources have is listed, and shows nothing"):
    written = [name for name, own in shown.items() if own != NOTHING]
    assert written == ["sales", "topic", "clicks", "odd"], shown
    assert shown["sales"].columns == {"email": {PII}}
    assert shown["topic"].properties["Personal data"] == "email"
    assert shown["topic"].columns == ({} if receiver.kind == "atlan" else {"email": {PII}})
    late, *others = problems(receiver)
    assert late == ("late", "Nothing there has this name.")
    assert len(others) == 4 and all("could be any of" in why for _, why in others), others
    instances = [{"host": f"{name}.db.test", "name": name} for name in ["eu", "us"]]
    api("PATCH", PATHS[receiver.kind], {"instances": instances})

for receiver, shown in each("each table on each server shows its own part"):
    orders = shown["orders"]
    assert "orders 1.0.0" in orders.properties["Data contract"]
    assert f"{URL}/contracts/orders" in orders.properties["Data contract"]
    assert orders.properties["Contract owner"] == "shop"
    assert orders.properties["Contract health"] == "Healthy"
    assert orders.properties["Deprecated fields"] == "note, until 1 March 2099"
    assert (orders.tags, orders.columns) == ({PII}, {"email": {PII}, "note": {DEPRECATED}})
    assert shown["us orders"].properties["Contract health"].startswith("Failing")
    if receiver.kind != "atlan":
        assert (orders.results, shown["us orders"].results) == (["passed"], ["failed"])
    assert set(shown["items"].properties) == {"Data contract", "Contract owner"}
    assert (shown["items"].tags, shown["items"].results) == (set(), None)
    for name in ["dev orders", "quoted orders", "moved sales", "other topic", "secret"]:
        assert shown[name] == NOTHING, name
    assert [name for name, _ in problems(receiver)] == ["late"]

BEFORE = {own.kind: (copy.deepcopy(own.state), own.writes, own.calls) for own in RECEIVERS}
for path in PATHS.values():
    api("POST", f"{path}/resend")
for receiver, _ in each("sending again writes nothing"):
    state, writes, calls = BEFORE[receiver.kind]
    assert (receiver.state, receiver.writes) == (state, writes) and receiver.calls > calls

OTHER = "https://other.test"
for receiver in RECEIVERS:
    replace(receiver, URL, OTHER)
    api("POST", f"{PATHS[receiver.kind]}/resend")
for receiver, _ in each("what another Countersign server shows is left alone"):
    state, writes, _calls = BEFORE[receiver.kind]
    taken = {name for name, why in problems(receiver) if f"server, {OTHER}." in why}
    assert taken == {"orders", "sales", "events", "shop.clicks", "odd"}, taken
    replace(receiver, OTHER, URL)
    assert (receiver.state, receiver.writes) == (state, writes)
    api("POST", f"{PATHS[receiver.kind]}/resend")

reads = {"purpose": "Revenue", "fields": ["orders.total"]}
api("PUT", "/contracts/orders/subscriptions/report", reads, FINANCE)
smaller: Json = copy.deepcopy(ORDERS) | {"version": "2.0.0"}
del smaller["schema"][0]["properties"][2]
api("POST", "/proposals", {"document": json.dumps(smaller), "reason": "kept@private.test"}, SHOP)
report("orders", "us", "orders", True)
publish(contract("sales-ü_copy", [snowflake("finance")], table("sales")), FINANCE)
for receiver, shown in each("a proposal, a recovery, and two contracts on one table"):
    line = shown["orders"].properties["Proposed change"]
    assert "Proposal 1 for orders 2.0.0. Its deadline is" in line and "/proposals/1" in line
    assert shown["orders"].tags == {PII, PROPOSED}
    assert shown["orders"].columns["total"] == {PROPOSED}
    assert "Proposed change" not in shown["items"].properties
    assert receiver.kind == "atlan" or shown["us orders"].results == ["failed", "passed"]
    assert shown["sales"].properties["Contract owner"] == "finance; shop"
    assert "sales-ü_copy 1.0.0" in shown["sales"].properties["Data contract"]

api("POST", "/proposals/1/withdraw", {"reason": "Not now"}, SHOP)
publish(SALES | {"version": "2.0.0", "servers": [snowflake("revenue")]}, SHOP)
publish(contract("events", [BROKER], EVENTS, status="retired", version="2.0.0"), SHOP)
for receiver, shown in each("what ends is taken back"):
    assert "Proposed change" not in shown["orders"].properties
    assert shown["orders"].tags == {PII} and "total" not in shown["orders"].columns
    assert shown["sales"].properties["Contract owner"] == "finance"
    assert (shown["sales"].tags, shown["sales"].columns) == (set(), {})
    assert shown["moved sales"].columns == {"email": {PII}}
    assert shown["topic"] == NOTHING

for path in PATHS.values():
    api("DELETE", f"{path}?keep=true")
publish(ORDERS | {"version": "3.0.0", "tags": ["unlisted"]}, SHOP)
publish(contract("shop.clicks", [BROKER], table("click"), version="1.1.0", tags=["unlisted"]), SHOP)
for receiver in RECEIVERS:
    new = {"kind": receiver.kind, "url": receiver.url, "token": TOKEN}
    PATHS[receiver.kind] = f"/destinations/{api('POST', '/destinations', new)['id']}"
for _receiver, shown in each("what the server no longer knows of is found and taken back"):
    written = [name for name, own in shown.items() if own != NOTHING]
    assert written == ["sales", "moved sales", "odd"], shown

for path in PATHS.values():
    api("DELETE", path)
for receiver, shown in each("removing the destination takes everything back"):
    assert all(own == NOTHING for own in shown.values()), shown

documents = [
    json.dumps(contract(f"fill-{at}", [snowflake("fill")], table(f"t{at}", email=PERSONAL)))
    for at in range(MANY)
]
for start in range(0, MANY, 500):
    api("POST", "/batches", {"documents": documents[start : start + 500]}, SHOP)
FILL = {}
for receiver in RECEIVERS:
    names = (["MARTS", "FILL", f"T{at}"] for at in range(MANY))
    FILL[receiver.kind] = [receiver.add("snowflake", "dw2", own, ["EMAIL"]) for own in names]
    receiver.calls, receiver.limit_every = 0, 100 if receiver.kind == "openmetadata" else 15
    api("POST", "/destinations", {"kind": receiver.kind, "url": receiver.url, "token": TOKEN})
for receiver, _ in each("a first fill, under a rate limit"):
    for key in FILL[receiver.kind][:: 1 + MANY // 100]:
        assert receiver.shown(key).columns == {"email": {PII}}
    print(f"{receiver.kind}: {receiver.calls} calls for {MANY} contracts")
    assert receiver.calls < 60 + MANY * (3.5 if receiver.kind == "openmetadata" else 0.4)
for own in api("GET", "/destinations")["items"]:
    assert own["matched"] == MANY + 3 and own["last_error"] is None, own
