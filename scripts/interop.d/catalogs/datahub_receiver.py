"""Stands in for DataHub's metadata service. Like it, it creates whatever it is sent."""

import json
from typing import Any, get_args

from datahub.emitter import mce_builder
from datahub.emitter.aspect import ASPECT_MAP
from datahub.emitter.serialization_helper import post_json_transform
from datahub.ingestion.graph.filters import FilterOperator
from datahub.metadata.schema_classes import ENTITY_TYPE_NAMES, MetadataChangeProposalClass
from datahub.metadata.urns import Urn
from datahub.utilities.urns.field_paths import get_simple_field_path_from_v2_field_path
from receiver import Json, Receiver, Reply, Request, Shown, is_within

STAMP = {"time": 1, "actor": "urn:li:corpuser:steward"}
GOLD = {"tags": [{"tag": "urn:li:tag:Gold"}]}


class DataHub(Receiver):
    kind = "datahub"

    def __init__(self) -> None:
        super().__init__()
        self.versions: dict[tuple[str, str], int] = {}

    def add(self, platform: str, instance: str, name: list[str], columns: list[str]) -> str:
        urn: str = mce_builder.make_dataset_urn_with_platform_instance(
            platform, ".".join(name), instance
        )
        if platform == "snowflake":
            urn = urn.replace(".".join(name), ".".join(name).lower())
        if platform == "kafka":
            columns = [f"[version=2.0].[type=shop.Event].[type=string].{own}" for own in columns]
        own_instance = mce_builder.make_dataplatform_instance_urn(platform, instance)
        self.state[urn] = {
            "datasetProperties": {"name": name[-1], "description": "Theirs"},
            "dataPlatformInstance": {"instance": own_instance},
            "schemaMetadata": {"fields": [{"fieldPath": own} for own in columns]},
            "ownership": {"owners": [{"owner": STAMP["actor"], "type": "DATA_STEWARD"}]},
            "globalTags": GOLD,
            "institutionalMemory": {
                "elements": [{"url": "https://wiki.test", "description": "Ü", "createStamp": STAMP}]
            },
            "structuredProperties": {
                "properties": [
                    {"propertyUrn": "urn:li:structuredProperty:tier", "values": [{"double": 1.0}]}
                ]
            },
            "editableSchemaMetadata": {
                "editableSchemaFieldInfo": [
                    {"fieldPath": own, "description": "Theirs", "globalTags": GOLD}
                    for own in columns[:2]
                ]
            },
        }
        self.versions.update({(urn, aspect): 1 for aspect in self.state[urn]})
        return urn

    def answer(self, request: Request) -> Reply:
        assert request.method == "POST"
        if request.path == "/api/graphql":
            return 200, self.search(request.body["variables"]["input"])
        if request.path == "/aspects":
            assert request.query == {"action": "ingestProposalBatch"}
            assert request.body["async"] == "false"
            return self.ingest(request.body["proposals"])
        kind = request.path.removeprefix("/openapi/v3/entity/").removesuffix("/batchGet")
        assert kind in ENTITY_TYPE_NAMES
        return 200, [self.read(one) for one in request.body if one["urn"] in self.state]

    def read(self, wanted: Json) -> Json:
        urn = wanted.pop("urn")
        assert set(wanted) <= set(ASPECT_MAP)
        return {"urn": urn} | {
            name: {"value": value, "systemMetadata": {"version": str(self.versions[urn, name])}}
            for name, value in self.state[urn].items()
            if name in wanted
        }

    def search(self, given: Json) -> Json:
        ((rule,),) = (group["and"] for group in given["orFilters"])
        assert rule["condition"] in get_args(FilterOperator)
        endings = tuple(value.lower() for value in rule["values"])

        def is_found(urn: str) -> bool:
            if (rule["field"], rule["condition"]) == ("urn", "END_WITH"):
                return urn.lower().endswith(endings)
            wanted = rule["field"].replace("structuredProperties.", "urn:li:structuredProperty:")
            assert rule["condition"] == "EXISTS" and wanted in self.state
            properties = self.state[urn]["structuredProperties"]["properties"]
            return any(own["propertyUrn"] == wanted for own in properties)

        found = [
            {
                "entity": {
                    "urn": urn,
                    "properties": aspects["datasetProperties"],
                    "dataPlatformInstance": {"urn": aspects["dataPlatformInstance"]["instance"]},
                }
            }
            for urn, aspects in self.state.items()
            if urn.startswith("urn:li:dataset:") and is_found(urn)
        ]
        return {"data": {"scrollAcrossEntities": {"nextScrollId": None, "searchResults": found}}}

    def ingest(self, proposals: list[Json]) -> Reply:
        assert len(proposals) <= 200
        for sent in proposals:
            assert sent["aspect"]["value"].isascii()
            assert MetadataChangeProposalClass.from_obj(sent).validate()
            urn, name = sent["entityUrn"], sent["aspectName"]
            assert Urn.from_string(urn).entity_type == sent["entityType"]
            assert sent["changeType"] == "UPSERT"
            value = post_json_transform(json.loads(sent["aspect"]["value"]))
            model = ASPECT_MAP[name].from_obj(value)
            assert model.validate() and is_within(value, model.to_obj()), value
            if sent["entityType"] == "dataset":
                assert urn in self.state, "this would be a ghost"
                if sent["headers"]["If-Version-Match"] != str(self.versions.get((urn, name), -1)):
                    return 412, {}
        for sent in proposals:
            urn, name = sent["entityUrn"], sent["aspectName"]
            value, aspects = json.loads(sent["aspect"]["value"]), self.state.setdefault(urn, {})
            aspects[name] = [*aspects.get(name, []), value] if name.endswith("Event") else value
            self.versions[urn, name] = self.versions.get((urn, name), 0) + 1
            self.writes += 1
        return 200, {"value": "success"}

    def tags(self, holder: Json) -> set[str]:
        urns = [own["tag"] for own in holder.get("globalTags", {"tags": []})["tags"]]
        return {self.state[urn]["tagProperties"]["name"] for urn in urns if "Countersign" in urn}

    def shown(self, key: str) -> Shown:
        dataset = self.state[key]
        properties = {
            self.state[own["propertyUrn"]]["propertyDefinition"]["displayName"]: "; ".join(
                value["string"] for value in own["values"]
            )
            for own in dataset["structuredProperties"]["properties"][1:]
        }
        for link in dataset["institutionalMemory"]["elements"][1:]:
            label = "Data contract" if "/contracts/" in link["url"] else "Proposed change"
            properties[label] += f" {link['url']}"
        columns = {
            get_simple_field_path_from_v2_field_path(own["fieldPath"]).lower(): self.tags(own)
            for own in dataset["editableSchemaMetadata"]["editableSchemaFieldInfo"]
            if self.tags(own)
        }
        words = {"SUCCESS": "passed", "FAILURE": "failed", "ERROR": "unknown"}
        results = None
        for own in self.state.values():
            about = own.get("assertionInfo", {}).get("customAssertion", {}).get("entity")
            if about == key and not own["status"]["removed"]:
                results = [words[run["result"]["type"]] for run in own["assertionRunEvent"]]
        return Shown(properties, self.tags(dataset), columns, results)

    def theirs(self, key: str) -> Any:
        def is_ours(entry: Any) -> bool:
            if "fieldPath" in entry:
                return set(entry) == {"fieldPath", "globalTags"}
            return "countersign" in json.dumps(entry).lower()

        def without_ours(value: Any) -> Any:
            if isinstance(value, list):
                return [without_ours(entry) for entry in value if not is_ours(entry)]
            if isinstance(value, dict):
                return {name: without_ours(inner) for name, inner in value.items()}
            return value

        return without_ours(self.state[key])
