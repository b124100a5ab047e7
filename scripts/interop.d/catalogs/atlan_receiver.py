"""Stands in for Atlan, which renames each definition and saves by the flags of a bulk request."""

import copy
import json
import uuid
from typing import Any

from pyatlan.client import constants
from pyatlan.model import assets
from pyatlan.model.custom_metadata import CustomMetadataRequest
from pyatlan.model.search import IndexSearchRequest
from pyatlan.model.typedef import TypeDefResponse
from receiver import Json, Receiver, Reply, Request, Shown, fits, is_within

SETS, TAGS = "businessMetadataDefs", "classificationDefs"


def route(api: Any) -> tuple[str, str]:
    return api.method.value, f"/{api.endpoint.prefix}{api.path}".rstrip("/")


def validate(model: Any, sent: Json) -> None:
    kept = json.loads(model(**copy.deepcopy(sent)).json(by_alias=True, exclude_unset=True))
    assert is_within(sent, kept), kept


def new_id() -> str:
    return uuid.uuid4().hex


class Atlan(Receiver):
    kind = "atlan"

    def __init__(self) -> None:
        super().__init__()
        self.state = {"assets": {}, SETS: [], TAGS: []}
        self.connections: dict[str, str] = {}

    def put(self, kind: str, **attributes: str | None) -> str:
        guid = new_id()
        self.state["assets"][guid] = {
            "typeName": kind,
            "guid": guid,
            "attributes": attributes | {"userDescription": "Theirs", "ownerUsers": ["steward"]},
            "classificationNames": ["gold"],
            "businessAttributes": {"stewardship": {"tier": "Theirs"}},
        }
        return guid

    def add(self, platform: str, instance: str, name: list[str], columns: list[str]) -> str:
        if instance not in self.connections:
            self.connections[instance] = f"default/{platform}/{1700000000 + len(self.connections)}"
            self.put("Connection", name=instance, qualifiedName=self.connections[instance])
        is_topic = platform == "kafka"
        whole = "/".join([self.connections[instance], *["topic"] * is_topic, *name])
        for column in [] if is_topic else columns:
            self.put("Column", name=column, qualifiedName=f"{whole}/{column}")
        return self.put(
            "KafkaTopic" if is_topic else "Table",
            name=name[-1],
            qualifiedName=whole,
            connectorName="confluent-kafka" if is_topic else platform,
            connectionName=instance,
            connectionQualifiedName=self.connections[instance],
            databaseName=None if is_topic else name[0],
            schemaName=None if is_topic else name[1],
        )

    def answer(self, request: Request) -> Reply:
        called = request.method, request.path
        if called == route(constants.INDEX_SEARCH):
            return 200, self.search(request.body)
        if called == route(constants.GET_ALL_TYPE_DEFS):
            return 200, {SETS: self.state[SETS], TAGS: self.state[TAGS]}
        self.writes += 1
        if called == route(constants.BULK_UPDATE):
            assert len(request.body["entities"]) <= 20
            for entity in request.body["entities"]:
                self.save(entity, request.query)
            return 200, {"mutatedEntities": {}}
        assert called in [route(constants.CREATE_TYPE_DEFS), route(constants.UPDATE_TYPE_DEFS)]
        validate(TypeDefResponse, request.body)
        ((kind, (sent,)),) = request.body.items()
        if request.method == "POST":
            assert all(own["displayName"] != sent["displayName"] for own in self.state[kind])
            sent["name"] = new_id()
        for attribute in sent.get("attributeDefs", []):
            attribute["name"] = attribute["name"] or new_id()
        self.state[kind] = [own for own in self.state[kind] if own["name"] != sent["name"]] + [sent]
        return 200, {kind: [sent]}

    def search(self, sent: Json) -> Json:
        known = {field.alias for field in IndexSearchRequest.__fields__.values()}
        assert set(sent) <= known
        # The model writes a sort order in this form, and reads it in another.
        dsl = {key: value for key, value in sent["dsl"].items() if key != "sort"}
        IndexSearchRequest(**sent | {"dsl": dsl})
        found = []
        for asset in self.state["assets"].values():
            attributes = asset["attributes"]
            document = {
                assets.Asset.GUID.keyword_field_name: asset["guid"],
                assets.Asset.STATUS.keyword_field_name: "ACTIVE",
                assets.Asset.TYPE_NAME.keyword_field_name: asset["typeName"],
                assets.Asset.ATLAN_TAGS.keyword_field_name: asset["classificationNames"],
                assets.Asset.NAME.keyword_field_name: attributes["name"],
                assets.Asset.QUALIFIED_NAME.keyword_field_name: attributes["qualifiedName"],
                assets.Table.SCHEMA_NAME.keyword_field_name: attributes.get("schemaName"),
            }
            for own_values in asset["businessAttributes"].values():
                document |= own_values
            if fits(dsl["query"], document):
                values = attributes | {
                    f"{own_set}.{name}": value
                    for own_set, values in asset["businessAttributes"].items()
                    for name, value in values.items()
                }
                wanted = {name: values[name] for name in sent["attributes"] if values.get(name)}
                found.append(asset | {"attributes": wanted, "businessAttributes": None})
        return {"approximateCount": len(found), "entities": found[dsl["from"] :][: dsl["size"]]}

    def save(self, sent: Json, flags: dict[str, str]) -> None:
        validate(getattr(assets, sent["typeName"]), sent)
        asset = self.state["assets"][sent["guid"]]
        assert is_within(sent["attributes"], asset["attributes"]), "this would be a ghost"
        assert (flags["replaceTags"], flags["appendTags"]) == ("false", "true")
        for tag in sent["addOrUpdateClassifications"]:
            assert any(own["name"] == tag["typeName"] for own in self.state[TAGS])
            asset["classificationNames"].append(tag["typeName"])
        for tag in sent["removeClassifications"]:
            asset["classificationNames"].remove(tag["typeName"])
        assert flags["overwriteBusinessAttributes"] == "false"
        if flags["replaceBusinessAttributes"] == "true":
            for name, values in sent["businessAttributes"].items():
                CustomMetadataRequest(__root__=values)
                (own_set,) = (own for own in self.state[SETS] if own["name"] == name)
                assert set(values) <= {own["name"] for own in own_set["attributeDefs"]}
                merged = asset["businessAttributes"].get(name, {}) | values
                asset["businessAttributes"][name] = {k: v for k, v in merged.items() if v}

    def with_columns(self, key: str) -> list[Json]:
        table = self.state["assets"][key]
        prefix = table["attributes"]["qualifiedName"] + "/"
        others = self.state["assets"].values()
        return [table, *(c for c in others if c["attributes"]["qualifiedName"].startswith(prefix))]

    def shown(self, key: str) -> Shown:
        def tags(asset: Json) -> set[str]:
            names = asset["classificationNames"]
            return {own["displayName"] for own in self.state[TAGS] if own["name"] in names}

        table, *columns = self.with_columns(key)
        (own_set,) = self.state[SETS]
        values = table["businessAttributes"].get(own_set["name"], {})
        connection = table["attributes"]["connectionQualifiedName"]
        properties = {
            own["displayName"]: values[own["name"]]
            for own in own_set["attributeDefs"]
            if own["name"] in values and connection in own["options"]["applicableConnections"]
        }
        if link := properties.pop("Link to the contract", None):
            properties["Data contract"] += f" {link}"
        by_name = {own["attributes"]["name"].lower(): tags(own) for own in columns if tags(own)}
        return Shown(properties, tags(table), by_name, None)

    def theirs(self, key: str) -> Any:
        ours = {own["name"] for own in self.state[TAGS] + self.state[SETS]}
        return [
            (
                own["attributes"],
                [name for name in own["classificationNames"] if name not in ours],
                {k: v for k, v in own["businessAttributes"].items() if k not in ours},
            )
            for own in copy.deepcopy(self.with_columns(key))
        ]
