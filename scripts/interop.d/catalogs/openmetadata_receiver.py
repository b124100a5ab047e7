"""Stands in for OpenMetadata. Each entity must still be valid after a patch."""

import copy
import importlib.util
import json
import logging
import re
import sys
import uuid
from typing import Any

import jsonpatch
from receiver import Json, Receiver, Reply, Request, Shown, fits

# The package's own start imports every database driver, and the models need none.
PACKAGE = importlib.util.find_spec("metadata")
assert PACKAGE is not None
sys.modules["metadata"] = importlib.util.module_from_spec(PACKAGE)
# After validating, a model warns that it lacks them to respell odd names.
logging.disable(logging.WARNING)


def model(module: str, name: str) -> Any:
    return getattr(importlib.import_module(f"metadata.generated.schema.{module}"), name)


NAMES = importlib.import_module("metadata.ingestion.models.custom_basemodel_validation")
ENTITIES = {
    "tables": model("entity.data.table", "Table"),
    "topics": model("entity.data.topic", "Topic"),
}
CREATE = {
    "classifications": model(
        "api.classification.createClassification", "CreateClassificationRequest"
    ),
    "tags": model("api.classification.createTag", "CreateTagRequest"),
    "testDefinitions": model("api.tests.createTestDefinition", "CreateTestDefinitionRequest"),
    "testCases": model("api.tests.createTestCase", "CreateTestCaseRequest"),
}
PROPERTY = model("api.data.createCustomProperty", "CreateCustomPropertyRequest")
RESULT = model("api.tests.createTestCaseResult", "CreateTestCaseResult")
GOLD = {
    "tagFQN": "Tier.Gold",
    "source": "Classification",
    "labelType": "Manual",
    "state": "Confirmed",
}
NOT_FOUND = 404, {"code": 404, "message": "not found"}


def new_id() -> str:
    return str(uuid.uuid4())


def holders(entity: Json) -> list[Json]:
    fields = entity.get("columns") or entity["messageSchema"]["schemaFields"][0]["children"]
    return [entity, *fields]


