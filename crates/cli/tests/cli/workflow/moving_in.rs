//! `registry copy`, between two real servers, from a stand-in for the others, and from Glue.

use serde_json::{Value, json};

use super::Office;
use super::other_registry::OtherRegistry;
use crate::glue::{record, schema, version};

impl Office {
    /// `call` is a method and a path under `/registry`. Returns the body, whatever the status.
    fn registry_as(&self, team: &str, call: &str, body: Value) -> Value {
        let (method, path) = call.split_once(' ').unwrap();
        self.runtime.block_on(async {
            let request = testing::http_client().request(
                method.parse().unwrap(),
                format!("{}/registry{path}", self.url),
            );
            let request = request.bearer_auth(self.company.token(team));
            let request = if body.is_null() {
                request
            } else {
                request.json(&body)
            };
            request.send().await.unwrap().json().await.unwrap()
        })
    }

    pub(super) fn get(&self, path: &str) -> Value {
        self.registry_as("payments", &format!("GET {path}"), Value::Null)
    }

    #[track_caller]
    fn change(&self, call: &str, body: Value) {
        let answer = self.registry_as("payments", call, body);
        assert!(answer.get("error_code").is_none(), "{answer}");
    }

    fn copy_command(&self) -> String {
        let address = self.url.replace(
            "://",
            &format!("://token:{}@", self.company.token("payments")),
        );
        format!("registry copy {address}/registry")
    }

    /// All that a client can see.
    fn everything(&self) -> Vec<Value> {
        let mut all = vec![self.get("/subjects"), self.get("/subjects?deleted=true")];
        for name in all[1].clone().as_array().unwrap() {
            let name = catalog::links::encode(name.as_str().unwrap());
            all.extend(
                ["subjects/*/versions", "config/*", "mode/*"]
                    .map(|path| self.get(&format!("/{}", path.replace('*', &name)))),
            );
            for number in self
                .get(&format!("/subjects/{name}/versions?deleted=true"))
                .as_array()
                .unwrap()
            {
                let version = self.get(&format!("/subjects/{name}/versions/{number}?deleted=true"));
                all.extend([
                    self.get(&format!("/schemas/ids/{}", version["id"])),
                    version,
                ]);
            }
        }
        // Each registry gives out GUIDs of its own.
        for keys in all.iter_mut().filter_map(Value::as_object_mut) {
            keys.remove("guid");
        }
        all
    }
}

fn avro(name: &str, fields: &[&str]) -> Value {
    json!({"schema": record(name, fields)})
}

fn filled_source() -> Office {
    let source = Office::open();
    source.change("POST /subjects/gone/versions", avro("Gone", &["a"]));
    source.change("DELETE /subjects/gone", Value::Null);
    source.change(
        "PUT /config/z%2Fmoney%20%C3%BC",
        json!({"compatibility": "NONE"}),
    );
    for fields in [
        &["cents"][..],
        &["amount"],
        &["amount", "currency"],
        &["sum"],
    ] {
        source.change(
            "POST /subjects/z%2Fmoney%20%C3%BC/versions",
            avro("Money", fields),
        );
    }
    source.change(
        "PUT /config/z%2Fmoney%20%C3%BC",
        json!({"compatibility": "FULL"}),
    );
    for path in ["1", "2", "2?permanent=true"] {
        source.change(
            &format!("DELETE /subjects/z%2Fmoney%20%C3%BC/versions/{path}"),
            Value::Null,
        );
    }
    let order =
        json!({"type": "record", "name": "Order", "fields": [{"name": "total", "type": "Money"}]});
    let order = json!({"schema": order.to_string(), "references": [{"name": "Money", "subject": "z/money ü", "version": 3}]});
    source.change("POST /subjects/a-value/versions", order.clone());
    source.change("POST /subjects/b-value/versions", order);
    source.change("POST /subjects/scans/versions", json!({"schemaType": "PROTOBUF", "schema": "syntax = \"proto3\"; message Scan { int64 id = 1; }"}));
    source.change(
        "POST /subjects/views/versions",
        json!({"schemaType": "JSON", "schema": "{\"type\": \"object\"}"}),
    );
    source
}

#[test]
fn a_copy_carries_rules_and_metadata() {
    let (source, target) = (Office::open(), Office::open());
    let rules = json!({"domainRules": [{"name": "hide", "type": "ENCRYPT", "tags": ["PII"]}]});
    source.change("POST /subjects/scans/versions", avro("Scan", &["a"]));
    source.change("POST /subjects/scans/versions", json!({"ruleSet": rules}));
    source.change(
        "PUT /config/scans",
        json!({"overrideMetadata": {"tags": {"Scan.a": ["PII"]}}}),
    );
    source.change("POST /subjects/scans/versions", json!({"ruleSet": rules}));
    target
        .run(&source.copy_command())
        .exits(0)
        .prints("Verified 3 ids");
    assert_eq!(
        target.get("/schemas/ids/3")["ruleSet"]["domainRules"][0]["name"],
        "hide"
    );
    assert_eq!(target.everything(), source.everything());
    let copied = target.last_event();
    target.run(&source.copy_command()).exits(0);
    assert_eq!(target.last_event(), copied);
}

#[test]
fn a_copy_is_the_same_registry_and_can_be_run_again() {
    let (source, target) = (filled_source(), Office::open());
    let (copy, untouched) = (
        source.copy_command(),
        (source.last_event(), target.last_event()),
    );
    target
        .run(&format!("{copy} --dry-run"))
        .exits(0)
        .prints("Would copy 8 versions of 6 subjects, with 2 soft-deleted");
    assert_eq!(target.last_event(), untouched.1);
    target
        .run(&format!("{copy} --subject a-*"))
        .exits(0)
        .prints("Copied 4 versions of 2 subjects");
    target
        .run(&copy)
        .exits(0)
        .prints("4 needed no copy")
        .prints("Verified 7 ids");
    assert_eq!(target.everything(), source.everything());
    assert_eq!(source.last_event(), untouched.0);

    let copied = target.last_event();
    target.run(&copy).exits(0).prints("Copied 0 versions");
    assert_eq!(target.last_event(), copied);
    source.change("POST /subjects/late/versions", avro("Late", &["a"]));
    source.change("DELETE /subjects/views", Value::Null);
    target.run(&copy).exits(0).prints("Copied 1 version");
    assert_eq!(target.everything(), source.everything());
    let next = |office: &Office| {
        office.registry_as(
            "payments",
            "POST /subjects/new/versions",
            avro("New", &["a"]),
        )
    };
    assert_eq!(next(&target)["id"], next(&source)["id"]);
    target
        .run(&target.copy_command())
        .cannot_tell("would be copied into");
}

#[test]
fn conflicts_are_found_before_anything_is_written() {
    let (source, target) = (filled_source(), Office::open());
    target.change("POST /subjects/scans/versions", avro("Ours", &["a"]));
    target.change("PUT /mode/views", json!({"mode": "READONLY"}));
    let before = target.last_event();
    target
        .run(&source.copy_command())
        .exits(1)
        .prints("the id 1, of version 1 of `gone`, stands for another schema here")
        .prints("version 1 of `scans` has the id 7 in the source and 1 here")
        .prints("`views` is READONLY here")
        .tells("3 conflicts, so nothing was written");
    assert_eq!(target.last_event(), before);
}

#[test]
fn a_refusal_leaves_no_subject_in_import_mode() {
    let (source, target) = (filled_source(), Office::open());
    target.registry_as(
        "fraud",
        "PUT /config/views",
        json!({"compatibility": "FULL"}),
    );
    target.change("PUT /mode/scans", json!({"mode": "READWRITE"}));
    target
        .run(&source.copy_command())
        .cannot_tell("`views` belongs to fraud");
    assert_eq!(target.get("/subjects?deleted=true"), json!([]));
    assert_eq!(target.get("/mode/a-value")["error_code"], 40409);
    assert_eq!(target.get("/mode/scans")["mode"], "READWRITE");
    target
        .run(&format!(
            "{} --exclude views --team fraud",
            source.copy_command()
        ))
        .exits(2);
    target
        .run(&format!("{} --exclude views", source.copy_command()))
        .exits(0);
}