class OpenMetadata(Receiver):
    kind = "openmetadata"

    def __init__(self) -> None:
        super().__init__()
        self.state = {name: {} for name in [*ENTITIES, *CREATE]}
        self.state["types"] = {
            name: {"id": new_id(), "customProperties": [{"name": "steward"}]}
            for name in ["table", "topic", "markdown"]
        }

    def add(self, platform: str, instance: str, name: list[str], columns: list[str]) -> str:
        name, columns = ([NAMES.replace_separators(own) for own in raw] for raw in [name, columns])
        parts = [f'"{part}"' if "." in part else part for part in [instance, *name]]
        fields = [
            {"name": own, "dataType": "STRING", "description": "Theirs", "tags": [GOLD]}
            for own in columns
        ]
        entity: Json = {
            "id": new_id(),
            "name": name[-1],
            "fullyQualifiedName": ".".join(parts),
            "serviceType": platform.capitalize(),
            "service": {"id": new_id(), "type": "service"},
            "version": 1.0,
            "description": "Theirs",
            "owners": [{"id": new_id(), "type": "user"}],
            "tags": [GOLD],
            "extension": {"steward": "Theirs"},
        }
        if platform == "kafka":
            record = {"name": "Event", "dataType": "RECORD", "children": fields}
            entity |= {"partitions": 1, "messageSchema": {"schemaFields": [record]}}
        else:
            entity["columns"] = fields
        kind = "topics" if platform == "kafka" else "tables"
        self.state[kind][entity["id"]] = entity
        return f"{kind}/{entity['id']}"

    def entity(self, key: str) -> Json:
        kind, own_id = key.split("/")
        entity: Json = self.state[kind][own_id]
        return entity

    def answer(self, request: Request) -> Reply:
        assert request.path.startswith("/api/v1/")
        path = request.path.removeprefix("/api/v1/")
        path = path.removeprefix("dataQuality/").removeprefix("metadata/")
        body = request.body
        self.writes += request.method != "GET"
        match request.method, path.split("/", 2):
            case "GET", ["search", "query"]:
                return 200, self.search(request.query)
            case "GET", [kind]:
                return 200, self.page(kind, request.query)
            case "GET", [kind, "name", name] | [kind, name]:
                found = self.state[kind].get(name)
                return NOT_FOUND if found is None or found.get("deleted") else (200, found)
            case "PATCH", [kind, own_id]:
                return self.patch(kind, own_id, request)
            case "PUT", ["types", own_id]:
                PROPERTY.model_validate(body)
                assert body["propertyType"]["id"] == self.state["types"]["markdown"]["id"]
                (own,) = (own for own in self.state["types"].values() if own["id"] == own_id)
                own["customProperties"].append(body)
            case "PUT", [kind]:
                self.create(kind, body)
            case "POST", ["testCases", "testCaseResults", name]:
                RESULT.model_validate(body)
                self.state["testCases"][name]["testCaseResult"] = body
                self.state["testCases"][name]["results"].append(body["testCaseStatus"])
            case "DELETE", ["testCases", own_id]:
                (own,) = (own for own in self.state["testCases"].values() if own["id"] == own_id)
                own["deleted"] = True
            case _:
                raise AssertionError("there is no such route")
        return 200, {}

    def search(self, query: dict[str, str]) -> Json:
        wanted = json.loads(query["query_filter"])["query"]
        entities = self.state[query["index"].removesuffix("_search_index") + "s"].values()
        found = [{"_source": own} for own in entities if fits(wanted, own)]
        return {"hits": {"hits": found[int(query["from"]) :][: int(query["size"])]}}

    def page(self, kind: str, query: dict[str, str]) -> Json:
        assert query["fields"] == "extension"
        start, entities = int(query.get("after", 0)), list(self.state[kind].values())
        end = start + int(query["limit"])
        after = {"after": str(end)} if end < len(entities) else {}
        return {"data": entities[start:end], "paging": {"total": len(entities)} | after}

    def create(self, kind: str, body: Json) -> None:
        CREATE[kind].model_validate(body)
        parent = ""
        if kind == "tags":
            parent = self.state["classifications"][body["classification"]]["name"] + "."
        elif kind == "testCases":
            assert body["testDefinition"] in self.state["testDefinitions"]
            parent = body["entityLink"].removeprefix("<#E::table::").removesuffix(">")
            assert any(own["fullyQualifiedName"] == parent for own in self.state["tables"].values())
            parent += "."
        own = self.state[kind].setdefault(parent + body["name"], {"id": new_id(), "results": []})
        own |= body | {"deleted": False}

    def patch(self, kind: str, own_id: str, request: Request) -> Reply:
        assert request.headers.get_all("Content-Type") == ["application/json-patch+json"]
        entity = self.state[kind][own_id]
        if request.headers["If-Match"] != f'W/"{entity["version"]}"':
            return 412, {}
        entity = jsonpatch.apply_patch(json.loads(json.dumps(entity)), request.body)
        ENTITIES[kind].model_validate(entity)
        defined = self.state["types"][kind[:-1]]["customProperties"]
        assert set(entity["extension"]) <= {own["name"] for own in defined}
        for holder in holders(entity):
            assert all(own == GOLD or own["tagFQN"] in self.state["tags"] for own in holder["tags"])
            holder["tags"].sort(key=lambda own: own["tagFQN"])
        self.state[kind][own_id] = entity | {"version": round(entity["version"] + 0.1, 1)}
        return 200, entity

    def shown(self, key: str) -> Shown:
        def tags(holder: Json) -> set[str]:
            ours = (own["tagFQN"] for own in holder["tags"] if own != GOLD)
            return {self.state["tags"][name]["displayName"] for name in ours}

        entity = self.entity(key)
        properties = {
            own["displayName"]: re.sub(r"\\(.)", r"\1", entity["extension"][own["name"]])
            for own in self.state["types"]["table"]["customProperties"][1:]
            if own["name"] in entity["extension"]
        }
        properties = {label: text.replace("\n\n", "; ") for label, text in properties.items()}
        columns = {own["name"].lower(): tags(own) for own in holders(entity)[1:] if tags(own)}
        case = self.state["testCases"].get(f"{entity['fullyQualifiedName']}.countersignContract")
        words = {"Success": "passed", "Failed": "failed", "Aborted": "unknown"}
        results = [words[own] for own in case["results"]] if case and not case["deleted"] else None
        return Shown(properties, tags(entity), columns, results)

    def theirs(self, key: str) -> Any:
        entity: Json = copy.deepcopy(self.entity(key)) | {"version": None}
        properties = entity["extension"].items()
        entity["extension"] = {k: v for k, v in properties if not k.startswith("countersign")}
        for holder in holders(entity):
            holder["tags"] = [own for own in holder["tags"] if "Countersign." not in own["tagFQN"]]
        return entity