#[test]
fn the_ways_of_other_registries_are_tolerated() {
    let target = Office::open();
    let order =
        json!({"type": "record", "name": "Order", "fields": [{"name": "to", "type": "Address"}]});
    let other = OtherRegistry::start(
        &target,
        json!({
            "/subjects?deleted=true": ["orders", "twin"],
            "/subjects?deleted=true&offset=2": ["address", "api"],
            "/subjects": [],
            "/config": {"compatibilityLevel": "FORWARD"},
            "/config/address": {"compatibility": "FULL_TRANSITIVE"},
            "/subjects/address/versions": [2],
            "/subjects/address/versions?deleted=true": [1, 2],
            "/subjects/address/versions/2?deleted=true": 429,
            "/subjects/address/versions/2": {"id": 100_001, "schema": record("Address", &["street"]), "references": null, "schemaType": null},
            "/subjects/twin/versions": [1],
            "/subjects/twin/versions/1": {"id": 7, "schema": record("Address", &["street"]), "references": [], "metadata": {"tags": {}}},
            "/subjects/orders/versions": [5],
            "/subjects/orders/versions/5": {"id": 3, "schema": format!("{order:#}"), "guid": "x", "references": [{"name": "Address", "subject": "address", "version": -1}]},
            "/subjects/api/versions": [1],
            "/subjects/api/versions/1": {"id": 8, "schema": "{}", "schemaType": "OPENAPI"},
        }),
    );
    target
        .run(&format!("registry copy {}", other.url()))
        .exits(0)
        .prints("Verified 3 ids")
        .tells("version 1 of `address` is left out")
        .tells("its type is OPENAPI");
    assert_eq!(
        target.get("/subjects/orders/versions/5")["references"][0]["version"],
        2
    );
    assert_eq!(
        target.get("/schemas/ids/7")["schema"],
        target.get("/schemas/ids/100001")["schema"]
    );
    let levels = ["", "/orders", "/address"]
        .map(|path| target.get(&format!("/config{path}"))["compatibilityLevel"].clone());
    assert_eq!(levels, ["BACKWARD", "FORWARD", "FULL_TRANSITIVE"]);
    assert!(
        other
            .state
            .lock()
            .unwrap()
            .requests
            .iter()
            .all(|[method, ..]| method == "GET")
    );

    other.set("/subjects/twin/versions", json!([1, 2, 3]));
    other.set(
        "/subjects/twin/versions/2",
        json!({"id": 3, "schema": "\"int\""}),
    );
    other.set(
        "/subjects/twin/versions/3",
        json!({"id": 9, "schema": "{\"type\": \"nothing\"}"}),
    );
    let run = target
        .run(&format!("registry copy {}", other.url()))
        .exits(1);
    run.prints("the id 3 stands for two schemas")
        .prints("version 3 of `twin` cannot be read");
}

#[test]
fn glue_moves_in_with_its_history_and_its_level() {
    let target = Office::open();
    let orders =
        |number, fields: &[&str]| version("orders", number, "AVRO", &record("Order", fields));
    target.folder.write(
        "a.json",
        format!(
            "{}\n{}",
            orders(4, &["id", "note"]),
            schema("orders", "BACKWARD_ALL")
        ),
    );
    target.folder.write(
        "b.json",
        json!([
            orders(1, &["id"]),
            version("views", 1, "JSON", "{\"type\": \"object\"}")
        ])
        .to_string(),
    );
    let copy = "registry copy a.json b.json --suffix=-value";
    target
        .run(copy)
        .exits(0)
        .prints("Copied 3 versions of 2 subjects");
    assert!(
        target.get("/subjects/orders-value/versions/2")["schema"]
            .as_str()
            .unwrap()
            .contains("note")
    );
    assert_eq!(
        target.get("/config/orders-value")["compatibilityLevel"],
        "BACKWARD_TRANSITIVE"
    );
    assert_eq!(target.get("/config/views-value")["error_code"], 40408);
    target
        .folder
        .write("c.json", orders(2, &["old"]).to_string());
    target
        .run(&format!("{copy} c.json"))
        .exits(0)
        .prints("Copied 0 versions")
        .tells("a later one is here");
}
